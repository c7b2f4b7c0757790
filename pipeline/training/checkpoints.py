"""Which step of training is kept."""

from collections.abc import Callable, Sequence

from pipeline.backends.base import Decoding, Prompt
from pipeline.core import processes
from pipeline.core.files import Row
from pipeline.training.learner import Learner
from pipeline.training.tunable import Tunable

Write = Callable[[Sequence[Prompt], Decoding], list[str]]


def keep_if_best(learner: Learner, policy: Tunable, criterion: str, first: int = 0) -> None:
    """After each validated step, step 0 included, so that training never leaves a worse policy.

    The last row that is marked `best_so_far` has the saved weights.
    """
    learner.save_after_this_step()
    row = learner.history[-1]
    if chosen_step(learner.history, criterion, first) == row["step"]:
        row["best_so_far"] = True
        processes.on_first(lambda: policy.save(learner.folder, policy.model.state_dict()))


def chosen_step(history: Sequence[Row], criterion: str, first: int = 0) -> int | None:
    """The validated step from `first` on with the lowest `criterion`; of equals, the latest."""
    rows = [row for row in history if criterion in row and row["step"] >= first]
    best = min(reversed(rows), key=lambda row: row[criterion], default=None)
    return int(best["step"]) if best else None
