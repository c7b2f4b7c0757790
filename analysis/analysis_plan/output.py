"""The primary test and the later changes, as words, a table and sheets."""

from dataclasses import replace
from typing import Any

from analysis.analysis_plan.results import Comparison, Planned
from analysis.metrics import BY_KEY
from analysis.output import wording
from analysis.output.table import Cell, Column, N, Table
from analysis.output.wording import Format, count, listed, sign, with_interval

TABLE = "primary-test"
CHANGES = "Changes since the analysis plan was frozen"
EXPLORATORY = "All other results are exploratory: the analysis plan did not fix them."
SHEETS = {
    "primary_test": [
        *("analysis", "status", "measure", "condition", "readers", "n"),
        *("value", "low", "high", "reason", "outcome", "version", "frozen_at", "sha256"),
    ],
    "later_changes": ["date", "change"],
}


def _headline(planned: Planned) -> str:
    test = planned.primary
    wanted, label = test.version.plan.readers, "Primary test"
    if test.version.after_answers:
        label = "Exploratory test, from an amendment made after people had answered"
    if 0 < test.readers < wanted:
        label += f", with {test.readers:,} of the {wanted:,} readers planned"
    return f"{label}: {_found(test)}."


def opening(planned: Planned) -> list[str]:
    """The headline, then the remarks on it."""
    test, sentences = planned.primary, [_headline(planned)]
    if test.outcome != "undefined":
        sentences.append(" ".join([f"The difference was {_difference(test)}.", *test.flags[:1]]))
    if hypothesis := test.version.plan.hypothesis:
        sentences.append(f"The hypothesis was: {hypothesis}")
    if other := planned.with_other_exclusions:
        sentences.append(
            "The test applies the frozen rules alone. The result with the other exclusions too is "
            f"exploratory: {_in_brief(other)}."
        )
    if amended := planned.as_amended:
        sentences.append(
            f"Version {amended.version.number} was written after people had answered, so its test "
            f"is exploratory: {_in_brief(amended)}."
        )
    return sentences


def table(planned: Planned) -> Table:
    test = planned.primary
    caption = f"{_provenance(test)} {_rules(test)} Brackets hold 95% intervals."
    level, gap = _forms(test)
    columns = [Column("Readers", "readers", wording.whole), N]
    columns.append(
        Column(test.measure[0].upper() + test.measure[1:], "estimate", level, "interval")
    )
    if beside := [replace(BY_KEY[key], key=f"beside.{key}") for key in test.sides[0].beside]:
        caption += f" Only {test.measure} is tested."
    columns += beside
    found = Table.of(TABLE, "Primary test", caption, ["Condition"], columns)
    for side in test.sides:
        found.add([side.condition], side)
    found.add([f"{_pair(test)}{', points' * test.share}"], None, test.flags)
    found.rows[-1][1:] = [Cell(""), Cell(""), found.cell(test.difference, gap)]
    found.rows[-1] += [Cell("")] * len(beside)
    return found


def changes(planned: Planned) -> list[str]:
    lines = [
        f"{change.on}: {change.text}" if change.on else change.text for change in planned.changes
    ]
    if not planned.study_changes_known:
        lines.append(
            "Later amendments and changes of design are not known from the text alone. The "
            "study’s analysis-plan.json has them, with the dates."
        )
    return lines or ["There were none."]


def methods(planned: Planned) -> str:
    test = planned.primary
    departures = f" We list {count(len(planned.changes), 'later change')}." * bool(planned.changes)
    others = " The test applies no other exclusion." * bool(planned.with_other_exclusions)
    return (
        f"{_provenance(test)} It fixes one test, of {test.measure} for {_pair(test)}, by a "
        f"two-sided 95% interval with no adjustment. {_rules(test)}{others} "
        f"{EXPLORATORY}{departures}"
    )


def sheet_rows(block: dict[str, Any], planned: Planned) -> dict[str, list[dict[str, Any]]]:
    """`block` is `planned` as the JSON has it, with its numbers rounded."""
    rows = []
    for name in ("primary", "with_other_exclusions", "as_amended"):
        if test := block[name]:
            version = test["version"]
            fixed = name == "primary" and not version["after_answers"]
            about = {
                "analysis": name,
                "status": "confirmatory" if fixed else "exploratory",
                "measure": version["plan"]["measure"],
                "version": version["number"],
                "frozen_at": version["frozen_at"],
                "sha256": test["sha256"],
            }
            rows += [about | side | side["estimate"] for side in test["sides"]]
            pair = {"condition": _pair(getattr(planned, name)), "outcome": test["outcome"]}
            rows.append(about | pair | test["difference"])
    rows.append({"analysis": "every other sheet", "status": "exploratory"})
    later = [{"date": change["on"], "change": change["text"]} for change in block["changes"]]
    return {"primary_test": rows, "later_changes": later}


def _found(test: Comparison) -> str:
    plan = test.version.plan
    if test.outcome == "undefined":
        return f"there is no result, because {test.difference.reason}"
    direction = {1: "higher", -1: "lower", 0: "not clearly different"}[sign(test.difference)]
    other = f"under {plan.naming(plan.against)}" if plan.against else _number(test)
    found = f"under {plan.naming(plan.condition)}, {test.measure} was {direction}"
    if test.outcome == "unclear":
        return f"{found} from {'that ' * bool(plan.against)}{other}"
    verdict = ", as predicted" if test.outcome == "as_expected" else ", against the prediction"
    return f"{found} than {other}{verdict * (not test.version.after_answers)}"


def _in_brief(test: Comparison) -> str:
    if test.outcome == "undefined":
        return _found(test)
    return f"{_found(test)} (a difference of {_difference(test)})"


def _difference(test: Comparison) -> str:
    return with_interval(test.difference, _forms(test)[1]) + " points" * test.share


def _forms(test: Comparison) -> tuple[Format, Format]:
    """For a value, and for a difference."""
    return (wording.percent, wording.points) if test.share else (wording.decimal, wording.change)


def _number(test: Comparison) -> str:
    return _forms(test)[0](test.version.plan.against_value or 0)


def _pair(test: Comparison) -> str:
    return f"{test.version.plan.condition} − {test.version.plan.against or _number(test)}"


def _provenance(test: Comparison) -> str:
    version = test.version
    when = "after people had answered" if version.after_answers else "before anyone had answered"
    return (
        f"Version {version.number} of the analysis plan was frozen on "
        f"{version.frozen_at:%Y-%m-%d}, {when}. Its SHA-256 is {test.sha256}."
    )


def _rules(test: Comparison) -> str:
    rules = list(test.version.plan.exclude.in_words().values())
    if not rules:
        return "Its rules leave no reader out."
    return f"Its rules leave out readers {listed([f'who {rule}' for rule in rules])}."
