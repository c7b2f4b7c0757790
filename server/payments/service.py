"""Decides who is paid what, and records the intent. Callers hold the study's lock."""

from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from server.errors import ConflictError, NotFoundError
from server.jobs.models import Job, JobKind
from server.jobs.service import queue_job
from server.payments.accounts import IN_FLIGHT, Account, list_accounts
from server.payments.models import Method, Payment, PaymentState
from server.payments.money import with_currency
from server.payments.sending import mark_paid
from server.reading.models import Reader
from server.recruitment.listings import find_listing
from server.recruitment.models import GONE, UNPUBLISHED, Listing, Status
from server.studies.models import Study

ROWS_A_JOB = 200  # the most that Prolific advises in one bonus payment


@dataclass(frozen=True)
class Due:
    account: Account
    amount: int


def list_due(
    session: Session, study: Study, method: Method, reader_id: int | None = None
) -> list[Due]:
    accounts = list_accounts(session, study, reader_id)
    return due_among(accounts, find_listing(session, study), method, named=reader_id is not None)


def due_among(
    accounts: list[Account], listing: Listing | None, method: Method, *, named: bool = False
) -> list[Due]:
    """Naming one reader is a person's decision, so it also covers one who did not finish here."""
    listed = listing is not None and listing.status != UNPUBLISHED
    accounts = [account for account in accounts if not account.reader.pay_refused_reason]
    if method == Method.REWARD:
        chosen = [
            account
            for account in accounts
            if account.approvable or (named and _awaits_review(account))
        ]
        return [Due(account, listing.reward) for account in chosen] if listing else []
    if method == Method.BONUS:
        accounts = [a for a in accounts if a.identity.submission and _reward_is_settled(a)]
    elif listed:
        # Those whom Prolific can pay are paid there, or its reward would pay them a second time.
        accounts = [a for a in accounts if _reward_is_settled(a) or (named and a.absent_there)]
    return [Due(account, account.owed) for account in accounts if account.owed]


def start_payment(
    session: Session, study: Study, method: Method, total: int, reader_id: int | None = None
) -> int:
    """Record what a person has confirmed, and queue its sending. Return how many it pays."""
    currency = study.design.pay.currency
    due = list_due(session, study, method, reader_id)
    if not due:
        raise ConflictError("Nothing is due by that method, so nothing was paid.")
    if (actual := sum(line.amount for line in due)) != total:
        raise ConflictError(
            f"The total is now {with_currency(actual, currency)}, not the "
            f"{with_currency(total, currency)} that you confirmed. Nothing was paid."
        )
    kind = {Method.REWARD: JobKind.APPROVE, Method.BONUS: JobKind.BONUS}.get(method)
    for start in range(0, len(due), ROWS_A_JOB):
        lines = due[start : start + ROWS_A_JOB]
        job = queue_job(session, study, kind, total=len(lines)) if kind else None
        session.add_all(
            Payment(
                reader_id=line.account.reader.id,
                job_id=job.id if job else None,
                method=method,
                state=PaymentState.PENDING if job else PaymentState.PAID,
                amount=line.amount,
                currency=currency,
            )
            for line in lines
        )
    return len(due)


def list_unknown(session: Session, study: Study) -> list[Payment]:
    query = select(Payment).join(Reader).where(Reader.study_id == study.id)
    return list(session.scalars(query.where(Payment.state == PaymentState.UNKNOWN)))


def resolve_payment(session: Session, study: Study, payment_id: int, *, paid: bool) -> Payment:
    """Record what a person found on the platform about a payment whose reply was lost."""
    payment = session.get(Payment, payment_id)
    if payment is None or payment.reader.study_id != study.id:
        raise NotFoundError(f"This study has no payment {payment_id}.")
    if payment.state not in IN_FLIGHT:
        raise ConflictError(f"That payment is settled already: it is {payment.state}.")
    if session.get_one(Job, payment.job_id).active:
        raise ConflictError("That payment's job is still running. Wait for it, or cancel it.")
    if paid:
        mark_paid(session, payment)
    else:
        payment.state, payment.note = PaymentState.FAILED, "found not to have arrived"
    return payment


def _awaits_review(account: Account) -> bool:
    awaiting = account.identity.status == Status.AWAITING_REVIEW and account.identity.submission
    return bool(awaiting) and not account.has_reward


def _reward_is_settled(account: Account) -> bool:
    return account.identity.status == Status.APPROVED or account.identity.status in GONE
