"""The report in brief, as plain text."""

import textwrap

from rich.cells import cell_len

from analysis.output import exclusions, prose, summaries
from analysis.output.summaries import Table
from analysis.output.wording import count
from analysis.report import Report

# Left to the full report: these columns, and the intervals of columns not named below.
_OMITTED = {"Chance ECE", "Brier", "Same grade", "Interval α"}
_WITH_INTERVAL = {
    "Accuracy",
    "Accuracy, points",
    "ECE",
    "κ",
    "Calibration gap",
    "Discrimination gap",
}


def render_text(report: Report, width: int = 80) -> str:
    finding = prose.finding(report)
    opening = [prose.REHEARSAL] * report.rehearsal + [finding.headline, *finding.remarks]
    tables = [
        summaries.calibration(report),
        summaries.agreement(report),
        summaries.differences(report),
        summaries.gaps(report),
        *summaries.splits(report),
        *exclusions.comparisons(report)[:1],
    ]
    closing = [
        f"Left out: {count(e.forecasts, 'forecast')}, {e.reason}." for e in report.exclusions
    ]
    if outliers := [reader.reader for reader in report.readers if reader.out_of_line]:
        closing.append(f"Out of line: {', '.join(outliers[:20])}{', …' * (len(outliers) > 20)}")
    closing.append("Brackets hold 95% intervals. --json and --out DIR give every figure.")
    body = [_table(table, width) for table in tables if table.rows]
    return "\n\n".join([_paragraphs(opening, width), *body, _paragraphs(closing, width)])


def _table(table: Table, width: int) -> str:
    columns = []
    for position, heading in enumerate(table.header):
        if heading in _OMITTED:
            continue
        cells = [row[position] for row in table.rows]
        # Two-word headings take two lines, to keep their columns narrow.
        above, _, below = heading.rpartition(" ")
        texts = [cell.text + (cell.marks and f" ({cell.marks})") for cell in cells]
        columns.append(_column([above, below, *texts], left=position < table.labels))
        if heading in _WITH_INTERVAL:
            intervals = [cell.interval for cell in cells]
            columns.append(_column(["", "", *intervals], left=True, gap=1))
    rows = list(zip(*columns, strict=True))
    lines = ["".join(row)[2:] for row in rows]
    if cell_len(lines[0]) > width:  # Give each row's labels a line of their own.
        lines = []
        for number, row in enumerate(rows):
            labels = " / ".join(label.strip() for label in row[: table.labels])
            lines += [labels] * (number > 1) + ["".join(row[table.labels :])[1:]]
    notes = _paragraphs([f"({n}) {note}" for n, note in enumerate(table.notes, 1)], width)
    return "\n".join(
        line.rstrip() for line in [_printable(table.title), *lines, notes] if line.strip()
    )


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
