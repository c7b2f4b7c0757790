"""The latest staff verdict beats the automatic grade: a model's, or until then the rules'.

A reader's own grade decides nothing. If it differs, it brings the answer before the staff.
"""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, ScalarSelect, case, func, insert, select
from sqlalchemy.orm import QueryableAttribute, Session, aliased

from analysis.matching import Match
from pipeline.policies.specs import OFFLINE
from server.core.database import connection_of
from server.grading.models import Grade, GradeSource, SideAnswer, Verdict
from server.readers.models import Assignment, Forecast, Reader, ReaderKind
from server.studies.models import Item

LONGEST_KEY = 500  # Postgres cannot index much more
GIVEN = "given in the file"  # the reason for a grade that no grader gave
CHOSEN = "chosen from the options"
BEYOND_DOUBT = (GIVEN, CHOSEN)  # no model is asked about these

_ADD_FORECASTS = insert(Forecast).returning(Forecast.item_id, Forecast.id)
_ADD_GRADES = insert(Grade)


def answer_key(answer: str) -> str:
    """What makes two answers the same. Stored, so kept simpler and stiller than the grader."""
    words = unicodedata.normalize("NFKC", answer).casefold().split()
    key = re.sub(r"^(the|a|an) ", "", " ".join(words).rstrip(".!?,; ")) or answer
    return key[:LONGEST_KEY]


def reject_wrong_option(
    match: Match, answer: str, accepted: Sequence[str], options: Sequence[str]
) -> Match:
    """A wrong option, as listed, is wrong however like the right one it looks."""
    wrong = set(map(answer_key, options)) - set(map(answer_key, accepted))
    if match.correct and match.rule != "exact" and answer_key(answer) in wrong:
        return Match(correct=False, doubtful=False, rule="another option")
    return match


def add_graded(
    session: Session, graded: Sequence[tuple[dict[str, Any], Match]], grader: str = OFFLINE
) -> list[int]:
    """Store one reader's forecasts with their automatic grades, so that none is ever ungraded."""
    if not graded:
        return []
    connection = connection_of(session)
    forecasts = [
        row | {"answer_key": answer_key(row["answer"]), "no_answer": row["confidence"] is None}
        for row, _ in graded
    ]
    ids = dict(connection.execute(_ADD_FORECASTS, forecasts).all())
    grades = [
        grade_row(ids[row["item_id"]], GradeSource.AUTO, grader, match) for row, match in graded
    ]
    connection.execute(_ADD_GRADES, grades)
    return [grade["forecast_id"] for grade in grades]


def add_side_answers(session: Session, graded: Sequence[tuple[dict[str, Any], Match]]) -> None:
    rows = [
        row
        | {"answer_key": answer_key(row["answer"]), "reason": match.rule}
        | {"correct": match.correct, "doubtful": match.doubtful}
        for row, match in graded
    ]
    if rows:
        connection_of(session).execute(insert(SideAnswer), rows)


def grade_row(forecast_id: int, source: GradeSource, grader: str, match: Match) -> dict[str, Any]:
    return {
        "forecast_id": forecast_id,
        "source": source,
        "grader": "" if match.rule == GIVEN else grader,
        "correct": match.correct,
        "doubtful": match.doubtful,
        "reason": match.rule,
    }


def add_own_grade(session: Session, assignment_id: int, *, correct: bool) -> None:
    graded = select(Forecast.id, AutoGrade.correct).join(AutoGrade, AUTO_GRADE)
    forecast, automatic = session.execute(
        graded.where(Forecast.assignment_id == assignment_id)
    ).one()
    own = {"correct": correct, "doubtful": correct != automatic, "reason": ""}
    session.add(Grade(forecast_id=forecast, source=GradeSource.SELF, **own))


def staff_verdict(key: QueryableAttribute[str] = Forecast.answer_key) -> ScalarSelect[bool]:
    """For each answer's `key` and its Item in the enclosing query, the latest verdict or null."""
    return (
        select(Verdict.correct)
        .where(Verdict.question_id == Item.question_id, Verdict.answer_key == key)
        .order_by(Verdict.id.desc())
        .limit(1)
        .correlate_except(Verdict)
        .scalar_subquery()
    )


def side_correct(side: type[SideAnswer]) -> ColumnElement[bool]:
    """For the table or an alias of it, and its Item in the enclosing query."""
    return func.coalesce(staff_verdict(side.answer_key), side.model_correct, side.correct)


def side_unsettled(side: type[SideAnswer]) -> ColumnElement[bool]:
    return func.coalesce(side.model_doubtful, side.doubtful) & staff_verdict(side.answer_key).is_(
        None
    )


AutoGrade, OwnGrade = aliased(Grade, name="auto_grade"), aliased(Grade, name="own_grade")
HAS_MODEL_GRADE = (
    select(Grade.id)
    .where(Grade.forecast_id == Forecast.id, Grade.source == GradeSource.MODEL)
    .correlate(Forecast)
    .exists()
)
_STANDING = case((HAS_MODEL_GRADE, GradeSource.MODEL.value), else_=GradeSource.AUTO.value)
# Join conditions, from Forecast. The first is quicker, and will do where only a flag depends on it.
FIRST_GRADE = (AutoGrade.forecast_id == Forecast.id) & (AutoGrade.source == GradeSource.AUTO)
AUTO_GRADE = (AutoGrade.forecast_id == Forecast.id) & (AutoGrade.source == _STANDING)
OWN_GRADE = (OwnGrade.forecast_id == Forecast.id) & (OwnGrade.source == GradeSource.SELF)
# Columns, given those joins and Item.
CORRECT = func.coalesce(staff_verdict(), AutoGrade.correct)
DISPUTED = func.coalesce(OwnGrade.correct != AutoGrade.correct, False)
UNSETTLED = (AutoGrade.doubtful | DISPUTED) & staff_verdict().is_(None)
# A condition on SideAnswer: its grade matters, since it is a person's or a paragraph's present one.
_BY_A_PERSON = (
    select(Assignment.id)
    .join(Reader)
    .where(Assignment.id == SideAnswer.assignment_id, Reader.kind == ReaderKind.HUMAN)
    .correlate(SideAnswer)
    .exists()
)
SIDE_COUNTS = (
    ~SideAnswer.replaced
    & (SideAnswer.answer != "")
    & (SideAnswer.assignment_id.is_(None) | _BY_A_PERSON)
)
