"""The three rules that sort confidences into bins."""

from typing import Literal

import numpy as np

from analysis.stats.clusters import Floats, Ints

Binning = Literal["width", "mass", "reference"]
DROPPED = -1


def assign_bins(confidence: Floats, count: int, rule: Binning, file_order: Ints) -> Ints:
    """Each row's bin, from 0 to count − 1, or DROPPED."""
    if rule == "width":
        return width_bins(confidence, count)
    if rule == "mass":
        return ((midranks(confidence) - 0.5) * count // len(confidence)).astype(np.int64)
    # The code of Band et al.: ties split by row order, and the most confident remainder dropped.
    size = len(confidence) // count
    bins = np.full(len(confidence), DROPPED)
    bins[np.lexsort((file_order, confidence))[: size * count]] = np.repeat(np.arange(count), size)
    return bins


def width_bins(confidence: Floats, count: int) -> Ints:
    # 3 / 10 is the same float as a typed 0.3; 3 * 0.1 and linspace give a larger one.
    return np.searchsorted(np.arange(1, count) / count, confidence, side="right")


def midranks(values: Floats) -> Floats:
    """Ranks from 1, with ties sharing their mean rank."""
    _, index, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(counts) - (counts - 1) / 2)[index])
