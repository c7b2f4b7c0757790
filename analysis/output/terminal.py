"""The report in brief, as plain text."""

import textwrap

from rich.cells import cell_len

from analysis.analysis_plan import output as planned
from analysis.errors import first_few
from analysis.output import layout, prose
from analysis.output.table import Table
from analysis.output.wording import count
from analysis.results import Results

# Tried in turn until one fits: whether rows are grouped, and whether spare intervals are shown.
_LAYOUTS = ((False, True), (True, True), (True, False))


def render_text(report: Results, width: int = 80) -> str:
    finding = prose.finding(report)
    lead, opening = [], [prose.REHEARSAL] * report.rehearsal
    if plan := report.analysis_plan:
        lead = [
            _paragraphs(opening + planned.opening(plan), width),
            render_table(planned.table(plan), width),
            _paragraphs([planned.CHANGES, *(f"- {line}" for line in planned.changes(plan))], width),
        ]
        opening = [planned.EXPLORATORY]
    opening += [finding.headline, *finding.remarks]
    closing = [
        f"Left out: {count(e.forecasts, 'forecast')}, {e.reason}." for e in report.exclusions
    ]
    if outliers := [reader.reader for reader in report.readers if reader.out_of_line]:
        closing.append(f"Out of line: {first_few(outliers, 20)}")
    closing.append("Brackets hold 95% intervals. --json and --out DIR give every result.")
    body = [_table(table, width) for table in layout.tables(report) if table.place == "summary"]
    return "\n\n".join([*lead, _paragraphs(opening, width), *body, _paragraphs(closing, width)])


def render_table(table: Table, width: int) -> str:
    """One table on its own, with its caption."""
    return f"{_table(table, width)}\n{_paragraphs([table.caption], width)}"


def _table(table: Table, width: int) -> str:
    layouts = (_lines(table, *options) for options in _LAYOUTS)
    fitting = (lines for lines in layouts if cell_len(lines[0]) <= width)
    lines = next(fitting, None) or _stacked(table)
    notes = _paragraphs([f"({n}) {note}" for n, note in enumerate(table.notes, 1)], width)
    return "\n".join(
        line.rstrip() for line in [_printable(table.title), *lines, notes] if line.strip()
    )


def _lines(table: Table, grouped: bool, spare: bool) -> list[str]:
    """A line a row. `grouped` moves every label but one to a line above its rows."""
    rows = _grid(table, spare)
    if not grouped or table.labels == 1:
        return ["".join(row)[2:] for row in rows]
    # The label that stays is the policy, or the last where readers do not head the groups.
    labels = table.header[: table.labels]
    kept = labels.index("Readers", 1) - 1 if "Readers" in labels[1:] else table.labels - 1
    groups: dict[str, list[str]] = {}
    for number, row in enumerate(rows):
        others = (label.strip() for i, label in enumerate(row[: table.labels]) if i != kept)
        heading = " / ".join(others) if number > 1 else ""
        groups.setdefault(heading, []).append(row[kept][1:] + "".join(row[table.labels :]))
    return [line for heading, lines in groups.items() for line in [heading] * bool(heading) + lines]


def _stacked(table: Table) -> list[str]:
    """For long names or a narrow window: each row's labels get a line of their own."""
    lines = []
    for number, row in enumerate(_grid(table, spare=False)):
        labels = " / ".join(label.strip() for label in row[: table.labels])
        lines += [labels] * (number > 1) + ["".join(row[table.labels :])]
    return lines


def _grid(table: Table, spare: bool) -> list[tuple[str, ...]]:
    """Padded cells, under two rows of headings."""
    columns = []
    details = dict(enumerate((column.terminal for column in table.columns), table.labels))
    for position, heading in enumerate(table.header):
        is_label = position < table.labels
        detail = details.get(position, "spare interval")
        if detail == "nothing":
            continue
        cells = [row[position] for row in table.rows]
        # Two-word headings take two lines, to keep their columns narrow.
        cut = max(heading.rfind(" "), heading.rfind("-")) + 1
        above, below = heading[:cut].rstrip(), heading[cut:]
        texts = [cell.text + (cell.marks and f" ({cell.marks})") for cell in cells]
        columns.append(_column([above, below, *texts], left=is_label))
        intervals = [cell.interval for cell in cells]
        if any(intervals) and (detail == "interval" or (spare and detail == "spare interval")):
            columns.append(_column(["", "", *intervals], left=True, gap=1))
    return list(zip(*columns, strict=True))


def _column(texts: list[str], *, left: bool, gap: int = 2) -> list[str]:
    texts = list(map(_printable, texts))
    width = max(map(cell_len, texts))
    padded = ((text, " " * (width - cell_len(text))) for text in texts)
    return [" " * gap + (text + pad if left else pad + text) for text, pad in padded]


def _paragraphs(texts: list[str], width: int) -> str:
    wrapper = textwrap.TextWrapper(min(width, 100), break_on_hyphens=False)
    return "\n".join(wrapper.fill(_printable(text)) for text in texts)


def _printable(text: str) -> str:
    """A policy's name must not be able to move the cursor or recolour the terminal."""
    return "".join(c if c.isprintable() else " " for c in text).replace("−", "-")
