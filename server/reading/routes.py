"""The reader's pages. Every form redirects to /next, which shows wherever the visit stands."""

from collections.abc import AsyncIterator, Callable, Coroutine
from typing import Annotated, Any
from urllib.parse import quote

from anyio import Semaphore
from anyio.lowlevel import RunVar
from fastapi import APIRouter, Depends, Form, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.routing import APIRoute

from analysis.errors import InputError
from server.core.database import OUTAGES, Database, log_outage
from server.core.translation import _
from server.core.web import Db, page, redirect, refuse_other_sites, token_cookie
from server.protocol import protocol_of
from server.readers.forms import FormError
from server.readers.models import ReaderKind, VisitState
from server.readers.service import new_reader
from server.reading import debrief, forecasts, service
from server.reading.cookies import (
    BROWSER_COOKIE,
    client_of,
    find_current_task,
    find_visit,
    get_sender,
    get_study,
    get_task,
    get_visit,
    remember_visit,
    speak_as_before,
)
from server.reading.models import NoteKind
from server.reading.notes import add_note
from server.reading.pages import (
    closing_page,
    current_page,
    debrief_page,
    questionnaire_page,
    reader_page,
    task_page,
)
from server.reading.service import admit
from server.recruitment.arrivals import Arrival, anonymous_arrival, may_type_id, read_arrival
from server.studies.models import Study
from server.studies.questionnaires import Part

LOCK_CONTENDERS = 2

Field = Annotated[str, Form()]
pages = APIRouter(prefix="/s/{slug}")
_queues: RunVar[Semaphore] = RunVar("queues")


async def _queue_for_lock() -> AsyncIterator[None]:
    """Those who need the study's lock queue here, holding no thread and no connection."""
    if not (queue := _queues.get(None)):
        _queues.set(queue := Semaphore(LOCK_CONTENDERS))
    async with queue:
        yield


QUEUED_FOR_LOCK = [Depends(_queue_for_lock, scope="function")]


class _BareRoute(APIRoute):
    """Hands its endpoint the request. FastAPI's parameters would take a tenth of a cycle."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        return self.endpoint


async def show_next(request: Request) -> Response:
    return await run_in_threadpool(_next_page, request, request.path_params["slug"])


def _next_page(request: Request, slug: str) -> Response:
    database: Database = request.app.state.database
    again, too_late = (flag in request.query_params for flag in ("again", "too_late"))
    with database.read_latest() as session:
        if task := find_current_task(request, session, slug):
            return task_page(
                session, task, token_cookie(request, BROWSER_COOKIE), too_late=too_late
            )
    with database.read() as session:
        visit = get_visit(request, session, slug)
        if visit.state != VisitState.WAITING:
            return current_page(session, visit, returning=again, too_late=too_late)
    with database.write() as session:
        service.resume(session, get_visit(request, session, slug, lock=True))
    with database.read() as session:
        return current_page(session, get_visit(request, session, slug), too_late=too_late)


async def answer(request: Request) -> Response:
    slug, sent = request.path_params["slug"], await _sent(request)
    try:
        return await run_in_threadpool(_take_answer, request, slug, sent)
    except OUTAGES as error:
        log_outage(error)
        return await run_in_threadpool(_not_saved, request, slug, sent)


def _not_saved(request: Request, slug: str, sent: dict[str, str]) -> Response:
    speak_as_before(slug)
    return page("reader/not_saved.html", 503, action=request.url.path, sent=sent)


# Readers repeat these two, so they are matched first.
pages.add_api_route("/next", show_next, route_class_override=_BareRoute)
pages.add_api_route("/answer", answer, methods=["POST"], route_class_override=_BareRoute)


@pages.get("", dependencies=QUEUED_FOR_LOCK)
def arrive(request: Request, database: Db, slug: str) -> Response:
    with database.read() as session:
        study = get_study(session, slug)
        known = find_visit(request, session, slug)
    returning = known is not None and known.reader.kind == ReaderKind.HUMAN
    if known and known.reader.withdrawn_at and study.design.anonymous:
        returning = False  # as they could be from any other browser
    if "someone_else" in request.query_params:
        return _ask_for_id(study, {})
    if request.app.state.scripted:
        with database.write() as session:
            reader = new_reader(session, get_study(session, slug), ReaderKind.SCRIPTED)
            visit = service.return_to(session, reader)
        return remember_visit(request, redirect(f"{study.path}/next"), visit)

    arrival = read_arrival(database, study, request.query_params, returning=returning)
    if arrival is None and not returning:
        if not study.design.anonymous:
            return _ask_for_id(study, {})
        arrival = anonymous_arrival()
    return _admit(request, database, study, arrival)


@pages.post("", dependencies=QUEUED_FOR_LOCK)
def arrive_by_typed_id(
    request: Request, database: Db, slug: str, participant: Field = ""
) -> Response:
    refuse_other_sites(request)
    with database.read() as session:
        study = get_study(session, slug)
    arrival = read_arrival(database, study, {"participant": participant}, returning=False)
    if arrival is None:
        return _ask_for_id(study, {"participant": _("Type your participant ID.")})
    return _admit(request, database, study, arrival)


def _back_to_the_visit(slug: str) -> Response:
    """A refused form leaves its own address in the browser, for Reload and Back to ask for."""
    return redirect(f"/s/{quote(slug, safe='')}/next")


for _form in (
    *("consent", "questionnaire", "start", "answer", "review"),
    *("closing", "skip", "comment", "withdraw"),
):
    pages.get(f"/{_form}")(_back_to_the_visit)


@pages.post("/consent", dependencies=QUEUED_FOR_LOCK)
def consent(
    request: Request, database: Db, slug: str, csrf: Field = "", decline: Field = ""
) -> Response:
    with database.write() as session:
        visit = get_sender(request, session, slug, csrf)
        service.answer_consent(session, visit, agreed=not decline)
    return _go_on(slug)


@pages.post("/start")
def start(request: Request, database: Db, slug: str, csrf: Field = "") -> Response:
    with database.write() as session:
        service.start(session, get_sender(request, session, slug, csrf))
    return _go_on(slug)


async def _sent(request: Request) -> dict[str, str]:
    """A form's text. Its fields are the protocol's to name."""
    return {name: value for name, value in (await request.form()).items() if isinstance(value, str)}


FormText = Annotated[dict[str, str], Depends(_sent)]


def _take_answer(request: Request, slug: str, sent: dict[str, str]) -> Response:
    database: Database = request.app.state.database
    client = client_of(request, slug)
    with database.read_latest() as session:
        task = get_task(request, session, slug, sent)
        try:
            judged = forecasts.judge(session, task, sent)
        except FormError as error:
            return _refusal(task_page(session, task, client.browser, sent, error.problems))
    if judged:
        with database.write() as session:
            if forecasts.store(session, task, judged, client):
                return _go_on(slug)
    with database.read_latest() as session:
        return _go_on(slug, too_late=not forecasts.is_as_stored(session, task, sent))


def _go_on(slug: str, *, too_late: bool = False) -> Response:
    """`too_late` tells the reader that what they sent was not kept, as an earlier form was."""
    return redirect(f"/s/{slug}/next{'?too_late=1' if too_late else ''}")


def _refusal(response: Response) -> Response:
    """The reply to a form cannot be fetched again, so Back needs the browser's own copy."""
    response.headers["Cache-Control"] = "private, no-cache"
    return response


@pages.post("/review")
def review(request: Request, database: Db, slug: str, sent: FormText) -> Response:
    with database.write() as session:
        visit = get_sender(request, session, slug, sent.get("csrf", ""))
        task = get_task(request, session, slug, sent)
        service.review(session, visit, task, sent)
    replied = bool(sent.keys() - {"csrf", "task"})
    return _go_on(slug, too_late=replied and not task.in_review)


@pages.post("/closing")
def closing(request: Request, database: Db, slug: str, sent: FormText) -> Response:
    with database.write() as session:
        visit = get_sender(request, session, slug, sent.get("csrf", ""))
        protocol = protocol_of(visit.reader.study.design)
        if visit.state != VisitState.FINISHED:
            return _go_on(slug)
        if not protocol.closing_topics(session, visit):
            return _go_on(slug, too_late=True)
        try:
            protocol.keep_closing(session, visit, sent)
        except FormError as error:
            return _refusal(closing_page(session, visit, sent, error.problems))
    return _go_on(slug)


@pages.post("/questionnaire")
def questionnaire(request: Request, database: Db, slug: str, sent: FormText) -> Response:
    part: Part = "before" if sent.get("questionnaire") == "before" else "after"
    with database.write() as session:
        visit = get_sender(request, session, slug, sent.get("csrf", ""))
        try:
            kept = service.answer_questionnaire(session, visit, part, sent)
        except FormError as error:
            return _refusal(questionnaire_page(session, visit, part, sent, error.problems))
    return _go_on(slug, too_late=not kept)


@pages.post("/debrief")
def leave_debrief(request: Request, database: Db, slug: str, csrf: Field = "") -> Response:
    with database.write() as session:
        service.leave_debrief(session, get_sender(request, session, slug, csrf))
    return _go_on(slug)


@pages.get("/debrief")
def debrief_again(request: Request, database: Db, slug: str) -> Response:
    with database.read() as session:
        visit = get_visit(request, session, slug)
        if not visit.consented_at and (earlier := service.last_finished(session, visit)):
            earlier.client, visit = visit.client, earlier
        if debrief.may_read(session, visit):
            return debrief_page(session, visit)
    return _back_to_the_visit(slug)


@pages.post("/skip")
def skip(request: Request, database: Db, slug: str, sent: FormText) -> Response:
    """Report a task as broken, and pass over it if the reader has a skip left."""
    with database.write() as session:
        visit = get_sender(request, session, slug, sent.get("csrf", ""))
        task = get_task(request, session, slug, sent)
        add_note(session, visit.reader, NoteKind.BROKEN, sent.get("text", ""), task.item_id)
        passed_over = service.skip(session, visit, task)
    return redirect(f"/s/{slug}/next" if passed_over else f"/s/{slug}/contact?sent=1")


@pages.get("/contact")
def contact_page(request: Request, database: Db, slug: str, sent: bool = False) -> Response:
    with database.read() as session:
        visit = get_visit(request, session, slug)
        took_part = visit.consented_at or service.last_finished(session, visit)
        may_leave = bool(took_part) and not visit.reader.withdrawn_at
        return reader_page(
            "contact", visit, sent=sent, at_once=visit.in_own_browser, may_leave=may_leave
        )


@pages.post("/comment")
def comment(
    request: Request, database: Db, slug: str, csrf: Field = "", text: Field = ""
) -> Response:
    with database.write() as session:
        add_note(session, get_sender(request, session, slug, csrf).reader, NoteKind.COMMENT, text)
    return redirect(f"/s/{slug}/contact?sent=1")


def _admit(request: Request, database: Db, study: Study, arrival: Arrival | None) -> Response:
    """Without an arrival, it is the browser's cookie that says who this is."""
    with database.write() as session:
        if arrival:
            visit = admit(session, session.merge(study, load=False), arrival)
        else:
            visit = service.return_to(session, get_visit(request, session, study.slug).reader)
    again = "?again=1" if visit.state == VisitState.FINISHED else ""
    return remember_visit(request, redirect(f"{study.path}/next{again}"), visit)


def _ask_for_id(study: Study, errors: dict[str, str]) -> Response:
    if not may_type_id(study.design):
        raise InputError(_("This study needs the personal link that you were sent. Open that one."))
    context = {"path": study.path, "design": study.design, "may_leave": False, "preview_of": None}
    asking = page("reader/identify.html", 422 if errors else 200, errors=errors, **context)
    return _refusal(asking) if errors else asking
