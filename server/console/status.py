"""How far a study has got: one shape for the page, the API and the terminal."""

from datetime import timedelta

from pydantic import BaseModel, Field
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from server.batches.service import is_being_written
from server.console.arms import ArmStatus, arm_statuses
from server.console.attention import Concern, find_concerns
from server.console.coverage import PolicyCoverage, coverage
from server.core.columns import now
from server.core.wording import counted
from server.jobs.service import JobStatus, job_status, list_jobs
from server.payments.accounts import count_accounts
from server.payments.rates import hourly_pay
from server.readers.models import FROM_A_VISIT, Forecast, Reader
from server.readers.service import people_have_answered, people_of
from server.studies.models import Batch, BatchState, Study
from server.studies.needs import Needs, needs_of
from server.studies.tally import tally_study


class BatchStatus(BaseModel):
    number: int
    state: str
    openable: bool
    opened: bool = Field(description="Until it has been, it can be discarded.")
    policies: list[PolicyCoverage]


class Funnel(BaseModel):
    arrived: int
    consented: int
    qualified: int
    finished: int


class StudyStatus(BaseModel):
    id: int
    name: str
    reader_link: str
    people: Funnel
    arms: list[ArmStatus] = Field(description="Empty unless it is between subjects.")
    answered: bool = Field(description="Whether any person has given a forecast.")
    forecasts_last_hour: int
    median_minutes: float | None
    hourly_pay: int | None = Field(description="Median pay over median time, in minor units.")
    needs: Needs | None
    concerns: list[Concern]
    batches: list[BatchStatus]
    jobs: list[JobStatus]


def study_status(session: Session, study: Study, base_url: str) -> StudyStatus:
    people, jobs = count_accounts(session, study), list_jobs(session, study.id)
    hourly = hourly_pay(session, study, people)
    tallies = tally_study(session, study)
    covered = coverage(session, tallies)
    return StudyStatus(
        id=study.id,
        name=study.name,
        reader_link=base_url + study.path,
        people=Funnel(
            arrived=sum(n for facts, n in people.items() if facts.arrived),
            consented=sum(n for facts, n in people.items() if facts.consented),
            qualified=sum(n for facts, n in people.items() if facts.qualified),
            finished=sum(n for facts, n in people.items() if facts.finished),
        ),
        arms=arm_statuses(session, study, tallies),
        answered=people_have_answered(session, study),
        forecasts_last_hour=_forecasts_last_hour(session, study),
        median_minutes=hourly.median_minutes if hourly else None,
        hourly_pay=hourly.rate if hourly else None,
        needs=needs_of(session, study, tallies),
        concerns=find_concerns(session, study, people, jobs, hourly),
        batches=[_batch_status(session, b, covered.get(b.id, [])) for b in study.batches],
        jobs=[job_status(job) for job in jobs],
    )


def _batch_status(session: Session, batch: Batch, policies: list[PolicyCoverage]) -> BatchStatus:
    waiting = batch.state != BatchState.OPEN
    return BatchStatus(
        number=batch.number,
        state=batch.state,
        openable=waiting and bool(policies) and not is_being_written(session, batch),
        opened=bool(batch.opened_at),
        policies=policies,
    )


def _forecasts_last_hour(session: Session, study: Study) -> int:
    recent = select(func.count()).where(
        FROM_A_VISIT, Forecast.created_at > now() - timedelta(hours=1)
    )
    ours = Forecast.reader_id.in_(select(Reader.id).where(*people_of(study)))
    return session.scalar(recent.where(ours)) or 0


def status_text(status: StudyStatus) -> str:
    people = status.people
    lines = [
        f"Reader link: {status.reader_link}",
        f"People: {people.arrived} arrived, {people.consented} consented, "
        f"{people.qualified} qualified, {people.finished} finished",
        *(
            f"Arm {arm.policy}: {arm.finished} finished, {arm.at_work} at work, {arm.left} left, "
            f"{arm.excluded} excluded"
            for arm in status.arms
        ),
        *(f"Attention: {concern.text}" for concern in status.concerns),
    ]
    for batch in status.batches:
        lines.append(f"Batch {batch.number}: {batch.state}")
        lines += [
            f"  {p.policy}: {counted(p.items, 'paragraph')}, "
            f"{p.answered} of {counted(p.places, 'place')} read, {p.held} held"
            for p in batch.policies
        ]
    for job in status.jobs:
        lines.append(
            f"Job {job.id}{f' (batch {job.batch})' if job.batch else ''}: "
            f"{job.description}: {job.state}, "
            f"{job.done} of {job.total}"
        )
        lines += [f"  {problem}" for problem in [job.error, *job.failures] if problem]
    return "\n".join(lines)
