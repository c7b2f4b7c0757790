"""Counts what flags look for in each person's forecasts.

Counting everyone's takes seconds in a large study, so a person's counts are kept when they finish
a visit. They hold until that person comes again or sends a late forecast. Anyone else's are
counted afresh.
"""

from typing import Any

from sqlalchemy import (
    ColumnElement,
    Insert,
    Select,
    Subquery,
    bindparam,
    delete,
    func,
    insert,
    select,
    union_all,
)
from sqlalchemy.orm import Session

from server.core.columns import is_one_of
from server.grading.models import SideAnswer
from server.grading.service import FIRST_GRADE, AutoGrade
from server.readers.models import FROM_A_VISIT, Forecast, Reader, Visit, VisitState
from server.reading.models import Habits
from server.studies.design import Design

AWAY_SECONDS = 10  # kept counts depend on it: a change needs a migration that empties their table
_NAMES = Habits.__table__.columns.keys()


def _counted(fast_seconds: Any) -> Select[*tuple[Any, ...]]:
    count = func.count()
    stages = select(func.coalesce(func.sum(SideAnswer.seconds), 0))
    earlier = stages.where(SideAnswer.assignment_id == Forecast.assignment_id).scalar_subquery()
    # The first test spares nearly every forecast the second.
    fast = Forecast.seconds < fast_seconds, Forecast.seconds + earlier < fast_seconds
    columns = {
        "reader_id": Forecast.reader_id,
        "forecasts": count,
        "fast": count.filter(*fast),
        "chances": func.count(func.coalesce(Forecast.confidence, -1).distinct()),
        "answers": func.count(Forecast.answer_key.distinct()),
        "pasted": count.filter(Forecast.pasted),
        "away": count.filter(Forecast.seconds_away >= AWAY_SECONDS),
        "unfounded": count.filter(AutoGrade.correct, ~Forecast.in_paragraph),
    }
    counts: Select[*tuple[Any, ...]] = select(*(columns[name].label(name) for name in _NAMES))
    counts = counts.join_from(Forecast, AutoGrade, FIRST_GRADE)
    return counts.where(FROM_A_VISIT).group_by(Forecast.reader_id)


def insert_habits(whose: ColumnElement[bool], fast_seconds: Any) -> Insert:
    """The statement that keeps the counts of the readers of these forecasts."""
    return insert(Habits).from_select(_NAMES, _counted(fast_seconds).where(whose))


_FORGET = delete(Habits).filter_by(reader_id=bindparam("reader"))
_KEEP = insert_habits(Forecast.reader_id == bindparam("reader"), bindparam("fast_seconds"))


def keep_habits(session: Session, reader: Reader) -> None:
    whose = {"reader": reader.id, "fast_seconds": reader.study.design.quality.fast_seconds}
    session.flush()
    forget_habits(session, reader)
    session.connection().execute(_KEEP, whose)


def forget_habits(session: Session, reader: Reader) -> None:
    session.connection().execute(_FORGET, {"reader": reader.id})


def habits_of(people: list[ColumnElement[bool]], design: Design) -> Subquery:
    """The columns of `Habits`, up to date, for each of these people who gave a forecast."""
    unfinished = select(Visit.reader_id).where(Visit.state != VisitState.FINISHED)
    outdated = (
        select(Reader.id)
        .outerjoin(Habits)
        .where(*people, Habits.reader_id.is_(None) | Reader.id.in_(unfinished))
        .cte()
        .prefix_with("MATERIALIZED")
    )
    kept = select(*Habits.__table__.columns).join(Reader)
    return union_all(
        kept.where(*people, Habits.reader_id.not_in(select(outdated))),
        _counted(design.quality.fast_seconds).where(
            is_one_of(Forecast.reader_id, select(outdated))
        ),
    ).subquery()
