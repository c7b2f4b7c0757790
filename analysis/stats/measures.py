"""One policy's forecasts by one kind of reader, and everything that is measured on them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.options import Options
from analysis.stats import scores
from analysis.stats.binning import DROPPED, assign_bins, width_bins
from analysis.stats.calibration import Calibration, calibration
from analysis.stats.decisions import Decision, decision
from analysis.stats.estimates import Estimate, Estimates, Result, estimated, mean
from analysis.stats.forecasts import Forecasts

FEW_FORECASTS = 100
FEW_CLUSTERS = 10
FEW_OUTCOMES = 10
HISTOGRAM_BINS = 10


@dataclass(frozen=True)
class Bin:
    n: int
    confidence: float
    accuracy: Estimate


@dataclass(frozen=True)
class Measures(Estimates):
    n: int
    n_answered: int
    n_unreadable: int  # Not among the n.
    readers: int
    questions: int
    estimates: dict[str, Estimate]
    decision: Decision
    reliability: list[Bin]
    histogram: dict[str, list[int]]
    flags: list[str]


class Group:
    """What a metric's formula is given. Work that several of them share is done once."""

    def __init__(self, rows: pd.DataFrame, options: Options) -> None:
        self.options, self._tried = options, Forecasts.of(rows)
        self._unreadable = unreadable = rows["unreadable"].to_numpy()
        self._declined = rows["no_answer"].to_numpy(float)[~unreadable]
        self.forecasts = self._tried[~unreadable] if unreadable.any() else self._tried
        self.answered = self.forecasts.answered()

    def unreadable_rate(self) -> Result:
        return mean(self._unreadable * 1.0, self._tried.clusters)

    def no_answer_rate(self) -> Result:
        return mean(self._declined, self.forecasts.clusters)

    @cached_property
    def calibration_of_answered(self) -> Calibration:
        return calibration(self.answered, self.options)

    @cached_property
    def calibration_with_no_answer(self) -> Calibration:
        if not self._declined.any():
            return self.calibration_of_answered
        return calibration(self.forecasts.no_answer_as_wrong(), self.options)

    @property
    def calibration(self) -> Calibration:
        as_published = self.options.binning == "reference"
        return self.calibration_with_no_answer if as_published else self.calibration_of_answered

    @cached_property
    def brier_parts(self) -> tuple[Estimate, Estimate, Estimate]:
        return scores.brier_parts(self.answered)

    def measures(
        self, found: Mapping[str, Result | Estimate], *, sampled_readers: bool
    ) -> Measures:
        forecasts, answered = self.forecasts, self.answered
        return Measures(
            n=len(forecasts),
            n_answered=len(answered),
            n_unreadable=int(self._unreadable.sum()),
            readers=forecasts.clusters.readers.count,
            questions=forecasts.clusters.questions.count,
            estimates=estimated(found),
            decision=decision(forecasts, self.options.cost),
            reliability=_reliability(answered, self.options),
            histogram=_histogram(answered),
            flags=self.flags(sampled_readers=sampled_readers),
        )

    def flags(self, *, sampled_readers: bool) -> list[str]:
        return _flags(self.forecasts, self.answered, sampled_readers)


def _reliability(answered: Forecasts, options: Options) -> list[Bin]:
    labels = assign_bins(answered, options.bins, options.binning)
    members = (answered[labels == label] for label in np.unique(labels) if label != DROPPED)
    return [
        Bin(
            len(rows),
            float(np.mean(rows.weights * rows.confidence)),
            mean(rows.correct, rows.clusters).estimate(),
        )
        for rows in members
    ]


def _histogram(answered: Forecasts) -> dict[str, list[int]]:
    labels = width_bins(answered.confidence, HISTOGRAM_BINS)
    right, wrong = (
        np.bincount(labels, answered.weights * (answered.correct == outcome), HISTOGRAM_BINS)
        for outcome in (1, 0)
    )
    return {"right": list(map(round, right)), "wrong": list(map(round, wrong))}


def _flags(forecasts: Forecasts, answered: Forecasts, sampled_readers: bool) -> list[str]:
    flags = []
    right = int(answered.correct.sum())
    readers, questions = forecasts.clusters.readers.count, forecasts.clusters.questions.count
    if len(forecasts) < FEW_FORECASTS:
        flags.append(f"Fewer than {FEW_FORECASTS} forecasts: too few to rely on.")
    elif questions < FEW_CLUSTERS:
        flags.append(f"Fewer than {FEW_CLUSTERS} questions: intervals may be too narrow.")
    elif min(right, len(answered) - right) < FEW_OUTCOMES:
        flags.append(
            f"Fewer than {FEW_OUTCOMES} right or {FEW_OUTCOMES} wrong answers: "
            "too few for AUROC and Brier skill."
        )
    if sampled_readers and readers == 1:
        flags.append("One reader: intervals say nothing about other readers.")
    elif sampled_readers and readers < FEW_CLUSTERS:
        flags.append(f"Fewer than {FEW_CLUSTERS} readers: intervals may be too narrow.")
    return flags
