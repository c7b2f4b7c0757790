from fastapi import APIRouter, Depends, Response

from server.jobs.service import Action, change_job
from server.staff.access import api_token, sent_by_staff
from server.web import Db, RowId, redirect

pages = APIRouter(prefix="/staff/jobs", dependencies=[Depends(sent_by_staff)])
api = APIRouter(prefix="/jobs", dependencies=[Depends(api_token)], tags=["jobs"])


@api.post("/{job_id}/{action}", status_code=204)
def act_on_job(database: Db, job_id: RowId, action: Action) -> None:
    """Cancel a job, keeping what it has done, or resume one that was cancelled or failed."""
    with database.write() as session:
        change_job(session, job_id, action)


@pages.post("/{job_id}/{action}")
def job_form(database: Db, job_id: RowId, action: Action) -> Response:
    with database.write() as session:
        study_id = change_job(session, job_id, action).batch.study_id
    return redirect(f"/staff/studies/{study_id}")
