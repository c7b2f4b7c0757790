import threading
from typing import TYPE_CHECKING
from urllib.parse import quote

from fastapi import APIRouter, Depends, Response
from fastapi.responses import HTMLResponse

from server.database import Database
from server.errors import ConflictError
from server.staff.access import Staff, api_token, signed_in
from server.studies.service import get_study
from server.web import Db, RowId, page

if TYPE_CHECKING:
    import pandas as pd

# The report is one self-contained file, so its styles are inline. It has no scripts.
REPORT_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"
)
# One report at a time: matplotlib is not thread-safe, and readers need the processor too.
_reporting = threading.Lock()

pages = APIRouter(prefix="/staff/studies/{study_id}", dependencies=[Depends(signed_in)])
api = APIRouter(prefix="/studies/{study_id}", dependencies=[Depends(api_token)], tags=["reports"])


@pages.get("/report")
def report_page(database: Db, staff: Staff, study_id: RowId) -> Response:
    from analysis.html import render_html
    from analysis.report import analyze

    name, table = _table(database, study_id)
    if table.empty:
        return page("staff/no_report.html", staff=staff, name=name, study_id=study_id)
    here = f"/staff/studies/{study_id}"
    links = [
        ("Back to the study", here),
        ("Forecasts (CSV)", f"{here}/forecasts.csv"),
        ("Report (JSON)", f"{here}/report.json"),
    ]
    with _reporting:
        html = render_html(analyze(table), title=name, links=links)
    return HTMLResponse(html, headers={"Content-Security-Policy": REPORT_POLICY})


@pages.get("/report.json")
@api.get("/report.json", responses={200: {"content": {"application/json": {}}}})
def report_json(database: Db, study_id: RowId) -> Response:
    """What `hedgerow analyze --json` gives for the study's export."""
    from analysis.report import analyze

    _, table = _table(database, study_id)
    if table.empty:
        raise ConflictError("The study has no forecasts yet.")
    with _reporting:
        return Response(analyze(table).to_json(), media_type="application/json")


@pages.get("/forecasts.csv")
@api.get("/forecasts.csv", response_class=Response, responses={200: {"content": {"text/csv": {}}}})
def forecasts_csv(database: Db, study_id: RowId) -> Response:
    """The forecast table, as `hedgerow export` prints it."""
    from server.reports.service import as_csv

    name, table = _table(database, study_id)
    disposition = f"attachment; filename*=UTF-8''{quote(name, safe='')}-forecasts.csv"
    # The byte-order mark makes Excel read it as UTF-8.
    content = as_csv(table).encode("utf-8-sig")
    return Response(content, media_type="text/csv", headers={"Content-Disposition": disposition})


def _table(database: Database, study_id: int) -> tuple[str, "pd.DataFrame"]:
    from server.reports.service import forecast_table

    with database.read() as session:
        study = get_study(session, study_id)
        return study.name, forecast_table(session, study)
