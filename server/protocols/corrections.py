"""Finds the wrong answers that paragraphs gave, for a reader's debrief."""

from collections import defaultdict
from typing import Any

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from server.grading.service import AUTO_GRADE, CORRECT, AutoGrade
from server.protocol import Correction
from server.readers.models import Assignment, Forecast, Reader, ReaderKind
from server.studies.models import Item, Question


def wrong_answers(session: Session, tasks: Select[int]) -> list[Correction]:
    """A paragraph's answer is the model's own, where its row states one.

    Otherwise only readings tell what it said, and they can err. So a task is then left out only
    if this reader and the simulated ones found the right answer in it, and none found another.
    """
    shown = (
        select(Item.id, Question.text, Question.answers)
        .join_from(Assignment, Item)
        .join(Question, Question.id == Item.question_id)
        .where(Assignment.id.in_(tasks))
    )
    forecasts = session.execute(
        select(Forecast.item_id, Reader.kind, Forecast.answer, CORRECT.label("correct"))
        .add_columns(Forecast.in_paragraph)
        .join_from(Forecast, Reader)
        .join(Item, Item.id == Forecast.item_id)
        .join(AutoGrade, AUTO_GRADE)
        .where(Forecast.item_id.in_(select(Assignment.item_id).where(Assignment.id.in_(tasks))))
        .where(
            Reader.kind.in_((ReaderKind.MODEL, ReaderKind.SIMULATED))
            | Forecast.assignment_id.in_(tasks)
        )
    )
    readings: dict[int, list[Any]] = defaultdict(list)
    for forecast in forecasts:
        readings[forecast.item_id].append(forecast)

    corrections = []
    for item, question, answers in session.execute(shown.order_by(Assignment.position)):
        own = [reading for reading in readings[item] if reading.kind == ReaderKind.MODEL]
        evidence = own or readings[item]
        if not (evidence and all(r.correct and r.in_paragraph for r in evidence)):
            corrections.append(Correction(question, own[0].answer if own else "", answers[0]))
    return corrections
