"""What a reader is told once their visit is over."""

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from server.protocol import Correction, protocol_of
from server.questionnaires.service import design_seen
from server.readers.models import Assignment, AssignmentState, TaskKind, Visit, VisitState
from server.reading.places import Shortage, find_shortage
from server.studies.models import Question

# A task whose hold ran out is not among these, since its form may still come in.
_OVER = (
    Assignment.kind == TaskKind.ITEM,
    Assignment.state.in_((AssignmentState.ANSWERED, AssignmentState.SKIPPED)),
)


def is_due(session: Session, visit: Visit) -> bool:
    """A debrief that is added later does not come between earlier readers and their code."""
    wanted = visit.reader.study.design.debrief and not visit.debriefed_at
    return bool(wanted and design_seen(session, visit).debrief)


def may_read(session: Session, visit: Visit) -> bool:
    """At any time after it, or in its place for someone who has begun and cannot finish."""
    if not visit.reader.study.design.debrief:
        return False
    if visit.state == VisitState.WAITING and visit.started_at:
        return find_shortage(session, visit.reader) in (Shortage.SHUT_OUT, Shortage.CLOSED)
    return visit.state == VisitState.FINISHED and bool(visit.debriefed_at)


def corrections(session: Session, visit: Visit) -> list[Correction] | None:
    """None in a browser that had no part in the visit: an id in a link is no secret."""
    design = visit.reader.study.design
    tasks = select(Assignment.id).where(Assignment.visit_id == visit.id, *_OVER)
    here = tasks.where(Assignment.browser.is_not(None), Assignment.browser == visit.client.browser)
    if not (visit.in_own_browser or session.scalar(here.limit(1))):
        return None
    finished = select(func.count(Visit.finished_at)).filter_by(reader_id=visit.reader_id)
    if (session.scalar(finished) or 0) < design.visits_per_reader:
        # Nobody meets a question twice, but a later visit could ask it under another id.
        met = select(Assignment.question_id).where(Assignment.reader_id == visit.reader_id, *_OVER)
        ours = Question.study_id == visit.reader.study_id
        text = func.lower(Question.text)
        to_come = select(text).where(ours, Question.id.not_in(met.correlate(None)))
        safe = select(Question.id).where(ours, text.not_in(to_come.correlate(None)))
        tasks = tasks.where(Assignment.question_id.in_(safe))
    return protocol_of(design).corrections(session, tasks.correlate(None))
