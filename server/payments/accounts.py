"""Where each person stands: here, on the platform and in the ledger. Reads only."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import func, select
from sqlalchemy.orm import Session, lazyload

from server.payments.models import Entry, EntryKind, Method, Payment, PaymentState
from server.reading.models import Reader, ReaderKind, Visit
from server.recruitment.models import GONE, Identity, Listing, Status
from server.studies.models import Study

IN_FLIGHT = (PaymentState.PENDING, PaymentState.SENDING, PaymentState.UNKNOWN)


@dataclass(frozen=True)
class Account:
    reader: Reader
    identity: Identity
    visits: list[Visit]
    earnings: Counter[str]  # by kind of entry
    payments: list[Payment]  # all but those that failed
    synced_at: datetime | None  # the study's last sync with Prolific

    @property
    def earned(self) -> int:
        return self.earnings.total()

    @property
    def paid(self) -> int:
        return sum(p.amount for p in self.payments if p.state == PaymentState.PAID)

    @property
    def owed(self) -> int:
        """Money that may be on its way is not owed: that is what stops a second payment."""
        return max(0, self.earned - sum(payment.amount for payment in self.payments))

    @property
    def finished(self) -> bool:
        return any(visit.finished_at for visit in self.visits)

    @property
    def time_taken(self) -> timedelta:
        done = (
            v.finished_at - v.consented_at for v in self.visits if v.finished_at and v.consented_at
        )
        return sum(done, timedelta())

    @property
    def has_reward(self) -> bool:
        return any(payment.method == Method.REWARD for payment in self.payments)

    @property
    def standing(self) -> str:
        if states := {p.state for p in self.payments}.intersection(IN_FLIGHT):
            return "unknown" if PaymentState.UNKNOWN in states else "sending"
        if self.reader.pay_refused_reason:
            return "refused"
        return "owed" if self.owed else "paid" if self.paid else "nothing owed"

    @property
    def bonus_standing(self) -> str:
        if EntryKind.SCORE not in self.earnings:
            return "not computed"
        if not self.earnings[EntryKind.SCORE]:
            return "nothing owed"
        return self.standing

    @property
    def approvable(self) -> bool:
        awaiting = self.identity.status == Status.AWAITING_REVIEW and self.identity.submission
        allowed = not self.payments and not self.reader.pay_refused_reason
        return bool(awaiting) and self.finished and allowed

    @property
    def absent_there(self) -> bool:
        """Prolific has no submission by them, though it has been asked since they last came."""
        if self.identity.status or not self.synced_at:
            return False
        return all(visit.created_at < self.synced_at for visit in self.visits)

    @property
    def mismatch(self) -> str | None:
        """Where our record and Prolific's differ, for a person to decide."""
        status = self.identity.status
        if self.finished and (self.absent_there or status in GONE) and self.owed:
            return "finished here, unpaid there"
        if status == Status.AWAITING_REVIEW and self.payments and not self.has_reward:
            return "paid here, awaiting review there"
        if not self.finished and status == Status.AWAITING_REVIEW and not self.has_reward:
            return "submitted there, not finished here"
        if not self.finished and status == Status.APPROVED:
            return "paid there, not finished here"
        return None


def list_accounts(session: Session, study: Study, reader_id: int | None = None) -> list[Account]:
    people = [Reader.study_id == study.id, Reader.kind == ReaderKind.HUMAN]
    if reader_id is not None:
        people.append(Reader.id == reader_id)
    earnings: dict[int, Counter[str]] = defaultdict(Counter)
    for reader, kind, amount in session.execute(
        select(Entry.reader_id, Entry.kind, func.sum(Entry.amount))
        .join(Reader)
        .where(*people)
        .group_by(Entry.reader_id, Entry.kind)
    ):
        earnings[reader][kind] = amount
    payments, visits = defaultdict(list), defaultdict(list)
    not_failed = Payment.state != PaymentState.FAILED
    for payment in session.scalars(select(Payment).join(Reader).where(*people, not_failed)):
        payments[payment.reader_id].append(payment)
    for visit in session.scalars(
        select(Visit).join(Reader).where(*people).options(lazyload(Visit.reader)).order_by(Visit.id)
    ):
        visits[visit.reader_id].append(visit)
    rows = session.execute(
        select(Reader, Identity)
        .join(Identity)
        .where(*people)
        .order_by(Reader.id)
        .options(lazyload(Reader.study), lazyload(Identity.reader))
    )
    synced_at = session.scalar(select(Listing.synced_at).filter_by(study_id=study.id))
    return [
        Account(who, identity, visits[who.id], earnings[who.id], payments[who.id], synced_at)
        for who, identity in rows
    ]
