"""Questionnaire scales: each reader's one score, compared between arms.

A scale is a column such as `after_trust_score`. Its statements are `after_trust_1` and so on, with
`after_trust_2_r` in place of one that is reversed.
"""

import logging
import math
import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import fdtri, stdtrit

from analysis.cells import Column
from analysis.errors import InputError
from analysis.options import Options
from analysis.policies import PEOPLE, pairs_of
from analysis.stats.clusters import Floats
from analysis.stats.estimates import ALPHA, Estimate

PREFIX = "scale:"  # Apart from the same columns, read as text for `--by`.
_SCORE = re.compile(r"((?:before|after)_\w+)_score")
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ScaleMean:
    n: int
    mean: Estimate
    sd: float | None


@dataclass(frozen=True)
class ScaleDifference:
    policy: str
    against: str
    comparisons: int
    difference: Estimate


@dataclass(frozen=True)
class Scale:
    overall: ScaleMean
    alpha: Estimate  # Cronbach's
    policies: dict[str, ScaleMean]  # Empty unless each reader met one policy.
    differences: list[ScaleDifference]


def read_scales(table: pd.DataFrame, source: str) -> pd.DataFrame:
    """Each scale's score and its scored statements, as numbers."""
    found: dict[str, Floats] = {}
    for score in filter(None, map(_SCORE.fullmatch, sorted(map(str, table.columns)))):
        names = [score[0]]
        while (name := f"{score[1]}_{len(names)}") in table:
            names.append(f"{name}_r" if f"{name}_r" in table else name)
        try:
            found |= {
                f"{PREFIX}{score[0]}:{n}": Column.of(table, name, source).numbers()
                for n, name in enumerate(names)
            }
        except InputError as error:
            _log.warning("%s That scale is not reported.", error)
    return pd.DataFrame(found, index=table.index)


def scales(kept: pd.DataFrame, options: Options) -> dict[str, Scale]:
    """By the column of each scale's score."""
    columns = [str(name) for name in kept if str(name).startswith(PREFIX)]
    if not columns:
        return {}
    named = kept[kept["reader"] != ""]
    kind = next((kind for kind in PEOPLE if (named["reader_kind"] == kind).any()), None)
    readers = named[named["reader_kind"] == kind].groupby("reader")
    between = bool((readers["policy"].nunique() == 1).all())
    found = {}
    for name in dict.fromkeys(column.split(":")[1] for column in columns):
        own = [column for column in columns if column.split(":")[1] == name]
        if (readers[own[0]].nunique() > 1).any():
            _log.warning("%s differs within a reader, so it is not reported as a scale.", name)
            continue
        given = readers[["policy", *own]].first().dropna(subset=own[0])
        if given.empty:
            continue
        scores = given[own[0]].to_numpy(float)
        arms = {
            str(policy): scores[given["policy"] == policy]
            for policy in sorted(set(given["policy"]))
            if between
        }
        found[name] = Scale(
            scale_mean(scores),
            cronbach_alpha(given[own[1:]].dropna().to_numpy(float)),
            {policy: scale_mean(arm) for policy, arm in arms.items()},
            _differences(arms, options.baseline),
        )
    return found


def welch(first: Floats, second: Floats, comparisons: int = 1) -> Estimate:
    """The first mean minus the second, Bonferroni-adjusted for `comparisons`."""
    return _t_interval(float(first.mean() - second.mean()), [first, second], ALPHA / comparisons)


def cronbach_alpha(points: Floats) -> Estimate:
    """Of readers × statements, with Feldt's interval."""
    readers, statements = points.shape
    if statements < 2:
        return Estimate(None, reason="it needs two statements")
    if readers < 2 or not np.ptp(totals := points.sum(axis=1)):
        return Estimate(None, reason="it needs readers whose scores differ")
    alpha = statements / (statements - 1) * (1 - points.var(axis=0).sum() / totals.var())
    ratios = fdtri(readers - 1, (readers - 1) * (statements - 1), [1 - ALPHA / 2, ALPHA / 2])
    low, high = 1 - (1 - alpha) * ratios
    return Estimate(float(alpha), float(low), float(high))


def scale_mean(scores: Floats) -> ScaleMean:
    sd = float(scores.std(ddof=1)) if len(scores) > 1 else None
    return ScaleMean(len(scores), _t_interval(float(scores.mean()), [scores], ALPHA), sd)


def _differences(arms: dict[str, Floats], baseline: str | None) -> list[ScaleDifference]:
    pairs = pairs_of(list(arms), baseline)
    return [
        ScaleDifference(policy, against, len(pairs), welch(arms[policy], arms[against], len(pairs)))
        for against, policy in pairs
    ]


def _t_interval(value: float, samples: list[Floats], alpha: float) -> Estimate:
    if min(map(len, samples)) < 2:
        return Estimate(value, reason="one observation gives no interval")
    if not any(map(np.ptp, samples)):
        return Estimate(value, reason="scores that never differ give no interval")
    variances = np.array([sample.var(ddof=1) / len(sample) for sample in samples])
    freedom = variances.sum() ** 2 / (variances**2 / [len(s) - 1 for s in samples]).sum()
    margin = float(stdtrit(freedom, 1 - alpha / 2)) * math.sqrt(variances.sum())
    return Estimate(value, value - margin, value + margin)
