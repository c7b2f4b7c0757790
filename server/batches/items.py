"""Stores the pipeline's questions and paragraphs as a study's rows, and reads them back."""

import json
from collections.abc import Iterable, Iterator, Sequence

from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from pipeline.paragraphs import Paragraph
from pipeline.questions.question import Question as SourceQuestion
from server.core.database import Database
from server.core.errors import ConflictError
from server.core.settings import Settings
from server.protocol import protocol_of
from server.studies.models import HAS_TEXT, KEPT, POLICY_NAME, Batch, Item, Policy, Question, Study


def store_questions(
    session: Session, study: Study, questions: Iterable[SourceQuestion]
) -> dict[str, int]:
    """Row ids by question id. A question that an earlier batch brought must be unchanged."""
    stored = {q.key: q for q in session.scalars(select(Question).filter_by(study_id=study.id))}
    rows: dict[str, Question] = {}
    for question in questions:
        if question.id in rows:
            continue
        row = stored.get(question.id)
        if row is None:
            row = Question(
                study_id=study.id,
                key=question.id,
                text=question.question,
                answers=list(question.answers),
                options=list(question.options),
                topic=question.topic,
            )
            session.add(row)
        elif row.text != question.question or set(row.answers) != set(question.answers):
            raise ConflictError(
                f"Question '{question.id}' is already in this study with other wording or "
                "answers. Give the new one an id of its own."
            )
        row.query = row.query or question.query
        rows[question.id] = row
    session.flush()
    return {key: row.id for key, row in rows.items()}


def store_policies(session: Session, study: Study, names: Iterable[str]) -> dict[str, int]:
    stored = {p.name: p for p in session.scalars(select(Policy).filter_by(study_id=study.id))}
    for name in names:
        if name not in stored:
            stored[name] = Policy(study_id=study.id, name=name)
            session.add(stored[name])
    session.flush()
    return {name: policy.id for name, policy in stored.items()}


def store_items(
    session: Session,
    batch: Batch,
    paragraphs: Sequence[Paragraph],
    question_ids: dict[str, int],
    replaced: Sequence[Item] = (),
) -> None:
    """Where the paragraphs are corrections, `replaced` has the item that each follows."""
    policy_ids = store_policies(session, batch.study, (p.condition for p in paragraphs))
    for condition, example in {p.condition: p for p in paragraphs if p.style}.items():
        policy = session.get_one(Policy, policy_ids[condition])
        policy.style, policy.unstyled_name = example.style, example.policy
    rows = [
        {
            "batch_id": batch.id,
            "question_id": question_ids[paragraph.question.id],
            "policy_id": policy_ids[paragraph.condition],
            "paragraph": paragraph.text,
            "provenance": paragraph.provenance,
        }
        for paragraph in paragraphs
    ]
    for row, earlier in zip(rows, replaced, strict=False):
        row["version"], row["target"] = (earlier.version or 0) + 1, earlier.target
        row["inclusion_probability"] = earlier.inclusion_probability
    if rows:
        added = insert(Item).returning(Item.question_id, Item.policy_id, Item.id)
        ids = {(question, policy): id_ for question, policy, id_ in session.execute(added, rows)}
        items = {ids[question_ids[p.question.id], policy_ids[p.condition]]: p for p in paragraphs}
        protocol_of(batch.study.design).store(session, batch.study, items)


def written_pairs(
    session: Session, study_id: int, question_ids: Sequence[int] | None = None
) -> set[tuple[str, str]]:
    """The (question id, policy) pairs that have a paragraph in any batch of the study."""
    query = (
        select(Question.key, Policy.name)
        .select_from(Item)
        .join(Question)
        .join(Policy, Policy.id == Item.policy_id)
        .where(Question.study_id == study_id, KEPT)
    )
    if question_ids is not None:
        query = query.where(Question.id.in_(question_ids))
    return {(key, policy) for key, policy in session.execute(query)}


def as_source(question: Question) -> SourceQuestion:
    return SourceQuestion(
        id=question.key,
        question=question.text,
        answers=tuple(question.answers),
        query=question.query,
        options=tuple(question.options),
        topic=question.topic,
    )


def paragraph_lines(settings: Settings, study_id: int) -> Iterator[str]:
    """The paragraphs in use, as JSON Lines."""
    items = (
        select(Item.paragraph, Item.provenance, Question, POLICY_NAME)
        .join(Question, Question.id == Item.question_id)
        .join(Policy, Policy.id == Item.policy_id)
        .where(Question.study_id == study_id, Item.withdrawn_reason.is_(None), HAS_TEXT)
        .order_by(Item.id)
        .execution_options(yield_per=2000)
    )
    with Database(settings).read() as session:
        for text, provenance, question, policy in session.execute(items):
            row = Paragraph(policy, as_source(question), text, provenance).to_row()
            yield json.dumps(row) + "\n"
