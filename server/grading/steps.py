"""The worker's grading of people's answers by a model, which the web process never loads."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Select, false, insert, select, update
from sqlalchemy.orm import Session

from analysis.matching import Match
from pipeline.catalog.readers import load_grader
from pipeline.policies.specs import OFFLINE
from pipeline.readers.reading import GRADER_FAILED, LOCAL
from server.core.database import Database
from server.core.lists import count_rows
from server.grading.language import as_graded, doubted
from server.grading.models import Grade, GradeSource, SideAnswer
from server.grading.service import (
    BEYOND_DOUBT,
    FIRST_GRADE,
    HAS_MODEL_GRADE,
    OWN_GRADE,
    SIDE_COUNTS,
    AutoGrade,
    OwnGrade,
    grade_row,
    reject_wrong_option,
)
from server.jobs.handlers import Handler, Results, job_catalog
from server.jobs.models import Job, JobKind, JobState
from server.jobs.service import queue_again, queue_job
from server.readers.models import Forecast, Reader, ReaderKind
from server.studies.models import KEPT, NOT_DELETED, Item, Question, Study
from server.studies.service import lock_study

ANSWERS_PER_STEP = 32


def queue_due_grading(database: Database) -> None:
    """A study has one such job, run again as answers come. If it was stopped, it stays so."""
    with database.read() as session:
        jobs = select(Job.study_id).where(Job.kind == JobKind.GRADE, Job.state != JobState.DONE)
        studies = session.scalars(select(Study).where(NOT_DELETED, Study.id.not_in(jobs))).all()
        due = {
            s.id: count_rows(session, _ungraded(s.id)) + count_rows(session, _ungraded_sides(s.id))
            for s in studies
            if s.design.grader != OFFLINE
        }
    for study_id in filter(due.get, due):
        with database.write() as session:
            lock_study(session, study_id)
            job = session.scalar(select(Job).filter_by(study_id=study_id, kind=JobKind.GRADE))
            if (study := session.get_one(Study, study_id)).deleted_at:
                continue
            if job is None:
                queue_job(session, study, JobKind.GRADE, total=due[study_id])
            elif job.state == JobState.DONE:
                job.total = job.done + due[study_id]
                queue_again(job)


def grade_step(database: Database, job: Job) -> Results | None:
    return _grade_side_answers(database, job) or _grade_forecasts(database, job)


def _grade_side_answers(database: Database, job: Job) -> Results | None:
    with database.read() as session:
        rows = session.execute(
            _ungraded_sides(job.study_id)
            .add_columns(SideAnswer.answer, SideAnswer.correct, false().label("no_answer"))
            .add_columns(Question.text, Question.answers, Question.options)
            .order_by(SideAnswer.id)
            .limit(ANSWERS_PER_STEP)
        ).all()
    if not rows:
        return None
    grades = _grade(database, job, rows)

    def store(session: Session, job: Job) -> int:
        stored = 0
        for row, (match, by) in zip(rows, grades, strict=True):
            # By its words too, since SQLite may give a withdrawn reader's id to the next row.
            same = update(SideAnswer).filter_by(id=row.id, answer=row.answer, grader=None)
            grade = same.values(
                grader=by, model_correct=match.correct, model_doubtful=match.doubtful
            )
            stored += session.connection().execute(grade).rowcount
        job.total = max(job.total, job.done + stored)
        return stored

    return Results(job.cursor, [], store)


def _grade(database: Database, job: Job, rows: Sequence[Any]) -> list[tuple[Match, str]]:
    """Each answer's grade, and who gave it."""
    name, translation = job.study.design.grader, job.study.design.translation
    cases = {}
    for row in rows:
        if not row.no_answer:
            answer, accepted = as_graded(row.answer, row.answers, translation)
            cases[row.id] = (row.text, accepted, answer)
    distinct = list(dict.fromkeys(cases.values()))
    grader = load_grader(name, job_catalog(database.settings.home, job.id, job.attempt))
    matches = dict(zip(distinct, grader.grade(distinct), strict=True))

    grades = []
    for row in rows:
        match = Match(False, False, "no answer") if row.no_answer else matches[cases[row.id]]
        if name == LOCAL and not row.no_answer:
            match = doubted(match, translation)
        match, by = reject_wrong_option(match, row.answer, row.answers, row.options), name
        if match.rule.startswith(GRADER_FAILED):  # the rules' grade stands, and staff are asked
            match, by = Match(row.correct, doubtful=True, rule=match.rule), OFFLINE
        grades.append((match, by))
    return grades


def _grade_forecasts(database: Database, job: Job) -> Results | None:
    with database.read() as session:
        rows = session.execute(
            _ungraded(job.study_id)
            .add_columns(Forecast.answer, Forecast.no_answer, AutoGrade.correct)
            .add_columns(Question.text, Question.answers, Question.options)
            .join(Item, Item.id == Forecast.item_id)
            .join(Question, Question.id == Item.question_id)
            .where(Forecast.id > job.cursor)
            .order_by(Forecast.id)
            .limit(ANSWERS_PER_STEP)
        ).all()
    if not rows:
        return None
    grades = {
        row.id: grade_row(row.id, GradeSource.MODEL, by, match)
        for row, (match, by) in zip(rows, _grade(database, job, rows), strict=True)
    }

    def store(session: Session, job: Job) -> int:
        # Meanwhile a reader may have withdrawn, or given a grade of their own.
        own_grades = select(Forecast.id, OwnGrade.correct).outerjoin(OwnGrade, OWN_GRADE)
        kept = [
            grades[id_] | ({} if own in (None, grades[id_]["correct"]) else {"doubtful": True})
            for id_, own in session.execute(own_grades.where(Forecast.id.in_(grades)))
        ]
        if kept:
            session.execute(insert(Grade), kept)
        job.total = max(job.total, job.done + len(kept))
        return len(kept)

    return Results(rows[-1].id, [], store)


def _ungraded(study_id: int) -> Select[int]:
    """A model's own answers too, since the report sets them beside people's."""
    return (
        select(Forecast.id)
        .join(Reader, Reader.id == Forecast.reader_id)
        .join(AutoGrade, FIRST_GRADE)
        .where(Reader.study_id == study_id, Reader.kind.in_((ReaderKind.HUMAN, ReaderKind.MODEL)))
        .where(AutoGrade.reason.not_in(BEYOND_DOUBT), ~HAS_MODEL_GRADE)
    )


def _ungraded_sides(study_id: int) -> Select[int]:
    return (
        select(SideAnswer.id)
        .join(Item, Item.id == SideAnswer.item_id)
        .join(Question, Question.id == Item.question_id)
        .where(Question.study_id == study_id, KEPT, SIDE_COUNTS)
        .where(SideAnswer.reason.not_in(BEYOND_DOUBT), SideAnswer.grader.is_(None))
    )


def _settle_total(session: Session, job: Job) -> None:
    job.total = job.done  # less than was counted, if someone has withdrawn


JOBS = {JobKind.GRADE: Handler(grade_step, on_done=_settle_total)}
