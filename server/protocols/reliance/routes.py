from typing import Annotated

from fastapi import APIRouter, Response
from pydantic import Field

from pipeline.questions.question import MAX_ANSWER
from server.core.fields import Section, Text
from server.core.forms import Done
from server.core.lists import Listed, Paged
from server.core.web import RowId
from server.protocols.reliance import review
from server.staff.access import Managing
from server.staff.pages import study_page

api = APIRouter(prefix="/studies/{study_id}", tags=["protocols"])
pages = APIRouter(prefix="/studies/{study_id}")


class AdvisedAnswer(Section):
    answer: Annotated[Text, Field(max_length=MAX_ANSWER)] | None = Field(
        None, description="Null if the paragraph gives no answer."
    )


@api.get("/advice")
def list_advice(access: Managing, query: Listed, missing: bool = False) -> Paged[review.AdviceRow]:
    """The answer that each paragraph of a reliance study advises; or those where none was found."""
    with access.read() as (session, study):
        return review.list_advice(session, study, query, missing=missing)


@api.post("/advice/{item_id}/answer")
def correct_advice(access: Managing, item_id: RowId, new: AdvisedAnswer) -> Done:
    """Say which answer a paragraph advises. It holds for earlier forecasts too."""
    with access.change() as (session, study):
        review.correct_advice(session, study, item_id, (new.answer or "").strip())
        access.record(session, f"Set the answer that paragraph {item_id} advises")
    return Done(message="The advice's answer is saved.")


@pages.get("/advice")
def advice_page(access: Managing, query: Listed, missing: bool = False) -> Response:
    return study_page(access, "advice", advice=list_advice(access, query, missing), missing=missing)
