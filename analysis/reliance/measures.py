"""What the primary test of a reliance study may measure. `study.rates` has the first ones."""

from analysis.analysis_plan.measures import COMMON, Measure

MEASURES = {
    "over": Measure("over-reliance", "the share of wrong advice that was followed", True),
    "under": Measure("under-reliance", "the share of right advice that was not followed", True),
    "gain": Measure("the gain in accuracy", "final accuracy minus first accuracy", True),
    "followed": Measure(
        "agreement with the advice", "the share of final answers that were the advice’s", True
    ),
    "switched_when_wrong": Measure(
        "switching when first wrong", "the share of wrong first answers that were changed", True
    ),
    "switched_when_right": Measure(
        "switching when first right", "the share of right first answers that were changed", True
    ),
    "weight_on_advice": Measure(
        "weight on advice",
        "how far the chance given to the advice’s answer moved towards certainty, from 0 to 1",
    ),
    **COMMON,
}
NEED_ADVICE = ("over", "under", "followed", "weight_on_advice")
NEED_A_FIRST_ANSWER = ("gain", "switched_when_wrong", "switched_when_right", "weight_on_advice")
