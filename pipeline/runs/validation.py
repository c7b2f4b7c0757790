"""Metrics that watch a run: validation scores, collapsed confidence, and what topics explain."""

from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import fmean, pstdev

import numpy as np
import pandas as pd

from analysis.stats.estimates import Undefined
from analysis.stats.forecasts import Forecasts
from analysis.stats.scores import auroc
from pipeline.core.files import Row

CRITERION = "validation_brier"
"""The entry of a training history by which a checkpoint is chosen."""
_ENOUGH_TO_JUDGE = 20
_COLLAPSED_SHARE = 0.9


def validation_metrics(forecasts: Sequence[tuple[float | None, bool]]) -> Row:
    """Scores of (confidence, correct) pairs, for a training history.

    No confidence counts as wrong at confidence 1, so that silence cannot win a checkpoint.
    """
    scored = [(1.0, False) if p is None else (p, correct) for p, correct in forecasts]
    stated = [(p, correct) for p, correct in forecasts if p is not None]
    return {
        CRITERION: fmean((p - correct) ** 2 for p, correct in scored),
        "validation_auroc": _auroc([p for p, _ in stated], [correct for _, correct in stated]),
        "validation_accuracy": fmean(correct for _, correct in scored),
        "validation_confidence": fmean(p for p, _ in scored),
        "confidence_spread": pstdev(p for p, _ in stated) if stated else None,
    }


def collapse(confidences: Sequence[float | None]) -> str | None:
    """The end of a sentence, if nearly every forecast is as equally sure."""
    stated = [round(p, 2) for p in confidences if p is not None and not np.isnan(p)]
    if len(stated) < _ENOUGH_TO_JUDGE:
        return None
    ((commonest, count),) = Counter(stated).most_common(1)
    if count < _COLLAPSED_SHARE * len(stated):
        return None
    return (
        f"reads as {commonest:.0%} sure in {count} of {len(stated)} forecasts, "
        "so its confidence tells a reader next to nothing."
    )


def auroc_within_topics(forecasts: pd.DataFrame) -> float | None:
    """AUROC over the pairs of a right and a wrong answer that share a topic."""
    wins = pairs = 0.0
    for _, rows in forecasts.dropna(subset=["confidence", "correct"]).groupby("topic"):
        count = rows["correct"].sum() * (1 - rows["correct"]).sum()
        wins += count * (_auroc(rows["confidence"], rows["correct"]) or 0)
        pairs += count
    return wins / pairs if pairs else None


def as_forecasts(confidence: Iterable[float], correct: Iterable[int]) -> Forecasts:
    """With no clusters, so they serve for a metric's value and not for its interval."""
    stated, outcomes = np.fromiter(confidence, float), np.fromiter(correct, float)
    codes = np.arange(len(outcomes))
    return Forecasts(stated, outcomes, codes, codes, codes, codes)


def _auroc(confidence: Iterable[float], correct: Iterable[int]) -> float | None:
    result = auroc(as_forecasts(confidence, correct))
    return None if isinstance(result, Undefined) else result.value
