"""Accuracy, proper scores and discrimination."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import isotonic_regression

from analysis.stats.estimates import (
    NO_FORECASTS,
    Estimate,
    Range,
    Result,
    Undefined,
    descriptive,
    fit,
    linearise,
    mean,
)
from analysis.stats.forecasts import Forecasts

# People do say 0 and 100, and one such miss would make the log loss infinite.
LOG_LOSS_CLIP = 0.001


def mean_where_known(values: ArrayLike, forecasts: Forecasts, bounds: Range = (0, 1)) -> Result:
    """Of a further value for each forecast, which is NaN where it was not recorded."""
    values = np.asarray(values, np.float64)
    known = ~np.isnan(values)
    return mean(values[known], forecasts[known].clusters, bounds)


def accuracy(forecasts: Forecasts) -> Result:
    return mean(forecasts.correct, forecasts.clusters)


def mean_confidence(answered: Forecasts) -> Result:
    return mean(answered.confidence, answered.clusters)


def confidence_minus_accuracy(answered: Forecasts) -> Result:
    return mean(answered.confidence - answered.correct, answered.clusters, (-1, 1))


def brier(answered: Forecasts) -> Result:
    return mean((answered.confidence - answered.correct) ** 2, answered.clusters)


def brier_skill(answered: Forecasts) -> Result:
    if undefined := _needs_both_outcomes(answered):
        return undefined
    value, influence = linearise(
        lambda n, right, loss: 1 - loss / (right * (1 - right / n)),
        [np.ones(len(answered)), answered.correct, (answered.confidence - answered.correct) ** 2],
        answered.weights,
    )
    return fit(value, answered.clusters.spread(influence), (-math.inf, 1))


def brier_parts(answered: Forecasts) -> tuple[Estimate, Estimate, Estimate]:
    """Reliability, resolution and uncertainty: Brier = the first − the second + the third.

    Against an isotonic recalibration (CORP), since binned parts leave a remainder.
    """
    if not answered:
        return (NO_FORECASTS.estimate(),) * 3
    index, weights = np.unique(answered.confidence, return_inverse=True)[1], answered.weights
    counts = np.bincount(index, weights)
    rates = np.bincount(index, weights * answered.correct) / counts
    recalibrated = isotonic_regression(rates, weights=counts).x[index]
    score, best, uncertainty = (
        float(np.mean(weights * (stated - answered.correct) ** 2))
        for stated in (answered.confidence, recalibrated, np.mean(weights * answered.correct))
    )
    reliability, resolution = max(score - best, 0.0), max(uncertainty - best, 0.0)
    return descriptive(reliability), descriptive(resolution), descriptive(uncertainty)


def log_loss(answered: Forecasts) -> Result:
    given = np.where(answered.correct == 1, answered.confidence, 1 - answered.confidence)
    losses = -np.log(np.clip(given, LOG_LOSS_CLIP, 1 - LOG_LOSS_CLIP))
    return mean(losses, answered.clusters, (0, -math.log(LOG_LOSS_CLIP)))


def auroc(answered: Forecasts) -> Result:
    """The chance that a right answer has more confidence than a wrong one, ties counting half."""
    if undefined := _needs_both_outcomes(answered):
        return undefined
    index = np.unique(answered.confidence, return_inverse=True)[1]
    right, wrong = (np.bincount(index, answered.weights * (answered.correct == y)) for y in (1, 0))
    # DeLong's placements: the share of the other outcome that each confidence is ranked against.
    beats = (np.cumsum(wrong) - wrong / 2) / wrong.sum()
    beaten = 1 - (np.cumsum(right) - right / 2) / right.sum()
    value = float(right @ beats / right.sum())
    influence = answered.weights * np.where(
        answered.correct == 1,
        (beats[index] - value) / right.sum(),
        (beaten[index] - value) / wrong.sum(),
    )
    # In items: a hundred readings of two wrong answers are little more than those two.
    rarer = min(len(np.unique(answered.item[answered.correct == y])) for y in (0, 1))
    return fit(value, answered.clusters.spread(influence), (0, 1), rarer)


def _needs_both_outcomes(answered: Forecasts) -> Undefined | None:
    if not answered:
        return NO_FORECASTS
    if np.ptp(answered.correct) == 0:
        return Undefined(f"every answer is {'right' if answered.correct[0] else 'wrong'}")
    return None
