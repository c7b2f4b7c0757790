"""The reader's pages. Every form redirects to /next, which shows wherever the visit stands."""

from typing import Annotated

from fastapi import APIRouter, Form, HTTPException, Request, Response
from sqlalchemy.orm import Session

from analysis.errors import InputError
from server.reading import service
from server.reading.forms import FormError, parse_response
from server.reading.models import Assignment, Visit, VisitState
from server.reading.pages import current_page, finished_page, task_page
from server.recruitment.service import Arrival, anonymous_arrival, parse_arrival
from server.studies.service import get_study_by_slug
from server.web import TOKEN, Db, check_form_token, page, redirect, set_cookie, token_cookie

COOKIE = "hedgerow_visit"
COOKIE_SECONDS = 30 * 24 * 3600

Field = Annotated[str, Form()]
pages = APIRouter(prefix="/s/{slug}")


@pages.get("")
def arrive(request: Request, database: Db, slug: str) -> Response:
    return _admit(request, database, slug, parse_arrival(request.query_params))


@pages.post("")
def arrive_by_typed_id(
    request: Request, database: Db, slug: str, participant: Field = ""
) -> Response:
    if request.headers.get("sec-fetch-site") == "cross-site":
        raise HTTPException(403, "Open the study's link, and type your ID there.")
    try:
        arrival = parse_arrival({"participant": participant})
    except InputError:
        arrival = None
    if arrival:
        return _admit(request, database, slug, arrival)
    with database.read() as session:
        study = get_study_by_slug(session, slug)
        problems = {"participant": "Type your participant ID."}
        return page(
            "reader/identify.html", 422, path=study.path, design=study.design, errors=problems
        )


@pages.get("/next")
def show_next(request: Request, database: Db, slug: str, again: bool = False) -> Response:
    with database.read() as session:
        visit = _visit(request, session, slug)
        if visit.state == VisitState.FINISHED:
            return finished_page(session, visit, returning=again)
        if visit.state != VisitState.WAITING:
            return current_page(session, visit)
    with database.write() as session:
        service.resume(session, _visit(request, session, slug, lock=True))
    with database.read() as session:
        return current_page(session, _visit(request, session, slug))


@pages.post("/consent")
def consent(
    request: Request, database: Db, slug: str, csrf: Field = "", decline: Field = ""
) -> Response:
    with database.write() as session:
        visit = _sender(request, session, slug, csrf)
        service.answer_consent(session, visit, agreed=not decline)
    return redirect(f"/s/{slug}/next")


@pages.post("/start")
def start(request: Request, database: Db, slug: str, csrf: Field = "") -> Response:
    with database.write() as session:
        service.start(session, _sender(request, session, slug, csrf))
    return redirect(f"/s/{slug}/next")


@pages.post("/answer")
def answer(
    request: Request,
    database: Db,
    slug: str,
    csrf: Field = "",
    task: Field = "",
    answer: Field = "",
    confidence: Field = "",
    no_answer: Field = "",
) -> Response:
    with database.write() as session:
        visit = _sender(request, session, slug, csrf)
        assignment = _task(session, visit, task)
        if assignment.state in service.UNANSWERED:
            try:
                response = parse_response(answer, confidence, no_answer=bool(no_answer))
            except FormError as error:
                typed = {"answer": answer, "confidence": confidence}
                return task_page(session, visit, assignment, typed, error.problems)
            service.submit(session, visit, assignment, response)
    return redirect(f"/s/{slug}/next")


@pages.post("/skip")
def skip(request: Request, database: Db, slug: str, csrf: Field = "", task: Field = "") -> Response:
    with database.write() as session:
        visit = _sender(request, session, slug, csrf)
        service.skip(session, visit, _task(session, visit, task))
    return redirect(f"/s/{slug}/next")


def _admit(request: Request, database: Db, slug: str, arrival: Arrival | None) -> Response:
    with database.write() as session:
        study = get_study_by_slug(session, slug)
        known = None if arrival else _find_visit(request, session, slug)
        if known:
            visit = service.return_to(session, known.reader)
        elif arrival or study.design.anonymous:
            who = arrival or anonymous_arrival()
            visit = service.arrive(session, study, who, rehearsal=request.app.state.rehearsal)
        else:
            return page("reader/identify.html", path=study.path, design=study.design, errors={})
    again = "?again=1" if visit.state == VisitState.FINISHED else ""
    response = redirect(f"{study.path}/next{again}")
    set_cookie(response, database, COOKIE, visit.token, study.path, COOKIE_SECONDS)
    return response


def _find_visit(request: Request, session: Session, slug: str, lock: bool = False) -> Visit | None:
    token = token_cookie(request, COOKIE)
    visit = service.find_visit(session, token, lock=lock) if token else None
    return visit if visit and visit.reader.study.slug == slug else None


def _visit(request: Request, session: Session, slug: str, lock: bool = False) -> Visit:
    if visit := _find_visit(request, session, slug, lock):
        return visit
    get_study_by_slug(session, slug)
    raise InputError(
        "This study needs one cookie to keep your place, and your browser did not send it. "
        "Allow cookies for this site, then open the link that you were given again. "
        "Any answers that you have sent are safe."
    )


def _sender(request: Request, session: Session, slug: str, csrf: str) -> Visit:
    visit = _visit(request, session, slug, lock=True)
    check_form_token(visit.token, csrf)
    return visit


def _task(session: Session, visit: Visit, token: str) -> Assignment:
    if TOKEN.fullmatch(token) and (task := service.find_shown_task(session, visit, token)):
        return task
    raise InputError("That task is not one of yours, so nothing was saved. Open your link again.")
