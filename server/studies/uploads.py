"""Files from the browser: read and previewed first, and kept aside until confirmed."""

import re
import tempfile
from collections import Counter
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Literal

from pydantic import BaseModel
from sqlalchemy import delete
from sqlalchemy.orm import Session

from pipeline.paragraphs import Paragraph, read_paragraphs
from pipeline.questions.loading import read_question_set
from pipeline.questions.queries import with_queries
from pipeline.questions.question import Question
from server.columns import now
from server.errors import NotFoundError
from server.studies.models import Study, Upload
from server.studies.needs import count_needs

Kind = Literal["questions", "paragraphs"]
STARTER = "starter"
LARGEST_UPLOAD = 50 * 2**20
KEPT_FOR = timedelta(days=1)
ROWS_SHOWN = 5


@dataclass(frozen=True)
class Contents:
    questions: list[Question]
    paragraphs: list[Paragraph]
    notes: list[str]


class PreviewRow(BaseModel):
    question: str
    answers: list[str]
    policy: str | None
    text: str | None  # the paragraph, or the query that policies will see


class Preview(BaseModel):
    id: int
    name: str
    has_paragraphs: bool
    count: int
    notes: list[str]
    splits: dict[str, int]
    rows: list[PreviewRow]


def read_upload(upload: Upload) -> Contents:
    """Raises InputError with a line for each row at fault."""
    if upload.kind == STARTER:
        return Contents(read_question_set(STARTER).questions, [], [])
    suffix = re.search(r"\.[A-Za-z0-9]{1,8}$", upload.name)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "upload" + (suffix[0] if suffix else ""))
        path.write_bytes(upload.content)
        if upload.kind == "paragraphs":
            return Contents([], read_paragraphs(path, name=upload.name), [])
        found = read_question_set(path, name=upload.name)
    return Contents(found.questions, [], found.notes())


def keep_aside(session: Session, upload: Upload) -> None:
    session.execute(delete(Upload).where(Upload.created_at < now() - KEPT_FOR))
    session.add(upload)
    session.flush()


def get_upload(session: Session, study: Study, upload_id: int) -> Upload:
    upload = session.get(Upload, upload_id)
    if upload is None or upload.study_id != study.id:
        raise NotFoundError("That file has been added already, or has expired. Upload it again.")
    return upload


def preview(upload: Upload, study: Study) -> Preview:
    contents = read_upload(upload)
    notes = list(contents.notes)
    shown = [(p.question, p.policy, p.text) for p in contents.paragraphs[:ROWS_SHOWN]]
    rows = shown or [(q, None, q.query) for q in with_queries(contents.questions[:ROWS_SHOWN])]
    if contents.paragraphs:
        pairs = ((p.question.id, p.policy) for p in contents.paragraphs)
        notes.append(count_needs(pairs, study.design).text)
    return Preview(
        id=upload.id,
        name=upload.name,
        has_paragraphs=bool(contents.paragraphs),
        count=len(contents.paragraphs or contents.questions),
        notes=notes,
        splits=Counter(question.split for question in contents.questions if question.split),
        rows=[
            PreviewRow(question=q.question, answers=list(q.answers[:5]), policy=policy, text=text)
            for q, policy, text in rows
        ],
    )
