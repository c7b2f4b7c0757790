"""The tables and charts of a reliance study."""

from collections.abc import Sequence

from analysis.metrics import BY_KEY
from analysis.output.charts import MOST_POLICIES, Chart, Gallery, Series, axis_over, by_level, cross
from analysis.output.table import Column, N, Table
from analysis.output.wording import percent, points
from analysis.protocol import Section
from analysis.reliance.study import CHANCE, Reliance
from analysis.results import Results

INFERRED = (
    "Where a reader gave another answer, the advice’s is taken to have an even share of the chance "
    "left for the other options, or none if answers were typed."
)
MAIN = (
    Column("Over-reliance", "over", percent, "interval"),
    Column("Under-reliance", "under", percent, "interval"),
    Column("Gain, points", "gain", points, "interval"),
)
_ACCURACIES = (
    Column("Advice right", "advice_accuracy", percent, "nothing"),
    Column("First accuracy", "first_accuracy", percent, "nothing"),
    Column("Final accuracy", "final_accuracy", percent, "nothing"),
)
_CHANGES = (
    Column("Over-reliance", "over", points, "interval"),
    Column("Under-reliance", "under", points, "interval"),
    Column("Gain", "gain", points, "spare interval"),
    Column("Final accuracy", "final_accuracy", points, "spare interval"),
)
_SWITCHING = (
    Column("Followed", "followed", percent),
    Column("Switched if wrong", "switched_when_wrong", percent),
    Column("Switched if right", "switched_when_right", percent),
    Column("Won over", "switched_to_advice", percent),
    Column("Weight on advice", "weight_on_advice", terminal="spare interval"),
)


def sections(report: Results) -> list[Section]:
    blocks = report.blocks(Reliance)
    tables = _switching(report), _calibration(report), *_differences(report), *_splits(report)
    return [_reliance(report), *_charts(dict(list(blocks.items())[:MOST_POLICIES])), *tables]


def _reliance(report: Results) -> Table:
    caption = (
        "Over-reliance is the share of wrong advice that was followed, and under-reliance is the "
        "share of right advice that was not. The gain is final accuracy minus first accuracy. "
        "Brackets hold 95% intervals."
    )
    columns = N, *_known(report, (*MAIN, *_ACCURACIES))
    table = Table.of("reliance", "Reliance on the advice", caption, ["Policy"], columns)
    for name, block in report.blocks(Reliance).items():
        table.add([_label(name, block)], block, _flags(report, name))
    return table


def _switching(report: Results) -> Table:
    caption = (
        "Switching is changing the answer, by whether the first one was wrong or right. “Won over” "
        "is the share who took the advice, of those who had answered otherwise. Weight on advice "
        "is how far the chance given to the advice’s answer moved towards certainty, from 0 to 1."
    )
    caption += f" {INFERRED}" * any(b.belief_inferred for b in report.blocks(Reliance).values())
    table = Table.of(
        "reliance-switching", "Changes of mind", caption, ["Policy"], _known(report, _SWITCHING)
    )
    for name, block in report.blocks(Reliance).items() if table.columns else ():
        table.add([_label(name, block)], block)
    return table


def _calibration(report: Results) -> Table:
    caption = "Each chance is scored against the answer that it came with. Lower ECE is better."
    columns = [BY_KEY[key] for key in CHANCE]
    title = "Calibration before and after the advice"
    table = Table.of("reliance-calibration", title, caption, ["Policy", "Chance"], columns)
    for name, block in report.blocks(Reliance).items():
        for stage in ("first", "final"):
            found = {key: block.estimates[f"{stage}_{own}"] for key, own in CHANCE.items()}
            if found["mean_confidence"].value is not None:
                table.add([_label(name, block), stage.title()], found)
    return table


def _differences(report: Results) -> list[Table]:
    pairs = [pair for block in report.blocks(Reliance).values() for pair in block.differences]
    caption = (
        "Each row is the first policy minus the second, with shares in points. Intervals are 95%"
    )
    caption += ", jointly over the pairs (Bonferroni)." if pairs[1:] else "."
    main = _known(report, _CHANGES)
    rest = [column.difference() for column in _known(report, _SWITCHING)]
    name, title = "reliance-differences", "Differences in"
    tables = [
        Table.of(name, f"{title} reliance", caption, ["Policies"], main),
        Table.of(
            f"{name}-switching", f"{title} changes of mind", caption, ["Policies"], rest, "detail"
        ),
    ]
    for table in filter(lambda table: table.columns, tables):
        for pair in pairs:
            flags = _flags(report, pair.policy) + _flags(report, pair.against)
            table.add([f"{pair.policy} − {pair.against}"], pair.measures, flags)
    return tables


def _splits(report: Results) -> list[Table]:
    tables = []
    caption = "Intervals are 95%, and are not adjusted for the number of groups."
    for number, (by, parts) in enumerate(report.splits.items(), 1):
        name, title = f"reliance-split-{number}", f"Reliance by {by}"
        tables.append(Table.of(name, title, caption, [by, "Policy"], (N, *MAIN)))
        for value, part in parts.items():
            for policy, block in (split := report.of(part)).blocks(Reliance).items():
                labels = value or "(empty)", _label(policy, block)
                tables[-1].add(labels, block, _flags(split, policy))
    return tables


def _charts(blocks: dict[str, Reliance]) -> list[Gallery]:
    named, charts = {_label(name, block): block for name, block in blocks.items()}, []
    errors = [
        Series(label, style, "cross", point)
        for style, (label, block) in enumerate(named.items())
        if (point := cross(block.over, block.under))
    ]
    if crosses := [series.points[0] for series in errors]:
        x = axis_over("Wrong advice followed", [(0, 0), *(p.x_range for p in crosses)])
        y = axis_over("Right advice not followed", [(0, 0), *(p.y_range for p in crosses)])
        charts.append(Chart("reliance", "Over- and under-reliance", "", x, y, errors))
    if any(block.first_accuracy.value is not None for block in blocks.values()):
        lines = {label: (b.first_accuracy, b.final_accuracy) for label, b in named.items()}
        title, stages = "The gain in accuracy", ("first", "final")
        charts += by_level("reliance-gain", title, "Answer", stages, "Accuracy", lines)
    caption = (
        "Readers who tell good advice from bad have little of either kind of misplaced reliance, "
        "and lie at the lower left. Bars are 95% intervals."
    )
    return [Gallery("What the advice did", caption, charts)]


def _known(report: Results, columns: Sequence[Column]) -> list[Column]:
    """Those of the columns that the study's design fills for some policy."""
    blocks = report.blocks(Reliance).values()
    return [c for c in columns if any(c.of(block).value is not None for block in blocks)]


def _flags(report: Results, name: str) -> list[str]:
    policy = report.policies[name]
    return [*policy.readers[policy.block.readers].flags, *policy.block.flags]


def _label(name: str, block: Reliance) -> str:
    return name if block.readers == "human" else f"{name} ({block.readers})"
