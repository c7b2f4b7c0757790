"""The report in brief, as plain text that fits an 80-column terminal."""

import textwrap

from rich.cells import cell_len

from analysis.output import prose, summaries
from analysis.output.summaries import Cell, Table
from analysis.output.wording import count
from analysis.report import Report

_WIDTH = 80


def render_text(report: Report) -> str:
    finding = prose.finding(report)
    opening = [prose.REHEARSAL] * report.rehearsal + [finding.headline, *finding.remarks]
    tables = [
        summaries.calibration(report),
        summaries.agreement(report),
        summaries.differences(report),
        summaries.gaps(report),
        *summaries.splits(report),
    ]
    blocks = ["\n".join(map(_wrap, opening)), *(_table(table) for table in tables if table.rows)]
    closing = [
        f"Left out: {count(e.forecasts, 'forecast')}, {e.reason}." for e in report.exclusions
    ]
    if outliers := [reader.reader for reader in report.readers if reader.out_of_line]:
        closing.append(
            f"Readers out of line: {', '.join(outliers[:20])}{', …' * (len(outliers) > 20)}"
        )
    closing.append("Brackets hold 95% intervals. --out DIR writes the full report.")
    return "\n\n".join([*blocks, "\n".join(map(_wrap, closing))])


def _table(table: Table) -> str:
    """Turned on its side, measures down and groups across, as many groups at a time as fit."""
    heads = [_printable(heading) for heading in table.header]
    columns = [[_text(cell) for cell in row] for row in table.rows]
    margin = max(map(cell_len, heads))
    panels: list[list[str]] = []
    for column in columns:
        width = max(map(cell_len, column))
        if not panels or cell_len(panels[-1][0]) + 3 + width > _WIDTH:
            panels.append([_pad(head, margin) for head in heads])
        lines = zip(panels[-1], column, strict=True)
        panels[-1] = [f"{line}   {_pad(text, width)}" for line, text in lines]
    body = "\n\n".join("\n".join(line.rstrip() for line in panel) for panel in panels)
    notes = [_wrap(f"({number}) {note}") for number, note in enumerate(table.notes, 1)]
    title = _printable(table.title)
    return "\n".join([title, "-" * cell_len(title), body, *notes])


def _text(cell: Cell) -> str:
    parts = (cell.text, cell.interval, cell.marks and f"({cell.marks})")
    return _printable(" ".join(filter(None, parts)))


def _pad(text: str, width: int) -> str:
    return text + " " * (width - cell_len(text))


def _wrap(text: str) -> str:
    return textwrap.fill(_printable(text), _WIDTH, break_on_hyphens=False)


def _printable(text: str) -> str:
    """A policy's name must not be able to move the cursor or recolour the terminal."""
    return "".join(c if c.isprintable() else " " for c in text).replace("−", "-")
