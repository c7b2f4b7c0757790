"""The jobs of a batch, and the step in which a simulated reader reads it."""

from sqlalchemy import select
from sqlalchemy.orm import Session, joinedload

from pipeline.catalog.readers import load_grader, load_reader
from pipeline.policies.specs import OFFLINE
from pipeline.readers.labels import with_options
from pipeline.readers.reading import GRADER_FAILED
from server.batches.writing import WRITING
from server.core.database import Database
from server.grading.service import add_graded, reject_wrong_option
from server.jobs.handlers import Handler, Results, job_catalog
from server.jobs.models import Job, JobKind
from server.protocol import protocol_of
from server.readers.models import FailedReading, Forecast, Reader, ReaderKind
from server.readers.service import standing_reader
from server.studies.models import HAS_TEXT, Item

ITEMS_PER_STEP = 32


def read_step(database: Database, job: Job) -> Results | None:
    study, catalog = job.study, job_catalog(database.settings.home, job.id, job.attempt)
    name = job.parameters["reader"]
    identity = {"study_id": study.id, "kind": ReaderKind.SIMULATED, "name": name}
    already_read = select(Forecast.id).join(Reader).filter_by(**identity)
    with database.read() as session:
        items = session.scalars(
            select(Item)
            .where(Item.batch_id == job.batch_id, Item.id > job.cursor, HAS_TEXT)
            .where(~already_read.where(Forecast.item_id == Item.id).exists())
            .options(joinedload(Item.question))
            .order_by(Item.id)
            .limit(ITEMS_PER_STEP)
        ).all()
    if not items:
        return None
    pairs = [(with_options(i.question.text, i.question.options), i.paragraph) for i in items]
    readings = load_reader(name, catalog).read(pairs)
    simulated = list(map(protocol_of(study.design).simulate, items, readings))
    cases = [
        (item.question.text, item.question.answers, reading.answer or "")
        for item, (reading, known) in zip(items, simulated, strict=True)
        if known is None
    ]
    matches = iter(load_grader(study.design.simulated_grader, catalog).grade(cases))
    errors, graded, found = {}, [], {}
    for item, (reading, known) in zip(items, simulated, strict=True):
        match = known or next(matches)
        if reading.error or match.rule.startswith(GRADER_FAILED):
            errors[item] = (reading.error or f"the grader {match.rule}").replace("\0", "")
            continue
        answer, asked = (reading.answer or "").replace("\0", ""), item.question
        confidence = None if reading.answer is None else reading.confidence
        forecast = {"item_id": item.id, "answer": answer, "confidence": confidence}
        minded = reject_wrong_option(match, answer, asked.answers, asked.options)
        graded.append((forecast, known or minded))
        found[item] = answer

    def store(session: Session, job: Job) -> int:
        reader_id = standing_reader(session, study.id, ReaderKind.SIMULATED, name)
        shared = {"reader_id": reader_id, "design_version": study.design_version}
        for item, error in errors.items():
            session.merge(FailedReading(item_id=item.id, reader_id=reader_id, error=error))
        if study.design.simulated_readers[:1] == (name,):
            protocol_of(study.design).keep_readings(session, found)
        grader = study.design.simulated_grader if cases else OFFLINE
        return len(add_graded(session, [(row | shared, match) for row, match in graded], grader))

    failures = [f"question {item.question.key}: {error}" for item, error in errors.items()]
    return Results(items[-1].id, failures, store)


JOBS = {JobKind.GENERATE: WRITING, JobKind.READ: Handler(read_step)}
