"""Adds batches to a study, and opens, resizes, closes and discards them."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, Literal

from sqlalchemy import ColumnElement, delete, func, insert, select, update
from sqlalchemy.orm import Session

from pipeline.paragraphs import Paragraph
from pipeline.policies.specs import OFFLINE
from pipeline.questions.question import Question as SourceQuestion
from pipeline.readers.reading import LOCAL
from server.batches.items import store_items, store_policies, store_questions, written_pairs
from server.core.columns import now
from server.core.errors import ConflictError
from server.core.lists import count_rows
from server.jobs.models import Job, JobKind, JobState
from server.jobs.service import active_jobs, list_jobs, queue_again, queue_job, stop_job
from server.protocol import protocol_of
from server.readers.models import Place
from server.reading.places import IN_USE, seat_surplus
from server.studies.design import Design
from server.studies.models import (
    HAS_TEXT,
    KEPT,
    POLICY_NAME,
    Batch,
    BatchState,
    Item,
    Policy,
    Question,
    Study,
    is_latest,
)
from server.studies.plan import ItemKey, ItemPlan, plan_places
from server.studies.quota import fit_to_share
from server.studies.service import lock_study

Pairs = set[tuple[str, str]]
"""Items, each as its (question id, policy)."""
Action = Literal["open", "pause", "close", "discard"]


def import_batch(session: Session, study: Study, paragraphs: Sequence[Paragraph]) -> Batch:
    lock_study(session, study.id)
    _refuse_repeats(session, study, {(p.question.id, p.condition) for p in paragraphs})
    batch = new_batch(session, study, questions=len({p.question.id for p in paragraphs}))
    question_ids = store_questions(session, study, (p.question for p in paragraphs))
    store_items(session, batch, paragraphs, question_ids)
    queue_simulated_reading(session, batch)
    return batch


def generate_batch(
    session: Session,
    study: Study,
    questions: Sequence[SourceQuestion],
    policies: Sequence[str],
    *,
    open_when_written: bool,
) -> Batch:
    """Add an empty batch, and the job that fills it with what the study does not have yet."""
    lock_study(session, study.id)
    rest = unwritten(session, study, {(q.id, policy) for q in questions for policy in policies})
    lacking = {question for question, _ in rest}
    questions = [question for question in questions if question.id in lacking]
    batch = new_batch(session, study, questions=0)
    store_policies(session, study, policies)
    queue_job(
        session,
        study,
        JobKind.GENERATE,
        total=len(rest),
        batch=batch,
        questions=sorted(store_questions(session, study, questions).values()),
        policies=list(policies),
        open=open_when_written,
    )
    return batch


def change_batch(session: Session, batch: Batch, action: Action) -> None:
    """Pausing and closing stop new visits; readers who are qualifying or hold places finish."""
    lock_study(session, batch.study_id)
    session.refresh(batch)
    session.refresh(batch.study)
    if batch.discarded:
        raise ConflictError(f"Batch {batch.number} has been discarded.")
    if batch.state == BatchState.OPEN:
        batch.last_open_at = now()
    if action == "open":
        if not batch.opened_at:
            _open_draft(session, batch)
        batch.state = BatchState.OPEN
        queue_simulated_reading(session, batch)
    elif action == "pause":
        _require_running(batch, "pause")
        batch.state = BatchState.PAUSED
    else:
        if action == "discard":
            _discard(session, batch)
        batch.state = BatchState.CLOSED
        _stop_model_calls(session, batch)


def top_up(session: Session, batch: Batch, readers: int) -> None:
    """Ask for `readers` more readings of every item that people read, after those that it has."""
    lock_study(session, batch.study_id)
    session.refresh(batch)
    _require_running(batch, "be topped up")
    batch.extra_readers += readers
    read = (Item.batch_id == batch.id, Item.target > 0, is_latest())
    slots = select(Place.item_id, func.max(Place.slot) + 1).where(*_peoples_places(batch))
    first = dict(session.execute(slots.group_by(Place.item_id)).all())
    plans = _plan_batch(session, batch, Design(readers_per_item=readers), Item.target > 0)
    rows = [
        row
        | {"slot": row["slot"] + first[row["item_id"]], "rank": row["rank"] + batch.extra_readers}
        for row in _place_rows(batch, plans, rehearsal=False)
    ]
    session.execute(insert(Place), rows)
    session.execute(update(Item).where(*read).values(target=Item.target + readers))
    seat_surplus(session, select(Item.id).where(*read))


def lower_places(session: Session, batch: Batch, readers: int) -> None:
    """Take from every item up to `readers` places that nobody has answered or holds.

    Each keeps one at least, or its recorded chance of being read would be untrue.
    """
    lock_study(session, batch.study_id)
    session.refresh(batch)
    _require_running(batch, "lose places")
    from_last = func.row_number().over(partition_by=Place.item_id, order_by=Place.rank.desc())
    free = (
        select(Place.id, Item.target, from_last.label("turn"))
        .join_from(Place, Item, Item.id == Place.item_id)
        .where(*_peoples_places(batch), Place.assignment_id.is_(None))
        .subquery()
    )
    spare = select(free.c.id).where(free.c.turn <= readers, free.c.turn < free.c.target)
    if not session.connection().execute(delete(Place).where(Place.id.in_(spare))).rowcount:
        raise ConflictError(
            f"Batch {batch.number} has no place to spare: each is answered, held or the only one "
            "of its item. To take no more readers, close the batch."
        )
    left = select(func.count(Place.id)).filter_by(item_id=Item.id, rehearsal=False)
    read = update(Item).where(Item.batch_id == batch.id, Item.target > 0)
    session.connection().execute(read.values(target=left.scalar_subquery()))


def _peoples_places(batch: Batch) -> tuple[ColumnElement[bool], ...]:
    return Place.batch_id == batch.id, ~Place.rehearsal


def _require_running(batch: Batch, to: str) -> None:
    if batch.state not in (BatchState.OPEN, BatchState.PAUSED):
        state = "closed" if batch.state == BatchState.CLOSED else "a draft"
        raise ConflictError(f"Batch {batch.number} is {state}, so it cannot {to}. Open it first.")


def _discard(session: Session, batch: Batch) -> None:
    """Leave the study free to take the same questions and policies again, worded anew or not."""
    if batch.opened_at:
        raise ConflictError(f"Batch {batch.number} has been opened, so it can only be closed.")
    batch.discarded = True
    items = update(Item).filter_by(batch_id=batch.id)
    session.execute(items.values(version=None, withdrawn_reason="its batch was discarded"))
    writing = [job for job in list_jobs(session, batch.study_id) if job.kind == JobKind.GENERATE]
    wanted = {question for job in writing for question in job.parameters["questions"]}
    written = select(Item.id).where(Item.question_id == Question.id, KEPT).exists()
    bare = select(Question.id, Question.key).filter_by(study_id=batch.study_id, discarded=False)
    if unwanted := [
        {"id": id_, "key": f"{key} (discarded with batch {batch.number})", "discarded": True}
        for id_, key in session.execute(bare.where(~written))
        if id_ not in wanted
    ]:
        session.execute(update(Question), unwanted)
    protocol_of(batch.study.design).align_drafts(session, batch.study)


def renew_rehearsal_places(session: Session, study: Study) -> int:
    """Give scripted readers new places of their own, by today's design. Return how many."""
    lock_study(session, study.id)
    batches = [batch.id for batch in study.batches]
    session.execute(delete(Place).where(Place.batch_id.in_(batches), Place.rehearsal))
    rows = []
    for batch in study.batches_in_play:
        if batch.state != BatchState.CLOSED and not is_being_written(session, batch):
            rows += _place_rows(batch, _plan_batch(session, batch, study.design), rehearsal=True)
    if rows:
        session.execute(insert(Place), rows)
    return count_rows(
        session, select(Place.id).where(Place.batch_id.in_(batches), Place.rehearsal, IN_USE)
    )


def _plan_batch(
    session: Session, batch: Batch, design: Design, *only: ColumnElement[bool]
) -> list[ItemPlan]:
    items = select(Item.id, Item.question_id, Item.policy_id).filter_by(batch_id=batch.id)
    rows = session.execute(items.where(is_latest(), *only))
    keys = [ItemKey(*row) for row in rows]
    arms = select(Policy.id, POLICY_NAME).filter_by(study_id=batch.study_id)
    between = batch.study.design.between_subjects
    plans = plan_places(
        keys, design, batch.seed, dict(session.execute(arms).all()) if between else {}
    )
    if quota := design.quota:
        marked = set(session.scalars(items.where(Item.id.in_(quota.items))))
        return fit_to_share(plans, marked, design, batch.seed)
    return plans


def job_pairs(session: Session, job: Job) -> Pairs:
    """All that a job of writing was asked for."""
    asked = set(job.parameters["questions"])
    rows = session.execute(select(Question.id, Question.key).filter_by(study_id=job.study_id))
    return {(key, p) for id_, key in rows if id_ in asked for p in job.parameters["policies"]}


def unwritten(session: Session, study: Study, pairs: Pairs) -> Pairs:
    """Those that the study neither has nor is writing. It is an error if there are none."""
    rest = pairs - written_pairs(session, study.id)
    for job in active_jobs(session, study_id=study.id, kind=JobKind.GENERATE):
        rest -= job_pairs(session, job)
    if not rest:
        raise ConflictError(
            f"Study '{study.name}' already has all of those paragraphs, written or being written."
        )
    return rest


def _refuse_repeats(session: Session, study: Study, pairs: Pairs) -> None:
    if repeated := sorted(written_pairs(session, study.id) & pairs):
        question, policy = repeated[0]
        raise ConflictError(
            f"Study '{study.name}' already has a paragraph by '{policy}' for question "
            f"'{question}' ({len(repeated)} such in all). A batch must bring new items only."
        )


def new_batch(session: Session, study: Study, *, questions: int) -> Batch:
    earlier = session.scalar(select(func.count(Batch.id)).filter_by(study_id=study.id)) or 0
    batch = Batch(study=study, number=earlier + 1, seed=study.design.seed + earlier)
    batch.questions = questions
    session.add(batch)
    session.flush()
    return batch


def _stop_model_calls(session: Session, batch: Batch) -> None:
    """The built-in readers cost nothing, so they finish what people may have read."""
    for job in active_jobs(session, batch_id=batch.id):
        models = {job.parameters.get("reader"), batch.study.design.simulated_grader}
        free = job.kind == JobKind.READ and batch.opened_at and models <= {OFFLINE, LOCAL}
        if job.kind in (JobKind.GENERATE, JobKind.READ) and not free:
            stop_job(session, job, JobState.CANCELLED)


def _open_draft(session: Session, batch: Batch) -> None:
    if is_being_written(session, batch):
        raise ConflictError(
            f"Batch {batch.number} is still being written. Wait, or cancel its job to open "
            "what there is."
        )
    plans = _plan_batch(session, batch, batch.study.design)
    if not plans:
        raise ConflictError(f"Batch {batch.number} has no paragraphs. Resume its job first.")
    session.execute(insert(Place), _place_rows(batch, plans, rehearsal=False))
    # Most items are alike, and one statement sets those.
    [(usual, _)] = Counter((len(plan.ranks), plan.chance) for plan in plans).most_common(1)
    every = update(Item).filter_by(batch_id=batch.id).where(is_latest())
    session.execute(every.values(target=usual[0], inclusion_probability=usual[1]))
    if others := [
        {"id": plan.item.item_id, "target": len(plan.ranks), "inclusion_probability": plan.chance}
        for plan in plans
        if (len(plan.ranks), plan.chance) != usual
    ]:
        session.execute(update(Item), others)
    batch.opened_at = now()


def _place_rows(
    batch: Batch, plans: Sequence[ItemPlan], *, rehearsal: bool
) -> list[dict[str, Any]]:
    shared = {"batch_id": batch.id, "rehearsal": rehearsal}
    return [
        {**shared, **plan.item._asdict(), "slot": slot, "rank": rank}
        for plan in plans
        for slot, rank in enumerate(plan.ranks)
    ]


def queue_simulated_reading(session: Session, batch: Batch) -> None:
    """See that each of the study's simulated readers has a job covering all the batch's items."""
    items = count_rows(session, select(Item.id).where(Item.batch_id == batch.id, HAS_TEXT))
    jobs = session.scalars(select(Job).filter_by(batch_id=batch.id, kind=JobKind.READ))
    existing = {job.parameters["reader"]: job for job in jobs}
    for reader in batch.study.design.simulated_readers:
        job = existing.get(reader)
        if job is None:
            queue_job(session, batch.study, JobKind.READ, total=items, batch=batch, reader=reader)
        elif job.total < items:
            job.total = items
            if job.state != JobState.CANCELLED:  # resuming it may cost money
                queue_again(job)


def is_being_written(session: Session, batch: Batch) -> bool:
    return bool(active_jobs(session, batch_id=batch.id, kind=JobKind.GENERATE))
