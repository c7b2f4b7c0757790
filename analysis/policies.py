"""Each policy's metrics for each kind of reader, and the differences between policies."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from analysis import assistance, metrics
from analysis.assistance import AssistedMeasures
from analysis.options import Options
from analysis.stats.agreement import Agreement, among, between
from analysis.stats.assisted import Assisted, assist, assisted_difference
from analysis.stats.estimates import Estimate, Undefined, difference
from analysis.stats.forecasts import Forecasts
from analysis.stats.measures import Group, Measures

PEOPLE = ("human", "scripted")
# Past this many policies, all pairs are too many to read, and each is compared with the first.
MAX_POLICIES_PAIRED = 8


@dataclass(frozen=True)
class Policy:
    """`readers` is keyed `human`, `scripted`, `simulated`, `simulated:NAME` or `model`."""

    readers: dict[str, Measures]
    agreement: dict[str, Agreement]
    gaps: dict[str, Estimate]
    assisted: AssistedMeasures | None
    protocol: str
    block: Any = None  # What its protocol adds.


@dataclass(frozen=True)
class Difference:
    """`policy` minus `against`. Intervals hold jointly over `comparisons` pairs of policies."""

    readers: str
    policy: str
    against: str
    comparisons: int
    shared_readers: int  # People who read both.
    shared_questions: int
    measures: dict[str, Estimate]


@dataclass(frozen=True)
class Breakdown:
    """The results for a whole table, or for one split of it."""

    policies: dict[str, Policy]
    differences: list[Difference]


def break_down(
    rows: pd.DataFrame, keys: Sequence[str], options: Options, *, readers_answer: bool
) -> Breakdown:
    """`rows` are coded. `keys` give the order of the kinds of reader."""
    policies = {}
    compared: dict[str, dict[str, dict[str, Any]]] = {key: {} for key in keys}
    forecasts: dict[str, dict[str, Forecasts]] = {key: {} for key in keys}
    assisted: dict[str, dict[str, Assisted | Undefined]] = {}
    for label, of_policy in rows.groupby("policy"):
        name, readers, groups = str(label), {}, {}
        parts = {str(key): part for key, part in of_policy.groupby("key")}
        for key in filter(parts.__contains__, keys):
            found = metrics.compute(group := Group(parts[key], options))
            readers[key] = group.measures(found, sampled_readers=key in PEOPLE)
            compared[key][name] = {m.key: found[m.key] for m in metrics.in_table("differences")}
            groups[key] = forecasts[key][name] = group.forecasts
        gaps = {}
        if "model" in readers:
            gaps = _gaps(compared.get("human", {}).get(name), compared["model"][name])
        summary = None
        if options.assisted:
            simulated = assistance.simulated_rows(of_policy[~of_policy["unreadable"]], keys)
            if isinstance(simulated, Undefined):
                summary = assistance.refusal(simulated, readers.get("human"))
            else:
                assisted[name] = assist(groups["human"], Forecasts.of(simulated), options)
                summary = assistance.summarise(assisted[name], readers["human"], simulated)
        agreement = _agreement(groups, Forecasts.of(of_policy[:0]), keys, readers_answer)
        policies[name] = Policy(readers, agreement, gaps, summary, of_policy["protocol"].iloc[0])
    pairs = []
    for key in keys:
        pairs += differences(key, compared[key], forecasts[key], options)
        if key == "human":
            pairs += differences("assisted", assisted, forecasts[key], options, assisted_difference)
    return Breakdown(policies, pairs)


def pairs_of(names: Sequence[str], baseline: str | None) -> list[tuple[str, str]]:
    """Each pair of policies, or the baseline and each other one."""
    if baseline is None:
        if len(names) <= MAX_POLICIES_PAIRED:
            return list(combinations(names, 2))
        baseline = names[0]
    return [(baseline, name) for name in names if baseline in names and name != baseline]


def differences(
    key: str,
    results: Mapping[str, Mapping[str, Any]],
    forecasts: Mapping[str, Forecasts],
    options: Options,
    subtract: Callable[[Any, Any, int], Estimate] = difference,
) -> list[Difference]:
    """`results` go by policy and metric."""
    pairs, found = pairs_of(list(results), options.baseline), []
    for against, policy in pairs:
        one, other, theirs = forecasts[policy], forecasts[against], results[against]
        readers = int(np.count_nonzero(np.intersect1d(one.reader, other.reader)))  # 0 is a model.
        questions = len(np.intersect1d(one.question, other.question))
        measures = {m: subtract(own, theirs[m], len(pairs)) for m, own in results[policy].items()}
        if not readers and (_is_one_person(one) or _is_one_person(other)):
            measures = {m: _without_interval(estimate) for m, estimate in measures.items()}
        found.append(Difference(key, policy, against, len(pairs), readers, questions, measures))
    return found


def _is_one_person(forecasts: Forecasts) -> bool:
    return len(forecasts) > 1 and forecasts.reader.min() == forecasts.reader.max() > 0


def _without_interval(estimate: Estimate) -> Estimate:
    if estimate.value is None:
        return estimate
    reason = "an arm has one reader, so its policy cannot be told apart from that person"
    return Estimate(estimate.value, reason=reason)


def _agreement(
    groups: dict[str, Forecasts], nobody: Forecasts, keys: Sequence[str], readers_answer: bool
) -> dict[str, Agreement]:
    """The two human entries are always there, so that a script can count on them."""
    simulated = ["simulated", *(key for key in keys if key.startswith("simulated:"))]
    agreement = {}
    for kind in PEOPLE if "scripted" in groups else ("human",):
        people = groups.get(kind, nobody)
        agreement[f"{kind}_{kind}"] = among(people, readers_answer=readers_answer)
        for key in simulated:
            other = groups.get(key, nobody)
            agreement[f"{kind}_{key}"] = between(people, other, readers_answer=readers_answer)
    return agreement


def _gaps(human: dict[str, Any] | None, model: dict[str, Any]) -> dict[str, Estimate]:
    human = human or dict.fromkeys(model, Undefined("no human forecasts"))
    return {
        "calibration": difference(human["ece"], model["ece"]),
        "discrimination": difference(model["auroc"], human["auroc"]),
    }
