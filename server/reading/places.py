"""Reserving places and giving them back.

Whoever takes a place holds the study's lock, and takes it after the visit's. Skipping locked
rows instead would hide from one reader the candidates that another is only looking at, and
so turn people away from free places. A visit reserves once, so the queue is short.
"""

import random
from collections.abc import Iterator
from datetime import datetime, timedelta
from enum import StrEnum
from functools import lru_cache
from typing import Any, NamedTuple

from sqlalchemy import (
    ARRAY,
    ColumnElement,
    CompoundSelect,
    Integer,
    Select,
    Text,
    bindparam,
    delete,
    false,
    func,
    insert,
    select,
    union_all,
    update,
)
from sqlalchemy.orm import Session

from server.core.columns import UTCTime, inline_integer, new_token, now
from server.ledger.service import credit_visit
from server.platforms.api import GONE
from server.readers.models import (
    CHECKS,
    Assignment,
    AssignmentState,
    Forecast,
    Place,
    Reader,
    ReaderKind,
    TaskKind,
    Visit,
    VisitState,
)
from server.reading.arms import choose_arm
from server.reading.balance import FreePlace, choose_with_quota
from server.reading.crowding import crowding_visits
from server.reading.gold_tasks import missing_checks
from server.recruitment.models import Identity
from server.studies.design import Design
from server.studies.models import POLICY_NAME, Batch, BatchState, Item, Policy
from server.studies.protocol_rules import Quota
from server.studies.service import lock_study

PREVIEW_POOL = 5000
POLICIES_A_STATEMENT = 50
RUN_OUT = (Visit.state == VisitState.HOLDING) & (
    Visit.expires_at <= bindparam("moment", callable_=now, type_=UTCTime)
)
# Of a visit and its reader. Until they come back, its forecasts take no places.
LEFT_ARM = Reader.arm.is_not(None) & (Visit.state == VisitState.WAITING)
COUNTED = (AssignmentState.HELD, AssignmentState.ANSWERED)
IN_USE = select(Item.withdrawn_reason).where(Item.id == Place.item_id).scalar_subquery().is_(None)

# Built once: these run under the study's lock, with other readers queueing behind it.
_READER = bindparam("reader", type_=Integer)
_TASKS = select(Assignment).filter_by(visit_id=bindparam("visit"))
# In the index's order: asked only whether one exists, Postgres may read every visit to find none.
_FIRST_RUN_OUT = select(Visit.id).where(RUN_OUT).order_by(Visit.expires_at).limit(inline_integer(1))
_OFFER = (
    select(Reader.excluded_reason, Identity.status, _FIRST_RUN_OUT.scalar_subquery())
    .add_columns(Batch.id, Batch.state, Batch.last_open_at, Batch.extra_readers)
    .add_columns(Policy.id, POLICY_NAME)
    .outerjoin_from(Reader, Identity, Identity.reader_id == Reader.id)
    .outerjoin(Batch, Batch.study_id == Reader.study_id)
    .outerjoin(
        Policy,
        (Policy.study_id == Reader.study_id) & (Reader.arm.is_(None) | (Reader.arm == POLICY_NAME)),
    )
    .where(Reader.id == _READER)
)
_EXPIRED = (
    select(Visit)
    .where(RUN_OUT, Visit.reader.has(Reader.study_id == bindparam("study")))
    # A locked visit is one whose reader is sending something this moment.
    .with_for_update(of=Visit, skip_locked=True)
)
_MET = (
    select(Assignment.question_id).filter_by(reader_id=_READER, kind=TaskKind.ITEM).correlate(None)
)
_BY_POLICY = (
    select(Item.policy_id, func.count())
    .join(Assignment, Assignment.item_id == Item.id)
    .where(Assignment.reader_id == _READER, Assignment.state.in_(COUNTED))
    .group_by(Item.policy_id)
)
_TASK_COLUMNS = ("visit_id", "reader_id", "item_id", "question_id", "position", "token")
_ADD_TASKS = insert(Assignment)
# For Postgres, whose driver takes longer over many parameters than the database over the rows.
_ADD_TASKS_FROM_ARRAYS = _ADD_TASKS.from_select(
    _TASK_COLUMNS,
    select(
        *(
            func.unnest(bindparam(name, type_=ARRAY(Text if name == "token" else Integer)))
            for name in _TASK_COLUMNS
        )
    ),
)
_TAKE = (
    update(Place)
    .where(Place.id.in_(bindparam("places", expanding=True)))
    .values(
        assignment_id=select(Assignment.id)
        .where(Assignment.reader_id == _READER, Assignment.question_id == Place.question_id)
        .scalar_subquery()
    )
)


class Offer(NamedTuple):
    """What a study has for one reader at this moment."""

    shut_out: bool
    some_run_out: bool  # a hold, in any study
    extra_readers: dict[int, int]  # for each batch that they may read
    policies: dict[int, str]  # that they may read, each with the arm that it belongs to


class Shortage(StrEnum):
    """Why a reader can be given no task."""

    NOT_OPEN = "not_open"
    PAUSED = "paused"
    HELD = "held"
    NOT_ELIGIBLE = "not_eligible"
    SHUT_OUT = "shut_out"
    FULL = "full"
    CLOSED = "closed"


def reserve(session: Session, visit: Visit, *, open_since: datetime | None = None) -> None:
    """Fill a locked visit up to the promised number of tasks, as far as free places allow.

    With `open_since`, batches that have paused or closed since then serve too.
    """
    reader = visit.reader
    extend_hold(visit)
    visit.address = visit.client.address
    # The visit's own lock keeps these still, so no one need wait while they are read.
    tasks = session.scalars(_TASKS, {"visit": visit.id}).all()
    counted = sum(task.kind == TaskKind.ITEM and task.state in COUNTED for task in tasks)
    wanted = reader.study.design.tasks_per_reader - counted

    offer = lock_places(session, reader, open_since)
    if offer.shut_out:
        return
    for task in tasks:
        if reader.arm and task.item_id and task.state == AssignmentState.ANSWERED:
            _take_place(session, task, reader)  # it was given back, if they have been away
        if task.state != AssignmentState.RELEASED:
            continue
        if task.kind in CHECKS or (wanted > 0 and _take_place(session, task, reader)):
            task.state, task.shown_at = AssignmentState.HELD, now()
            wanted -= task.kind == TaskKind.ITEM

    free = _free_or_freed(session, visit, offer, wanted) if wanted > 0 else []
    if free and reader.study.design.between_subjects and reader.arm is None:
        arms = {offer.policies[place.policy_id] for place in free}
        reader.arm = choose_arm(session, reader, arms)
        free = [place for place in free if offer.policies[place.policy_id] == reader.arm]
    newcomer = visit.number == 1 and not any(task.kind == TaskKind.ITEM for task in tasks)
    seen = {} if newcomer else dict(session.execute(_BY_POLICY, {"reader": reader.id}).all())
    chosen = choose_with_quota(free, seen, wanted, _quota_left(session, visit, free, wanted))
    # Checks come with items, or in place of one that was skipped.
    skipped = any(task.kind in CHECKS and task.state == AssignmentState.SKIPPED for task in tasks)
    checks = missing_checks(visit, tasks) if chosen or skipped else []
    first = max((task.position for task in tasks), default=0) + 1
    positions = list(range(first, first + len(chosen) + len(checks)))
    random.SystemRandom().shuffle(positions)
    for check in checks:
        check.position = positions.pop()
    session.add_all(checks)
    if chosen:
        _hold(session, visit, chosen, positions)


def _quota_left(session: Session, visit: Visit, free: list[FreePlace], wanted: int) -> int:
    design = visit.reader.study.design
    if (quota := design.quota) is None:
        return 0
    lacking = max(wanted - len({place.question_id for place in free}), 0)
    due = quota.of(design.tasks_per_reader - lacking)
    given = select(func.count(Assignment.id)).filter_by(visit_id=visit.id)
    given = given.where(Assignment.state.in_(COUNTED), Assignment.item_id.in_(quota.items))
    return due - (session.scalar(given) or 0)


def _hold(session: Session, visit: Visit, chosen: list[FreePlace], positions: list[int]) -> None:
    rows = [
        (visit.id, visit.reader_id, place.item_id, place.question_id, position, new_token())
        for place, position in zip(chosen, positions, strict=True)
    ]
    session.flush()
    connection = session.connection()
    if connection.dialect.name == "postgresql":
        arrays = map(list, zip(*rows, strict=True))
        connection.execute(_ADD_TASKS_FROM_ARRAYS, dict(zip(_TASK_COLUMNS, arrays, strict=True)))
    else:
        connection.execute(_ADD_TASKS, [dict(zip(_TASK_COLUMNS, row, strict=True)) for row in rows])
    if visit.reader.kind != ReaderKind.PREVIEW:
        taken = {"reader": visit.reader_id, "places": [place.id for place in chosen]}
        connection.execute(_TAKE, taken)


def lock_places(session: Session, reader: Reader, open_since: datetime | None = None) -> Offer:
    """Take the study's lock, forget what may have changed meanwhile, and free what has expired."""
    lock_study(session, reader.study_id)
    session.expire(reader, ["excluded_reason", "arm"])
    session.expire(reader.study, ["batches"])
    offer = _find_offer(session, reader, open_since)
    if offer.some_run_out:
        for visit in session.scalars(_EXPIRED, {"study": reader.study_id}).all():
            release_visit(session, visit)
    return offer


def extend_hold(visit: Visit) -> None:
    visit.expires_at = hold_until(visit.reader.study.design)


def hold_until(design: Design) -> datetime:
    return now() + timedelta(minutes=design.minutes_held)


def retake_place(session: Session, assignment: Assignment, reader: Reader) -> bool:
    """Give a released assignment a free place of its item. The caller holds the study's lock."""
    if reader.arm and session.get_one(Visit, assignment.visit_id).state == VisitState.WAITING:
        return False  # `reserve` seats them, when they come back
    return _take_place(session, assignment, reader)


def _take_place(session: Session, assignment: Assignment, reader: Reader) -> bool:
    if reader.kind == ReaderKind.PREVIEW or reader.excluded_reason:
        return False
    if session.scalar(select(Place.id).filter_by(assignment_id=assignment.id)):
        return True  # its forecast was surplus, and has just been seated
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
    freeing = update(Place).where(Place.assignment_id.in_(assignments)).values(assignment_id=None)
    if freed := session.execute(freeing.returning(Place.item_id, Place.batch_id)).all():
        lock_study(session, session.get_one(Batch, freed[0].batch_id).study_id)
        seat_surplus(session, [place.item_id for place in freed])


def seat_surplus(session: Session, items: list[int] | Select[int]) -> None:
    """Give these items' free places to forecasts that are paid for already, the oldest first."""
    placed = select(Place.id).where(Place.assignment_id == Assignment.id).exists()
    surplus = (
        select(Assignment, Reader)
        .join_from(Forecast, Assignment, Assignment.id == Forecast.assignment_id)
        .join(Reader, Reader.id == Forecast.reader_id)
        .join(Visit, Visit.id == Assignment.visit_id)
        .where(Forecast.item_id.in_(items), ~placed, Reader.kind == ReaderKind.HUMAN, ~LEFT_ARM)
        .where(Reader.excluded_reason.is_(None), Reader.withdrawn_at.is_(None))
        .order_by(Forecast.id)
    )
    for assignment, reader in session.execute(surplus).all():
        _take_place(session, assignment, reader)


def release_visit(session: Session, visit: Visit) -> None:
    """Give back every place of a locked visit that has no forecast yet."""
    held = (Assignment.visit_id == visit.id, Assignment.state == AssignmentState.HELD)
    give_back(session, select(Assignment.id).where(*held))
    # A task that was never shown leaves no trace, so its question can be offered again.
    session.execute(delete(Assignment).where(*held, Assignment.shown_at.is_(None)))
    session.execute(update(Assignment).where(*held).values(state=AssignmentState.RELEASED))
    stand_down(session, visit)


def stand_down(session: Session, visit: Visit) -> None:
    """An unfinished visit has no task left. Between subjects, that frees its place in its arm."""
    visit.state, visit.address = VisitState.WAITING, None
    if visit.reader.arm:
        give_back(session, select(Assignment.id).filter_by(visit_id=visit.id))
    credit_visit(session, visit)


def find_shortage(session: Session, reader: Reader, address: str | None = None) -> Shortage | None:
    """Why this reader could get no task now, or None if they could. Reads only."""
    offer = _find_offer(session, reader)
    if offer.shut_out:
        return Shortage.SHUT_OUT
    if next(_free_places(session, reader, offer, 1), None):
        return None
    pool = select(Place.id).where(
        Place.batch_id.in_(offer.extra_readers), Place.rehearsal == reader.rehearsing, IN_USE
    )
    held = (
        pool.join(Assignment, Assignment.id == Place.assignment_id)
        .join(Visit, Visit.id == Assignment.visit_id)
        .where(Visit.state == VisitState.HOLDING, Assignment.state == AssignmentState.HELD)
        .where(Place.question_id.not_in(_MET.params(reader=reader.id)), *_in_arm(reader))
    )
    if session.scalar(select(held.where(RUN_OUT).exists())):
        return None
    if session.scalar(select(held.exists())):
        crowding = crowding_visits(session, reader, address)
        yields = crowding is not None and session.scalar(select(crowding.exists()))
        return None if yields else Shortage.HELD
    if session.scalar(select(pool.where(Place.assignment_id.is_(None)).exists())):
        return Shortage.NOT_ELIGIBLE
    states = {batch.state for batch in reader.study.batches}
    if BatchState.PAUSED in states:
        return Shortage.PAUSED
    if states <= {BatchState.DRAFT}:
        return Shortage.NOT_OPEN
    return Shortage.FULL if BatchState.OPEN in states else Shortage.CLOSED


def is_shut_out(session: Session, reader: Reader) -> bool:
    """Excluded, or gone from the platform, where they can no longer be paid for more work."""
    return _find_offer(session, reader).shut_out


def paused_with_room(session: Session, reader: Reader) -> bool:
    paused = [batch.id for batch in reader.study.batches if batch.state == BatchState.PAUSED]
    if not paused or reader.kind != ReaderKind.HUMAN:
        return False
    free = select(Place.id).filter_by(rehearsal=False, assignment_id=None)
    free = free.where(Place.batch_id.in_(paused), IN_USE, Place.question_id.not_in(_MET))
    return session.scalar(free.where(*_in_arm(reader)).limit(1), {"reader": reader.id}) is not None


def _in_arm(reader: Reader) -> list[ColumnElement[bool]]:
    """Conditions on Place."""
    own = select(Policy.id).filter_by(study_id=reader.study_id).where(POLICY_NAME.in_([reader.arm]))
    return [Place.policy_id.in_(own)] if reader.arm else []


def _find_offer(session: Session, reader: Reader, open_since: datetime | None = None) -> Offer:
    session.flush()
    rows = session.connection().execute(_OFFER, {"reader": reader.id}).all()
    excluded, status, run_out = rows[0][:3]
    if reader.kind == ReaderKind.HUMAN:
        extra_readers = {
            batch: extra
            for *_, batch, state, last_open, extra, _, _ in rows
            if state == BatchState.OPEN or (open_since and last_open and last_open > open_since)
        }
    else:
        extra_readers = {batch.id: batch.extra_readers for batch in reader.study.batches_in_play}
    policies = {policy: arm for *_, policy, arm in rows if policy}
    return Offer(bool(excluded) or status in GONE, run_out is not None, extra_readers, policies)


def _free_or_freed(session: Session, visit: Visit, offer: Offer, wanted: int) -> list[FreePlace]:
    reader = visit.reader
    free = list(_free_places(session, reader, offer, wanted))
    if free or reader.kind != ReaderKind.HUMAN:
        return free
    crowding = crowding_visits(session, reader, visit.address)
    if crowding is None:
        return []
    oldest = session.scalar(crowding.limit(1).with_for_update(of=Visit, skip_locked=True))
    if oldest is None:
        return []
    release_visit(session, oldest)
    return list(_free_places(session, reader, offer, wanted))


def _free_places(
    session: Session, reader: Reader, offer: Offer, wanted: int
) -> Iterator[FreePlace]:
    """The front of each policy's free places, read from the index: enough for any choice."""
    if reader.kind == ReaderKind.PREVIEW:
        yield from _any_items(session, reader, offer)
        return
    session.flush()
    quota = reader.study.design.quota
    for batch, extra_readers in offer.extra_readers.items():
        most = wanted * (reader.study.design.largest_target + extra_readers)
        for start in range(0, len(offer.policies), POLICIES_A_STATEMENT):
            policies = tuple(sorted(offer.policies)[start : start + POLICIES_A_STATEMENT])
            fronts = _fronts(batch, policies, most, quota, rehearsal=reader.rehearsing)
            rows = session.connection().execute(fronts, {"reader": reader.id}).all()
            yield from (FreePlace(*row) for row in rows)


@lru_cache(maxsize=128)
def _fronts(
    batch: int, policies: tuple[int, ...], most: int, quota: Quota | None, *, rehearsal: bool
) -> CompoundSelect[*tuple[Any, ...]]:
    front = (
        select(Place.rank, Place.id, Place.item_id, Place.question_id, Place.policy_id)
        .filter_by(batch_id=inline_integer(batch), rehearsal=rehearsal, assignment_id=None)
        .where(IN_USE, Place.question_id.not_in(_MET))
        .order_by(Place.rank)
        .limit(inline_integer(most))
    )
    kinds = [front]
    if quota:
        marked = Place.item_id.in_(quota.items)
        kinds = [front.add_columns(marked).where(kind) for kind in (marked, ~marked)]
    each = (kind.where(Place.policy_id == inline_integer(p)) for p in policies for kind in kinds)
    return union_all(*(select(one.subquery()) for one in each))


def _any_items(session: Session, reader: Reader, offer: Offer) -> Iterator[FreePlace]:
    """Stand-ins for places, since a preview takes none."""
    quota = reader.study.design.quota
    in_quota = Item.id.in_(quota.items.correlate(None)) if quota else false()
    rows = session.execute(
        select(Item.id, Item.question_id, Item.policy_id, in_quota)
        .where(Item.batch_id.in_(offer.extra_readers), Item.policy_id.in_(offer.policies))
        .where(
            Item.withdrawn_reason.is_(None), Item.question_id.not_in(_MET.params(reader=reader.id))
        )
        .order_by(Item.question_id)
        .limit(PREVIEW_POOL)
    )
    yield from (FreePlace(random.random(), row.id, *row) for row in rows.all())
