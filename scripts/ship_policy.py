"""Make a run's adapter the built-in `trivia-lc-rl`, in float16, which halves its size.

python scripts/ship_policy.py runs/trivia/lc-rl
"""

import json
import shutil
import sys
from pathlib import Path

from safetensors.torch import load_file, save

from pipeline.backends.local_weights import find_weights
from pipeline.catalog.models import SHIPPED

_WEIGHTS = "adapter_model.safetensors"
_DESCRIPTION = "Trained by reinforcement on TriviaQA to answer, say how sure it is, and explain"


def ship(trained: Path) -> None:
    halved = {name: tensor.half() for name, tensor in load_file(trained / _WEIGHTS).items()}
    (SHIPPED / _WEIGHTS).write_bytes(save(halved, metadata={"format": "pt"}))
    shutil.copyfile(trained / "adapter_config.json", SHIPPED / "adapter_config.json")
    policy = json.loads((trained / "policy.json").read_text(encoding="utf-8"))
    # The hub's cache names a copy by its commit. Later weights would not fit the adapter.
    policy["base"]["revision"] = find_weights(policy["base"]["model"]).name
    policy |= {"name": SHIPPED.name, "description": _DESCRIPTION}
    (SHIPPED / "policy.json").write_text(json.dumps(policy, indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    ship(Path(sys.argv[1]))
