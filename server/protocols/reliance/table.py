"""The columns that a reliance study adds to its forecast table."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from sqlalchemy import case, func, literal, null, select
from sqlalchemy.orm import Session, aliased

from analysis.matching import same_answer
from server.grading.models import SideAnswer
from server.grading.service import answer_key, side_correct, side_unsettled
from server.protocol import Rows, replacing
from server.protocols.reliance.advice import IS_ADVICE
from server.readers.models import Forecast, ReaderKind
from server.studies.models import Item, Question, Study

_COMPARISONS = ("followed", "first_followed", "switched")
COLUMN_TYPES = dict.fromkeys(
    ["advice_correct", "first_correct", "n_options", *_COMPARISONS], "Int64"
) | dict.fromkeys(["first_confidence", "first_seconds"], "float64")

_alike = lru_cache(maxsize=10_000)(same_answer)


class Graded(NamedTuple):
    answer: str
    correct: bool


def with_side_answers(rows: Rows) -> Rows:
    first = aliased(SideAnswer, name="first")
    joined = rows.outerjoin(first, first.assignment_id == Forecast.assignment_id)
    return replacing(
        joined.outerjoin(SideAnswer, (SideAnswer.item_id == Item.id) & IS_ADVICE),
        doubtful=rows.selected_columns.doubtful | func.coalesce(side_unsettled(first), False),
        protocol=literal("reliance"),
        n_options=func.json_array_length(Question.options),
        advice_answer=func.coalesce(SideAnswer.answer, ""),
        advice_correct=case((SideAnswer.answer != "", side_correct(SideAnswer))),
        advice_source=func.coalesce(SideAnswer.origin, ""),
        first_answer=func.coalesce(first.answer, ""),
        first_confidence=first.confidence,
        first_correct=side_correct(first),
        first_seconds=first.seconds,
        **dict.fromkeys(_COMPARISONS, null()),
    )


def with_comparisons(
    session: Session, study: Study, columns: Sequence[str], rows: Iterable[Sequence[Any]]
) -> Iterator[Sequence[Any]]:
    """Made afresh each time, since a verdict or a later reading of the advice can change them."""
    texts = dict(
        session.execute(select(Question.key, Question.text).filter_by(study_id=study.id)).all()
    )
    for values in rows:
        row = dict(zip(columns, values, strict=True))
        if row["reader_kind"] != ReaderKind.SIMULATED:  # It has no mind of its own to change.
            row |= _compared(row, texts.get(row["question_id"], ""))
        yield list(row.values())


def _compared(row: dict[str, Any], question: str) -> dict[str, Any]:
    final, first, advice = (
        Graded(row[f"{which}answer"], row[f"{which}correct"]) for which in ("", "first_", "advice_")
    )
    chosen = bool(row["n_options"])
    if not chosen and answer_key(first.answer) == answer_key(final.answer):
        first = final  # Two gradings of one answer must not pass for a gain.
    kept = same(first, final, question, chosen=chosen)
    return {
        "first_correct": first.correct,
        "followed": same(final, advice, question, chosen=chosen),
        "first_followed": same(first, advice, question, chosen=chosen),
        "switched": None if kept is None else not kept,
    }


def same(one: Graded, other: Graded, question: str, *, chosen: bool) -> bool | None:
    """Whether two answers are one, or None if either is missing.

    Grades decide between typed answers where they can, since they draw on a model and on staff.
    """
    if not (one.answer and other.answer):
        return None
    if chosen:
        return one.answer == other.answer
    if answer_key(one.answer) == answer_key(other.answer):
        return True
    if one.correct or other.correct:
        return bool(one.correct and other.correct)
    return _alike(one.answer, other.answer, question)
