"""Applies an analysis plan's exclusion rules, runs its test, and finds what departs from it."""

from dataclasses import replace
from importlib.metadata import version as installed
from typing import Any, Literal

import pandas as pd

from analysis import metrics, scales
from analysis.analysis_plan.measures import scale_measure
from analysis.analysis_plan.record import Change, Record, Version
from analysis.analysis_plan.results import Comparison, Outcome, Planned, Side
from analysis.analysis_plan.settings import ENOUGH_TASKS, AnalysisPlan, Rules
from analysis.cells import Column
from analysis.columns import listing
from analysis.errors import InputError, first_few
from analysis.options import Options
from analysis.output.wording import count, sign
from analysis.policies import PEOPLE
from analysis.protocols import PROTOCOLS
from analysis.rows import coded
from analysis.stats.estimates import Estimate, Result, Undefined, difference, estimated
from analysis.stats.measures import Group

# The further column that each rule reads.
_COLUMNS = {"unfinished": "finished", "failed_checks": "failed_checks", "median_seconds": "seconds"}
_OURS = "analysis plan:"  # Keeps these columns apart from the table's own.
_Summary = Literal["max", "median", "nunique", "sum"]
# Each side, their difference if there are two, and warnings.
_Measured = tuple[list[Side], Estimate | None, list[str]]


def read_columns(table: pd.DataFrame, checked: pd.DataFrame, record: Record) -> pd.DataFrame:
    """For each version that is tested, every row's condition, and the rule that leaves it out."""
    source, people = table.attrs["source"], checked[checked["reader_kind"].isin(PEOPLE)]
    if (people["reader"] == "").any():
        raise InputError(
            f"{source}: an analysis plan counts readers, so each row needs its reader."
        )
    found = pd.DataFrame(index=checked.index)
    for key in _tested(record):
        version = record.versions[key]
        plan, protocol = version.plan, PROTOCOLS.get(version.protocol)
        if protocol is None or (people["protocol"] != version.protocol).any():
            raise InputError(
                f"{source} is not a table of the {version.protocol} protocol, which the analysis "
                "plan is for."
            )
        if plan.measure not in protocol.measures and _score(plan) not in checked:
            raise InputError(f"{source} has nothing for analysis_plan.measure {plan.measure!r}.")
        needs = {f"exclude.{rule}": _COLUMNS.get(rule) for rule in plan.exclude.in_words()}
        for setting, name in (needs | {"factor": plan.factor}).items():
            if name and name not in table:
                raise InputError(
                    f"{source} has no {name!r} column, which analysis_plan.{setting} needs. "
                    f"{listing(table)}"
                )
        found[f"{_OURS}{key} condition"] = Column.of(table, plan.factor, source).labels()
        broken = _broken_rules(
            plan.exclude, table.loc[people.index], people, protocol.other_seconds
        )
        found[f"{_OURS}{key} rule"] = broken.reindex(checked.index, fill_value="")
    return found


def ruled_out(checked: pd.DataFrame, key: str) -> "pd.Series[str]":
    """Each row's reason under the rules of the version with this hash, or nothing."""
    return checked[f"{_OURS}{key} rule"]


def run(checked: pd.DataFrame, usable: "pd.Series[bool]", record: Record, used: Options) -> Planned:
    """`used` are the settings of the rest of the report, which the tests here ignore."""
    kind = "scripted" if set(checked["reader_kind"]) & set(PEOPLE) == {"scripted"} else "human"
    rows = checked[(checked["reader_kind"] == kind) & usable & ~checked["surplus"]]

    def compare(key: str, among: pd.DataFrame) -> Comparison:
        return _compare(among[ruled_out(among, key) == ""], key, record.versions[key], kind)

    key, *amended = _tested(record)
    primary, marked = compare(key, rows), rows["excluded"] != ""
    outside = rows[marked & (ruled_out(rows, key) == "")]
    changes = [
        *_amendments(record),
        *(record.changes or ()),
        *_other_exclusions(outside, record),
        *_sample_size(primary, record),
    ]
    changes.sort(key=lambda change: (change.on is None, str(change.on)))
    return Planned(
        primary=primary,
        with_other_exclusions=compare(key, rows[~marked]) if len(outside) else None,
        as_amended=compare(amended[0], rows) if amended else None,
        changes=changes + _other_settings(primary.version, used),
        study_changes_known=record.changes is not None,
    )


def _tested(record: Record) -> list[str]:
    return list(dict.fromkeys([record.binding, list(record.versions)[-1]]))


def _broken_rules(
    rules: Rules, table: pd.DataFrame, people: pd.DataFrame, other_seconds: str
) -> "pd.Series[str]":
    """For each of people's rows, the first rule that its reader breaks."""
    reader, words = people["reader"], rules.in_words()
    # Where a task gives several rows, its time must count once.
    task = ~people.duplicated(["reader", "question_id"])

    def column(name: str) -> "pd.Series[float]":
        cells = Column.of(table, name, table.attrs["source"])
        return pd.Series(cells.outcomes() if name == "finished" else cells.numbers(), table.index)

    def seconds() -> "pd.Series[float]":
        return (column("seconds") + column(other_seconds).fillna(0)).where(task)

    def of_reader(values: "pd.Series[Any]", how: _Summary) -> "pd.Series[Any]":
        return values.groupby(reader).transform(how)

    tests = {
        "unfinished": lambda: of_reader(column("finished"), "max") != 1,
        "failed_checks": lambda: (
            of_reader(column("failed_checks"), "max") >= (rules.failed_checks or 0)
        ),
        "median_seconds": lambda: of_reader(seconds(), "median") < (rules.median_seconds or 0),
        "constant_confidence": lambda: (
            (of_reader(people["confidence"].fillna(-1), "nunique") == 1)
            & (of_reader(task, "sum") >= ENOUGH_TASKS)
        ),
    }
    reasons = pd.Series("", people.index, dtype="str")
    for rule in reversed(words):
        reasons = reasons.mask(tests[rule](), f"by the analysis plan: {words[rule]}")
    return reasons


def _compare(kept: pd.DataFrame, key: str, version: Version, kind: str) -> Comparison:
    plan, rows = version.plan, coded(kept, None)
    conditions = rows[f"{_OURS}{key} condition"]
    parts = {name: rows[conditions == name] for name in (plan.condition, plan.against) if name}
    if measure := PROTOCOLS[version.protocol].measures.get(plan.measure):
        sides, gap, flags = _of_forecasts(parts, version)
    else:
        measure, (sides, gap, flags) = scale_measure(plan.measure), _of_a_scale(parts, plan)
    gap = gap or _minus(sides[0].estimate, plan.against_value or 0)
    return Comparison(
        version=version,
        sha256=key,
        measure=measure.name,
        share=measure.share,
        kind=kind,
        readers=rows["reader"].nunique(),
        sides=sides,
        difference=gap,
        outcome=_outcome(gap, plan.expect),
        flags=list(dict.fromkeys(flags)),
    )


def _of_forecasts(parts: dict[str, pd.DataFrame], version: Version) -> _Measured:
    plan, protocol = version.plan, PROTOCOLS[version.protocol]
    options = Options(**version.statistics.model_dump())
    beside = ["brier_skill", "auroc"] * (plan.measure == "ece")
    beside += ["no_answer_rate"] * any(part["no_answer"].any() for part in parts.values())
    sides, results, flags = [], list[Result](), []
    for name, part in parts.items():
        group = Group(part, options)
        if part.empty:
            results.append(Undefined(f"no reader’s forecast counts under {plan.naming(name)}"))
        else:
            results.append(protocol.measure(plan.measure, protocol.with_columns(part), options))
            flags += group.flags(sampled_readers=True)
        readers, others = part["reader"].nunique(), estimated(metrics.compute(group, beside))
        sides.append(Side(name, readers, len(part), results[-1].estimate(), others))
    return sides, difference(results[0], results[1]) if plan.against else None, flags


def _of_a_scale(parts: dict[str, pd.DataFrame], plan: AnalysisPlan) -> _Measured:
    """A reader has one score, however many forecasts they gave."""
    sides, scores, unscored = [], [], []
    for name, part in parts.items():
        scores.append(part.groupby("reader")[_score(plan)].first().dropna().to_numpy(float))
        missing = Undefined(f"no reader who counts has a score under {plan.naming(name)}")
        found = scales.scale_mean(scores[-1]).mean if (n := len(scores[-1])) else missing.estimate()
        sides.append(Side(name, n, n, found, {}))
        if lacking := part["reader"].nunique() - n:
            unscored.append(f"{count(lacking, 'reader')} under {plan.naming(name)}")
    gap = next((side.estimate for side in sides if not side.n), None)
    if plan.against and not gap:
        gap = scales.welch(scores[0], scores[1])
        if pd.concat(parts.values()).groupby("reader")["policy"].nunique().max() > 1:
            gap = Undefined("a reader has one score, and some read both policies").estimate()
    flag = f"The test leaves out {' and '.join(unscored)}, who gave no score."
    return sides, gap, [flag] * bool(unscored)


def _score(plan: AnalysisPlan) -> str:
    return f"{scales.PREFIX}{plan.measure}:0"


def _minus(estimate: Estimate, number: float) -> Estimate:
    value, low, high = (
        None if end is None else end - number
        for end in (estimate.value, estimate.low, estimate.high)
    )
    return replace(estimate, value=value, low=low, high=high)


def _outcome(gap: Estimate, expect: str) -> Outcome:
    if gap.low is None:
        return "undefined"
    if not (direction := sign(gap)):
        return "unclear"
    return "opposite" if expect == ("lower" if direction > 0 else "higher") else "as_expected"


def _amendments(record: Record) -> list[Change]:
    changes, before = [], None
    for version in record.versions.values():
        settings = _flat(version)
        if version.number > 1:
            when = (
                "after people had answered"
                if version.after_answers
                else "before anyone had answered"
            )
            text = f"The analysis plan was amended to version {version.number}, {when}."
            if differing := [key for key in settings if before and before[key] != settings[key]]:
                text += f" It changed {', '.join(differing)}."
            text += f" The reason given was “{version.reason}”."
            changes.append(Change(on=version.frozen_at.date(), text=text))
        before = settings
    return changes


def _flat(version: Version) -> dict[str, object]:
    rules = {f"exclude.{key}": value for key, value in version.plan.exclude}
    return version.plan.model_dump(exclude={"exclude"}) | rules


def _other_exclusions(outside: pd.DataFrame, record: Record) -> list[Change]:
    readers: dict[tuple[str, object], list[str]] = {}
    for reason, reader in zip(outside["excluded"], outside["reader"], strict=True):
        day = record.excluded_on.get(reader) or record.excluded_on.get(reason)
        readers.setdefault((reason, day), []).append(reader)
    return [
        Change(
            on=day,
            text=f"Outside the frozen rules, {count(len(names), 'forecast')} by "
            f"{first_few(sorted(set(names)), 5)} {'were' if names[1:] else 'was'} excluded as "
            f"“{reason}”.",
        )
        for (reason, day), names in sorted(readers.items(), key=lambda entry: str(entry[0]))
    ]


def _sample_size(primary: Comparison, record: Record) -> list[Change]:
    planned = primary.version.plan.readers
    text = f"The sample has {count(primary.readers, 'reader')}, against {planned:,} planned."
    return [Change(on=record.last_answer_on, text=text)] * (primary.readers != planned)


def _other_settings(version: Version, used: Options) -> list[Change]:
    differing = [
        f"--{name} {getattr(used, name)} in place of {frozen}"
        for name, frozen in version.statistics
        if getattr(used, name) != frozen
    ]
    differing += ["--include-excluded"] * used.include_excluded
    texts = [f"This report’s exploratory results use {setting}." for setting in differing]
    if (ours := installed("hedgerow")) != version.hedgerow:
        texts.append(f"This report was made by Hedgerow {ours}, in place of {version.hedgerow}.")
    return [Change(text=text) for text in texts]
