"""Answers for a person to grade. Nothing here reads a policy or a paragraph."""

from typing import Any

from pydantic import BaseModel, Field
from sqlalchemy import Integer, Select, cast, func, select
from sqlalchemy.orm import Session

from server.console.lists import ListQuery, Paged, count_rows, matching, paginate
from server.errors import NotFoundError
from server.grading.models import Verdict
from server.grading.service import AUTO_GRADE, OWN_GRADE, AutoGrade, OwnGrade, staff_verdict
from server.reading.models import Forecast, Reader, ReaderKind
from server.studies.models import Item, Question, Study


class Case(BaseModel):
    """One answer to one question, however many gave it."""

    forecast: int = Field(description="One of the forecasts with this answer; a verdict names it.")
    question: str
    accepted: list[str]
    answer: str
    times: int
    automatic: bool
    disputed: bool = Field(description="A reader's own grade differs from the automatic one.")
    verdict: bool | None


def list_cases(session: Session, study: Study, query: ListQuery, *, waiting: bool) -> Paged[Case]:
    cases = _cases(study, waiting=waiting).where(matching(query, Question.text, Forecast.answer))
    return paginate(session, cases, query, Case)


def count_waiting(session: Session, study: Study) -> int:
    return count_rows(session, _cases(study, waiting=True))


def give_verdict(
    session: Session, study: Study, forecast_id: int, member_id: int, *, correct: bool
) -> Question:
    found = session.execute(
        select(Forecast.answer_key, Question)
        .join(Item, Item.id == Forecast.item_id)
        .join(Question, Question.id == Item.question_id)
        .where(Forecast.id == forecast_id, Question.study_id == study.id, ~Forecast.no_answer)
    ).first()
    if found is None:
        raise NotFoundError(f"This study has no answer {forecast_id}.")
    key, question = found
    session.add(
        Verdict(question_id=question.id, answer_key=key, correct=correct, member_id=member_id)
    )
    return question


def _cases(study: Study, *, waiting: bool) -> Select[*tuple[Any, ...]]:
    def any_of(condition: Any) -> Any:
        return func.max(cast(condition, Integer)) == 1

    disputed = func.coalesce(OwnGrade.correct != AutoGrade.correct, False)
    groups = (
        select(
            func.min(Forecast.id).label("forecast"),
            func.count().label("times"),
            any_of(AutoGrade.correct).label("automatic"),
            any_of(disputed).label("disputed"),
            any_of(AutoGrade.doubtful).label("doubtful"),
        )
        .join(Item, Item.id == Forecast.item_id)
        .join(Reader, Reader.id == Forecast.reader_id)
        .join(AutoGrade, AUTO_GRADE)
        .outerjoin(OwnGrade, OWN_GRADE)
        .where(Reader.study_id == study.id, ~Forecast.no_answer)
        .where(Reader.kind.in_((ReaderKind.HUMAN, ReaderKind.SIMULATED)))
        .group_by(Item.question_id, Forecast.answer_key)
        .subquery()
    )
    cases = (
        select(groups.c.forecast, groups.c.times, groups.c.automatic, groups.c.disputed)
        .add_columns(Question.text.label("question"), Question.answers.label("accepted"))
        .add_columns(Forecast.answer, staff_verdict().label("verdict"))
        .join_from(groups, Forecast, Forecast.id == groups.c.forecast)
        .join(Item, Item.id == Forecast.item_id)
        .join(Question, Question.id == Item.question_id)
        # Not by id, which would follow the order of policies.
        .order_by(Question.id, Forecast.answer_key)
    )
    unsettled = (groups.c.doubtful | groups.c.disputed, staff_verdict().is_(None))
    return cases.where(*unsettled) if waiting else cases
