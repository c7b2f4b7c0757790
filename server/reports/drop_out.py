"""What the forecast table says of those who did not finish."""

from typing import Any

from sqlalchemy import ColumnElement, String, case, cast, false, func, literal, null, select
from sqlalchemy.orm import Session

from server.protocol import Rows, replacing
from server.readers.models import Assignment, Forecast, Reader, ReaderKind
from server.reading.finishing import FINISHED, LEFT_VISITS
from server.studies.models import Study

DID_NOT_FINISH = "did not finish"


def with_finished(rows: Rows) -> Rows:
    """Between subjects, a visit that was left is out of the analysis: another reader redoes it."""
    left = Reader.arm.is_not(None) & Assignment.visit_id.in_(LEFT_VISITS)
    usual = rows.selected_columns
    return replacing(
        rows,
        surplus=usual.surplus & ~left,
        excluded=case((left & (usual.excluded == ""), DID_NOT_FINISH), else_=usual.excluded),
        finished=FINISHED,
    )


def left_without_a_forecast(like: Rows, study: Study, kind: ReaderKind) -> Rows:
    """A row for each who left an arm and has no answers, or drop-out would miss them."""
    own: dict[str, Any] = {
        name: literal("") if isinstance(column.type, String) else null()
        for name, column in like.selected_columns.items()
    }
    own |= dict.fromkeys(["no_answer", "doubtful", "surplus", "unreadable", "fitted_on"], false())
    if "protocol" in own:  # These may be their arm's only rows.
        own["protocol"] = like.selected_columns.protocol
    stayed = Reader.withdrawn_at.is_(None)
    number = func.row_number().over(partition_by=stayed, order_by=Reader.id)
    who = case((stayed, Reader.name), else_="withdrawn-" + cast(number, String))
    own |= {"policy": Reader.arm, "reader": who, "reader_kind": Reader.kind}
    own |= {"excluded": literal(DID_NOT_FINISH), "finished": FINISHED}
    answered = select(Forecast.id).where(Forecast.reader_id == Reader.id).exists()
    return (
        select(*(column.label(name) for name, column in own.items()))
        .where(Reader.study_id == study.id, Reader.kind == kind, Reader.arm.is_not(None))
        .where(~answered, FINISHED == 0)
        .where(stayed | (Reader.kind == ReaderKind.HUMAN))  # not those of an earlier rehearsal
        .order_by(Reader.id)
    )


def count_finished(session: Session, *readers: ColumnElement[bool]) -> str:
    """Changes whenever someone finishes, leaves or comes back."""
    counts = select(func.count(FINISHED), func.sum(FINISHED)).select_from(Reader).where(*readers)
    return str(tuple(session.execute(counts).one()))
