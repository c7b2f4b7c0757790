"""The report in every format, as a folder of files."""

from collections.abc import Sequence
from pathlib import Path

from analysis.errors import InputError
from analysis.html import render_html
from analysis.output import drawing, latex, layout, sheets
from analysis.output.excel import write_excel
from analysis.output.methods import methods
from analysis.output.table import Table
from analysis.results import Results
from analysis.tables import write_csv


def write_folder(
    report: Results,
    folder: Path,
    *,
    title: str,
    source: Path | None = None,
    more: Sequence[Table] = (),
) -> None:
    """`source` is the analysed file, which is never written over. `more` are further tables."""
    targets = [
        "report.json",
        "report.xlsx",
        *(f"csv/{name}.csv" for name in sheets.headers(report)),
    ]
    if source and source.resolve() in [(folder / name).resolve() for name in targets]:
        raise InputError(f"--out {folder} would write over {source}. Choose another folder.")
    try:
        _write(report, folder, title, more)
    except OSError as error:
        raise InputError(f"Cannot write {error.filename or folder}: {error.strerror}.") from None


def _write(report: Results, folder: Path, title: str, more: Sequence[Table]) -> None:
    for part in ("csv", "latex", "figures"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    texts = {
        "report.html": render_html(report, title=title, more=more),
        "report.json": report.to_json() + "\n",
        "latex/methods.tex": latex.escape(methods(report)) + "\n",
    }
    if plan := report.analysis_plan:
        texts["latex/primary-test.tex"] = latex.render_analysis_plan(plan, report)
    for table in (*layout.tables(report), *more):
        if table.place != "listing":
            texts[f"latex/{table.name}.tex"] = latex.render_table(table, report)
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8", newline="\n")

    flat = sheets.sheets(report)
    write_excel(flat, folder / "report.xlsx")
    for name, frame in flat.items():
        with (folder / "csv" / f"{name}.csv").open("w", encoding="utf-8", newline="") as stream:
            write_csv(frame, stream)

    for gallery in layout.galleries(report):
        for chart in gallery.charts:
            drawing.save(chart, folder / "figures")
