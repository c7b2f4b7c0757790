"""Supervised fine-tuning of a LoRA adapter, with the loss on the replies alone.

Unlike Band et al., who tune every weight, this trains an adapter, at a far higher learning rate.
"""

import json
import math
import random
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from analysis.errors import HedgerowError
from pipeline.backends.base import Prompt
from pipeline.backends.local import encode_prompt
from pipeline.backends.local_weights import load_model
from pipeline.progress import progress
from pipeline.training.recipe import FineTuning
from pipeline.training.stages import replacing, write_rows

IGNORED = -100
CHECKPOINT_SECONDS = 30.0
_BATCHES_PER_BUCKET = 8


@dataclass(frozen=True)
class Example:
    prompt: list[int]
    reply: list[int]


def fine_tune(
    weights: Path,
    pairs: Sequence[tuple[Prompt, str]],
    settings: FineTuning,
    out: Path,
    *,
    device: str,
    seed: int,
    inputs_sha256: str,
) -> None:
    """Train on (prompt, reply) pairs, and leave the adapter and `loss.jsonl` in `out`.

    A checkpoint made from the same inputs is resumed, with the same result as an unbroken run.
    """
    base, tokenizer = load_model(weights, device)
    examples = [encode_example(tokenizer, prompt, reply) for prompt, reply in pairs]
    batches = plan_batches(examples, settings, seed)
    model = _with_adapter(base, settings, seed)
    parameters = {name: p for name, p in model.named_parameters() if p.requires_grad}
    optimizer = torch.optim.AdamW(parameters.values(), weight_decay=0)

    checkpoint = out / "checkpoint" / "state.safetensors"
    losses = _restore(checkpoint, inputs_sha256, parameters, optimizer)
    saved_at = time.monotonic()
    with progress(out.name, len(batches), done=len(losses)) as advance:
        for step in range(len(losses), len(batches)):
            torch.manual_seed(seed + step)
            loss = reply_loss(model, batches[step])
            if not loss.isfinite():
                raise HedgerowError(f"Training diverged at step {step}. Lower sft.learning_rate.")
            loss.backward()
            torch.nn.utils.clip_grad_norm_(parameters.values(), max_norm=1.0)
            optimizer.param_groups[0]["lr"] = learning_rate(step, len(batches), settings)
            optimizer.step()
            optimizer.zero_grad()
            losses.append(loss.item())
            if time.monotonic() - saved_at >= CHECKPOINT_SECONDS:
                _save(checkpoint, inputs_sha256, parameters, optimizer, losses)
                saved_at = time.monotonic()
            advance(1)

    _save_adapter(model, out)
    write_rows(out / "loss.jsonl", [{"step": n, "loss": x} for n, x in enumerate(losses, start=1)])
    checkpoint.unlink(missing_ok=True)


def encode_example(tokenizer: Any, prompt: Prompt, reply: str) -> Example:
    """The prompt's opening is given to the model, so only the words after it are learnt."""
    rest = reply.removeprefix(prompt.opening)
    tokens = tokenizer.encode(rest, add_special_tokens=False)
    return Example(encode_prompt(tokenizer, prompt), [*tokens, tokenizer.eos_token_id])


def plan_batches(
    examples: Sequence[Example], settings: FineTuning, seed: int
) -> list[list[Example]]:
    """Every batch of the run. Examples of like length go together, to waste little on padding."""
    rng = random.Random(seed)
    size, plan = settings.batch_size, []
    for _ in range(settings.epochs):
        shuffled = rng.sample(list(examples), len(examples))
        epoch = []
        for start in range(0, len(shuffled), size * _BATCHES_PER_BUCKET):
            bucket = shuffled[start : start + size * _BATCHES_PER_BUCKET]
            # By the prompt alone: a summary's length tells its confidence, and batches must mix.
            bucket.sort(key=lambda example: len(example.prompt))
            epoch += [bucket[i : i + size] for i in range(0, len(bucket), size)]
        plan += rng.sample(epoch, len(epoch))
    return plan


def reply_loss(model: Any, batch: Sequence[Example]) -> torch.Tensor:
    """Mean cross-entropy of the replies' tokens. Prompts and padding count for nothing."""
    width = max(len(e.prompt) + len(e.reply) for e in batch)
    # Padding goes on the right, where causal attention hides it from every real token.
    ids = [(e.prompt + e.reply + [0] * width)[:width] for e in batch]
    labels = [([IGNORED] * len(e.prompt) + e.reply + [IGNORED] * width)[:width] for e in batch]
    first = min(len(e.prompt) for e in batch)
    logits = model(
        input_ids=torch.tensor(ids, device=model.device)[:, :-1],
        logits_to_keep=width - first,
        use_cache=False,
    ).logits  # [batch, width - first, vocabulary]: the predictions of tokens `first` onwards
    targets = torch.tensor(labels, device=model.device)[:, first:]
    return torch.nn.functional.cross_entropy(
        logits.float().flatten(0, 1), targets.flatten(), ignore_index=IGNORED
    )


def learning_rate(step: int, steps: int, settings: FineTuning) -> float:
    """A linear warm-up, then half a cosine. No step has a rate of zero."""
    warmup = math.ceil(settings.warmup * steps)
    if step < warmup:
        return settings.learning_rate * (step + 1) / warmup
    return settings.learning_rate * (1 + math.cos(math.pi * (step - warmup) / (steps - warmup))) / 2


def _with_adapter(base: Any, settings: FineTuning, seed: int) -> Any:
    torch.manual_seed(seed)
    if settings.gradient_checkpointing:
        base.activation_checkpointing_enable()
    config = LoraConfig(
        task_type="CAUSAL_LM",
        r=settings.lora_rank,
        lora_alpha=settings.lora_alpha,
        target_modules="all-linear",
    )
    return get_peft_model(base, config).train()


def _save_adapter(model: Any, out: Path) -> None:
    model.save_pretrained(out, save_embedding_layers=False)
    # Both would carry this machine's path to the weights; policy.json names the base model.
    (out / "README.md").unlink(missing_ok=True)
    path = out / "adapter_config.json"
    config = json.loads(path.read_text(encoding="utf-8")) | {"base_model_name_or_path": None}
    path.write_text(json.dumps(config, indent=2), encoding="utf-8")


def _save(
    path: Path,
    inputs_sha256: str,
    parameters: dict[str, torch.Tensor],
    optimizer: torch.optim.Optimizer,
    losses: list[float],
) -> None:
    tensors = {"losses": torch.tensor(losses)}
    for name, parameter in parameters.items():
        tensors[name] = parameter.detach()
        tensors |= {f"{name}/{key}": value for key, value in optimizer.state[parameter].items()}
    with replacing(path) as draft:
        save_file(tensors, draft, metadata={"inputs_sha256": inputs_sha256})


def _restore(
    path: Path,
    inputs_sha256: str,
    parameters: dict[str, torch.Tensor],
    optimizer: torch.optim.Optimizer,
) -> list[float]:
    """Load a checkpoint of this very run, if there is one, and return its losses so far."""
    try:
        with safe_open(path, framework="pt") as file:
            if file.metadata() != {"inputs_sha256": inputs_sha256}:
                return []
            names = file.keys()
            tensors = {name: file.get_tensor(name).clone() for name in names}
    except (FileNotFoundError, SafetensorError):
        return []
    state = optimizer.state_dict()
    for index, (name, parameter) in enumerate(parameters.items()):
        parameter.data.copy_(tensors[name])
        keys = [key for key in ("step", "exp_avg", "exp_avg_sq") if f"{name}/{key}" in tensors]
        state["state"][index] = {key: tensors[f"{name}/{key}"] for key in keys}
    optimizer.load_state_dict(state)
    return list(tensors["losses"].tolist())
