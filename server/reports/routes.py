"""The report and the export: all that an analyst can see."""

import threading

import pandas as pd
from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse

from server.console.pages import download, staff_page
from server.errors import ConflictError
from server.reports.service import as_csv, forecast_table
from server.staff.access import StudyAccess, Viewing
from server.staff.roles import Role

# The report is one self-contained file, so its styles are inline. It has no scripts.
REPORT_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"
)
# One report at a time, since readers need the processor too.
_reporting = threading.Lock()

api = APIRouter(prefix="/studies/{study_id}", tags=["reports"])
pages = APIRouter(prefix="/studies/{study_id}")


@api.get("/report.json", response_class=Response)
def report_json(access: Viewing, include_excluded: bool = False) -> Response:
    """What `hedgerow analyze --json` gives for the study's export."""
    from analysis.report import Settings, analyze

    _, table = _table(access)
    if table.empty:
        raise ConflictError("The study has no forecasts yet.")
    with _reporting:
        report = analyze(table, Settings(include_excluded=include_excluded))
    return Response(report.to_json(), media_type="application/json")


@api.get("/forecasts.csv", response_class=Response)
def forecasts_csv(access: Viewing) -> Response:
    """The forecast table, under pseudonyms, as `hedgerow export` prints it."""
    name, table = _table(access)
    # The byte-order mark makes Excel read it as UTF-8.
    return download(as_csv(table).encode("utf-8-sig"), f"{name}-forecasts.csv", "text/csv")


@pages.get("/report")
def report_page(access: Viewing, include_excluded: bool = False) -> Response:
    # Imported here, so that a process that serves only readers never loads the statistics.
    from analysis.html import render_html
    from analysis.report import Settings, analyze

    name, table = _table(access)
    here, analyst = access.page, access.actor.role == Role.ANALYST
    back = ("All studies", "/staff") if analyst else ("Back to the study", here)
    if table.empty:
        return staff_page(access.actor, "no_report", name=name, back=back)
    query = "?include_excluded=true" if include_excluded else ""
    links = [
        back,
        ("Forecasts (CSV)", f"{here}/forecasts.csv"),
        ("Report (JSON)", f"{here}/report.json{query}"),
    ]
    if include_excluded:
        name += ", with nothing left out"
        links.append(("Apply the exclusions", f"{here}/report"))
    elif (table["excluded"] != "").any() or table["surplus"].any():
        links.append(("Full report with nothing left out", f"{here}/report?include_excluded=true"))
    with _reporting:
        report = analyze(table, Settings(include_excluded=include_excluded))
        html = render_html(report, title=name, links=links)
    return HTMLResponse(html, headers={"Content-Security-Policy": REPORT_POLICY})


def _table(access: StudyAccess) -> tuple[str, pd.DataFrame]:
    with access.read() as (session, study):
        return study.name, forecast_table(session, study)
