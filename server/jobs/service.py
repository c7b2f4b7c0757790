"""Job rows. Committing one is all it takes to queue it: workers look for queued rows."""

from collections.abc import Sequence
from typing import Any, Literal

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from server.errors import ConflictError, NotFoundError
from server.jobs.models import Job, JobKind, JobState
from server.studies.models import Batch, BatchState, Item
from server.studies.service import lock_study

Action = Literal["cancel", "resume"]


def queue_job(
    session: Session, batch: Batch, kind: JobKind, parameters: dict[str, Any], total: int
) -> None:
    session.add(Job(batch=batch, kind=kind, parameters=parameters, total=total))
    session.flush()


def queue_simulated_reading(session: Session, batch: Batch) -> None:
    """See that each of the study's simulated readers has a job covering all the batch's items."""
    items = session.scalar(select(func.count(Item.id)).filter_by(batch_id=batch.id)) or 0
    jobs = session.scalars(select(Job).filter_by(batch_id=batch.id, kind=JobKind.READ))
    existing = {job.parameters["reader"]: job for job in jobs}
    for reader in batch.study.design.simulated_readers:
        job = existing.get(reader)
        if job is None:
            queue_job(session, batch, JobKind.READ, {"reader": reader}, items)
        elif job.total < items:
            job.total = items
            _queue_again(job)


def is_being_written(session: Session, batch: Batch) -> bool:
    jobs = session.scalars(select(Job).filter_by(batch_id=batch.id, kind=JobKind.GENERATE))
    return any(job.active for job in jobs)


def list_jobs(session: Session, study_id: int) -> Sequence[Job]:
    query = select(Job).join(Batch).where(Batch.study_id == study_id).order_by(Job.id)
    return session.scalars(query).all()


def lock_job(session: Session, job_id: int) -> Job:
    """The job as it stands, under its study's lock, which guards the batch's state too."""
    study_id = session.scalar(select(Batch.study_id).join(Job).where(Job.id == job_id))
    if study_id is None:
        raise NotFoundError(f"There is no job {job_id}.")
    lock_study(session, study_id)
    return session.get_one(Job, job_id, populate_existing=True)


def change_job(session: Session, job_id: int, action: Action) -> Job:
    """Cancelling keeps what is done; resuming does the rest and retries what failed."""
    job = lock_job(session, job_id)
    if action == "cancel":
        if not job.active:
            raise ConflictError(f"Job {job.id} is not running: it is {job.state}.")
        job.state = JobState.CANCELLED
        return job
    if not job.resumable:
        raise ConflictError(f"Job {job.id} is {job.state}; there is nothing to resume.")
    if job.kind == JobKind.GENERATE and job.batch.state != BatchState.DRAFT:
        raise ConflictError(
            f"Batch {job.batch.number} is {job.batch.state}, so its items are fixed. "
            "Add a new batch for the remaining questions."
        )
    _queue_again(job)
    return job


def _queue_again(job: Job) -> None:
    job.state, job.attempt, job.cursor = JobState.QUEUED, job.attempt + 1, 0
    job.failures, job.error = [], None
