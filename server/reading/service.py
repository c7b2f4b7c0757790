"""A visit's steps: arrive, consent, start, answer or skip, finish."""

from collections import Counter
from dataclasses import dataclass

from sqlalchemy import func, select
from sqlalchemy.orm import Session, joinedload

from analysis.matching import match_answer
from server.columns import now
from server.grading.service import add_graded
from server.reading import places
from server.reading.forms import Response
from server.reading.models import Assignment, AssignmentState, Forecast, Reader, Visit, VisitState
from server.recruitment.service import Arrival, identify
from server.studies.models import Item, Study
from server.studies.service import lock_study

UNANSWERED = (AssignmentState.HELD, AssignmentState.RELEASED)


@dataclass(frozen=True)
class Progress:
    answered: int
    total: int
    skipped: int


def arrive(session: Session, study: Study, arrival: Arrival, *, rehearsal: bool = False) -> Visit:
    lock_study(session, study.id)
    return return_to(session, identify(session, study, arrival, rehearsal=rehearsal))


def return_to(session: Session, reader: Reader) -> Visit:
    """The reader's visit: the one under way, or a further one where the study allows it."""
    lock_study(session, reader.study_id)
    latest = session.scalar(
        select(Visit).filter_by(reader_id=reader.id).order_by(Visit.number.desc()).limit(1)
    )
    # Someone who declined and comes back by the link is asked afresh.
    if latest and latest.state != VisitState.DECLINED and not may_visit_again(session, latest):
        return latest
    visit = Visit(reader=reader, number=latest.number + 1 if latest else 1)
    session.add(visit)
    session.flush()
    return visit


def may_visit_again(session: Session, visit: Visit) -> bool:
    if visit.state != VisitState.FINISHED:
        return False
    finished = session.scalar(
        select(func.count(Visit.finished_at)).filter_by(reader_id=visit.reader_id)
    )
    allowed = (finished or 0) < visit.reader.study.design.visits_per_reader
    return allowed and places.find_shortage(session, visit.reader) is None


def find_visit(session: Session, token: str, *, lock: bool = False) -> Visit | None:
    query = select(Visit).filter_by(token=token)
    return session.scalar(query.with_for_update(of=Visit, key_share=True) if lock else query)


def answer_consent(session: Session, visit: Visit, *, agreed: bool) -> None:
    if visit.state != VisitState.ARRIVED:
        return
    if agreed:
        visit.consented_at, visit.state = now(), VisitState.WAITING
        resume(session, visit)
    else:
        visit.state = VisitState.DECLINED


def resume(session: Session, visit: Visit) -> None:
    """Try to get places for a reader who has consented and holds none."""
    if visit.state == VisitState.WAITING:
        places.reserve(session, visit)
        _move_on(session, visit)


def start(session: Session, visit: Visit) -> None:
    if visit.consented_at and not visit.started_at:
        visit.started_at = now()
        _move_on(session, visit)


def current_task(session: Session, visit: Visit) -> Assignment | None:
    return session.scalar(
        select(Assignment)
        .filter_by(visit_id=visit.id, state=AssignmentState.HELD)
        .options(joinedload(Assignment.item).joinedload(Item.question))
        .order_by(Assignment.position)
        .limit(1)
    )


def find_shown_task(session: Session, visit: Visit, token: str) -> Assignment | None:
    return session.scalar(
        select(Assignment)
        .filter_by(visit_id=visit.id, token=token)
        .where(Assignment.shown_at.is_not(None))
        .options(joinedload(Assignment.item).joinedload(Item.question))
    )


def submit(session: Session, visit: Visit, task: Assignment, response: Response) -> None:
    """Store a forecast for a locked visit's task. A task that was dealt with stays as it is."""
    if task.state not in UNANSWERED:
        return
    if task.state == AssignmentState.RELEASED:
        lock_study(session, visit.reader.study_id)
        places.release_expired(session, visit.reader.study_id)
        places.retake_place(session, task, visit.reader)  # with none free, it is surplus
    forecast = Forecast(
        item_id=task.item_id,
        reader_id=visit.reader_id,
        assignment_id=task.id,
        answer=response.answer,
        confidence=response.confidence,
        no_answer=response.confidence is None,
        seconds=round((now() - task.shown_at).total_seconds(), 1) if task.shown_at else None,
        design_version=visit.reader.study.design_version,
    )
    question = task.item.question
    add_graded(session, forecast, match_answer(response.answer, question.answers, question.text))
    task.state = AssignmentState.ANSWERED
    if visit.state == VisitState.WAITING:
        places.reserve(session, visit)
    _move_on(session, visit)


def skip(session: Session, visit: Visit, task: Assignment) -> None:
    """Give the task's place back, and replace it with another if one is free."""
    if task.state not in UNANSWERED or not skips_left(visit, progress(session, visit)):
        return
    task.state = AssignmentState.SKIPPED
    if visit.state != VisitState.FINISHED:
        places.give_back(session, [task.id])
        places.reserve(session, visit)
        _move_on(session, visit)


def skips_left(visit: Visit, so_far: Progress) -> int:
    return max(0, visit.reader.study.design.skips_per_visit - so_far.skipped)


def progress(session: Session, visit: Visit) -> Progress:
    rows = session.execute(
        select(Assignment.state, func.count())
        .filter_by(visit_id=visit.id)
        .group_by(Assignment.state)
    )
    counts = Counter(dict(rows.all()))
    answered = counts[AssignmentState.ANSWERED]
    return Progress(
        answered, answered + counts[AssignmentState.HELD], counts[AssignmentState.SKIPPED]
    )


def _move_on(session: Session, visit: Visit) -> None:
    """Show the next task, or finish. Done here so that loading a task's page writes nothing."""
    if visit.state == VisitState.FINISHED:
        return
    if task := current_task(session, visit):
        visit.state = VisitState.HOLDING
        places.extend_hold(visit)
        if visit.started_at and not task.shown_at:
            task.shown_at = now()
    elif progress(session, visit).answered:
        visit.state, visit.finished_at = VisitState.FINISHED, now()
    else:
        visit.state = VisitState.WAITING
