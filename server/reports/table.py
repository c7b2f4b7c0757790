"""Reads a study into the forecast table that the export, the page and `analyze` all share."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any

from sqlalchemy import (
    BindParameter,
    ColumnElement,
    Exists,
    case,
    false,
    func,
    literal,
    null,
    select,
    true,
)
from sqlalchemy.orm import Session, aliased

from analysis.csv_rows import csv_lines
from pipeline.catalog.fitted import fitted_names, load_fitting
from pipeline.catalog.models import load_catalog
from pipeline.policies.specs import OFFLINE
from pipeline.readers.fitted.reader import fingerprint
from server.analysis_plan.export import with_failed_checks
from server.core.database import Database, database_of
from server.core.settings import Settings
from server.grading.service import (
    AUTO_GRADE,
    CORRECT,
    OWN_GRADE,
    UNSETTLED,
    AutoGrade,
    OwnGrade,
    staff_verdict,
)
from server.protocol import WITHDRAWN_ITEM, Rows, protocol_of, simulated_like
from server.questionnaires.tables import with_answers
from server.readers.models import (
    FROM_A_VISIT,
    Assignment,
    FailedReading,
    Forecast,
    Place,
    Reader,
    ReaderKind,
)
from server.readers.service import people_have_answered
from server.reports.drop_out import left_without_a_forecast, with_finished
from server.studies.models import POLICY_NAME, Batch, Item, Policy, Question, Study

if TYPE_CHECKING:
    import pandas as pd

NO_COUNTED_READER = "the model's own, for an item with no counted reader"
FITTED_ON = "the reader was fitted on this item"
_TYPES = (
    dict.fromkeys(["no_answer", "doubtful", "surplus", "unreadable", "fitted_on"], "int64")
    | dict.fromkeys(["correct", "position", "reader_order", "finished"], "Int64")
    | dict.fromkeys(["confidence", "seconds", "inclusion_probability", "design_weight"], "float64")
)
_SIMULATED = Reader.kind == ReaderKind.SIMULATED


def export_lines(settings: Settings, study_id: int) -> Iterator[str]:
    with Database(settings).read() as session:
        study = session.get_one(Study, study_id)
        columns, rows = with_answers(session, study, *_table(session, study))
        yield from csv_lines(chain([columns], rows), _number_text)


def forecast_table(session: Session, study: Study) -> "pd.DataFrame":
    import pandas as pd

    columns, rows = with_answers(session, study, *_table(session, study))
    table = pd.DataFrame(map(tuple, rows), columns=columns)
    return table.astype({**_TYPES, **protocol_of(study.design).column_types})


def reported_readers(session: Session, study: Study) -> list[ColumnElement[bool]]:
    """Conditions on Reader. The latest rehearsal stands in until a person has answered."""
    kinds = (_visitors_kind(session, study), ReaderKind.MODEL)
    named = _SIMULATED & Reader.name.in_(study.design.simulated_readers)
    return [
        Reader.study_id == study.id,
        Reader.kind.in_(kinds) | named,
        Reader.withdrawn_at.is_(None),
    ]


def in_play(session: Session, study: Study) -> ColumnElement[bool]:
    """A condition on Forecast."""
    others = select(Batch.id).filter_by(study_id=study.id)
    others = others.where(Batch.id.not_in([batch.id for batch in study.batches_in_play]))
    left_out = session.scalars(others).all()
    items = select(Item.id).where(Item.batch_id.in_(left_out)).correlate(None)
    return Forecast.item_id.not_in(items) if left_out else true()


def _visitors_kind(session: Session, study: Study) -> ReaderKind:
    return ReaderKind.HUMAN if people_have_answered(session, study) else ReaderKind.SCRIPTED


def _number_text(number: float | None) -> str:
    return "" if number is None else str(int(number) if number == int(number) else number)


def _table(session: Session, study: Study) -> tuple[list[str], Iterable[Sequence[Any]]]:
    """The columns, and the rows, which are read a little at a time."""
    forecasts = with_failed_checks(session, study, with_finished(_forecasts(session, study)))
    parts = protocol_of(study.design).export(study, forecasts)
    parts.append(_unreadable(study, parts[-1], forecasts.selected_columns.reader_order))
    parts.append(left_without_a_forecast(parts[-1], study, _visitors_kind(session, study)))
    results = (session.execute(part.execution_options(yield_per=2000)) for part in parts)
    columns, rows = parts[0].selected_columns.keys(), chain.from_iterable(results)
    return columns, protocol_of(study.design).complete(session, study, columns, rows)


def _forecasts(session: Session, study: Study) -> Rows:
    """Simulated readers in the study's order, then everyone else."""
    design, kind = study.design, _visitors_kind(session, study)
    ranks = [
        (_SIMULATED & (Reader.name == name), n)
        for n, name in enumerate(design.simulated_readers, 1)
    ]
    rank = case(*ranks) if ranks else null()
    confirmed = OwnGrade.correct == AutoGrade.correct
    source = case((staff_verdict().is_not(None), "staff"), (confirmed, "self"), else_="auto")
    unrecorded_grader = case((_SIMULATED, design.simulated_grader), else_=OFFLINE)
    placeless = Assignment.id.is_not(None) & Place.id.is_(None)
    fitted_on = _fitted_on(session, study)
    # A model's own confidence is compared with people's on the same items.
    of_a_model = Reader.kind == ReaderKind.MODEL
    unmatched = of_a_model & ~_is_read(kind, counted=True)
    unfit = case((fitted_on, FITTED_ON), (unmatched, NO_COUNTED_READER), else_="")
    return (
        select(
            POLICY_NAME.label("policy"),
            Question.key.label("question_id"),
            Reader.name.label("reader"),
            Reader.kind.label("reader_kind"),
            Forecast.answer,
            Forecast.confidence,
            CORRECT.label("correct"),
            Forecast.no_answer,
            Forecast.item_id,
            Batch.number.label("batch"),
            func.coalesce(Question.topic, "").label("topic"),
            source.label("grade_source"),
            UNSETTLED.label("doubtful"),
            (placeless & Reader.excluded_reason.is_(None)).label("surplus"),
            func.coalesce(Reader.excluded_reason, WITHDRAWN_ITEM, unfit).label("excluded"),
            Assignment.position,
            Forecast.seconds,
            Item.inclusion_probability,
            Forecast.design_version,
            rank.label("reader_order"),
            _design_weight(session, study, kind).label("design_weight"),
            func.coalesce(AutoGrade.grader, unrecorded_grader).label("grader"),
            fitted_on.label("fitted_on"),
            false().label("unreadable"),
            literal("").label("error"),
            Item.version.label("item_version"),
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
        .where(*reported_readers(session, study), in_play(session, study))
        .where(~of_a_model | _is_read(kind, counted=False))
        .order_by(func.coalesce(rank, len(ranks) + 1), Forecast.id)
    )


def _unreadable(study: Study, like: Rows, rank: ColumnElement[Any]) -> Rows:
    read_since = select(Forecast.id).filter_by(item_id=Item.id, reader_id=Reader.id).exists()
    own = {"reader": Reader.name, "reader_order": rank, "error": FailedReading.error}
    return (
        simulated_like(like, study, unreadable=true(), **own)
        .join(FailedReading, FailedReading.item_id == Item.id)
        .join(Reader, Reader.id == FailedReading.reader_id)
        .where(Reader.name.in_(study.design.simulated_readers), ~read_since)
        .order_by(Reader.id, Item.id)
    )


def _is_read(kind: ReaderKind, *, counted: bool) -> Exists:
    """For each Item in the enclosing query."""
    other, its_reader, place = aliased(Forecast), aliased(Reader), aliased(Place)
    read = select(other.id).join(its_reader, its_reader.id == other.reader_id)
    if counted:
        read = read.join(place, place.assignment_id == other.assignment_id)
    current = (its_reader.kind == kind, its_reader.withdrawn_at.is_(None))
    return read.where(other.item_id == Item.id, *current).exists()


def _design_weight(session: Session, study: Study, kind: ReaderKind) -> ColumnElement[float]:
    """Makes an item count the same in every batch, however many read it or were likely to.

    It is one number for a batch's people, since within a batch it is chance that decides which
    items get more readers. A top-up counts only as it is filled.
    """
    counted = session.execute(
        select(Item.batch_id, func.count(), func.count(Item.id.distinct()))
        .join_from(Forecast, Item, Item.id == Forecast.item_id)
        .join(Reader, Reader.id == Forecast.reader_id)
        .join(Place, Place.assignment_id == Forecast.assignment_id)
        .where(Reader.study_id == study.id, Reader.kind == kind, Item.withdrawn_reason.is_(None))
        .group_by(Item.batch_id)
    )
    shares = [(FROM_A_VISIT & (Item.batch_id == batch), items / n) for batch, n, items in counted]
    chance = case((_SIMULATED, 1.0), else_=func.coalesce(Item.inclusion_probability, 1.0))
    return (case(*shares, else_=1.0) if shares else literal(1.0)) / chance


def _fitted_on(session: Session, study: Study) -> ColumnElement[bool]:
    """Whether a row is a fitted reader's, for an item whose readings it learnt from."""
    found: ColumnElement[bool] = false()
    home = database_of(session).settings.home
    fitted = fitted_names(home)
    for name in study.design.simulated_readers:
        if name in fitted and (fitting := load_fitting(name, load_catalog(home))):
            texts = select(Item.id, Question.text, Item.paragraph).join(Question)
            rows = session.execute(
                texts.where(Question.study_id == study.id).execution_options(yield_per=2000)
            )
            known = [item for item, *text in rows if fingerprint(*text) in fitting.items]
            # Written into the statement, since they can be more than it may have parameters.
            ids = BindParameter[list[int]](None, known, expanding=True, literal_execute=True)
            found |= _SIMULATED & (Reader.name == name) & Item.id.in_(ids)
    return found
