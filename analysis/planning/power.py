"""Predicts what the report's own intervals will do, caution included, and solves for a size."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import chdtri, ndtr, stdtrit

from analysis.planning.assumptions import Assumptions, Measure, Prediction, Size
from analysis.policies import MAX_POLICIES_PAIRED
from analysis.stats.assisted import UNHELPED
from analysis.stats.calibration import invert
from analysis.stats.clusters import Floats
from analysis.stats.estimates import ALPHA, unseen_share

FEWEST_QUESTIONS = 30
_QUANTILES = (np.arange(40) + 0.5) / 40
_BINS_IN_USE = 8  # Of ten.
_ECE_DRAWS = 8


@dataclass(frozen=True)
class _Variances:
    """What the three clustered variances average. See `clusters.Spread`."""

    true: float
    by_question: float
    by_reader: float
    by_cell: float

    def estimated(self, readers: float) -> tuple[Floats, Floats]:
        """Equally likely variances and degrees of freedom: the readers' part is noisy."""
        freedom = max(readers - 1, 1)
        by_reader = self.by_reader * chdtri(freedom, _QUANTILES) / freedom
        variance = self.by_question + np.maximum(by_reader - self.by_cell, 0)
        return variance, np.maximum(freedom * (variance / by_reader) ** 2, freedom)


def predict(
    size: Size, assumed: Assumptions, measure: Measure, difference: float | None = None
) -> Prediction:
    """Power is the chance that one pair's interval excludes 0, on the side of the truth."""
    a, many = assumed, max(size.overlap_readers, size.readers_per_item)
    mix = ((size.readers_per_item, 1 - size.overlap_share), (many, size.overlap_share))
    n = size.questions * sum(share * each for each, share in mix)
    # The share of all ordered pairs of a policy's forecasts that are on one item.
    together = size.questions * sum(share * each**2 for each, share in mix) / n**2
    # A policy's readers are everyone or, between subjects, its own arm.
    met = 1 if size.between_subjects else size.policies
    visits = met * n / min(size.tasks_per_reader, size.questions)
    readers = min(max(visits, met * max(each for each, share in mix if share)), n)
    unread = together - size.human_share / size.questions if size.human_share < 1 else 0
    unread *= size.questions / (size.questions + UNHELPED)

    def variances(item: float, reader: float, cancelled: float, explained: float) -> _Variances:
        """Shares of a score's variance. `cancelled` is the readers' that pairing takes out."""
        scale, helped = a.sd**2, explained * unread
        by_question = item * together + (1 - a.same_item) / n - helped
        by_cell = 1 / n - helped / (together * n)
        between = reader * (1 / readers - 1 / n) - cancelled / n
        parts = by_question + between, by_question, by_cell + between, by_cell
        return _Variances(*(scale * max(part, 1e-6 / n) for part in parts))

    one = variances(a.same_item, a.same_reader, 0, a.simulated**2)
    variance, freedom = one.estimated(readers)
    width = float(np.mean(2 * stdtrit(freedom, 1 - ALPHA / 2) * np.sqrt(variance)))
    within_bins = a.sd**2 * (1 + a.same_item * (together * n - 1) / 3) / n
    ece = _EceIntervals(float(variance.mean()), within_bins, float(np.median(freedom)))
    if measure == "ece":
        _, below, above, bias = ece.margins(a.ece, ALPHA)
        width = below + above + bias
    elif measure == "accuracy":  # Wilson's interval, as in the report: see `estimates.fit`.
        k = (width / 2 / a.sd) ** 2
        width = math.sqrt(width**2 + k**2) / (1 + k)
    width = min(max(width, unseen_share(n, ALPHA)), 1.0)
    if difference is None or size.policies < 2:
        return Prediction(width, None)

    # Half the variance of a difference. What the policies share of a question cancels.
    item, slope = a.same_item - a.same_question, a.simulated / max(a.same_item, 1e-9)
    explained = (slope * item) ** 2 / (1 - slope**2 * a.same_question)
    across = 0 if size.between_subjects else a.reader_across
    half = variances(item, a.same_reader - across, across, explained)
    paired, _ = half.estimated(readers)
    pairs = math.comb(size.policies, 2)
    alpha = ALPHA / (pairs if size.policies <= MAX_POLICIES_PAIRED else size.policies - 1)
    least = unseen_share(n, alpha) / 2 * np.sqrt(2 * paired / variance)
    margins = np.maximum(stdtrit(freedom, 1 - alpha / 2) * np.sqrt(2 * paired), least)
    if measure == "ece":
        worse, below, _, bias = ece.margins(a.ece + difference, alpha)
        better, _, above, _ = ece.margins(a.ece, alpha)
        rho = 1 - paired.mean() / variance.mean()
        typical = math.sqrt(max(below**2 + above**2 - 2 * rho * below * above, 0))
        difference, margins = worse - better - bias, margins * typical / margins.mean()
    return Prediction(width, float(ndtr((difference - margins) / math.sqrt(2 * half.true)).mean()))


def fewest_questions(surplus: Callable[[float], float], most: int) -> int | None:
    """Where `surplus`, which rises with the questions, reaches 0. None if `most` is too few."""
    least = min(FEWEST_QUESTIONS, most)
    if surplus(most) < 0:
        return None
    if surplus(least) >= 0:
        return least
    root = brentq(lambda x: surplus(math.exp(x)), math.log(least), math.log(most), xtol=1e-3)
    return min(math.ceil(math.exp(root + 1e-3)), most)


@dataclass(frozen=True)
class _EceIntervals:
    """ECE's interval has no formula, so it is run on typical gaps, spread evenly over the bins."""

    overall: float  # The variance of the gaps' sum.
    within_bins: float
    freedom: float

    def margins(self, ece: float, alpha: float) -> tuple[float, float, float, float]:
        """The mean estimate, its margins below and above, and the allowance for bias."""
        rng = np.random.default_rng(0)
        tails = np.sqrt(self.freedom / chdtri(self.freedom, rng.choice(_QUANTILES, 1000)))
        noise = self._errors(rng, 500) * tails
        found = []
        for gaps in (ece / _BINS_IN_USE + self._errors(rng, _ECE_DRAWS)).T:
            value, ((low, high), bias) = np.abs(gaps).sum(), invert(gaps, noise, alpha)
            found.append((value, value - low - bias, high - value, bias))
        value, below, above, bias = map(float, np.mean(found, axis=0))
        return value, below, above, bias

    def _errors(self, rng: np.random.Generator, count: int) -> Floats:
        """(bins, 2 × count). Their sums are exact quantiles, so that a few draws are enough."""
        contrasts = rng.standard_normal((_BINS_IN_USE, count))
        contrasts -= contrasts.mean(axis=0)
        contrasts *= math.sqrt((_BINS_IN_USE - 1) / _BINS_IN_USE) / contrasts.std()
        sums = np.sqrt(chdtri(1, (np.arange(count) + 0.5) / count) * self.overall)
        errors = contrasts * math.sqrt(self.within_bins / _BINS_IN_USE) + sums / _BINS_IN_USE
        return np.hstack([errors, -errors])
