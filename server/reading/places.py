"""Reserving places and giving them back.

Whoever takes a place holds the study's lock, and takes it after the visit's. Skipping locked
rows instead would hide from one reader the candidates that another is only looking at, and
so turn people away from free places. A visit reserves once, so the queue is short.
"""

import random
from collections.abc import Iterator
from datetime import timedelta
from enum import StrEnum

from sqlalchemy import Select, delete, func, select, update
from sqlalchemy.orm import Session

from server.columns import now
from server.reading.balance import FreePlace, choose_places
from server.reading.models import Assignment, AssignmentState, Place, Reader, Visit, VisitState
from server.studies.models import Batch, BatchState, Item, Policy
from server.studies.service import lock_study

COUNTED = (AssignmentState.HELD, AssignmentState.ANSWERED)


class Shortage(StrEnum):
    """Why a reader can be given no task."""

    NOT_OPEN = "not_open"
    PAUSED = "paused"
    HELD = "held"
    NOT_ELIGIBLE = "not_eligible"
    FULL = "full"


def reserve(session: Session, visit: Visit) -> None:
    """Fill a locked visit up to the promised number of tasks, as far as free places allow."""
    reader = visit.reader
    lock_study(session, reader.study_id)
    extend_hold(visit)
    release_expired(session, reader.study_id)

    assignments = session.scalars(select(Assignment).filter_by(visit_id=visit.id)).all()
    wanted = reader.study.design.tasks_per_reader - sum(a.state in COUNTED for a in assignments)
    for assignment in assignments:
        released = assignment.state == AssignmentState.RELEASED
        if released and wanted > 0 and retake_place(session, assignment, reader):
            assignment.state, assignment.shown_at = AssignmentState.HELD, now()
            wanted -= 1
    if wanted <= 0:
        return

    free = _free_places(session, reader, wanted)
    chosen = choose_places(free, _tasks_by_policy(session, reader), wanted)
    random.SystemRandom().shuffle(chosen)
    first = max((assignment.position for assignment in assignments), default=0) + 1
    holders = {
        place.id: Assignment(
            visit_id=visit.id,
            reader_id=reader.id,
            item_id=place.item_id,
            question_id=place.question_id,
            position=position,
        )
        for position, place in enumerate(chosen, first)
    }
    if holders:
        session.add_all(holders.values())
        session.flush()
        taken = [{"id": place, "assignment_id": holder.id} for place, holder in holders.items()]
        session.execute(update(Place), taken)


def extend_hold(visit: Visit) -> None:
    visit.expires_at = now() + timedelta(minutes=visit.reader.study.design.hold_minutes)


def retake_place(session: Session, assignment: Assignment, reader: Reader) -> bool:
    """Give a released assignment a free place of its item. The caller holds the study's lock."""
    place = session.scalar(
        select(Place)
        .filter_by(item_id=assignment.item_id, rehearsal=reader.rehearsing, assignment_id=None)
        .order_by(Place.slot)
        .limit(1)
    )
    if place:
        place.assignment_id = assignment.id
    return place is not None


def give_back(session: Session, assignments: list[int] | Select[int]) -> None:
    holds_one = Place.assignment_id.in_(assignments)
    session.execute(update(Place).where(holds_one).values(assignment_id=None))


def release_visit(session: Session, visit: Visit) -> None:
    """Give back every place of a locked visit that has no forecast yet."""
    held = (Assignment.visit_id == visit.id, Assignment.state == AssignmentState.HELD)
    give_back(session, select(Assignment.id).where(*held))
    # A task that was never shown leaves no trace, so its question can be offered again.
    session.execute(delete(Assignment).where(*held, Assignment.shown_at.is_(None)))
    session.execute(update(Assignment).where(*held).values(state=AssignmentState.RELEASED))
    visit.state = VisitState.WAITING


def release_expired(session: Session, study_id: int) -> None:
    # A locked visit is one whose reader is sending something this moment.
    expired = _expired_visits(study_id).with_for_update(of=Visit, skip_locked=True)
    for visit in session.scalars(expired).all():
        release_visit(session, visit)


def find_shortage(session: Session, reader: Reader) -> Shortage | None:
    """Why this reader could get no task now, or None if they could. Reads only."""
    batches = _batches_on_offer(session, reader)
    if next(_free_places(session, reader, 1), None):
        return None
    pool = select(Place.id).where(Place.batch_id.in_(batches), Place.rehearsal == reader.rehearsing)
    held = (
        pool.join(Assignment, Assignment.id == Place.assignment_id)
        .join(Visit, Visit.id == Assignment.visit_id)
        .where(Visit.state == VisitState.HOLDING, Assignment.state == AssignmentState.HELD)
        .where(Place.question_id.not_in(_questions_met(reader)))
    )
    if session.scalar(select(held.where(Visit.expires_at <= now()).exists())):
        return None
    if session.scalar(select(held.exists())):
        return Shortage.HELD
    if session.scalar(select(pool.where(Place.assignment_id.is_(None)).exists())):
        return Shortage.NOT_ELIGIBLE
    states = {batch.state for batch in reader.study.batches}
    if BatchState.PAUSED in states:
        return Shortage.PAUSED
    return Shortage.NOT_OPEN if states <= {BatchState.DRAFT} else Shortage.FULL


def _expired_visits(study_id: int) -> Select[Visit]:
    return select(Visit).where(
        Visit.state == VisitState.HOLDING,
        Visit.expires_at <= now(),
        Visit.reader.has(Reader.study_id == study_id),
    )


def _batches_on_offer(session: Session, reader: Reader) -> list[int]:
    batches = select(Batch.id).filter_by(study_id=reader.study_id)
    if not reader.rehearsing:
        batches = batches.filter_by(state=BatchState.OPEN)
    return list(session.scalars(batches))


def _questions_met(reader: Reader) -> Select[int]:
    return select(Assignment.question_id).filter_by(reader_id=reader.id).correlate(None)


def _tasks_by_policy(session: Session, reader: Reader) -> dict[int, int]:
    counts = session.execute(
        select(Item.policy_id, func.count())
        .join(Assignment, Assignment.item_id == Item.id)
        .where(Assignment.reader_id == reader.id, Assignment.state.in_(COUNTED))
        .group_by(Item.policy_id)
    )
    return dict(counts.all())


def _free_places(session: Session, reader: Reader, wanted: int) -> Iterator[FreePlace]:
    """The front of each policy's free places, read from the index: enough for any choice."""
    policies = session.scalars(select(Policy.id).filter_by(study_id=reader.study_id)).all()
    front = (
        select(Place.rank, Place.id, Place.item_id, Place.question_id, Place.policy_id)
        .where(Place.rehearsal == reader.rehearsing, Place.assignment_id.is_(None))
        .where(Place.question_id.not_in(_questions_met(reader)))
        .order_by(Place.rank)
        .limit(wanted * reader.study.design.largest_target)
    )
    for batch in _batches_on_offer(session, reader):
        for policy in policies:
            rows = session.execute(front.where(Place.batch_id == batch, Place.policy_id == policy))
            yield from (FreePlace(*row) for row in rows.all())
