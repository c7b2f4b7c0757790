"""`hedgerow analyze`."""

import io
import logging
import re
import shutil
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from analysis.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from analysis.report import Report

app = typer.Typer()

_reading = partial(typer.Option, rich_help_panel="Reading the file")
_statistics = partial(typer.Option, rich_help_panel="Statistics")

# For every command that reads a forecast table: its errors advise these.
Columns = Annotated[
    list[str] | None,
    _reading(
        metavar="OURS=THEIRS",
        help="Read a column under another name. THEIRS may be a path, such as result.confidence.",
    ),
]
Scale = Annotated[
    str | None,
    _reading(
        metavar="[LOW..]HIGH",
        help="The confidences that mean no chance (0 by default) and certainty: 100, or 1..7.",
    ),
]
Sheet = Annotated[str | None, _reading(metavar="NAME", help="Which of the file's tables to read.")]
SkipIncomplete = Annotated[
    bool,
    _reading("--skip-incomplete", help="Leave out, and count, rows with no confidence or outcome."),
]


@app.command()
def analyze(
    file: Annotated[
        Path, typer.Argument(help="A forecast table: CSV, TSV, Excel, JSON, JSON Lines or Parquet.")
    ],
    as_json: Annotated[bool, typer.Option("--json", help="Print every result as JSON.")] = False,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Write HTML, JSON, CSV, Excel, LaTeX and charts here."),
    ] = None,
    title: Annotated[str | None, typer.Option(help="The HTML report's title.")] = None,
    column: Columns = None,
    scale: Scale = None,
    sheet: Sheet = None,
    skip_incomplete: SkipIncomplete = False,
    include_excluded: Annotated[
        bool, _reading("--include-excluded", help="Keep rows marked excluded or surplus.")
    ] = False,
    protocol: Annotated[
        str | None,
        _reading(
            metavar="NAME",
            help="What readers were asked, in place of the table's `protocol` column.",
        ),
    ] = None,
    analysis_plan: Annotated[
        Path | None,
        _statistics(
            metavar="FILE", help="Lead with the test that this frozen analysis plan fixes."
        ),
    ] = None,
    bins: Annotated[int, _statistics(help="Bins for ECE.")] = 10,
    binning: Annotated[
        Literal["width", "mass", "reference"],
        _statistics(help="Equal width, equal mass, or the rule in Band et al.'s code."),
    ] = "width",
    resamples: Annotated[int, _statistics(help="Resamples behind ECE's intervals.")] = 2000,
    seed: Annotated[int, _statistics(help="For resampling.")] = 0,
    cost: Annotated[
        float, _statistics(help="The cost of accepting a wrong answer, where a review costs 1.")
    ] = 4,
    by: Annotated[
        list[str] | None, _statistics(metavar="COLUMN", help="Also split the results by a column.")
    ] = None,
    baseline: Annotated[
        str | None, _statistics(metavar="POLICY", help="Compare each policy with this one.")
    ] = None,
    assisted: Annotated[
        bool,
        _statistics(
            "--assisted",
            help="People read a random share: sharpen their results with the simulated reader's.",
        ),
    ] = False,
) -> None:
    """Report accuracy, calibration and agreement for a forecast table."""
    from analysis import report as reports
    from analysis.analysis_plan.record import read_record
    from analysis.output.terminal import render_text

    settings = reports.Settings(
        bins=bins,
        binning=binning,
        resamples=resamples,
        seed=seed,
        cost=cost,
        by=tuple(by or ()),
        baseline=baseline,
        protocol=protocol,
        include_excluded=include_excluded,
        assisted=assisted,
    )
    record = read_record(analysis_plan) if analysis_plan else None
    table = read_file(file, column, scale, skip_incomplete, sheet, by or (), protocol)
    report = reports.analyze(table, settings, record)
    if assisted:
        _insist_on_assistance(report, file)
    if out is not None:
        from analysis.output.folder import write_folder

        write_folder(report, out, title=title or file.stem, source=file)
        print(f"Wrote {out / 'report.html'}, with its tables and charts.", file=sys.stderr)
    if isinstance(sys.stdout, io.TextIOWrapper):  # A Windows pipe may have no κ.
        sys.stdout.reconfigure(errors="replace")
    print(report.to_json() if as_json else render_text(report, shutil.get_terminal_size().columns))


def read_file(
    file: Path,
    column: list[str] | None,
    scale: str | None,
    skip_incomplete: bool,
    sheet: str | None = None,
    by: Sequence[str] = (),
    protocol: str | None = None,
) -> "pd.DataFrame":
    """Read a forecast table, and say on stderr what was assumed about it."""
    from analysis.forecast_table import read_forecasts

    columns, ends = parse_columns(column), None if scale is None else _parse_scale(scale)
    log, handler = logging.getLogger("analysis"), logging.StreamHandler()
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        return read_forecasts(
            file,
            columns=columns,
            scale=ends,
            skip_incomplete=skip_incomplete,
            sheet=sheet,
            by=by,
            protocol=protocol,
        )
    finally:
        log.removeHandler(handler)
        log.setLevel(logging.NOTSET)


def _insist_on_assistance(report: "Report", file: Path) -> None:
    """A refusal for some policies is in the report. One for all of them is an error."""
    splits = [part.policies for parts in report.splits.values() for part in parts.values()]
    reasons = [
        policy.assisted.refused
        for policies in (report.policies, *splits)
        for policy in policies.values()
        if policy.assisted
    ]
    if reasons and all(reasons):
        raise InputError(f"{file}: --assisted is refused, because {reasons[0]}.")


def _parse_scale(option: str) -> tuple[float, float]:
    number = r"-?\d*\.?\d+(?:e\d)?"
    ends = re.fullmatch(rf"(?:({number}) *(?:\.\.|[-–:]|to) *)?({number})", option.strip())
    if not ends:
        raise typer.BadParameter(f"{option!r} is not like 100 or 1..7.", param_hint="--scale")
    return float(ends[1] or 0), float(ends[2])


def parse_columns(options: list[str] | None) -> dict[str, str]:
    renames = {}
    for option in options or ():
        ours, _, theirs = option.partition("=")
        if not ours.strip() or not theirs.strip():
            raise typer.BadParameter(f"{option!r} is not OURS=THEIRS.", param_hint="--column")
        renames[ours] = theirs
    return renames
