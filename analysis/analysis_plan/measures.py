"""What a primary test may measure. The web process reads this, so it imports no statistics."""

from typing import NamedTuple


class Measure(NamedTuple):
    name: str  # As it stands inside a sentence.
    definition: str
    share: bool = False  # Shown as a percentage.


def scale_measure(column: str) -> Measure:
    """A questionnaire's scale, by the column of its score, such as `after_trust_score`."""
    when, _, name = column.removesuffix("_score").partition("_")
    return Measure(
        f"the {name} score {when} the tasks",
        "each reader’s mean over the scale’s statements, after reversing those so marked",
    )


# Under every protocol. The keys are those of `analysis.metrics`.
COMMON = {
    "ece": Measure(
        "ECE", "the expected calibration error, or average distance between confidence and accuracy"
    ),
    "brier": Measure("the Brier score", "the mean squared distance of confidence from the outcome"),
    "brier_skill": Measure(
        "Brier skill", "1 minus the Brier score over that of always stating the accuracy"
    ),
    "auroc": Measure(
        "AUROC", "the chance that a right answer got more confidence than a wrong one"
    ),
    "accuracy": Measure("accuracy", "the share of forecasts that are graded right", True),
    "mean_confidence": Measure("mean confidence", "the mean of the chances given", True),
    "confidence_minus_accuracy": Measure(
        "confidence minus accuracy", "the mean chance given, minus the share graded right", True
    ),
}
