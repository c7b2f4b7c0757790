"""How far a study has got: one shape for the page, the API and the terminal."""

from collections import Counter

from pydantic import BaseModel
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from server.columns import now
from server.jobs.service import is_being_written, list_jobs
from server.reading.models import (
    Assignment,
    AssignmentState,
    Place,
    Reader,
    ReaderKind,
    Visit,
)
from server.studies.models import Batch, BatchState, Item, Policy, Study


class StudySummary(BaseModel):
    id: int
    name: str
    reader_link: str


class PolicyCoverage(BaseModel):
    policy: str
    items: int
    places: int
    answered: int
    held: int


class BatchStatus(BaseModel):
    number: int
    state: str
    openable: bool
    policies: list[PolicyCoverage]


class JobStatus(BaseModel):
    id: int
    batch: int
    description: str
    state: str
    active: bool
    resumable: bool
    done: int
    total: int
    failures: list[str]
    error: str | None


class Funnel(BaseModel):
    arrived: int
    consented: int
    finished: int


class StudyStatus(StudySummary):
    people: Funnel
    batches: list[BatchStatus]
    jobs: list[JobStatus]


def summarise(study: Study, base_url: str) -> StudySummary:
    return StudySummary(id=study.id, name=study.name, reader_link=base_url + study.path)


def study_status(session: Session, study: Study, base_url: str) -> StudyStatus:
    jobs = [
        JobStatus(
            batch=job.batch.number,
            **{key: getattr(job, key) for key in JobStatus.model_fields if key != "batch"},
        )
        for job in list_jobs(session, study.id)
    ]
    return StudyStatus(
        **summarise(study, base_url).model_dump(),
        people=_funnel(session, study),
        batches=[_batch_status(session, batch) for batch in study.batches],
        jobs=jobs,
    )


def _batch_status(session: Session, batch: Batch) -> BatchStatus:
    policies = _coverage(session, batch.id)
    waiting = batch.state in (BatchState.DRAFT, BatchState.PAUSED)
    openable = waiting and bool(policies) and not is_being_written(session, batch)
    return BatchStatus(number=batch.number, state=batch.state, openable=openable, policies=policies)


def _funnel(session: Session, study: Study) -> Funnel:
    people = func.count(Visit.reader_id.distinct())
    arrived, consented, finished = session.execute(
        select(
            people,
            people.filter(Visit.consented_at.is_not(None)),
            people.filter(Visit.finished_at.is_not(None)),
        )
        .join(Reader)
        .where(Reader.study_id == study.id, Reader.kind == ReaderKind.HUMAN)
    ).one()
    return Funnel(arrived=arrived, consented=consented, finished=finished)


def _coverage(session: Session, batch_id: int) -> list[PolicyCoverage]:
    items = session.execute(
        select(Policy.id, Policy.name, func.count(), func.sum(Item.target))
        .join(Item)
        .where(Item.batch_id == batch_id)
        .group_by(Policy.id)
        .order_by(Policy.name)
    ).all()
    rows = session.execute(
        select(Place.policy_id, Assignment.state, func.count())
        .join(Assignment, Assignment.id == Place.assignment_id)
        .join(Visit, Visit.id == Assignment.visit_id)
        .where(Place.batch_id == batch_id, ~Place.rehearsal)
        # A hold that has run out is as good as free: the next reader to come takes it.
        .where((Assignment.state == AssignmentState.ANSWERED) | (Visit.expires_at > now()))
        .group_by(Place.policy_id, Assignment.state)
    )
    taken = Counter({(policy, state): count for policy, state, count in rows})
    return [
        PolicyCoverage(
            policy=name,
            items=count,
            places=places or 0,
            answered=taken[policy, AssignmentState.ANSWERED],
            held=taken[policy, AssignmentState.HELD],
        )
        for policy, name, count, places in items
    ]


def status_text(status: StudyStatus) -> str:
    people = status.people
    lines = [
        f"Reader link: {status.reader_link}",
        f"People: {people.arrived} arrived, {people.consented} consented, "
        f"{people.finished} finished",
    ]
    for batch in status.batches:
        lines.append(f"Batch {batch.number}: {batch.state}")
        lines += [
            f"  {p.policy}: {p.items} paragraphs, {p.answered} of {p.places} places read, "
            f"{p.held} held"
            for p in batch.policies
        ]
    for job in status.jobs:
        lines.append(
            f"Job {job.id} (batch {job.batch}): {job.description}: {job.state}, "
            f"{job.done} of {job.total}"
        )
        lines += [f"  {problem}" for problem in [job.error, *job.failures] if problem]
    return "\n".join(lines)
