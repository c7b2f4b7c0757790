"""Hourly pay and its top-up, and the scoring bonus."""

import math
from collections import Counter
from dataclasses import dataclass
from statistics import fmean, median

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from server.core.errors import ConflictError
from server.core.money import minor
from server.grading.models import SideAnswer
from server.grading.service import AUTO_GRADE, AutoGrade, side_correct, staff_verdict
from server.ledger.models import EntryKind
from server.ledger.service import add_entry
from server.payments.accounts import Account, count_accounts, list_accounts, seconds_of_the_paid
from server.payments.rules import Facts
from server.readers.models import Forecast
from server.recruitment.listings import find_listing
from server.studies.models import Item, Study


@dataclass(frozen=True)
class Hourly:
    median_minutes: float
    rate: int  # minor units an hour, with top-ups
    minimum: int | None
    shortfall: int  # the top-up that each person should have had


def hourly_pay(session: Session, study: Study, people: Counter[Facts]) -> Hourly | None:
    """Median pay over median time, among those who finished. Each gets the same top-up."""
    finished = {facts: n for facts, n in people.items() if _is_waged(facts)}
    if not finished or not (times := seconds_of_the_paid(session, study)):
        return None
    seconds = max(1, round(median(times)))
    minimum, reward = study.design.minimum_hourly, study.design.platform_reward
    if (listing := find_listing(session, study)) and listing.underpaying:
        # The platform times a visit from its own side, and its verdict is the one that counts.
        seconds = max(seconds, listing.median_seconds or 0)
        minimum = max(minimum or 0, study.design.platform.minimum_hourly.get(listing.currency, 0))
    wages: list[int] = []
    with_top_ups: list[int] = []
    for facts, n in finished.items():
        # Bonuses for performance do not count towards a platform's minimum.
        wage = max(reward, facts.wages + facts.reward_surplus)
        wages += [wage] * n
        with_top_ups += [wage + facts.topped_up] * n
    return Hourly(
        median_minutes=seconds / 60,
        rate=int(median(with_top_ups) * 3600 / seconds),
        minimum=minimum,
        shortfall=math.ceil((minimum or 0) * seconds / 3600 - median(wages)),
    )


def top_up_total(people: Counter[Facts], hourly: Hourly | None) -> int:
    return sum(_top_up(facts, hourly) * n for facts, n in people.items())


def add_top_ups(session: Session, study: Study) -> int:
    hourly, total = hourly_pay(session, study, count_accounts(session, study)), 0
    for account in list_accounts(session, study):
        if amount := _top_up(account, hourly):
            add_entry(session, account.reader, EntryKind.TOP_UP, amount)
            total += amount
    if not total:
        raise ConflictError("No top-up is due.")
    return total


def _is_waged(facts: Facts) -> bool:
    return facts.finished and not facts.pay_refused


def _top_up(facts: Facts, hourly: Hourly | None) -> int:
    return max(0, hourly.shortfall - facts.topped_up) if hourly and _is_waged(facts) else 0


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
    # Answers at an earlier stage count alike, or there would be no reason to try at those.
    earlier = session.execute(
        select(SideAnswer.confidence, side_correct(SideAnswer))
        .join(Forecast, Forecast.assignment_id == SideAnswer.assignment_id)
        .join(Item, Item.id == Forecast.item_id)
        .where(Forecast.reader_id == account.reader.id)
    ).all()
    due = round(most * fmean(score(*answer) for answer in [*forecasts, *earlier]))
    difference = due - (account.score or 0)
    if changed := bool(difference) or account.score is None:
        add_entry(session, account.reader, EntryKind.SCORE, difference)
    return changed
