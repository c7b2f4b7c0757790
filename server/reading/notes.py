"""What readers tell the researchers."""

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from analysis.errors import InputError
from server.core.lists import count_rows
from server.core.translation import _
from server.readers.models import Reader, ReaderKind
from server.reading.models import Note, NoteKind
from server.studies.models import Study

LONGEST_NOTE = 2000
NOTES_A_READER = 50


def add_note(
    session: Session, reader: Reader, kind: NoteKind, text: str, item_id: int | None = None
) -> None:
    text = text.replace("\0", "").replace("\r\n", "\n").strip()
    if len(text) > LONGEST_NOTE:
        raise InputError(
            _("That is over {limit} characters. Go back and shorten it.", limit=LONGEST_NOTE)
        )
    note = {"reader_id": reader.id, "kind": kind, "text": text, "item_id": item_id}
    wanted = text and reader.kind == ReaderKind.HUMAN and not reader.withdrawn_at
    if not wanted or session.scalar(select(Note.id).filter_by(**note)):
        return
    if count_rows(session, select(Note.id).filter_by(reader_id=reader.id)) >= NOTES_A_READER:
        raise InputError(_("You have sent as many messages as we can take."))
    session.add(Note(**note))


def unread_notes(session: Session, study: Study) -> int:
    unread = select(func.count(Note.id)).join(Reader).where(Note.read_at.is_(None))
    return session.scalar(unread.where(Reader.study_id == study.id)) or 0
