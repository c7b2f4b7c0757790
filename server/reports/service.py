"""Reads a study into the forecast table that the export, the page and `analyze` all share."""

import io

import pandas as pd
from sqlalchemy import case, func, select
from sqlalchemy.orm import Session

from analysis.tables import write_csv
from server.grading.service import AUTO_GRADE, OWN_GRADE, AutoGrade, OwnGrade, staff_verdict
from server.reading.models import Assignment, Forecast, Place, Reader, ReaderKind
from server.studies.models import Batch, Item, Policy, Question, Study

COLUMNS = [
    "policy",
    "question_id",
    "reader",
    "reader_kind",
    "answer",
    "confidence",
    "correct",
    "no_answer",
    "item_id",
    "batch",
    "topic",
    "grade_source",
    "doubtful",
    "surplus",
    "excluded",
    "position",
    "seconds",
    "inclusion_probability",
    "design_version",
    "reader_order",
]


def forecast_table(session: Session, study: Study) -> pd.DataFrame:
    order = {name: n for n, name in enumerate(study.design.simulated_readers, 1)}
    verdict = staff_verdict()
    source = case((verdict.is_not(None), "staff"), (OwnGrade.id.is_not(None), "self"), else_="auto")
    unsettled = AutoGrade.doubtful | func.coalesce(OwnGrade.correct != AutoGrade.correct, False)
    placeless = Assignment.id.is_not(None) & Place.id.is_(None)
    withdrawn = "paragraph withdrawn: " + Item.withdrawn_reason
    result = session.execute(
        select(
            Policy.name.label("policy"),
            Question.key.label("question_id"),
            Reader.name.label("reader"),
            Reader.kind.label("reader_kind"),
            Forecast.answer,
            Forecast.confidence,
            func.coalesce(verdict, OwnGrade.correct, AutoGrade.correct).label("correct"),
            Forecast.no_answer,
            Forecast.item_id,
            Batch.number.label("batch"),
            Question.topic,
            source.label("grade_source"),
            (unsettled & verdict.is_(None)).label("doubtful"),
            (placeless & Reader.excluded_reason.is_(None)).label("surplus"),
            func.coalesce(Reader.excluded_reason, withdrawn, "").label("excluded"),
            Assignment.position,
            Forecast.seconds,
            Item.inclusion_probability,
            Forecast.design_version,
        )
        .select_from(Forecast)
        .join(Reader, Reader.id == Forecast.reader_id)
        .join(Item, Item.id == Forecast.item_id)
        .join(Batch, Batch.id == Item.batch_id)
        .join(Policy, Policy.id == Item.policy_id)
        .join(Question, Question.id == Item.question_id)
        .join(AutoGrade, AUTO_GRADE)
        .outerjoin(OwnGrade, OWN_GRADE)
        .outerjoin(Assignment, Assignment.id == Forecast.assignment_id)
        .outerjoin(Place, Place.assignment_id == Forecast.assignment_id)
        .where(Reader.study_id == study.id, Reader.kind != ReaderKind.PREVIEW)
        .where((Reader.kind != ReaderKind.SIMULATED) | Reader.name.in_(order))
        .order_by(Forecast.id)
    )
    table = pd.DataFrame(result.all(), columns=list(result.keys()))
    simulated = table["reader_kind"] == ReaderKind.SIMULATED
    table["reader_order"] = table["reader"].map(order).where(simulated)
    table["topic"] = table["topic"].fillna("")
    types = (
        dict.fromkeys(["correct", "no_answer", "doubtful", "surplus"], "int64")
        | dict.fromkeys(["position", "reader_order"], "Int64")
        | dict.fromkeys(["confidence", "seconds", "inclusion_probability"], "float64")
    )
    table = table.astype(types).sort_values("reader_order", kind="stable", ignore_index=True)
    return table[COLUMNS]


def as_csv(table: pd.DataFrame) -> str:
    text = io.StringIO()
    write_csv(table, text)
    return text.getvalue()
