from fastapi import APIRouter, Depends, Request, Response

from server.staff.access import Staff, api_token, sent_by_staff
from server.studies import service
from server.studies.batches import Action, change_batch
from server.studies.status import StudyStatus, StudySummary, study_status, summarise
from server.web import Db, RowId, base_url, page, redirect

pages = APIRouter(prefix="/staff")
api = APIRouter(prefix="/studies", dependencies=[Depends(api_token)], tags=["studies"])


@api.get("")
def list_studies(request: Request, database: Db) -> list[StudySummary]:
    """Every study, newest first."""
    with database.read() as session:
        studies = service.list_studies(session)
        return [summarise(study, base_url(request, database)) for study in studies]


@api.get("/{study_id}")
def get_status(request: Request, database: Db, study_id: RowId) -> StudyStatus:
    """A study's readers, coverage and jobs."""
    with database.read() as session:
        study = service.get_study(session, study_id)
        return study_status(session, study, base_url(request, database))


@api.post("/{study_id}/batches/{number}/{action}", status_code=204)
def act_on_batch(database: Db, study_id: RowId, number: RowId, action: Action) -> None:
    """Open, pause or close a batch. Closing is final."""
    with database.write() as session:
        batch = service.get_batch(service.get_study(session, study_id), number)
        change_batch(session, batch, action)


@pages.get("")
def studies_page(request: Request, database: Db, staff: Staff) -> Response:
    return page("staff/studies.html", staff=staff, studies=list_studies(request, database))


@pages.get("/studies/{study_id}")
def study_page(request: Request, database: Db, staff: Staff, study_id: RowId) -> Response:
    with database.read() as session:
        design = service.get_study(session, study_id).design
    status = get_status(request, database, study_id)
    return page("staff/study.html", staff=staff, study=status, design=design)


@pages.post("/studies/{study_id}/batches/{number}/{action}", dependencies=[Depends(sent_by_staff)])
def batch_form(database: Db, study_id: RowId, number: RowId, action: Action) -> Response:
    act_on_batch(database, study_id, number, action)
    return redirect(f"/staff/studies/{study_id}")
