"""A visit's steps: arrive, consent, train, answer or skip, review, finish.

Each step takes a visit that the caller has locked, and does nothing if it was done before.
"""

from datetime import timedelta
from typing import Literal

from sqlalchemy import bindparam, func, select
from sqlalchemy.orm import Session, joinedload

from server.core.columns import now
from server.ledger.service import credit_visit
from server.protocol import Sent, protocol_of
from server.questionnaires import service as questionnaires
from server.readers.forms import Response
from server.readers.models import Assignment, AssignmentState, Reader, TaskKind, Visit, VisitState
from server.readers.tasks import UNANSWERED, Task, first_unfinished, progress
from server.reading import debrief, gold_tasks, places
from server.reading.habits import forget_habits, keep_habits
from server.recruitment.arrivals import Arrival
from server.recruitment.service import find_identity, new_identity
from server.studies.models import Study
from server.studies.questionnaires import Part
from server.studies.service import lock_study

UNDER_WAY = (VisitState.TRAINING, VisitState.WAITING, VisitState.HOLDING)

# Built once, like the other statements that every arriving reader needs.
_FIND_VISIT = select(Visit).filter_by(token=bindparam("token"))
_LOCK_VISIT = _FIND_VISIT.with_for_update(of=Visit, key_share=True)
_CURRENT = (
    select(Assignment)
    .where(Assignment.id == first_unfinished(bindparam("visit")))
    .options(joinedload(Assignment.item))
)


def admit(session: Session, study: Study, arrival: Arrival) -> Visit:
    """The visit of whoever has arrived."""
    if identity := find_identity(session, study, arrival):
        return return_to(session, identity.reader)
    identity = new_identity(study, arrival)
    session.add_all([identity, visit := Visit(reader=identity.reader, number=1)])
    session.flush()
    return visit


def return_to(session: Session, reader: Reader) -> Visit:
    """The reader's visit: the one under way, or a further one where the study allows it."""
    lock_study(session, reader.study_id)
    latest = session.scalar(
        select(Visit).filter_by(reader_id=reader.id).order_by(Visit.number.desc()).limit(1)
    )
    # Someone who declined and comes back by the link is asked afresh.
    if latest and latest.state != VisitState.DECLINED and not may_visit_again(session, latest):
        return latest
    state = VisitState.WITHDRAWN if reader.withdrawn_at else VisitState.ARRIVED
    number, browser = (latest.number + 1, latest.browser) if latest else (1, None)
    visit = Visit(reader=reader, number=number, state=state, browser=browser)
    session.add(visit)
    session.flush()
    return visit


def may_visit_again(session: Session, visit: Visit) -> bool:
    design = visit.reader.study.design
    if visit.state != VisitState.FINISHED or page_due(session, visit):
        return False
    finished = session.scalar(
        select(func.count(Visit.finished_at)).filter_by(reader_id=visit.reader_id)
    )
    allowed = (finished or 0) < design.visits_per_reader
    return allowed and places.find_shortage(session, visit.reader) is None


def page_due(session: Session, visit: Visit) -> Part | Literal["closing", "debrief"] | None:
    """What stands between a reader and the instructions, or their completion code."""
    if visit.state in UNDER_WAY and not visit.briefed_at:
        return "before" if questionnaires.is_due(session, visit, "before") else None
    if visit.state != VisitState.FINISHED:
        return None
    if protocol_of(visit.reader.study.design).closing_topics(session, visit):
        return "closing"
    if questionnaires.is_due(session, visit, "after"):
        return "after"
    return "debrief" if debrief.is_due(session, visit) else None


def last_finished(session: Session, visit: Visit) -> Visit | None:
    """The latest of the reader's earlier visits that they finished."""
    if visit.number == 1:
        return None
    finished = select(Visit).filter_by(reader_id=visit.reader_id, state=VisitState.FINISHED)
    return session.scalar(finished.order_by(Visit.number.desc()).limit(1))


def find_visit(session: Session, token: str, *, lock: bool = False) -> Visit | None:
    return session.scalar(_LOCK_VISIT if lock else _FIND_VISIT, {"token": token})


def lock_visits(session: Session, reader: Reader) -> list[Visit]:
    """Wait out whatever the reader is sending, then take the study's lock as they would."""
    query = select(Visit).filter_by(reader_id=reader.id).order_by(Visit.id)
    fresh = query.with_for_update(of=Visit, key_share=True).execution_options(
        populate_existing=True
    )
    visits = list(session.scalars(fresh))
    lock_study(session, reader.study_id)
    session.refresh(reader)
    return visits


def answer_consent(session: Session, visit: Visit, *, agreed: bool) -> None:
    if visit.state != VisitState.ARRIVED:
        return
    if not agreed:
        visit.state = VisitState.DECLINED
        return
    reader, quality = visit.reader, visit.reader.study.design.quality
    earlier = select(Visit).filter_by(reader_id=reader.id).where(Visit.qualified_at.is_not(None))
    trained = session.scalar(earlier.limit(1)) if visit.number > 1 else None
    untaught = not (quality.practice or quality.qualification)
    ready = trained or untaught or gold_tasks.qualified_elsewhere(session, reader)
    if not ready and places.find_shortage(session, reader, visit.client.address):
        return  # they would train for nothing
    visit.state, visit.consented_at = VisitState.TRAINING, now()
    visit.design_version = reader.study.design_version
    visit.browser = trained.browser if trained else visit.client.browser
    if ready:
        _qualify(session, visit)
    advance(session, visit)


def resume(session: Session, visit: Visit) -> None:
    """Try to get places for a reader who may have some and holds none."""
    if visit.state == VisitState.WAITING:
        places.reserve(session, visit)
        advance(session, visit)


def answer_questionnaire(session: Session, visit: Visit, part: Part, sent: Sent) -> bool:
    """False if other answers were kept before. Raises FormError."""
    if page_due(session, visit) != part:
        return questionnaires.is_as_stored(session, visit, part, sent)
    questionnaires.keep_reply(session, visit, part, sent)
    if visit.state == VisitState.HOLDING:
        places.extend_hold(visit)
    elif visit.finished_at:
        visit.finished_at = now()  # Hourly pay is reckoned up to the last page.
    return True


def leave_debrief(session: Session, visit: Visit) -> None:
    if page_due(session, visit) == "debrief":
        visit.debriefed_at = visit.finished_at = now()


def start(session: Session, visit: Visit) -> None:
    """Leave the instructions, or the page that follows the qualification."""
    if visit.state in UNDER_WAY and not page_due(session, visit):
        visit.briefed_at = visit.briefed_at or now()
        if visit.qualified_at:
            visit.started_at = visit.started_at or now()
        advance(session, visit)


def after_answer(session: Session, visit: Visit, task: Task, *, late: bool) -> None:
    """What an answer leads to, beyond the next task that the visit holds."""
    if late and task.item_id:
        places.lock_places(session, visit.reader)
        assignment = session.get_one(Assignment, task.id)
        places.retake_place(session, assignment, visit.reader)  # with none free, it is surplus
    if (
        task.kind == TaskKind.QUALIFICATION
        and gold_tasks.tries_failed(session, task) >= gold_tasks.TRIES
    ):
        visit.state = VisitState.NOT_QUALIFIED
    elif visit.state == VisitState.FINISHED:
        credit_visit(session, visit)
        forget_habits(session, visit.reader)
    elif visit.state == VisitState.WAITING:
        places.reserve(session, visit)
    advance(session, visit)


def review(session: Session, visit: Visit, task: Task, sent: Sent) -> None:
    """Leave a practice task's feedback, or reply to what follows a locked forecast."""
    if task.in_review:
        session.get_one(Assignment, task.id).in_review = False
        if task.item_id and task.browser == visit.client.browser:
            protocol_of(task.design).keep_follow_up(session, task, sent)
        advance(session, visit)


def skip(session: Session, visit: Visit, task: Task) -> bool:
    """Give the task's place back, and replace it if one is free. False if it must be answered."""
    if task.state not in UNANSWERED:
        return True
    if not task.skips_left:
        return False
    session.get_one(Assignment, task.id).state = AssignmentState.SKIPPED
    if task.gold:
        gold_tasks.add_result(session, task.id, Response("", None), passed=False)
    if visit.state in UNDER_WAY:
        places.give_back(session, [task.id])
        places.reserve(session, visit)
        advance(session, visit)
    return True


def advance(session: Session, visit: Visit) -> None:
    """Show the next task, or finish. Done here so that loading a task's page writes nothing."""
    if visit.state not in UNDER_WAY:
        return
    if visit.state == VisitState.TRAINING:
        if task := _current(session, visit) or gold_tasks.next_training_task(session, visit):
            task.shown_at = task.shown_at or now()
            session.add(task)
            return
        _qualify(session, visit)
    task = _current(session, visit)
    while task and task.item and task.item.withdrawn_reason and not task.shown_at:
        places.give_back(session, [task.id])
        session.delete(task)
        places.reserve(session, visit)
        task = _current(session, visit)
    if task:
        visit.state = VisitState.HOLDING
        places.extend_hold(visit)
        if visit.started_at and not task.shown_at:
            task.shown_at = now()
    elif _is_complete(session, visit):
        visit.state, visit.finished_at, visit.address = VisitState.FINISHED, now(), None
        credit_visit(session, visit)
        keep_habits(session, visit.reader)
    else:
        places.stand_down(session, visit)


def _is_complete(session: Session, visit: Visit) -> bool:
    """A visit is not finished by skipping every item, or by a pause or an exclusion."""
    reader, answered = visit.reader, progress(session, visit).answered
    if answered >= reader.study.design.tasks_shown:
        return True
    items = select(Assignment.state).filter_by(visit_id=visit.id, kind=TaskKind.ITEM)
    if not answered or set(session.scalars(items)) == {AssignmentState.SKIPPED}:
        return False
    return not (places.is_shut_out(session, reader) or places.paused_with_room(session, reader))


def _qualify(session: Session, visit: Visit) -> None:
    design = visit.reader.study.design
    visit.state, visit.qualified_at = VisitState.WAITING, now()
    # Having begun before a pause, they go on, for as long as a place would have been held.
    held_since = now() - timedelta(minutes=design.minutes_held)
    in_time = visit.consented_at and visit.consented_at > held_since
    places.reserve(session, visit, open_since=visit.consented_at if in_time else None)
    if design.quality.qualification:
        visit.reader.qualification = gold_tasks.qualification_digest(design)


def _current(session: Session, visit: Visit) -> Assignment | None:
    return session.scalar(_CURRENT, {"visit": visit.id})
