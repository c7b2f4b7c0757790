"""Who did not finish, by arm. Unequal drop-out can bias a comparison between subjects."""

import logging
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from analysis.cells import Column
from analysis.errors import InputError
from analysis.policies import PEOPLE
from analysis.stats.clusters import Clusters, Floats
from analysis.stats.estimates import Estimate, difference, mean

FINISHED = "drop-out:finished"  # Apart from the same column, read as text for `--by`.
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Arm:
    started: int
    finished: int
    rate: Estimate


@dataclass(frozen=True)
class DropOut:
    arms: dict[str, Arm]
    widest_difference: Estimate  # The highest rate minus the lowest, adjusted over all pairs.


def read_finished(cells: "pd.Series[Any]", source: str) -> Floats | float:
    try:
        return Column(cells, "finished", source).outcomes()
    except InputError as error:  # Another team's `finished` may be a time.
        _log.warning("%s Drop-out is not reported.", error)
        return math.nan


def forecasts_only(table: pd.DataFrame) -> pd.DataFrame:
    """Without the rows that only record a reader who left before their first forecast."""
    if FINISHED not in table:
        return table
    blank = table[["confidence", "correct"]].isna().all(axis=1) & (table["question_id"] == "")
    return table[~(blank & (table[FINISHED] == 0) & (table["excluded"] != ""))]


def drop_out(table: pd.DataFrame) -> DropOut | None:
    """From every row, excluded or not. None unless each reader met one of several policies."""
    if FINISHED not in table:
        return None
    known = table[(table["reader"] != "") & table[FINISHED].notna()]
    kind = next((kind for kind in PEOPLE if (known["reader_kind"] == kind).any()), None)
    people = known[known["reader_kind"] == kind]
    readers = people.groupby(["policy", "reader"], as_index=False)[[FINISHED]].max()
    if readers["policy"].nunique() < 2 or readers["reader"].duplicated().any():
        return None
    arms, fits = {}, {}
    for name, arm in readers.groupby("policy"):
        finished, codes = arm[FINISHED].to_numpy(float), arm.index.to_numpy(np.int64)
        fits[str(name)] = fit = mean(1 - finished, Clusters.of(codes, codes))
        arms[str(name)] = Arm(len(arm), int(finished.sum()), fit.estimate())
    lowest, *_, highest = sorted(arms, key=lambda name: arms[name].rate.value or 0)
    return DropOut(arms, difference(fits[highest], fits[lowest], math.comb(len(arms), 2)))
