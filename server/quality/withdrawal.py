"""Erases a reader: the one exception to append-only."""

from sqlalchemy import ColumnElement, Exists, delete, func, select, update
from sqlalchemy.orm import Session

from server.core.columns import now
from server.core.database import leave_no_trace
from server.grading.models import Grade, SideAnswer, Verdict
from server.jobs.models import Job, JobKind
from server.ledger.models import Entry
from server.ledger.service import credit_visit
from server.payments.accounts import list_accounts
from server.payments.models import Payment
from server.payments.rates import credit_score
from server.payments.withdrawn import keep_payee
from server.protocol import protocol_of
from server.questionnaires.models import Reply
from server.readers.models import Assignment, Forecast, Reader, VisitState
from server.reading.habits import forget_habits
from server.reading.models import GoldResult, Note
from server.reading.places import give_back
from server.reading.service import lock_visits
from server.recruitment.service import forget, without_ids
from server.staff.audit import record
from server.studies.models import Batch, Item, StoredReport


def withdraw(session: Session, reader: Reader, actor: str) -> None:
    """Their ledger stays, under the pseudonym, with all that they had earned until now."""
    visits = lock_visits(session, reader)
    if reader.withdrawn_at:
        return
    for visit in visits:
        credit_visit(session, visit)
        visit.state, visit.address = VisitState.WITHDRAWN, None
    for account in list_accounts(session, reader.study, reader.id):
        credit_score(session, account)
    reader.withdrawn_at, reader.qualification = now(), None
    if any(visit.finished_at for visit in visits):  # Otherwise they count in its drop-out.
        reader.arm = None
    _clean_notes(session, reader)
    keep_payee(session, reader)
    leave_no_trace(session)
    forget(session, reader)
    session.flush()  # the triggers look for withdrawn_at

    tasks = select(Assignment.id).filter_by(reader_id=reader.id)
    forecasts = select(Forecast.id).filter_by(reader_id=reader.id)
    questions = select(Assignment.question_id).filter_by(reader_id=reader.id)
    theirs = Forecast.reader_id == reader.id
    their_side = func.coalesce(SideAnswer.assignment_id.in_(tasks), False)
    only_theirs = (
        Verdict.question_id.in_(questions),
        _gave_it(Forecast, theirs) | _gave_it(SideAnswer, their_side),
        ~_gave_it(Forecast, ~theirs),
        ~_gave_it(SideAnswer, ~their_side),
    )
    added = protocol_of(reader.study.design).rows_from([reader.id])
    give_back(session, tasks)
    forget_habits(session, reader)
    for erasure in (
        *(delete(table).where(rows) for table, rows in added),
        delete(Verdict).where(*only_theirs),  # it holds the answer's words
        delete(Grade).where(Grade.forecast_id.in_(forecasts)),
        delete(Forecast).filter_by(reader_id=reader.id),
        delete(SideAnswer).where(SideAnswer.assignment_id.in_(tasks)),
        delete(GoldResult).where(GoldResult.assignment_id.in_(tasks)),
        delete(StoredReport).filter_by(study_id=reader.study_id),
        delete(Note).filter_by(reader_id=reader.id),
        delete(Reply).filter_by(reader_id=reader.id),
        delete(Assignment).filter_by(reader_id=reader.id),
    ):
        session.execute(erasure.execution_options(synchronize_session=False))
    record(
        session, actor, f"{reader.name} withdrew; their id and answers were erased", reader.study_id
    )


def _gave_it(table: type[Forecast | SideAnswer], whose: ColumnElement[bool]) -> Exists:
    """For each Verdict in the enclosing statement, whether such a row has its answer."""
    same = (Item.question_id == Verdict.question_id, table.answer_key == Verdict.answer_key)
    return select(table.id).join(Item).where(*same, whose).exists()


def _clean_notes(session: Session, reader: Reader) -> None:
    """Staff may have typed the id before we knew it, and a platform's refusal may quote it."""
    people = select(Reader.id).filter_by(study_id=reader.study_id)
    batches = select(Batch.id).filter_by(study_id=reader.study_id)
    for column, ours in (
        (Reader.excluded_reason, Reader.study_id == reader.study_id),
        (Reader.pay_refused_reason, Reader.study_id == reader.study_id),
        (Item.withdrawn_reason, Item.batch_id.in_(batches)),
        (Entry.note, Entry.reader_id.in_(people)),
        (Payment.note, Payment.reader_id.in_(people)),
        (Job.error, Job.study_id == reader.study_id),
    ):
        typed = select(column).where(ours, column.is_not(None), column != "").distinct()
        for text in filter(None, session.scalars(typed).all()):
            if (clean := without_ids(session, reader.study_id, text, reader)) != text:
                change = update(column.class_).where(ours, column == text)
                session.execute(change.values({column: clean}))
    approvals = select(Job).filter_by(study_id=reader.study_id, kind=JobKind.APPROVE)
    for job in session.scalars(approvals).all():
        job.failures = [without_ids(session, job.study_id, line, reader) for line in job.failures]
