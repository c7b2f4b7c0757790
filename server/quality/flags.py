"""Signs that a reader may not have done the task as asked. A flag informs; a person decides."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain

from pydantic import BaseModel
from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session, aliased

from server.grading.models import Grade, GradeSource
from server.grading.service import AUTO_GRADE, AutoGrade
from server.quality.models import ProbeResult
from server.reading.models import (
    CHECKS,
    FROM_A_VISIT,
    Assignment,
    Forecast,
    Reader,
    ReaderKind,
    TaskKind,
)
from server.studies.models import Study

ENOUGH = 5  # tasks, before a habit can be told from chance
OFTEN = 3
AWAY_SECONDS = 10
FAR_APART = 0.3

Found = Iterator[tuple[int, "Flag"]]


class Flag(BaseModel):
    name: str
    detail: str


def find_flags(
    session: Session, study: Study, among: Sequence[int] | None = None, *, agreement: bool = True
) -> dict[int, list[Flag]]:
    """By reader id. Agreement takes most of the time, since it reads everyone else's forecasts."""
    people = [Reader.study_id == study.id, Reader.kind == ReaderKind.HUMAN]
    if among is not None:
        people.append(Reader.id.in_(among))
    flags = defaultdict(list)
    conduct = chain(_checks(session, people), _habits(session, study, people))
    for reader, flag in chain(conduct, _agreement(session, people) if agreement else ()):
        flags[reader].append(flag)
    return dict(flags)


def _checks(session: Session, people: list[ColumnElement[bool]]) -> Found:
    rows = session.execute(
        select(Reader.id, Assignment.kind, func.count(), func.count().filter(~ProbeResult.passed))
        .select_from(ProbeResult)
        .join(Assignment)
        .join(Reader)
        .where(*people, Assignment.kind.in_(CHECKS))
        .group_by(Reader.id, Assignment.kind)
    )
    for reader, kind, given, failed in rows:
        if failed and kind == TaskKind.ATTENTION:
            yield (
                reader,
                Flag(
                    name="attention",
                    detail=f"Failed or skipped {failed} of {given} attention checks",
                ),
            )
        elif failed:
            detail = f"Missed or skipped {failed} of {given} known-answer items"
            yield reader, Flag(name="known answer", detail=detail)


def _habits(session: Session, study: Study, people: list[ColumnElement[bool]]) -> Found:
    limit, own = study.design.quality.fast_seconds, study.design.own_knowledge
    count = func.count()
    rows = session.execute(
        select(
            Reader.id,
            count,
            count.filter(Forecast.seconds < limit),
            func.count(func.coalesce(Forecast.confidence, -1).distinct()),
            func.count(Forecast.answer_key.distinct()),
            count.filter(Forecast.pasted),
            count.filter(Forecast.seconds_away >= AWAY_SECONDS),
            count.filter(AutoGrade.correct, ~Forecast.in_paragraph),
        )
        .select_from(Forecast)
        .join(Reader)
        .join(AutoGrade, AUTO_GRADE)
        .where(*people, FROM_A_VISIT)
        .group_by(Reader.id)
    )
    for reader, n, fast, chances, answers, pasted, away, unfounded in rows:
        same = "answer" if answers == 1 else "chance"
        signs = (
            ("speed", fast >= max(OFTEN, n / 2), f"Took under {limit:g} s on {fast} of {n} tasks"),
            (
                "constant",
                n >= ENOUGH and 1 in (chances, answers),
                f"Gave one {same} for all {n} tasks",
            ),
            (
                "pasted",
                pasted > 0,
                f"Pasted text that is not in the paragraph on {pasted} of {n} tasks",
            ),
            (
                "away",
                away >= OFTEN,
                f"Left the tab for {AWAY_SECONDS} s or more on {away} of {n} tasks",
            ),
            (
                "looked up",
                unfounded >= 2 and not own,
                f"Gave {unfounded} right answers that are not in their paragraphs",
            ),
        )
        yield from ((reader, Flag(name=name, detail=text)) for name, seen, text in signs if seen)


def _agreement(session: Session, people: list[ColumnElement[bool]]) -> Found:
    """Two readings differ if only one is right, or if their chances are far apart."""
    other, its_reader, its_grade = aliased(Forecast), aliased(Reader), aliased(Grade)
    gap = func.abs(func.coalesce(Forecast.confidence, 0) - func.coalesce(other.confidence, 0))
    differ = (gap > FAR_APART + 1e-9) | (AutoGrade.correct != its_grade.correct)
    rows = session.execute(
        select(Reader.id, its_reader.kind, func.count(), func.count().filter(differ))
        .select_from(Forecast)
        .join(Reader, Reader.id == Forecast.reader_id)
        .join(AutoGrade, AUTO_GRADE)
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
