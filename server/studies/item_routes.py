"""Browsing paragraphs, and withdrawing bad ones."""

from fastapi import APIRouter, Response
from pydantic import BaseModel
from sqlalchemy import select
from sqlalchemy.orm import Session

from server.aside import stream_aside
from server.console.forms import Done
from server.console.lists import PAGE_SIZE, Listed, Paged, count_rows, matching, paged
from server.console.pages import download, study_page
from server.errors import NotFoundError
from server.fields import Reason
from server.staff.access import Managing
from server.studies.items import paragraph_lines
from server.studies.models import Item, Policy, Question, Study
from server.web import RowId

api = APIRouter(prefix="/studies/{study_id}", tags=["paragraphs"])
pages = APIRouter(prefix="/studies/{study_id}")


class ItemRow(BaseModel):
    id: int
    policy: str
    paragraph: str
    withdrawn_reason: str | None


class QuestionRow(BaseModel):
    question_id: str
    question: str
    answers: list[str]
    paragraphs: list[ItemRow]


@api.get("/paragraphs")
def list_paragraphs(access: Managing, query: Listed) -> Paged[QuestionRow]:
    """Questions, each with every policy's paragraph."""
    found = select(Item.id).where(
        Item.question_id == Question.id,
        matching(query, Question.key, Question.text, Item.paragraph),
    )
    questions = select(Question).filter_by(study_id=access.study_id)
    if query.words:
        questions = questions.where(found.exists())
    with access.database.read() as session:
        shown = questions.order_by(Question.id).offset(query.offset).limit(PAGE_SIZE)
        rows = {
            q.id: QuestionRow(question_id=q.key, question=q.text, answers=q.answers, paragraphs=[])
            for q in session.scalars(shown)
        }
        items = select(Item, Policy.name).join(Policy).where(Item.question_id.in_(rows))
        for item, policy in session.execute(items.order_by(Policy.name)):
            own = {"paragraph": item.paragraph, "withdrawn_reason": item.withdrawn_reason}
            rows[item.question_id].paragraphs.append(ItemRow(id=item.id, policy=policy, **own))
        return paged(list(rows.values()), count_rows(session, questions), query)


@api.get("/paragraphs.jsonl", response_class=Response)
def export_paragraphs(access: Managing) -> Response:
    """The paragraphs in use, with their provenance, as the study file names them."""
    lines = stream_aside(paragraph_lines, access.database.settings, access.study_id)
    return download(lines, "paragraphs.jsonl", "application/jsonl")


@api.post("/paragraphs/{item_id}/withdraw")
def withdraw_item(access: Managing, item_id: RowId, why: Reason) -> Done:
    """Show a paragraph to nobody else, and leave its forecasts out of the report."""
    with access.change() as (session, study):
        _get_item(session, study, item_id).withdrawn_reason = why.reason
        access.record(session, f"Withdrew paragraph {item_id}: {why.reason}")
    return Done(message="The paragraph is withdrawn.")


@api.post("/paragraphs/{item_id}/restore")
def restore_item(access: Managing, item_id: RowId) -> Done:
    """Put a withdrawn paragraph back in use."""
    with access.change() as (session, study):
        _get_item(session, study, item_id).withdrawn_reason = None
        access.record(session, f"Restored paragraph {item_id}")
    return Done(message="The paragraph is back in use.")


@pages.get("/paragraphs")
def paragraphs_page(access: Managing, query: Listed) -> Response:
    return study_page(access, "paragraphs", questions=list_paragraphs(access, query))


def _get_item(session: Session, study: Study, item_id: int) -> Item:
    item = session.get(Item, item_id)
    if item is None or item.question.study_id != study.id:
        raise NotFoundError(f"This study has no paragraph {item_id}.")
    return item
