"""Files from the browser: read and previewed first, and kept aside until confirmed."""

import io
import re
import tempfile
import zipfile
from collections import Counter
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field
from sqlalchemy import delete
from sqlalchemy.orm import Session, defer

from analysis.errors import InputError
from pipeline.questions.queries import with_queries
from pipeline.questions.question import Question
from server.batches.corrections import compare
from server.batches.sources import (
    Material,
    add_or_correct,
    check_writable,
    choose_questions,
    read_material,
)
from server.core.columns import now
from server.core.database import Database
from server.core.errors import NotFoundError
from server.core.fields import Line, RowIdField, Section
from server.core.settings import Settings
from server.policies.service import own_policies
from server.staff.audit import record
from server.studies.design import Design
from server.studies.files import Source
from server.studies.models import Study, Upload
from server.studies.service import get_study, lock_study
from server.studies.tally import tally_study

Kind = Literal["questions", "paragraphs"]
STARTER = "starter"
LARGEST_UNPACKED = 100 * 2**20
MOST_ROWS = 100_000
KEPT_FOR = timedelta(days=1)
ROWS_SHOWN = 5


class NewBatch(Section):
    upload: RowIdField
    policies: tuple[Line, ...] = Field((), description="For questions: who writes about them.")
    split: Line | None = None
    sample: int | None = Field(None, ge=1)
    open: bool = Field(False, description="Open it to readers once it is written.")
    correct: bool = Field(False, description="Paragraphs that differ replace those in use.")


class PreviewRow(BaseModel):
    question: str
    answers: list[str]
    policy: str | None
    text: str | None  # the paragraph, or the query that policies will see


class Preview(BaseModel):
    name: str
    has_paragraphs: bool
    count: int
    notes: list[str]
    splits: dict[str, int]
    rows: list[PreviewRow]
    # Of paragraphs that the study has already.
    unchanged: int = 0
    corrections: int = 0
    in_use: int = Field(0, description="Corrections to paragraphs that are not withdrawn.")


def check_size(upload: Upload) -> None:
    """Refuses at once, before anything is parsed."""
    too_many = upload.content.count(b"\n") > 20 * MOST_ROWS  # JSON may take many lines a row
    with suppress(zipfile.BadZipFile, NotImplementedError, ValueError):
        members = zipfile.ZipFile(io.BytesIO(upload.content)).infolist()
        if sum(member.file_size for member in members) > LARGEST_UNPACKED:
            raise InputError(f"{upload.name} unpacks to over 100 MB. Save it as CSV, or split it.")
    if too_many:
        raise _too_many_rows(upload)


def _too_many_rows(upload: Upload) -> InputError:
    return InputError(f"{upload.name} has over {MOST_ROWS:,} rows. Split it into batches.")


def read_upload(upload: Upload, design: Design) -> Material:
    """Raises InputError with a line for each row at fault. This loads pandas."""
    from pipeline.questions.loading import read_question_set

    if upload.kind != "paragraphs":
        check_writable(design)
    if upload.kind == STARTER:
        return Material(questions=read_question_set(STARTER).questions)
    suffix = re.search(r"\.[A-Za-z0-9]{1,8}$", upload.name)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "upload" + (suffix[0] if suffix else ""))
        path.write_bytes(upload.content)
        if upload.kind == "paragraphs":
            return read_material(path, design, upload.name)
        found = read_question_set(path, name=upload.name)
    if found.has_paragraphs:
        raise InputError(
            f"{upload.name} holds paragraphs, which would be left out of a file of questions. "
            "Upload it as Paragraphs or, to have new ones written, remove that column."
        )
    return Material(questions=found.questions, notes=found.notes())


def save_upload(session: Session, upload: Upload) -> None:
    session.execute(delete(Upload).where(Upload.created_at < now() - KEPT_FOR))
    session.add(upload)
    session.flush()


def get_upload(session: Session, study: Study, upload_id: int) -> Upload:
    upload = session.get(Upload, upload_id, options=[defer(Upload.content)])
    if upload is None or upload.study_id != study.id:
        raise NotFoundError("That file has been added already, or has expired. Upload it again.")
    return upload


def preview(settings: Settings, upload: Upload, design: Design) -> Preview:
    """Run it in a subprocess."""
    from analysis.cells import lookalikes

    contents = read_upload(upload, design)
    if len(contents.paragraphs or contents.questions) > MOST_ROWS:
        raise _too_many_rows(upload)
    notes = list(contents.notes)
    shown: list[tuple[Question, str | None, str | None]]
    shown = [(p.question, p.condition, p.text) for p in contents.paragraphs[:ROWS_SHOWN]]
    rows = shown or [(q, None, q.query) for q in with_queries(contents.questions[:ROWS_SHOWN])]
    with Database(settings).read() as session:
        found = compare(session, upload.study_id, contents.paragraphs)
        tallies = tally_study(session, get_study(session, upload.study_id))
    ours = {tally.policy.name for tally in tallies}
    added = {paragraph.condition for paragraph in found.new} - ours
    notes += [
        f"Warning: the policies {' and '.join(map(repr, names))} are kept apart, though their "
        "names differ only in case or spacing. The study has one of them already."
        for names in lookalikes(ours | added)
        if ours.intersection(names) and added.intersection(names)
    ]
    if found.new:
        notes.append(Material(paragraphs=found.new).needs(design).text)
    return Preview(
        name=upload.name,
        has_paragraphs=bool(contents.paragraphs),
        count=len(contents.paragraphs or contents.questions),
        notes=notes,
        splits=Counter(question.split for question in contents.questions if question.split),
        rows=[
            PreviewRow(question=q.question, answers=list(q.answers[:5]), policy=policy, text=text)
            for q, policy, text in rows
        ],
        unchanged=found.unchanged,
        corrections=len(found.changed),
        in_use=len(found.in_use),
    )


def add_as_batch(
    settings: Settings, study_id: int, choice: NewBatch, actor: str
) -> tuple[int | None, str]:
    """Return any new batch's number, and what was done. Run it in a subprocess."""
    database = Database(settings)
    with database.read() as session:
        study = get_study(session, study_id)
        upload = get_upload(session, study, choice.upload)
        material = read_upload(upload, study.design)
        own = own_policies(session, study_id)
    if not material.paragraphs:
        if not choice.policies:
            raise InputError("Choose at least one policy to write the paragraphs.")
        policies = tuple(dict.fromkeys(choice.policies))
        source = Source(
            questions=upload.name, policies=policies, split=choice.split, sample=choice.sample
        )
        material = choose_questions(material.questions, source, study.design, settings.home, own)
    with database.write() as session:
        lock_study(session, study_id)
        study = get_study(session, study_id)
        session.delete(get_upload(session, study, choice.upload))
        batch, done = add_or_correct(
            session, study, material, open_it=choice.open, correct=choice.correct
        )
        record(session, actor, f"From {upload.name}: {done}", study_id)
    return batch.number if batch else None, done
