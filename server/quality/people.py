"""The people in a study, as a coordinator sees them."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from server.console.lists import PAGE_SIZE, ListQuery, Paged, paged
from server.grading.service import AUTO_GRADE, OWN_GRADE, AutoGrade, OwnGrade, staff_verdict
from server.payments.accounts import Account, list_accounts
from server.payments.models import Entry, Payment
from server.quality.flags import Flag, find_flags
from server.reading.models import Forecast, Reader
from server.studies.models import Item, Question, Study

Show = Literal["all", "flagged", "excluded", "owed", "mismatch"]


class Person(BaseModel):
    """Amounts are in minor units."""

    id: int
    name: str
    participant: str | None = Field(description="Their platform id; null after a withdrawal.")
    state: str
    forecasts: int
    minutes: float | None
    flags: list[Flag]
    excluded_reason: str | None
    pay_refused_reason: str | None
    platform_status: str | None
    return_requested: bool
    mismatch: str | None
    earned: int
    paid: int
    owed: int
    pay_standing: str
    bonus_standing: str


class Reading(BaseModel):
    question: str
    answer: str
    confidence: float | None
    correct: bool
    seconds: float | None


class LedgerLine(BaseModel):
    at: datetime
    what: str
    amount: int
    currency: str
    note: str


class PersonDetail(Person):
    readings: list[Reading]
    ledger: list[LedgerLine]


def list_people(session: Session, study: Study, query: ListQuery, show: Show) -> Paged[Person]:
    flagged = find_flags(session, study) if show == "flagged" else {}

    def wanted(account: Account) -> bool:
        names = f"{account.reader.name} {_participant(account) or ''}"
        shown = {
            "all": True,
            "flagged": account.reader.id in flagged,
            "excluded": account.reader.excluded_reason,
            "owed": account.owed,
            "mismatch": account.mismatch,
        }
        return query.words.lower() in names.lower() and bool(shown[show])

    found = list(filter(wanted, list_accounts(session, study)))
    on_page = found[query.offset : query.offset + PAGE_SIZE]
    return paged(_people(session, study, on_page), len(found), query)


def describe_person(session: Session, reader: Reader) -> PersonDetail:
    [person] = _people(session, reader.study, list_accounts(session, reader.study, reader.id))
    correct = func.coalesce(staff_verdict(), OwnGrade.correct, AutoGrade.correct)
    readings = session.execute(
        select(Forecast.answer, Forecast.confidence, Forecast.seconds)
        .add_columns(Question.text.label("question"), correct.label("correct"))
        .join(Item, Item.id == Forecast.item_id)
        .join(Question, Question.id == Item.question_id)
        .join(AutoGrade, AUTO_GRADE)
        .outerjoin(OwnGrade, OWN_GRADE)
        .where(Forecast.reader_id == reader.id)
        .order_by(Forecast.id)
    ).mappings()
    entries = session.scalars(select(Entry).filter_by(reader_id=reader.id))
    payments = session.scalars(select(Payment).filter_by(reader_id=reader.id))
    lines = [_line(entry, f"earned: {entry.kind}") for entry in entries]
    lines += [_line(payment, f"payment, {payment.method}: {payment.state}") for payment in payments]
    return PersonDetail(
        **person.model_dump(),
        readings=[Reading(**row) for row in readings],
        ledger=sorted(lines, key=lambda line: line.at),
    )


def _line(row: Entry | Payment, what: str) -> LedgerLine:
    what = what.replace("_", " ")
    return LedgerLine(
        at=row.created_at, what=what, amount=row.amount, currency=row.currency, note=row.note
    )


def _participant(account: Account) -> str | None:
    return None if account.reader.withdrawn_at else account.identity.participant


def _people(session: Session, study: Study, accounts: list[Account]) -> list[Person]:
    ids = [account.reader.id for account in accounts]
    flags = find_flags(session, study, ids)
    given = select(Forecast.reader_id, func.count()).where(Forecast.reader_id.in_(ids))
    counts = dict(session.execute(given.group_by(Forecast.reader_id)).all())
    return [
        Person(
            id=account.reader.id,
            name=account.reader.name,
            participant=_participant(account),
            state=_state(account),
            forecasts=counts.get(account.reader.id, 0),
            minutes=account.time_taken.total_seconds() / 60 if account.finished else None,
            flags=flags.get(account.reader.id, []),
            excluded_reason=account.reader.excluded_reason,
            pay_refused_reason=account.reader.pay_refused_reason,
            platform_status=account.identity.status,
            return_requested=account.identity.return_requested_at is not None,
            mismatch=account.mismatch,
            earned=account.earned,
            paid=account.paid,
            owed=account.owed,
            pay_standing=account.standing,
            bonus_standing=account.bonus_standing,
        )
        for account in accounts
    ]


def _state(account: Account) -> str:
    if account.reader.withdrawn_at:
        return "withdrawn"
    if not account.visits:
        return "never arrived"
    state = account.visits[-1].state
    return {"holding": "reading", "waiting": "stopped"}.get(state, state.replace("_", " "))
