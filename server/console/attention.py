"""What a coordinator should look at."""

from collections import Counter
from collections.abc import Callable, Sequence
from datetime import timedelta

from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from server.analysis_plan.service import misfits
from server.core.columns import now
from server.core.money import with_currency
from server.grading.queue import count_waiting
from server.jobs.models import Job, JobKind, JobState
from server.payments.rates import Hourly, top_up_total
from server.payments.rules import Facts
from server.platforms.api import ListingState
from server.protocol import protocol_of
from server.quality.flags import count_flagged
from server.readers.service import people_have_answered
from server.reading.notes import unread_notes
from server.recruitment.listings import find_listing
from server.studies.models import BatchState, Study
from server.studies.strings import language_warning

UNANSWERED_FOR = timedelta(seconds=30)


class Concern(BaseModel):
    text: str
    page: str = Field(description="Where to deal with it, under the study's staff page.")


def find_concerns(
    session: Session,
    study: Study,
    people: Counter[Facts],
    jobs: Sequence[Job],
    hourly: Hourly | None,
) -> list[Concern]:
    design, listing = study.design, find_listing(session, study)
    platform = design.platform
    latest = {(job.kind, job.batch_id, job.description): job for job in jobs}.values()
    working = any(job.state == JobState.RUNNING for job in jobs)
    stuck = [
        j for j in jobs if j.state == JobState.QUEUED and j.updated_at < now() - UNANSWERED_FOR
    ]

    def count(test: Callable[[Facts], object]) -> int:
        return sum(n for facts, n in people.items() if test(facts))

    waiting, more_wait = count_waiting(session, study)
    counted = (
        (count(lambda facts: facts.payment_unknown), "Payments with an unknown result", "/pay"),
        (
            count(lambda facts: facts.mismatch),
            f"Readers whose record differs on {platform.label}",
            "/readers?show=mismatch",
        ),
        (count(lambda facts: facts.overpaid), "Readers paid more than they earned", "/pay"),
        (count(lambda facts: facts.approvable), "Submissions waiting for your approval", "/pay"),
        (waiting, f"Answers waiting for a verdict{', at least' if more_wait else ''}", "/grading"),
        *protocol_of(design).backlog(session, study),
        (
            count_flagged(session, study),
            "Flagged readers, disagreement aside, who are still counted",
            "/readers?show=flagged",
        ),
        (unread_notes(session, study), "Unread messages from readers", "/messages"),
    )
    concerns = [Concern(text=f"{what}: {n:,}", page=page) for n, what, page in counted if n]

    def note(text: str, page: str = "") -> None:
        concerns.append(Concern(text=text, page=page))

    for job in latest:
        paying = job.kind in (JobKind.APPROVE, JobKind.BONUS)
        if job.state == JobState.FAILED and (not paying or any(facts.owed for facts in people)):
            note(f"A job failed: {job.description}", "/pay" if paying else "#jobs")
    if stuck and not working:
        note("Jobs are waiting: is the server's worker running?", "#jobs")
    if listing and listing.status == ListingState.UNKNOWN:
        note(f"We do not know whether {platform.label} published the study", "/recruit")
    if (
        listing
        and listing.status == ListingState.ACTIVE
        and not any(b.state == BatchState.OPEN for b in study.batches)
    ):
        note(f"{platform.label} is still recruiting, but no batch is open", "/recruit")
    if hourly and hourly.minimum and top_up_total(people, hourly):
        minimum = with_currency(hourly.minimum, design.pay.currency)
        note(f"Pay is under the minimum of {minimum} an hour", "/pay")
    elif listing and listing.underpaying:
        note(f"{platform.label} says that the study is underpaying", "/pay")
    if platform.is_site and not (platform.code_address or design.completion_url):
        note("Readers have no address to return to when they finish", "/design#recruitment")
    if warning := language_warning(design):
        note(warning, "/design/strings")
    if not people_have_answered(session, study) and (faults := misfits(session, study)):
        note(f"Amend the analysis plan: {'; '.join(faults.values())}", "/analysis-plan")
    return concerns
