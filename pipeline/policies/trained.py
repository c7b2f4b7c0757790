"""Making a trained policy available by name, to commands and studies alike."""

import re
import shutil
import tempfile
from pathlib import Path

from analysis.errors import InputError
from pipeline.catalog import NAME_PATTERN, Catalog, TrainedPolicy
from pipeline.config import read_config

POLICY_FILES = ("policy.json", "adapter_config.json", "adapter_model.safetensors")


def add_policy(catalog: Catalog, folder: Path, *, name: str | None = None) -> str:
    """Copy the policy in `folder` into the catalog's home, and return its name.

    A name never changes its weights, since a study under way would then mix two policies.
    """
    if missing := [file for file in POLICY_FILES if not (folder / file).is_file()]:
        inside = [str(file.parent) for file in sorted(folder.glob("*/policy.json"))]
        hint = f" Did you mean {' or '.join(inside)}?" if inside else ""
        raise InputError(f"{folder}: not a trained policy, since it has no {missing[0]}.{hint}")
    trained = read_config(folder / "policy.json", TrainedPolicy)
    name = trained.name if name is None else name
    if not re.fullmatch(NAME_PATTERN, name):
        raise InputError(f"--name {name!r}: use up to 64 letters, digits, dots, - and _")
    target = catalog.home / "policies" / name
    if all(_same_bytes(folder / file, target / file) for file in POLICY_FILES):
        return name
    if name in catalog.policies or target.exists():
        raise InputError(f"there is already a policy named {name!r}; choose another with --name")
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".") as scratch:
        draft = Path(scratch, name)
        draft.mkdir()
        for file in POLICY_FILES:
            shutil.copyfile(folder / file, draft / file)
        draft.rename(target)
    catalog.include_trained(name, target)
    return name


def _same_bytes(one: Path, other: Path) -> bool:
    return other.is_file() and one.read_bytes() == other.read_bytes()
