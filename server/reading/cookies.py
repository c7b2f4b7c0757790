"""Finds the study, visit and task that a reader's request speaks of, and so its language."""

from fastapi import Request, Response
from sqlalchemy.orm import Session

from analysis.errors import InputError
from server.core.columns import new_token
from server.core.database import Database
from server.core.translation import ENGLISH, Translation, _, speak
from server.core.web import TOKEN, check_form_token, set_cookie, token_cookie
from server.protocol import Sent
from server.readers.models import Client, Visit
from server.readers.tasks import Task, current_task, find_shown_task
from server.reading import service
from server.reading.crowding import address_key
from server.studies.design import Design
from server.studies.models import Study
from server.studies.service import get_study_by_slug

COOKIE = "hedgerow_visit"
# An id in a link is no secret, so it only lets someone carry on. To see an answer, or to erase
# them all, takes the browser that gave them.
BROWSER_COOKIE = "hedgerow_browser"
COOKIE_SECONDS = 30 * 24 * 3600

_translations: dict[str, Translation] = {}  # by slug, for pages that must do without the database


def speak_as_before(slug: str) -> None:
    speak(_translations.get(slug, ENGLISH))


def _speak(slug: str, design: Design) -> None:
    _translations[slug] = design.translation
    speak_as_before(slug)


def get_study(session: Session, slug: str) -> Study:
    study = get_study_by_slug(session, slug)
    _speak(slug, study.design)
    return study


def remember_visit(request: Request, response: Response, visit: Visit) -> Response:
    database: Database = request.app.state.database
    browser = token_cookie(request, BROWSER_COOKIE) or new_token()
    for name, token in ((COOKIE, visit.token), (BROWSER_COOKIE, browser)):
        set_cookie(response, database, name, token, visit.reader.study.path, COOKIE_SECONDS)
    return response


def client_of(request: Request, slug: str) -> Client:
    address = address_key(slug, request.client.host if request.client else "")
    return Client(token_cookie(request, BROWSER_COOKIE), address)


def find_visit(request: Request, session: Session, slug: str, lock: bool = False) -> Visit | None:
    token = token_cookie(request, COOKIE)
    visit = service.find_visit(session, token, lock=lock) if token else None
    if visit is None or visit.reader.study.slug != slug:
        return None
    visit.client = client_of(request, slug)
    _speak(slug, visit.reader.study.design)
    return visit


def get_visit(request: Request, session: Session, slug: str, lock: bool = False) -> Visit:
    if visit := find_visit(request, session, slug, lock):
        return visit
    get_study(session, slug)
    raise InputError(
        _(
            "This study needs one cookie to keep your place, and your browser did not send it. "
            "Allow cookies for this site, then open the link that you were given again. "
            "Any answers that you have sent are safe."
        )
    )


def get_sender(request: Request, session: Session, slug: str, csrf: str) -> Visit:
    """The visit that sent a form, locked."""
    visit = get_visit(request, session, slug, lock=True)
    check_form_token(visit.token, csrf)
    return visit


def find_current_task(request: Request, session: Session, slug: str) -> Task | None:
    token = token_cookie(request, COOKIE)
    if task := current_task(session, slug, token) if token and slug.isalnum() else None:
        _speak(slug, task.design)
    return task


def get_task(request: Request, session: Session, slug: str, sent: Sent) -> Task:
    """The task that a form speaks of."""
    visit, token = token_cookie(request, COOKIE), sent.get("task", "")
    well_formed = slug.isalnum() and TOKEN.fullmatch(token)
    if visit and well_formed and (task := find_shown_task(session, slug, visit, token)):
        _speak(slug, task.design)
        check_form_token(visit, sent.get("csrf", ""))
        return task
    check_form_token(get_visit(request, session, slug).token, sent.get("csrf", ""))
    raise InputError(
        _("That task is not one of yours, so nothing was saved. Open your link again.")
    )
