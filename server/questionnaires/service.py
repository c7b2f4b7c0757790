"""Keeps readers' replies, and decides whose free text analysts get."""

from collections.abc import Mapping, Sequence

from pydantic import BaseModel, Field
from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from server.core.lists import ListQuery, Paged, paginate
from server.questionnaires.forms import parse_answers
from server.questionnaires.models import Reply
from server.readers.forms import FormError
from server.readers.models import Reader, ReaderKind, Visit
from server.readers.service import people_of
from server.studies.design import Design
from server.studies.models import Study
from server.studies.questionnaires import Part
from server.studies.service import design_at


class FreeText(BaseModel):
    id: int
    reader: str
    part: str
    free_text: dict[str, str] = Field(description="By each question's name.")
    released: bool


def version_seen(visit: Visit) -> int:
    """A person keeps the wording that they consented under. A preview shows the latest."""
    own = visit.design_version if visit.reader.kind == ReaderKind.HUMAN else None
    return own or visit.reader.study.design_version


def design_seen(session: Session, visit: Visit) -> Design:
    return design_at(session, visit.reader.study, version_seen(visit))


def is_due(session: Session, visit: Visit, part: Part) -> bool:
    """Each questionnaire is asked once, however many visits a reader makes."""
    asked = visit.reader.study.design.questionnaires.of(part)
    return bool(asked) and _find_reply(session, visit, part) is None


def keep_reply(session: Session, visit: Visit, part: Part, sent: Mapping[str, str]) -> None:
    """The caller holds the visit's lock. Raises FormError."""
    given = parse_answers(design_seen(session, visit).questionnaires.of(part), sent)
    about = {"reader_id": visit.reader_id, "part": part, "design_version": version_seen(visit)}
    session.add(Reply(**about, **given._asdict()))


def is_as_stored(session: Session, visit: Visit, part: Part, sent: Mapping[str, str]) -> bool:
    """Whether a form that came too late says the same as the one that was kept, if any was."""
    reply = _find_reply(session, visit, part)
    try:
        given = parse_answers(design_seen(session, visit).questionnaires.of(part), sent)
    except FormError:
        return reply is None
    return reply is None or given == (reply.answers, reply.free_text)


def forget_trial_replies(session: Session, study: Study) -> None:
    """Those of previews and rehearsals, which no longer fit once the questions have changed."""
    trials = select(Reader.id).where(Reader.study_id == study.id, Reader.kind != ReaderKind.HUMAN)
    session.execute(delete(Reply).where(Reply.reader_id.in_(trials)))


def list_free_text(session: Session, study: Study, query: ListQuery) -> Paged[FreeText]:
    """What has yet to be released comes first."""
    rows = (
        select(Reply.id, Reader.name.label("reader"), Reply.part, Reply.free_text, Reply.released)
        .join_from(Reply, Reader)
        .where(*people_of(study), Reply.free_text.is_not(None))
    )
    return paginate(session, rows.order_by(Reply.released, Reply.id), query, FreeText)


def set_released(session: Session, study: Study, replies: Sequence[int], *, released: bool) -> int:
    """Return how many changed."""
    theirs = Reply.reader_id.in_(select(Reader.id).where(*people_of(study)))
    change = update(Reply).where(theirs, Reply.id.in_(replies), Reply.released != released)
    return len(session.scalars(change.values(released=released).returning(Reply.id)).all())


def _find_reply(session: Session, visit: Visit, part: Part) -> Reply | None:
    return session.scalar(select(Reply).filter_by(reader_id=visit.reader_id, part=part))
