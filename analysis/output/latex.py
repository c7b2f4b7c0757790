"""The report's tables for a paper. They need booktabs and graphicx."""

import re
import unicodedata

from analysis.analysis_plan import output as planned
from analysis.analysis_plan.results import Planned
from analysis.output import prose
from analysis.output.table import Cell, Table
from analysis.results import Results

_ROWS_A_PAGE = 18
_SYMBOLS = {
    **{special: "\\" + special for special in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # After a line break, a bracket or a star would be read as its option.
    "[": "{[}",
    "*": "{*}",
    "-": "-{}",
    "`": r"\textasciigrave{}",
    '"': "''",
    "−": "$-$",
    "–": "--",
    "—": "---",
    "‘": "`",
    "’": "'",
    "“": "``",
    "”": "''",
    "×": r"$\times$",
    "α": r"$\alpha$",
    "κ": r"$\kappa$",
    "ρ": r"$\rho$",
}


def render_table(table: Table, report: Results) -> str:
    """One float, or several where the rows would run off the page."""
    pages = range(0, len(table.rows), _ROWS_A_PAGE)
    floats = (_float(table, report, start) for start in pages)
    return "% Needs \\usepackage{booktabs,graphicx}\n" + "\n".join(floats)


def render_analysis_plan(plan: Planned, report: Results) -> str:
    """The primary test in words and as a table, and the later changes."""
    opening = [prose.REHEARSAL] * report.rehearsal + [*planned.opening(plan), planned.EXPLORATORY]
    lines = [
        escape(" ".join(opening)),
        render_table(planned.table(plan), report),
        rf"\paragraph{{{planned.CHANGES}}}",
        r"\begin{itemize}",
        *(rf"\item {escape(change)}" for change in planned.changes(plan)),
        r"\end{itemize}",
    ]
    return "\n".join(lines) + "\n"


def _float(table: Table, report: Results, start: int) -> str:
    caption = f"{table.title}, continued." if start else f"{table.title}. {table.caption}"
    if report.analysis_plan and table.name != planned.TABLE:
        caption = f"Exploratory: {caption}"
    label = f"{table.name}-{start // _ROWS_A_PAGE + 1}" if start else table.name
    alignment = "l" * table.labels + "r" * (len(table.header) - table.labels)
    rehearsal = f" {prose.REHEARSAL}" * report.rehearsal
    notes = "".join(f" $^{{{n}}}${escape(note)}" for n, note in enumerate(table.notes, 1))
    body = []
    for row in table.rows[start : start + _ROWS_A_PAGE]:
        body.append(" & ".join(map(_value, row)) + r" \\")
        if any(cell.interval for cell in row):
            intervals = (
                rf"{{\scriptsize {escape(c.interval)}}}" if c.interval else "" for c in row
            )
            body.append(" & ".join(intervals) + r" \\[2pt]")
    lines = [
        r"\begin{table}[tbp]",
        r"\centering\small\setlength{\tabcolsep}{4pt}",
        rf"\caption{{{escape(caption + rehearsal)}{notes}}}",
        rf"\label{{tab:{label}}}\medskip",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        " & ".join(map(escape, table.header)) + r" \\",
        r"\midrule",
        *body,
        r"\bottomrule",
        r"\end{tabular}}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def escape(text: str) -> str:
    printable = (c if c.isprintable() else " " for c in unicodedata.normalize("NFC", text))
    escaped = "".join(_SYMBOLS.get(character, character) for character in printable)
    return re.sub(r"-\{\}(?!-)", "-", escaped)  # Hyphens need parting only from each other.


def _value(cell: Cell) -> str:
    return escape(cell.text) + (f"$^{{{cell.marks}}}$" if cell.marks else "")
