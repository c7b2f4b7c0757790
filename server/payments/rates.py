"""Hourly pay and its top-up, and the scoring bonus."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, median

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from server.errors import ConflictError
from server.grading.service import AUTO_GRADE, AutoGrade, staff_verdict
from server.payments.accounts import Account, list_accounts
from server.payments.ledger import add_entry
from server.payments.models import EntryKind
from server.payments.money import minor
from server.reading.models import Forecast
from server.studies.design import Design
from server.studies.models import Item, Study

# What counts towards a platform's minimum. Bonuses for performance do not.
WAGES = (EntryKind.BASE, EntryKind.TASKS, EntryKind.FIXED_REWARD)


@dataclass(frozen=True)
class Hourly:
    median_minutes: float
    rate: int  # minor units an hour, with top-ups
    minimum: int | None
    top_ups: dict[int, int]  # by reader id: what each still lacks

    @property
    def top_up_total(self) -> int:
        return sum(self.top_ups.values())


def hourly_pay(accounts: Sequence[Account], design: Design) -> Hourly | None:
    """Median pay over median time, among those who finished. Each gets the same top-up."""
    finished = [a for a in accounts if a.finished and not a.reader.pay_refused_reason]
    if not finished:
        return None
    seconds = max(1, round(median(account.time_taken.total_seconds() for account in finished)))
    minimum, reward = design.minimum_hourly, design.platform_reward
    wages = [max(reward, sum(account.earnings[kind] for kind in WAGES)) for account in finished]
    topped = [account.earnings[EntryKind.TOP_UP] for account in finished]
    shortfall = math.ceil((minimum or 0) * seconds / 3600 - median(wages))
    return Hourly(
        median_minutes=seconds / 60,
        rate=int(median(map(sum, zip(wages, topped, strict=True))) * 3600 / seconds),
        minimum=minimum,
        top_ups={
            account.reader.id: shortfall - had
            for account, had in zip(finished, topped, strict=True)
            if shortfall > had
        },
    )


def add_top_ups(session: Session, study: Study) -> int:
    accounts = list_accounts(session, study)
    hourly = hourly_pay(accounts, study.design)
    if hourly is None or not hourly.top_ups:
        raise ConflictError("No top-up is due.")
    for account in accounts:
        if amount := hourly.top_ups.get(account.reader.id):
            add_entry(session, account.reader, EntryKind.TOP_UP, amount)
    return hourly.top_up_total


def score(confidence: float | None, correct: bool) -> float:
    """From 0 to 1. The Brier score alone would pay in full for a wrong answer at 0%.

    With the term for being right, a reader does best by their likeliest answer and honest chance.
    """
    return (1 + correct - ((confidence or 0) - correct) ** 2) / 2


def compute_scoring_bonuses(session: Session, study: Study) -> int:
    """Bring each finished reader's bonus into line with today's grades; return how many moved."""
    if not study.design.pay.scoring_bonus:
        raise ConflictError("This study has no scoring bonus.")
    return sum(credit_score(session, account) for account in list_accounts(session, study))


def credit_score(session: Session, account: Account) -> bool:
    most = minor(account.reader.study.design.pay.scoring_bonus)
    # Never the reader's own grade, by which they could pay themselves.
    forecasts = session.execute(
        select(Forecast.confidence, func.coalesce(staff_verdict(), AutoGrade.correct))
        .join(Item, Item.id == Forecast.item_id)
        .join(AutoGrade, AUTO_GRADE)
        .where(Forecast.reader_id == account.reader.id)
    ).all()
    if not (most and account.finished and forecasts):
        return False
    due = round(most * fmean(score(*forecast) for forecast in forecasts))
    difference = due - account.earnings[EntryKind.SCORE]
    if changed := bool(difference) or EntryKind.SCORE not in account.earnings:
        add_entry(session, account.reader, EntryKind.SCORE, difference)
    return changed
