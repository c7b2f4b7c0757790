"""The job that has policies write a batch's paragraphs."""

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from pipeline.catalog.models import Catalog, LocalModel
from pipeline.policies.writing import write_paragraphs
from server.batches.items import as_source, store_items, written_pairs
from server.batches.service import (
    change_batch,
    job_pairs,
    new_batch,
    queue_simulated_reading,
    unwritten,
)
from server.core.database import Database
from server.jobs.handlers import Handler, Results, job_catalog
from server.jobs.models import Job
from server.policies.service import own_policies
from server.protocol import protocol_of
from server.studies.models import Batch, BatchState, Item, Question

QUESTIONS_PER_STEP = 8


def write_step(database: Database, job: Job) -> Results | None:
    study, catalog = job.study, job_catalog(database.settings.home, job.id, job.attempt)
    policies = job.parameters["policies"]
    with database.read() as session:
        catalog.policies |= own_policies(session, study.id)
        size = max(QUESTIONS_PER_STEP, min(_at_once(catalog, policy) for policy in policies))
        ids = [n for n in job.parameters["questions"] if n > job.cursor][:size]
        if not ids:
            catalog.unload()  # The catalog is cached, and its models may take gigabytes.
            return None
        rows = session.scalars(select(Question).where(Question.id.in_(ids)).order_by(Question.id))
        row_ids = {as_source(row): row.id for row in rows}
        written = written_pairs(session, study.id, ids)
        seed = session.get_one(Batch, job.batch_id).seed
    # Every policy in one step, so that a cancelled batch is still a fair comparison.
    paragraphs = []
    for policy in policies:
        missing = [question for question in row_ids if (question.id, policy) not in written]
        if missing and _is_still_wanted(database, job):
            paragraphs += write_paragraphs(catalog, policy, missing, seed=seed)
    usable, _ = protocol_of(study.design).select([p for p in paragraphs if not p.error])
    failures = [f"{p.policy}, question {p.question.id}: {p.error}" for p in paragraphs if p.error]

    def store(session: Session, job: Job) -> int:
        taken = written_pairs(session, study.id, ids)  # another batch may have got there first
        new = [p for p in usable if (p.question.id, p.policy) not in taken]
        batch = session.get_one(Batch, job.batch_id)
        store_items(session, batch, new, {q.id: row_id for q, row_id in row_ids.items()})
        asked = select(func.count(Item.question_id.distinct())).where(Item.batch_id == batch.id)
        batch.questions = session.scalar(asked) or 0
        return len(new)

    return Results(ids[-1], failures, store)


def _at_once(catalog: Catalog, policy: str) -> int:
    model = catalog.model(catalog.policy(policy).model)
    return model.batch_size if isinstance(model, LocalModel) else model.concurrency


def _is_still_wanted(database: Database, job: Job) -> bool:
    """If not, the step's results will be dropped, and further calls would be paid for nothing."""
    with database.read() as session:
        latest = session.get(Job, job.id)
        return latest is not None and latest.active and latest.attempt == job.attempt


def _after_writing(session: Session, job: Job) -> None:
    if job.batch and job.done:
        queue_simulated_reading(session, job.batch)
        if job.parameters["open"] and job.batch.state == BatchState.DRAFT:
            change_batch(session, job.batch, "open")


def _before_resuming(session: Session, job: Job) -> None:
    """Opening a batch fixes its items, so the rest then go into a new draft."""
    rest = unwritten(session, job.study, job_pairs(session, job))
    if job.batch and job.batch.state != BatchState.DRAFT:
        job.batch, job.done = new_batch(session, job.study, questions=0), 0
        job.parameters = job.parameters | {"open": False}
    job.total = job.done + len(rest)


WRITING = Handler(write_step, on_done=_after_writing, on_resume=_before_resuming)
