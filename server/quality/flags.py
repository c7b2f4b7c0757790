"""Signs that a reader may not have done the task as asked. A flag informs; a person decides."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, compress

from pydantic import BaseModel
from sqlalchemy import ColumnElement, Subquery, false, func, or_, select, union
from sqlalchemy.orm import Session, aliased

from server.core.lists import count_rows
from server.grading.models import Grade, GradeSource
from server.grading.service import FIRST_GRADE, AutoGrade
from server.readers.models import (
    CHECKS,
    FROM_A_VISIT,
    Assignment,
    Forecast,
    Reader,
    ReaderKind,
    TaskKind,
)
from server.readers.service import people_of
from server.reading.habits import AWAY_SECONDS, habits_of
from server.reading.models import GoldResult
from server.studies.design import Design
from server.studies.models import Study

ENOUGH = 5  # tasks, before a habit can be told from chance
OFTEN = 3
FAR_APART = 0.3
HABITS = {
    "speed": "Took under {limit:g} s on {fast} of {forecasts} tasks",
    "constant": "Gave one {same} for all {forecasts} tasks",
    "pasted": "Pasted text that is not in the paragraph on {pasted} of {forecasts} tasks",
    "away": f"Left the tab for {AWAY_SECONDS} s or more on {{away}} of {{forecasts}} tasks",
    "looked up": "Gave {unfounded} right answers that are not in their paragraphs",
}

Found = Iterator[tuple[int, "Flag"]]


class Flag(BaseModel):
    name: str
    detail: str


def find_flags(
    session: Session, study: Study, among: Sequence[int] | None = None
) -> dict[int, list[Flag]]:
    """By reader id. Agreement takes most of the time, since it reads everyone else's forecasts."""
    people, flags = people_of(study, among), defaultdict(list)
    conduct = chain(_checks(session, people), _habits(session, study.design, people))
    agreement = _agreement(session, people) if study.design.rules.readers_should_agree else ()
    for reader, flag in chain(conduct, agreement):
        flags[reader].append(flag)
    return dict(flags)


def count_flagged(session: Session, study: Study) -> int:
    """Those who are not excluded, and have any flag but one of agreement."""
    people = [*people_of(study), Reader.excluded_reason.is_(None)]
    habits = habits_of(people, study.design)
    failed = Assignment.id.in_(select(GoldResult.assignment_id).where(~GoldResult.passed))
    by_a_check = select(Assignment.reader_id).where(failed, Assignment.kind.in_(CHECKS))
    flagged = union(
        select(habits.c.reader_id).where(or_(*_signs(habits, study.design).values())),
        select(Reader.id).where(*people, Reader.id.in_(by_a_check)),
    )
    return count_rows(session, select(flagged.subquery()))


def _checks(session: Session, people: list[ColumnElement[bool]]) -> Found:
    rows = session.execute(
        select(Reader.id, Assignment.kind, func.count(), func.count().filter(~GoldResult.passed))
        .select_from(GoldResult)
        .join(Assignment)
        .join(Reader)
        .where(*people, Assignment.kind.in_(CHECKS))
        .group_by(Reader.id, Assignment.kind)
    )
    for reader, kind, given, failed in rows:
        if failed and kind == TaskKind.ATTENTION:
            detail = f"Failed or skipped {failed} of {given} attention checks"
            yield reader, Flag(name="attention", detail=detail)
        elif failed:
            detail = f"Missed or skipped {failed} of {given} known-answer items"
            yield reader, Flag(name="known answer", detail=detail)


def _signs(habits: Subquery, design: Design) -> dict[str, ColumnElement[bool]]:
    n = habits.c
    one_answer = n.answers == 1 if design.rules.readers_answer else false()
    signs = {
        "speed": (n.fast >= OFTEN) & (2 * n.fast >= n.forecasts),
        "constant": (n.forecasts >= ENOUGH) & ((n.chances == 1) | one_answer),
        "pasted": n.pasted > 0,
        "away": n.away >= OFTEN,
    }
    return signs if design.own_knowledge else signs | {"looked up": n.unfounded >= 2}


def _habits(session: Session, design: Design, people: list[ColumnElement[bool]]) -> Found:
    habits = habits_of(people, design)
    signs = _signs(habits, design)
    for row in session.execute(select(*signs.values(), habits).where(or_(*signs.values()))):
        counts = dict(zip(habits.c.keys(), row[len(signs) :], strict=True))
        same = "answer" if counts["answers"] == 1 and design.rules.readers_answer else "chance"
        for name in compress(signs, row):
            detail = HABITS[name].format(**counts, same=same, limit=design.quality.fast_seconds)
            yield counts["reader_id"], Flag(name=name, detail=detail)


def _agreement(session: Session, people: list[ColumnElement[bool]]) -> Found:
    """Two readings differ if only one is right, or if their chances are far apart."""
    other, its_reader, its_grade = aliased(Forecast), aliased(Reader), aliased(Grade)
    gap = func.abs(func.coalesce(Forecast.confidence, 0) - func.coalesce(other.confidence, 0))
    differ = (gap > FAR_APART + 1e-9) | (AutoGrade.correct != its_grade.correct)
    rows = session.execute(
        select(Reader.id, its_reader.kind, func.count(), func.count().filter(differ))
        .select_from(Forecast)
        .join(Reader, Reader.id == Forecast.reader_id)
        .join(AutoGrade, FIRST_GRADE)
        .join(other, (other.item_id == Forecast.item_id) & (other.id != Forecast.id))
        .join(its_reader, its_reader.id == other.reader_id)
        .join(
            its_grade, (its_grade.forecast_id == other.id) & (its_grade.source == GradeSource.AUTO)
        )
        .where(*people, its_reader.kind.in_((ReaderKind.HUMAN, ReaderKind.SIMULATED)))
        .where(FROM_A_VISIT, its_reader.excluded_reason.is_(None))
        .group_by(Reader.id, its_reader.kind)
    )
    for reader, kind, pairs, differing in rows:
        if pairs >= ENOUGH and differing > pairs / 2:
            human = kind == ReaderKind.HUMAN
            whom = "other people" if human else "the simulated reader"
            detail = f"Differed from {whom} in {differing} of {pairs} shared readings"
            yield reader, Flag(name="disagrees" if human else "unlike simulated", detail=detail)
