"""Each paragraph's advice, for a coordinator to check and correct."""

from pydantic import BaseModel, Field
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from analysis.errors import InputError
from server.core.errors import NotFoundError
from server.core.lists import ListQuery, Paged, count_rows, matching, paginate
from server.grading.models import SideAnswer
from server.grading.service import side_correct
from server.protocol import Rows
from server.protocols.reliance import advice
from server.protocols.reliance.advice import IS_ADVICE, IS_MISSING, Origin
from server.studies.models import Item, Policy, Question, Study


class AdviceRow(BaseModel):
    item: int
    policy: str
    question: str
    accepted: list[str]
    options: list[str]
    paragraph: str
    answer: str = Field(description="Empty if it gives none, or none was found.")
    source: Origin
    correct: bool
    side: int = Field(description="What a verdict on this answer names.")


def advice_in(study: Study) -> Rows:
    return (
        select(Item.id.label("item"), Item.paragraph, Policy.name.label("policy"))
        .add_columns(Question.text.label("question"), Question.answers.label("accepted"))
        .add_columns(Question.options, SideAnswer.answer, SideAnswer.origin.label("source"))
        .add_columns(side_correct(SideAnswer).label("correct"), SideAnswer.id.label("side"))
        .join_from(SideAnswer, Item)
        .join(Question, Question.id == Item.question_id)
        .join(Policy, Policy.id == Item.policy_id)
        .where(Question.study_id == study.id, Item.withdrawn_reason.is_(None), IS_ADVICE)
    )


def list_advice(
    session: Session, study: Study, query: ListQuery, *, missing: bool
) -> Paged[AdviceRow]:
    rows = advice_in(study).where(matching(query, Question.text, Item.paragraph))
    rows = rows.where(IS_MISSING) if missing else rows
    return paginate(session, rows.order_by(Question.id, Policy.name), query, AdviceRow)


def count_one_sided(session: Session, study: Study) -> int:
    """The policies whose advice is all right, or all wrong."""
    rows = advice_in(study).where(SideAnswer.answer != "").subquery()
    kinds = func.count(rows.c.correct.distinct())
    return count_rows(session, select(rows.c.policy).group_by(rows.c.policy).having(kinds == 1))


def correct_advice(session: Session, study: Study, item_id: int, answer: str) -> None:
    if not session.execute(advice_in(study).where(Item.id == item_id)).first():
        raise NotFoundError(f"This study has no paragraph {item_id} in use.")
    item = session.get_one(Item, item_id)
    if answer and item.question.options and not advice.option_named(answer, item.question.options):
        raise InputError("The advice's answer must be one of the question's options.")
    advice.replace_advice(session, item, answer, Origin.STAFF)
