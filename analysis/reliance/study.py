"""The `reliance` block of each policy: what readers did with the advice."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.metrics import compute
from analysis.options import Options
from analysis.policies import Difference, differences
from analysis.stats import scores
from analysis.stats.estimates import Estimate, Estimates, Range, Result, Undefined, estimated
from analysis.stats.forecasts import Forecasts
from analysis.stats.measures import Group

FEW_TRIALS = 30
_SCORED = ("mean_confidence", "ece", "brier", "brier_skill", "auroc")
# The metrics of the first and of the final chance, each with the name that it has after its stage.
CHANCE = {key: key.removeprefix("mean_") for key in _SCORED}
_KINDS = ("human", "scripted", "simulated")  # The first of these that the table has is described.
_NO_ADVICE = "no advice was shown"
_NO_FIRST = "no first answer was given"


@dataclass(frozen=True)
class Reliance(Estimates):
    readers: str  # The kind of reader.
    n: int
    n_wrong_advice: int
    n_right_advice: int
    belief_inferred: bool  # From the chance that readers gave their own answer.
    estimates: dict[str, Estimate]
    differences: list[Difference]  # This policy minus each that it is compared with.
    flags: list[str]


def reliance_blocks(rows: pd.DataFrame, options: Options, notes: list[str]) -> dict[str, Reliance]:
    # A simulated reader that only reads what the advice says has no reliance to describe.
    kinds = set(rows["key"][(rows["key"] != "simulated") | rows["followed"].notna()])
    kind = next((kind for kind in _KINDS if kind in kinds), "human")
    trials = {str(name): part for name, part in rows[rows["key"] == kind].groupby("policy")}
    results = {name: rates(part) | _calibration(part, options) for name, part in trials.items()}
    forecasts = {name: Forecasts.of(part) for name, part in trials.items()}
    pairs, blocks = differences(kind, results, forecasts, options), {}
    for name, part in trials.items():
        wrong, right = (int((part["advice_correct"] == outcome).sum()) for outcome in (0, 1))
        flags = [
            f"Fewer than {FEW_TRIALS} trials had {advice} advice: too few to rely on."
            for advice, count in (("wrong", wrong), ("right", right))
            if 0 < count < FEW_TRIALS
        ]
        if 0 < (unadvised := len(part) - wrong - right) < len(part):
            flags.append(
                f"Trials with no known advice, which count towards accuracy alone: {unadvised:,}."
            )
        estimates = estimated(results[name])
        own = [pair for pair in pairs if pair.policy == name]
        inferred = bool(part["belief_inferred"].any())
        blocks[name] = Reliance(
            kind, len(part), wrong, right, inferred, estimates, own, flags + notes
        )
    return blocks


def rates(trials: pd.DataFrame) -> dict[str, Result]:
    """The means over one policy's trials. Each uses the trials that record what it needs."""
    everyone = Forecasts.of(trials)

    def average(values: "pd.Series[float]", why_not: str, bounds: Range = (0, 1)) -> Result:
        found = scores.mean_where_known(values, everyone, bounds)
        return Undefined(why_not) if isinstance(found, Undefined) else found

    advice, followed, switched = trials["advice_correct"], trials["followed"], trials["switched"]
    first, final = trials["first_correct"], trials["correct"]
    no_advice = _NO_ADVICE if followed.isna().all() else ""
    no_first = _NO_FIRST if first.isna().all() else ""

    def switching(outcome: int, word: str) -> Result:
        unknown = "no such trial records whether the answer changed"
        why_not = unknown if (first == outcome).any() else f"no first answer was {word}"
        return average(switched.where(first == outcome), no_first or why_not)

    return {
        "over": average(followed.where(advice == 0), no_advice or "no advice was wrong"),
        "under": average(1 - followed.where(advice == 1), no_advice or "no advice was right"),
        "gain": average(final - first, _NO_FIRST, (-1, 1)),
        "first_accuracy": average(first, _NO_FIRST),
        "final_accuracy": scores.accuracy(everyone),
        "advice_accuracy": average(advice, _NO_ADVICE),
        "followed": average(followed, _NO_ADVICE),
        "switched_when_wrong": switching(0, "wrong"),
        "switched_when_right": switching(1, "right"),
        "switched_to_advice": average(
            followed.where(trials["first_followed"] == 0),
            no_advice or no_first or "no trial records a first answer that differs from the advice",
        ),
        "weight_on_advice": average(
            _weight_on_advice(trials["first_belief"], trials["final_belief"]),
            no_advice or "no trial records the chance given to the advice’s answer both times",
        ),
    }


def _weight_on_advice(before: "pd.Series[float]", after: "pd.Series[float]") -> "pd.Series[float]":
    """How much of the way to certainty the reader moved. As in Zhang (2023), it is at least 0."""
    share = (after - before) / (1 - before).replace(0, np.inf)
    return share.clip(lower=0)


def _calibration(trials: pd.DataFrame, options: Options) -> dict[str, Result]:
    first = trials.assign(confidence=trials["first_confidence"], correct=trials["first_correct"])
    found = {}
    for stage, rows in (("first", first), ("final", trials)):
        rated = rows.dropna(subset=["confidence", "correct"]).assign(no_answer=False)
        unasked = Undefined(f"no {stage} chance was given")
        for key, result in compute(Group(rated, options), CHANCE).items():
            found[f"{stage}_{CHANCE[key]}"] = result if len(rated) else unasked
    return found
