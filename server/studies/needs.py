"""How many people a study takes and what they cost, told before anyone is recruited."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from pydantic import BaseModel
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from server.core.money import minor, with_currency
from server.core.wording import counted
from server.studies.design import Design
from server.studies.models import Batch, BatchState, Item, Question, Study
from server.studies.plan import most_read, overlap_size
from server.studies.quota import items_read
from server.studies.tally import Tally, tally_study

FEW_IN_AN_ARM = 10  # as the report flags


class Needs(BaseModel):
    """`cost` and `hourly` are in minor units; the cost has fees and the largest bonuses."""

    forecasts: int
    people: int
    visits: int
    cost: int
    hourly: int
    text: str


class _Demand(NamedTuple):
    """What one pool of readers has to read: a whole study's paragraphs, or one arm's."""

    items: int
    questions: int
    read: int  # of the questions, by people
    policies: int  # on one question
    forecasts: int
    target: int  # the most readers that an item has

    @property
    def for_one_question(self) -> int:
        return self.target * self.policies

    def visits(self, design: Design) -> int:
        tasks = min(design.tasks_per_reader, self.read)
        return max(math.ceil(self.forecasts / tasks), self.for_one_question)

    def people(self, design: Design) -> int:
        return max(math.ceil(self.visits(design) / design.visits_per_reader), self.for_one_question)


def count_needs(
    pairs: Iterable[tuple[str, str]], design: Design, unstyled: Mapping[str, str] = {}
) -> Needs:
    """For a batch that is not stored yet. `pairs` holds each item's (question id, policy).

    `unstyled` gives a policy's own name, where `pairs` has that of one of its styles.
    """

    def demand(policies_of: Counter[str]) -> _Demand:
        return _planned(policies_of.total(), len(policies_of), max(policies_of.values()), design)

    arms: dict[str, Counter[str]] = defaultdict(Counter)
    for question, policy in pairs:
        arms[unstyled.get(policy, policy)][question] += 1
    for policy in design.rules.added_policies(design.protocol_options):
        arms[policy] = Counter(set().union(*arms.values()))
    needs = _needs(demand(sum(arms.values(), Counter())), map(demand, arms.values()), design)
    if design.quota:  # Which items it takes is known only once they are stored.
        needs.text += " The share may leave paragraphs unread: see the overview's estimate."
    return needs


def planned_needs(questions: int, policies: int, design: Design) -> Needs:
    arms = [_planned(questions, questions, 1, design)] * policies
    return _needs(_planned(questions * policies, questions, policies, design), arms, design)


def study_needs(session: Session, study: Study) -> Needs | None:
    return needs_of(session, study, tally_study(session, study))


def needs_of(session: Session, study: Study, tallies: list[Tally]) -> Needs | None:
    """For the paragraphs that are written, in batches that are not closed."""
    if not (in_use := [t for t in tallies if t.batch.state != BatchState.CLOSED]):
        return None
    arms = (
        _stored(session, study, [tally for tally in in_use if tally.policy.arm == arm])
        for arm in {tally.policy.arm for tally in in_use}
    )
    return _needs(_stored(session, study, in_use), arms, study.design)


def _stored(session: Session, study: Study, tallies: list[Tally]) -> _Demand:
    design = study.design
    items = questions = read = forecasts = target = 0
    for batch in {tally.batch for tally in tallies}:
        own = [tally for tally in tallies if tally.batch is batch]
        written = sum(tally.items for tally in own)
        asked = min(batch.questions, written)
        items, questions = items + written, questions + asked
        placed = sum(_items_read(session, tally) for tally in own)
        read += min(_questions_read(session, batch, asked), asked, placed)
        forecasts += sum(tally.places for tally in own) or _forecasts(placed, asked, design)
        target = max(target, max(tally.largest_target for tally in own) or design.largest_target)
    # Batches may share questions.
    kept = select(func.count(Question.id)).filter_by(study_id=study.id, discarded=False)
    stored = session.scalar(kept)
    questions = min(questions, stored or questions)
    policies = min(len({tally.policy for tally in tallies}), math.ceil(items / questions))
    return _Demand(items, questions, max(min(read, questions), 1), policies, forecasts, target)


def _items_read(session: Session, tally: Tally) -> int:
    """Without those that a quota leaves over."""
    design = tally.batch.study.design
    if (quota := design.quota) is None:
        return tally.items
    own = select(func.count(Item.id)).filter_by(batch_id=tally.batch.id, policy_id=tally.policy.id)
    own = own.where(Item.withdrawn_reason.is_(None), Item.id.in_(quota.items.correlate(None)))
    marked = session.scalar(own) or 0
    return sum(items_read(tally.items - marked, marked, design))


def _questions_read(session: Session, batch: Batch, questions: int) -> int:
    design = batch.study.design
    if design.human_share == 1 or not batch.opened_at:
        return most_read(design, questions)
    read = select(func.count(Item.question_id.distinct())).where(
        Item.batch_id == batch.id, Item.target > 0, Item.withdrawn_reason.is_(None)
    )
    return session.scalar(read) or 0


def _planned(items: int, questions: int, policies: int, design: Design) -> _Demand:
    read, forecasts = most_read(design, questions), _forecasts(items, questions, design)
    return _Demand(items, questions, read, policies, forecasts, design.largest_target)


def _forecasts(items: int, questions: int, design: Design) -> int:
    extra_readers = design.largest_target - design.readers_per_item
    read = most_read(design, questions)
    readings = read * design.readers_per_item + overlap_size(design, read) * extra_readers
    return round(readings * items / questions)


def _needs(whole: _Demand, arms: Iterable[_Demand], design: Design) -> Needs:
    pools = list(arms) if design.between_subjects else [whole]
    items, questions, read, policies, forecasts, target = whole
    tasks, pay = min(design.tasks_per_reader, max(pool.read for pool in pools)), design.pay
    visits = sum(pool.visits(design) for pool in pools)
    people = sum(sizes := [pool.people(design) for pool in pools])
    full_visit = pay.for_visit(design.tasks_shown)
    if design.platform_reward:  # one reward, however short the visit
        wages = visits * full_visit
    else:
        wages = visits * pay.for_visit(design.quality.checks) + forecasts * minor(pay.per_task)
    cost = pay.with_fee(wages + people * minor(pay.scoring_bonus))

    text = (
        f"{counted(items, 'paragraph')} on {counted(questions, 'question')} "
        f"{'wants' if items == 1 else 'want'} {counted(forecasts, 'forecast')}: "
        f"at least {counted(people, 'person', 'people')}, "
        f"at up to {counted(tasks, 'task')} a visit."
    )
    if read < questions and design.human_share < 1:
        text += f" People read a random {read:,} of the questions, and simulated readers read all."
    if len(pools) > 1:
        each = " to ".join(f"{size:,}" for size in sorted({min(sizes), max(sizes)}))
        text += f" A person sees one policy, so that is {each} in each of {len(pools)} arms."
        if min(sizes) < FEW_IN_AN_ARM:
            text += " That is few to compare arms on: consider more readers an item."
    elif target > 1 and policies > 1:
        text += (
            f" A person meets a question once, so {target} readers an item under "
            f"{policies} policies takes {whole.for_one_question} different people."
        )
    if tasks < design.tasks_per_reader:
        text += f" There are too few questions for the {design.tasks_per_reader} tasks asked for."
    if cost:
        fees = f"with {pay.fee_percent:g}% in fees" if pay.fee_percent else "before any fees"
        text += f" That costs about {with_currency(cost, pay.currency)}, {fees}."
        if design.between_subjects and minor(pay.per_task):
            text += " Whoever leaves part-way is replaced, and what they earned is extra."
    hourly = full_visit * 60 // design.minutes
    return Needs(
        forecasts=forecasts, people=people, visits=visits, cost=cost, hourly=hourly, text=text
    )
