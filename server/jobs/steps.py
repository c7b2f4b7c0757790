"""Does a job one small step at a time.

A step reads its inputs, runs the model outside any transaction, then stores the results and
moves the job's cursor in one commit, and only if the job is still where the step found it.
So a step that runs twice, or outlives a cancel, stores nothing.
"""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session, joinedload

from analysis.errors import HedgerowError
from pipeline.catalog import Catalog, load_catalog
from pipeline.policies.writing import write_paragraphs
from pipeline.readers.loading import load_grader, load_reader
from pipeline.readers.reading import GRADER_FAILED
from server.database import Database
from server.grading.service import add_graded
from server.jobs.models import Job, JobKind, JobState
from server.jobs.service import lock_job, queue_simulated_reading
from server.reading.models import Forecast, Reader, ReaderKind
from server.studies.batches import change_batch
from server.studies.items import as_source, store_items, written_pairs
from server.studies.models import BatchState, Item, Question, Study

QUESTIONS_PER_STEP = 8
ITEMS_PER_STEP = 32

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Results:
    cursor: int
    failures: list[str]
    store: Callable[[Session, Job], int]  # returns how many it stored


def run_step(database: Database, job_id: int, attempt: int) -> bool:
    """Return whether the job has more to do."""
    with database.write() as session:
        job = lock_job(session, job_id)
        if not job.active or job.attempt != attempt:
            return False
        job.state = JobState.RUNNING
        study, cursor = job.batch.study, job.cursor

    results, error = None, None
    try:
        catalog = _catalog(database.settings.home, job_id, attempt)
        work = _write if job.kind == JobKind.GENERATE else _read
        results = work(database, job, study, catalog)
    except HedgerowError as failure:
        error = str(failure)
    except Exception as failure:
        logger.exception("Job %d failed", job_id)
        error = f"{type(failure).__name__}: {failure}"

    with database.write() as session:
        job = lock_job(session, job_id)
        if (job.state, job.attempt, job.cursor) != (JobState.RUNNING, attempt, cursor):
            return job.active and job.attempt == attempt
        if error:
            job.state, job.error = JobState.FAILED, error
            logger.error("Job %d (%s) stopped: %s", job.id, job.description, error)
        elif results:
            job.done += results.store(session, job)
            job.cursor, job.failures = results.cursor, job.failures + results.failures
        else:
            _finish(session, job)
        return job.active


@lru_cache(maxsize=2)
def _catalog(home: Path, job_id: int, attempt: int) -> Catalog:
    """Models stay loaded from step to step, and each run of a job sees today's models.yaml."""
    return load_catalog(home)


def _write(database: Database, job: Job, study: Study, catalog: Catalog) -> Results | None:
    ids = [n for n in job.parameters["questions"] if n > job.cursor][:QUESTIONS_PER_STEP]
    if not ids:
        return None
    with database.read() as session:
        rows = session.scalars(select(Question).where(Question.id.in_(ids)).order_by(Question.id))
        row_ids = {as_source(row): row.id for row in rows}
        written = written_pairs(session, study.id, ids)
    # Every policy in one step, so that a cancelled batch is still a fair comparison.
    paragraphs = []
    for policy in job.parameters["policies"]:
        if missing := [question for question in row_ids if (question.id, policy) not in written]:
            paragraphs += write_paragraphs(catalog, policy, missing, seed=job.batch.seed)
    usable = [p for p in paragraphs if _is_usable(p.text)]
    failures = [
        f"{p.policy} wrote no usable text for question {p.question.id}"
        for p in paragraphs
        if not _is_usable(p.text)
    ]

    def store(session: Session, job: Job) -> int:
        taken = written_pairs(session, study.id, ids)  # another batch may have got there first
        new = [p for p in usable if (p.question.id, p.policy) not in taken]
        store_items(session, job.batch, new, {q.id: row_id for q, row_id in row_ids.items()})
        return len(new)

    return Results(ids[-1], failures, store)


def _is_usable(text: str) -> bool:
    return bool(text.strip()) and "\0" not in text


def _read(database: Database, job: Job, study: Study, catalog: Catalog) -> Results | None:
    name = job.parameters["reader"]
    identity = {"study_id": study.id, "kind": ReaderKind.SIMULATED, "name": name}
    already_read = select(Forecast.id).join(Reader).filter_by(**identity)
    with database.read() as session:
        items = session.scalars(
            select(Item)
            .where(Item.batch_id == job.batch_id, Item.id > job.cursor)
            .where(~already_read.where(Forecast.item_id == Item.id).exists())
            .options(joinedload(Item.question))
            .order_by(Item.id)
            .limit(ITEMS_PER_STEP)
        ).all()
    if not items:
        return None
    readings = load_reader(name, catalog).read([(i.question.text, i.paragraph) for i in items])
    cases = [
        (item.question.text, item.question.answers, reading.answer or "")
        for item, reading in zip(items, readings, strict=True)
    ]
    matches = load_grader(study.design.simulated_grader, catalog).grade(cases)
    failures, graded = [], []
    for item, reading, match in zip(items, readings, matches, strict=True):
        if reading.error or match.rule.startswith(GRADER_FAILED):
            cause = reading.error or f"the grader {match.rule}"
            failures.append(f"question {item.question.key}: {cause}")
            continue
        forecast = Forecast(
            item_id=item.id,
            answer=(reading.answer or "").replace("\0", ""),
            confidence=None if reading.answer is None else reading.confidence,
            no_answer=reading.answer is None,
        )
        graded.append((forecast, match))

    def store(session: Session, job: Job) -> int:
        reader = session.scalar(select(Reader).filter_by(**identity)) or Reader(**identity)
        session.add(reader)
        session.flush()
        for forecast, match in graded:
            forecast.reader_id, forecast.design_version = reader.id, study.design_version
            add_graded(session, forecast, match)
        return len(graded)

    return Results(items[-1].id, failures, store)


def _finish(session: Session, job: Job) -> None:
    job.state = JobState.DONE
    logger.info("Job %d (%s) is done: %d of %d", job.id, job.description, job.done, job.total)
    if job.kind == JobKind.GENERATE and job.done:
        queue_simulated_reading(session, job.batch)
        if job.parameters["open"] and job.batch.state == BatchState.DRAFT:
            change_batch(session, job.batch, "open")
