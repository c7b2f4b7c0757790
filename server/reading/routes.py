"""The reader's pages. Every form redirects to /next, which shows wherever the visit stands."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from analysis.errors import InputError
from server.quality.models import NoteKind
from server.quality.service import add_note
from server.quality.withdrawal import withdraw
from server.reading import service
from server.reading.cookies import find_visit, get_sender, get_task, get_visit, remember_visit
from server.reading.forms import FormError, parse_response, with_signals
from server.reading.models import ReaderKind, VisitState
from server.reading.pages import current_page, reader_page, task_page
from server.recruitment.arrivals import Arrival, anonymous_arrival, may_type_id, read_arrival
from server.recruitment.service import identify, new_reader
from server.studies.models import Study
from server.studies.service import get_study_by_slug
from server.web import Db, page, redirect, refuse_other_sites

Field = Annotated[str, Form()]
pages = APIRouter(prefix="/s/{slug}")


@pages.get("")
def arrive(request: Request, database: Db, slug: str) -> Response:
    with database.read() as session:
        study = get_study_by_slug(session, slug)
        known = find_visit(request, session, slug)
    returning = known is not None and known.reader.kind == ReaderKind.HUMAN
    if request.app.state.scripted:
        with database.write() as session:
            reader = new_reader(session, get_study_by_slug(session, slug), ReaderKind.SCRIPTED)
            visit = service.return_to(session, reader)
        return remember_visit(redirect(f"{study.path}/next"), database, visit)

    arrival = read_arrival(database, study, request.query_params, returning=returning)
    if arrival is None and not returning:
        if not study.design.anonymous:
            return _ask_for_id(study, {})
        arrival = anonymous_arrival()
    return _admit(request, database, slug, arrival)


@pages.post("")
def arrive_by_typed_id(
    request: Request, database: Db, slug: str, participant: Field = ""
) -> Response:
    refuse_other_sites(request)
    with database.read() as session:
        study = get_study_by_slug(session, slug)
    arrival = read_arrival(database, study, {"participant": participant}, returning=False)
    if arrival is None:
        return _ask_for_id(study, {"participant": "Type your participant ID."})
    return _admit(request, database, slug, arrival)


@pages.get("/next")
def show_next(request: Request, database: Db, slug: str, again: bool = False) -> Response:
    with database.read() as session:
        visit = get_visit(request, session, slug)
        if visit.state != VisitState.WAITING:
            return current_page(session, visit, returning=again)
    with database.write() as session:
        service.resume(session, get_visit(request, session, slug, lock=True))
    with database.read() as session:
        return current_page(session, get_visit(request, session, slug))


@pages.post("/consent")
def consent(
    request: Request, database: Db, slug: str, csrf: Field = "", decline: Field = ""
) -> Response:
    with database.write() as session:
        visit = get_sender(request, session, slug, csrf)
        service.answer_consent(session, visit, agreed=not decline)
    return redirect(f"/s/{slug}/next")


@pages.post("/start")
def start(request: Request, database: Db, slug: str, csrf: Field = "") -> Response:
    with database.write() as session:
        service.start(session, get_sender(request, session, slug, csrf))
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
    pasted: Field = "",
    away: Field = "",
) -> Response:
    with database.write() as session:
        visit = get_sender(request, session, slug, csrf)
        assignment = get_task(session, visit, task)
        if assignment.state in service.UNANSWERED:
            try:
                response = parse_response(answer, confidence, no_answer=bool(no_answer))
            except FormError as error:
                typed = {"answer": answer, "confidence": confidence, "pasted": pasted, "away": away}
                return task_page(session, visit, assignment, typed, error.problems)
            service.submit(session, visit, assignment, with_signals(response, pasted, away))
    return redirect(f"/s/{slug}/next")


@pages.post("/review")
def review(
    request: Request, database: Db, slug: str, csrf: Field = "", task: Field = "", same: Field = ""
) -> Response:
    with database.write() as session:
        visit = get_sender(request, session, slug, csrf)
        correct = {"yes": True, "no": False}.get(same)
        service.review(session, visit, get_task(session, visit, task), correct=correct)
    return redirect(f"/s/{slug}/next")


@pages.post("/skip")
def skip(
    request: Request, database: Db, slug: str, csrf: Field = "", task: Field = "", text: Field = ""
) -> Response:
    """Report a task as broken, and pass over it if the reader has a skip left."""
    with database.write() as session:
        visit = get_sender(request, session, slug, csrf)
        assignment = get_task(session, visit, task)
        add_note(session, visit.reader, NoteKind.BROKEN, text, assignment.item_id)
        service.skip(session, visit, assignment)
        still_there = assignment.state in service.UNANSWERED
    return redirect(f"/s/{slug}/contact?sent=1" if still_there else f"/s/{slug}/next")


@pages.get("/contact")
def contact_page(request: Request, database: Db, slug: str, sent: bool = False) -> Response:
    with database.read() as session:
        return reader_page("contact", get_visit(request, session, slug), sent=sent)


@pages.post("/comment")
def comment(
    request: Request, database: Db, slug: str, csrf: Field = "", text: Field = ""
) -> Response:
    with database.write() as session:
        add_note(session, get_sender(request, session, slug, csrf).reader, NoteKind.COMMENT, text)
    return redirect(f"/s/{slug}/contact?sent=1")


@pages.post("/withdraw")
def withdraw_self(
    request: Request, database: Db, slug: str, csrf: Field = "", sure: Field = ""
) -> Response:
    if not sure:
        raise InputError("Nothing was erased. To withdraw, go back and tick the box first.")
    with database.write() as session:
        withdraw(session, get_sender(request, session, slug, csrf).reader, "the reader")
    return redirect(f"/s/{slug}/next")


def _admit(request: Request, database: Db, slug: str, arrival: Arrival | None) -> Response:
    """Without an arrival, it is the browser's cookie that says who this is."""
    with database.write() as session:
        study = get_study_by_slug(session, slug)
        if arrival:
            reader = identify(session, study, arrival)
        else:
            reader = get_visit(request, session, slug).reader
        visit = service.return_to(session, reader)
    again = "?again=1" if visit.state == VisitState.FINISHED else ""
    return remember_visit(redirect(f"{study.path}/next{again}"), database, visit)


def _ask_for_id(study: Study, errors: dict[str, str]) -> Response:
    if not may_type_id(study.design):
        raise InputError("This study needs the personal link that you were sent. Open that one.")
    context = {"path": study.path, "design": study.design, "may_leave": False, "preview_of": None}
    return page("reader/identify.html", 422 if errors else 200, errors=errors, **context)
