from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from pydantic import BaseModel
from sqlalchemy import select, update

from analysis.errors import InputError
from server.core.columns import now
from server.core.fields import Reason, Section
from server.core.forms import Done
from server.core.lists import Listed, Paged, matching, paginate
from server.core.translation import _
from server.core.web import Db, RowId, redirect
from server.payments.models import Method
from server.payments.service import list_due
from server.quality import people, service
from server.quality.withdrawal import withdraw
from server.readers.models import Reader
from server.readers.service import get_person
from server.reading.cookies import get_sender
from server.reading.models import Note, NoteKind
from server.reading.notes import add_note
from server.staff.access import Managing
from server.staff.pages import study_page
from server.studies.models import Item, Question

api = APIRouter(prefix="/studies/{study_id}", tags=["readers"])
pages = APIRouter(prefix="/studies/{study_id}")
reader_pages = APIRouter(prefix="/s/{slug}")

FormField = Annotated[str, Form()]
WITHDRAWAL_ASKED = "They ask to withdraw, but not from the browser in which they consented."


class Sure(Section):
    sure: bool = False


class Message(BaseModel):
    at: datetime
    reader_id: int
    reader: str
    kind: str
    text: str
    question_id: str | None
    unread: bool


@api.get("/readers")
def list_readers(
    access: Managing, query: Listed, show: people.Show = "all"
) -> Paged[people.Person]:
    """People, with their flags, their standing on the platform and their pay."""
    with access.read() as (session, study):
        return people.list_people(session, study, query, show)


@api.get("/readers/{reader_id}")
def get_reader(access: Managing, reader_id: RowId) -> people.PersonDetail:
    """One person, with their answers and their ledger."""
    with access.read() as (session, study):
        return people.describe_person(session, get_person(session, study.id, reader_id))


@api.post("/readers/{reader_id}/exclude")
def exclude(access: Managing, reader_id: RowId, why: Reason) -> Done:
    """Leave a reader out of the analysis and reopen their places. Their pay is untouched."""
    with access.database.write() as session:
        reader = get_person(session, access.study_id, reader_id)
        service.exclude(session, reader, why.reason)
        access.record(session, f"Excluded {reader.name}: {reader.excluded_reason}")
    return Done(message=f"{reader.name} is excluded, and their places are open again.")


@api.post("/readers/{reader_id}/reinstate")
def reinstate(access: Managing, reader_id: RowId) -> Done:
    """Undo an exclusion. A forecast whose place has since been taken becomes surplus."""
    with access.database.write() as session:
        reader = get_person(session, access.study_id, reader_id)
        surplus = service.reinstate(session, reader)
        access.record(session, f"Reinstated {reader.name}")
    taken = (
        f" Others have taken {surplus} of their places, so those are surplus." if surplus else ""
    )
    return Done(message=f"{reader.name} is counted again.{taken}")


@api.post("/readers/{reader_id}/withdraw")
def withdraw_for_reader(access: Managing, reader_id: RowId, confirmation: Sure) -> Done:
    """Erase a reader's id and answers at their request, for good. What they are owed stays."""
    if not confirmation.sure:
        raise InputError("Nothing was erased. It cannot be undone, so say that you are sure.")
    with access.database.write() as session:
        reader = get_person(session, access.study_id, reader_id)
        withdraw(session, reader, access.actor.name)
    return Done(message=f"The id and the answers of {reader.name} are erased.")


@api.get("/messages")
def list_messages(access: Managing, query: Listed) -> Paged[Message]:
    """Readers' comments and reports of broken tasks, newest first."""
    notes = (
        select(Note.created_at.label("at"), Note.reader_id, Note.kind, Note.text)
        .add_columns(Reader.name.label("reader"), Question.key.label("question_id"))
        .add_columns(Note.read_at.is_(None).label("unread"))
        .join(Reader, Reader.id == Note.reader_id)
        .outerjoin(Item, Item.id == Note.item_id)
        .outerjoin(Question, Question.id == Item.question_id)
        .where(Reader.study_id == access.study_id, matching(query, Note.text, Reader.name))
        .order_by(Note.id.desc())
    )
    with access.database.read() as session:
        return paginate(session, notes, query, Message)


@api.post("/messages/read")
def mark_read(access: Managing) -> Done:
    """Mark every message as read."""
    with access.change() as (session, study):
        ours = Note.reader_id.in_(select(Reader.id).filter_by(study_id=study.id))
        session.execute(update(Note).where(ours, Note.read_at.is_(None)).values(read_at=now()))
        return access.done(session, "Marked all messages as read")


@pages.get("/readers")
def readers_page(access: Managing, query: Listed, show: people.Show = "all") -> Response:
    return study_page(access, "readers", readers=list_readers(access, query, show), show=show)


@pages.get("/readers/{reader_id}")
def reader_page(access: Managing, reader_id: RowId) -> Response:
    with access.read() as (session, study):
        methods = [method for method in Method if list_due(session, study, method, reader_id)]
    return study_page(access, "reader", reader=get_reader(access, reader_id), methods=methods)


@pages.get("/messages")
def messages_page(access: Managing, query: Listed) -> Response:
    return study_page(access, "messages", messages=list_messages(access, query))


@reader_pages.post("/withdraw")
def withdraw_self(
    request: Request, database: Db, slug: str, csrf: FormField = "", sure: FormField = ""
) -> Response:
    with database.write() as session:
        visit = get_sender(request, session, slug, csrf)
        if not sure:
            raise InputError(_("Nothing was erased. To withdraw, go back and tick the box first."))
        if at_once := visit.in_own_browser:
            withdraw(session, visit.reader, "the reader")
        else:
            add_note(session, visit.reader, NoteKind.COMMENT, WITHDRAWAL_ASKED)
    return redirect(f"/s/{slug}/next" if at_once else f"/s/{slug}/contact?sent=1")
