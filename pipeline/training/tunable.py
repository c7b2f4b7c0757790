"""A language model in training, whole or with a LoRA adapter: loading, sampling and saving."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, PeftModel, get_peft_model

from pipeline.backends.base import Decoding, Prompt
from pipeline.backends.local import Drawn, draw
from pipeline.backends.local_packing import pack_for_cpu
from pipeline.backends.local_weights import load_model
from pipeline.core import processes
from pipeline.training.learner import Weights, mixed_precision
from pipeline.training.settings import FineTuning


@dataclass(frozen=True)
class Origin:
    """The weights that training starts from. `batch_size` replies are written at once."""

    weights: Path
    device: str
    adapter: Path | None = None
    batch_size: int = 64
    dtype: str | None = None


class Tunable:
    """An origin's adapter is trained further. Without one, a new adapter starts at no change."""

    def __init__(self, origin: Origin, tuning: FineTuning, seed: int) -> None:
        self.origin = origin
        self.model, self.tokenizer = load_model(origin.weights, origin.device, dtype=origin.dtype)
        if tuning.gradient_checkpointing:
            self.model.activation_checkpointing_enable()
        if tuning.lora_rank is None:
            self.model.float().requires_grad_()  # Small updates vanish in bfloat16.
            return
        torch.manual_seed(seed)
        if origin.adapter:
            self.model = PeftModel.from_pretrained(self.model, origin.adapter, is_trainable=True)
        else:
            config = LoraConfig(
                task_type="CAUSAL_LM",
                r=tuning.lora_rank,
                lora_alpha=tuning.lora_alpha,
                target_modules=_last_layers(self.model, tuning.lora_layers),
            )
            self.model = get_peft_model(self.model, config)
        self._start = [(p, p.detach().clone()) for p in self.model.parameters() if p.requires_grad]
        if processes.count() == 1:
            pack_for_cpu(self.model, origin.dtype)

    @contextmanager
    def as_started(self) -> Iterator[None]:
        """Inside, the adapter has the weights that it had before any training."""
        learnt = [(parameter, parameter.data) for parameter, _ in self._start]
        _put_in_place(self._start)
        try:
            yield
        finally:
            _put_in_place(learnt)

    def sample(self, prompts: Sequence[Prompt], decoding: Decoding) -> list[list[Drawn]]:
        with mixed_precision(self.model.eval()):
            return draw(self.model, self.tokenizer, prompts, decoding, self.origin.batch_size)

    def write(self, prompts: Sequence[Prompt], decoding: Decoding) -> list[str]:
        """Every sample's text, with each process writing a part."""
        return processes.share(
            lambda part: [reply.text for own in self.sample(part, decoding) for _, reply in own],
            prompts,
        )

    def save(self, out: Path, weights: Weights) -> None:
        """Leave in `out` a whole model, or the adapter."""
        model = self.model
        for stale in [*out.glob("*.safetensors*"), out / "adapter_config.json", out / "README.md"]:
            stale.unlink(missing_ok=True)
        if not hasattr(model, "peft_config"):
            model.save_pretrained(out, state_dict=dict(weights))
            self.tokenizer.save_pretrained(out)
            return
        model.save_pretrained(out, state_dict=dict(weights), save_embedding_layers=False)
        # Both would carry this machine's path to the weights; policy.json names the base model.
        (out / "README.md").unlink(missing_ok=True)
        path = out / "adapter_config.json"
        config = json.loads(path.read_text(encoding="utf-8")) | {"base_model_name_or_path": None}
        config["target_modules"] = sorted(config["target_modules"])
        path.write_text(json.dumps(config, indent=2), encoding="utf-8")


def _put_in_place(weights: Sequence[tuple[Any, torch.Tensor]]) -> None:
    for parameter, data in weights:
        parameter.data = data
    torch.clear_autocast_cache()  # Mixed precision would go on using its copies of the old ones.


def _last_layers(model: Any, count: int | None) -> str | list[str]:
    """The linear maps to adapt. No gradient is computed for the layers below them."""
    depth = model.config.get_text_config().num_hidden_layers
    if count is None or count >= depth:
        return "all-linear"
    wanted = {str(layer) for layer in range(depth - count, depth)}
    return [
        name
        for name, module in model.named_modules()
        if getattr(getattr(module, "weight", None), "ndim", 0) == 2
        and next((part for part in name.split(".") if part.isdigit()), None) in wanted
    ]
