"""What the primary test of a trust study may measure."""

from analysis.analysis_plan.measures import COMMON, Measure

# Accuracy is the model's here, and no reader can change it.
MEASURES = {key: measure for key, measure in COMMON.items() if key != "accuracy"} | {
    "followed": Measure(
        "agreement with the model", "the share of readers’ own answers that were the model’s", True
    )
}
