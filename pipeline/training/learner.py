"""What every training loop shares: AdamW, several processes, and checkpoints to resume from."""

import json
import math
import random
import shutil
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch.distributed.tensor import DTensor

from analysis.errors import HedgerowError, InputError
from pipeline.core import processes
from pipeline.core.files import Row, replacing, write_rows
from pipeline.core.progress import progress
from pipeline.training.settings import Schedule

CHECKPOINT_SECONDS = 30.0
_BATCHES_PER_BUCKET = 8
_T = TypeVar("_T")
Weights = dict[str, torch.Tensor]


@dataclass(frozen=True)
class Target:
    """Where a trainer leaves its weights and `history.jsonl`, and what it makes them from."""

    folder: Path
    seed: int = 0
    inputs_sha256: str = ""


class Learner:
    """Updates the trainable weights of `module`.

    A checkpoint that was made from the same inputs is resumed, and on a CPU gives the same
    result as an unbroken run. `history` is saved with it. `critic` is a part of `module` that has
    its own learning rate and gradient clip.
    """

    def __init__(
        self,
        module: torch.nn.Module,
        target: Target,
        *,
        eps: float = 1e-8,
        critic: torch.nn.Module | None = None,
    ) -> None:
        self.history: list[Row] = []
        self._module, self.folder, self._seed = module, target.folder, target.seed
        self._file = self.folder / "checkpoint" / f"state-{processes.rank()}.safetensors"
        self._key = f"{target.inputs_sha256} {processes.count()} {is_sharded()}"
        self._step = 0
        # With dropout, a step would depend on how its batch was cut up, and PPO's two passes over
        # one reply would disagree before any update.
        for part in module.modules():
            if isinstance(part, torch.nn.Dropout):
                part.p = 0.0
        apart = list(critic.parameters()) if critic else []
        rest = [p for p in self._trainable().values() if all(p is not own for own in apart)]
        groups = [{"params": group} for group in (rest, apart) if group]
        optimizer = torch.optim.AdamW(groups, weight_decay=0, eps=eps)
        self._optimizer = optimizer
        self._run: Any = _Root(module)
        if processes.count() > 1:
            if is_sharded():  # Accelerate would look for the last model's layers in this one.
                processes.accelerator().state.fsdp_plugin.transformer_cls_names_to_wrap = None
            self._run, _ = processes.accelerator().prepare(self._run, optimizer)
        self._restore()

    def steps(self, total: int) -> Iterator[int]:
        """The steps that are left, from 0. Checkpoints are saved between them."""
        self._due = time.monotonic() + CHECKPOINT_SECONDS
        with progress(self.folder.name, total, done=self._step) as advance:
            while self._step < total:
                torch.manual_seed(self._seed + self._step)
                yield self._step
                self._step += 1
                if any(processes.gather(time.monotonic() >= self._due)):
                    self._save()
                advance(1)

    def save_after_this_step(self) -> None:
        self._due = 0.0

    def update(
        self,
        batch: Sequence[_T],
        terms_of: Callable[[Sequence[_T]], Mapping[str, torch.Tensor]],
        *,
        micro_batch: int,
        learning_rate: float,
        critic_rate: float = 0,
    ) -> dict[str, float]:
        """Take one step down `loss`. Return each term's sum over the batch, and `gradient_norm`.

        `terms_of` gives what a part of the batch adds to each term, so the step is the same however
        the batch is cut up. The norm is taken before clipping, and leaves out the critic.
        """
        count, totals = processes.count(), Counter[str]()
        size = min(micro_batch, math.ceil(len(batch) / count))
        for first in range(0, len(batch), size * count):
            part = batch[first + size * processes.rank() :][:size]
            # A process with nothing left still takes its turn, or the others would wait for ever.
            terms = self._run(partial(terms_of, part or batch[:1]))
            # Processes average their gradients, and the sum is wanted.
            (terms["loss"] * (count if part else 0)).backward()
            totals.update({name: term.item() for name, term in terms.items() if part})
        summed = Counter[str]()
        for own in processes.gather(totals):
            summed.update(own)
        if not math.isfinite(summed["loss"]):
            raise HedgerowError(
                f"{self.folder.name} diverged at step {self._step + 1}. Lower its learning_rate."
            )
        norms, rates = [], (learning_rate, critic_rate)
        for group, rate in zip(self._optimizer.param_groups, rates, strict=False):
            norms.append(torch.nn.utils.clip_grad_norm_(group["params"], max_norm=1.0))
            group["lr"] = rate
        self._optimizer.step()
        self._optimizer.zero_grad()
        norm = norms[0].full_tensor() if isinstance(norms[0], DTensor) else norms[0]
        return {**summed, "gradient_norm": norm.item()}

    def weights(self) -> Weights:
        """Whole copies of all that training can change. Every process must ask at once."""
        named = self._module.named_parameters(remove_duplicate=False)
        frozen = {name for name, parameter in named if not parameter.requires_grad}
        return {
            name: tensor.full_tensor().cpu() if isinstance(tensor, DTensor) else tensor
            for name, tensor in self._module.state_dict().items()
            if name not in frozen
        }

    def finish(self) -> None:
        """Leave `history.jsonl` in place of the checkpoint."""
        write_rows(self.folder / "history.jsonl", self.history)
        processes.on_first(lambda: shutil.rmtree(self._file.parent, ignore_errors=True))
        if processes.count() > 1:
            processes.accelerator().free_memory()

    def _trainable(self) -> dict[str, torch.nn.Parameter]:
        return {name: p for name, p in self._module.named_parameters() if p.requires_grad}

    def _save(self) -> None:
        started, tensors = time.monotonic(), {}
        for name, parameter in self._trainable().items():
            tensors[name] = _own_part(parameter)
            for key, value in self._optimizer.state[parameter].items():
                tensors[f"{name}/{key}"] = _own_part(value)
        facts = {"key": self._key, "step": str(self._step), "history": json.dumps(self.history)}
        with replacing(self._file) as draft:
            save_file(tensors, draft, metadata=facts)
            processes.wait()  # So that the processes' files are replaced together.
        # A large model is slow to save, and is saved less often.
        now = time.monotonic()
        self._due = now + CHECKPOINT_SECONDS * max(1, now - started)

    def _restore(self) -> None:
        facts: dict[str, str] = {}
        try:
            with safe_open(self._file, framework="pt") as file:
                facts = file.metadata() or {}
        except (FileNotFoundError, SafetensorError):
            pass  # Training starts afresh.
        step = int(facts["step"]) if facts.get("key") == self._key else 0
        if set(processes.gather(step)) != {step} or not step:
            return
        self._step, self.history = step, json.loads(facts["history"])
        with safe_open(self._file, framework="pt") as file:
            saved = set(file.keys())
            for name, parameter in self._trainable().items():
                _own_part(parameter).copy_(file.get_tensor(name))
                if f"{name}/step" in saved:
                    state = self._optimizer.state[parameter]
                    state["step"] = file.get_tensor(f"{name}/step").clone()
                    for key in ("exp_avg", "exp_avg_sq"):
                        state[key] = torch.zeros_like(parameter)
                        _own_part(state[key]).copy_(file.get_tensor(f"{name}/{key}"))


class _Root(torch.nn.Module):
    """DDP and FSDP act around a module's `forward`, so every loss is computed inside this one.

    The batch is no argument, since they would move some of its tensors to the GPU and not others.
    """

    def __init__(self, module: torch.nn.Module) -> None:
        super().__init__()
        self.module = module
        # Accelerate shards a model by the classes that are named here.
        listed = (getattr(part, "_no_split_modules", None) or () for part in module.modules())
        self._no_split_modules = sorted({name for names in listed for name in names})

    def forward(self, compute: Callable[[], Any]) -> Any:
        with mixed_precision(self.module):
            return compute()


def mixed_precision(module: torch.nn.Module) -> AbstractContextManager[object]:
    """Arithmetic in bfloat16 on a GPU that has it, while trained weights stay in float32."""
    enabled = next(module.parameters()).is_cuda and torch.cuda.is_bf16_supported()
    return torch.autocast("cuda", torch.bfloat16, enabled=enabled)


def is_sharded() -> bool:
    if processes.count() == 1 or processes.accelerator().distributed_type != "FSDP":
        return False
    if not processes.accelerator().is_fsdp2:
        raise InputError("Only FSDP 2 is supported: give `accelerate launch` --fsdp_version 2.")
    return True


def _own_part(tensor: torch.Tensor) -> torch.Tensor:
    tensor = tensor.detach()
    return tensor.to_local() if isinstance(tensor, DTensor) else tensor


def fit(
    model: torch.nn.Module,
    batches: Sequence[Sequence[_T]],
    loss_of: Callable[[Sequence[_T]], torch.Tensor],
    save: Callable[[Weights], object],
    schedule: Schedule,
    target: Target,
    size_of: Callable[[_T], float] = lambda _: 1,
) -> None:
    """Supervised training. `loss_of` sums over its examples; a batch's total size divides that."""
    learner = Learner(model.train(), target)
    for step in learner.steps(len(batches)):
        size = sum(map(size_of, batches[step]))
        terms = learner.update(
            batches[step],
            lambda part, size=size: {"loss": loss_of(part) / size},  # type: ignore[misc]
            micro_batch=schedule.micro_batch,
            learning_rate=cosine_rate(step, len(batches), schedule),
        )
        learner.history.append({"step": step + 1, **terms})
    weights = learner.weights()
    processes.on_first(lambda: save(weights))
    learner.finish()


def plan_batches(
    examples: Sequence[_T], length_of: Callable[[_T], int], schedule: Schedule, seed: int
) -> list[list[_T]]:
    """Every batch of a run. Examples of like length go together, to waste little on padding."""
    rng = random.Random(seed)
    size, plan = schedule.batch_size, []
    for _ in range(schedule.epochs):
        shuffled = rng.sample(list(examples), len(examples))
        epoch = []
        for start in range(0, len(shuffled), size * _BATCHES_PER_BUCKET):
            bucket = sorted(shuffled[start : start + size * _BATCHES_PER_BUCKET], key=length_of)
            epoch += [bucket[i : i + size] for i in range(0, len(bucket), size)]
        plan += rng.sample(epoch, len(epoch))
    return plan


def cosine_rate(step: int, steps: int, schedule: Schedule) -> float:
    """A linear warm-up, then half a cosine. No step has a rate of zero."""
    warmup = math.ceil(schedule.warmup * steps)
    if step < warmup:
        return schedule.learning_rate * (step + 1) / warmup
    return schedule.learning_rate * (1 + math.cos(math.pi * (step - warmup) / (steps - warmup))) / 2
