"""What a plan rests on. The web process imports this, so it needs nothing heavy."""

from dataclasses import dataclass, replace
from typing import Literal

Measure = Literal["accuracy", "ece", "brier"]


@dataclass(frozen=True)
class Assumptions:
    """How forecasts' scores vary, and the correlation between two that share something.

    A score is the outcome for accuracy, the squared error for Brier, and for ECE the outcome
    minus the confidence, signed as its bin's gap is.
    """

    sd: float
    same_item: float  # Two people.
    same_question: float  # Two people, under different policies.
    same_reader: float  # Two questions, under one policy.
    reader_across: float  # Two questions, under different policies.
    simulated: float  # A person and the simulated reader, on one item.
    ece: float = 0.1  # Of the best policy.

    def possible(self) -> "Assumptions":
        """Lower whichever correlations the others rule out."""
        same_item = min(max(self.same_item, 0), 1)
        same_reader = min(max(self.same_reader, 0), 1 - same_item)
        return replace(
            self,
            same_item=same_item,
            same_question=min(max(self.same_question, 0), same_item),
            same_reader=same_reader,
            reader_across=min(max(self.reader_across, 0), same_reader),
            simulated=min(max(self.simulated, 0), 0.99 * same_item**0.5),
        )


# For accuracy, `same_item` and `simulated` are the κ that Band et al. found. The rest are guesses.
DEFAULTS: dict[Measure, Assumptions] = {
    "accuracy": Assumptions(0.5, 0.8, 0.4, 0.015, 0.01, 0.74),
    "ece": Assumptions(0.46, 0.75, 0.35, 0.02, 0.01, 0.6),
    "brier": Assumptions(0.24, 0.6, 0.2, 0.02, 0.01, 0.45),
}


def with_defaults(measure: Measure, known: dict[str, float]) -> Assumptions:
    """Where people are known to agree less than by default, so do the other defaults."""
    usual = DEFAULTS[measure]
    ratio = min(max(known.get("same_item", usual.same_item), 0) / usual.same_item, 1)
    scaled = {"same_question": usual.same_question * ratio, "simulated": usual.simulated * ratio}
    return replace(usual, **scaled | known)


@dataclass(frozen=True)
class Size:
    questions: float  # That people read.
    policies: int
    tasks_per_reader: int
    readers_per_item: int = 1
    overlap_share: float = 0
    overlap_readers: int = 3
    human_share: float = 1
    between_subjects: bool = False


@dataclass(frozen=True)
class Prediction:
    width: float  # Of one policy's 95% interval, from end to end.
    power: float | None
