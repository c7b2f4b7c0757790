"""Sharing work among the processes that `accelerate launch` starts. Usually there is only one.

Every process runs the whole recipe and holds the same rows; only the first one writes them.
"""

import os
from collections.abc import Callable, Sequence
from datetime import timedelta
from functools import cache
from typing import Any, TypeVar

_Input = TypeVar("_Input")
_Output = TypeVar("_Output")


def count() -> int:
    return int(os.environ.get("WORLD_SIZE", "1"))


def rank() -> int:
    return int(os.environ.get("RANK", "0"))


@cache
def accelerator() -> Any:
    import torch
    from accelerate import Accelerator, InitProcessGroupKwargs

    # Else only the first process would load weights, and every process writes with its own.
    os.environ["FSDP_CPU_RAM_EFFICIENT_LOADING"] = "false"
    on_gpu = torch.cuda.is_available()
    # One process may wait a long time for another, while that one calls a remote model.
    group = InitProcessGroupKwargs(backend="nccl" if on_gpu else "gloo", timeout=timedelta(hours=3))
    return Accelerator(
        cpu=not on_gpu, device_placement=count() > 1, mixed_precision="no", kwargs_handlers=[group]
    )


def gather(value: _Output) -> list[_Output]:
    """Every process's value, in order of rank. It returns once they have all got this far."""
    if count() == 1:
        return [value]
    from accelerate.utils import gather_object

    accelerator()
    return list(gather_object([value]))


def wait() -> None:
    gather(None)


def on_first(write: Callable[[], object]) -> None:
    """Change files once no process is still reading them, and before any reads them again."""
    wait()
    if rank() == 0:
        write()
    wait()


def share(
    compute: Callable[[Sequence[_Input]], list[_Output]], inputs: Sequence[_Input]
) -> list[_Output]:
    """`compute(inputs)`, with each process doing a part."""
    start, end = (len(inputs) * n // count() for n in (rank(), rank() + 1))
    own = compute(inputs[start:end]) if start < end else []
    return [output for outputs in gather(own) for output in outputs]
