"""Reads and checks what a new batch is made from, before anything is stored."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from sqlalchemy.orm import Session

from analysis.errors import InputError
from pipeline.backends.replies import without_reasoning
from pipeline.catalog.fitted import load_fitting
from pipeline.catalog.models import load_catalog
from pipeline.paragraphs import Paragraph
from pipeline.policies.specs import OFFLINE
from pipeline.questions.queries import with_queries
from pipeline.questions.question import Question
from pipeline.readers.reading import LOCAL
from server.batches.corrections import compare, replace_items
from server.batches.items import store_questions
from server.batches.service import change_batch, generate_batch, import_batch
from server.core.errors import ConflictError
from server.core.wording import counted
from server.protocol import protocol_of
from server.studies.design import Design
from server.studies.files import Source
from server.studies.models import Batch, Study
from server.studies.needs import Needs, count_needs
from server.studies.service import lock_study


@dataclass(frozen=True)
class Material:
    paragraphs: list[Paragraph] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)
    policies: tuple[str, ...] = ()
    notes: list[str] = field(default_factory=list)

    def pairs(self) -> Iterable[tuple[str, str]]:
        """The (question id, policy) of every item that the batch will have."""
        yield from ((p.question.id, p.condition) for p in self.paragraphs)
        yield from ((q.id, policy) for q in self.questions for policy in self.policies)

    def needs(self, design: Design) -> Needs:
        return count_needs(self.pairs(), design, {p.condition: p.policy for p in self.paragraphs})


def load_material(
    source: Source, design: Design, folder: Path, home: Path, own: Iterable[str] = ()
) -> Material:
    """File names in `source` are relative to `folder`. `own` names the study's own policies."""
    # This brings pandas, which the web process does without.
    from pipeline.questions.loading import load_questions

    check_models(design, home)
    if source.questions is None:
        return read_material(folder / Path(source.paragraphs or "").expanduser(), design)

    by_name = source.questions == "starter" or source.questions.startswith("hf:")
    questions = load_questions(
        source.questions if by_name else folder / Path(source.questions).expanduser()
    )
    return choose_questions(questions, source, design, home, own)


def read_material(path: Path, design: Design, name: str | None = None) -> Material:
    """A file's paragraphs, as the study's protocol takes them. This loads pandas."""
    from pipeline.paragraph_files import read_paragraphs, spelling_warnings

    protocol, name = protocol_of(design), name or str(path)

    def faults(paragraph: Paragraph) -> Iterator[str]:
        if not without_reasoning(paragraph.text).strip():
            yield "the paragraph is all reasoning, with no reply after it"
        yield from protocol.faults(paragraph)

    given = read_paragraphs(path, name=name, faults=faults)
    paragraphs, notes = protocol.select([_reply_alone(paragraph) for paragraph in given])
    if dropped := sum(without_reasoning(p.text) != p.text for p in given):
        notes.append(
            f"Reasoning, such as <think>, is dropped from {counted(dropped, 'paragraph')}."
        )
    material = Material(paragraphs=paragraphs, notes=[*notes, *spelling_warnings(paragraphs)])
    if not paragraphs:
        raise InputError(f"{name}: there is nothing to ask readers about. {' '.join(notes)}")
    for (question, policy), count in Counter(material.pairs()).most_common(1):
        if count > 1:
            raise InputError(
                f"{name}: policy '{policy}' has question '{question}' in several styles, which "
                "needs a study with protocol: trust"
            )
    return material


def _reply_alone(paragraph: Paragraph) -> Paragraph:
    """A chatbot's users never see its reasoning."""
    if (reply := without_reasoning(paragraph.text)) == paragraph.text:
        return paragraph
    noted = paragraph.provenance | {"reasoning_dropped": True}
    return replace(paragraph, text=reply.strip(), provenance=noted)


def check_writable(design: Design) -> None:
    if command := protocol_of(design).made_by:
        raise InputError(
            f"A {design.protocol} study takes paragraphs, not questions. '{command}' writes them."
        )


def check_models(design: Design, home: Path) -> None:
    catalog = load_catalog(home)
    unfitted = [name for name in design.simulated_readers if not load_fitting(name, catalog)]
    for model in (*unfitted, design.simulated_grader, design.grader):
        if model not in (OFFLINE, LOCAL):
            catalog.model(model)


def choose_questions(
    questions: list[Question], source: Source, design: Design, home: Path, own: Iterable[str]
) -> Material:
    check_writable(design)
    catalog = load_catalog(home)
    for policy in sorted(set(source.policies) - set(own)):
        catalog.policy(policy)
    if source.split:
        from pipeline.questions.loading import in_split  # It loads pandas.

        questions = in_split(questions, source.split, str(source.questions))
    if source.sample:
        if source.sample > len(questions):
            raise InputError(
                f"{source.questions}: cannot sample {source.sample} of {len(questions)} questions"
            )
        questions = random.Random(design.seed).sample(questions, source.sample)
    return Material(questions=with_queries(questions), policies=source.policies)


def add_or_correct(
    session: Session, study: Study, material: Material, *, open_it: bool, correct: bool
) -> tuple[Batch | None, str]:
    """Make a batch of what is new, if anything is, and say all that was done.

    A paragraph that differs from the study's replaces it if that is withdrawn, or with `correct`.
    """
    lock_study(session, study.id)
    found, batch, done = compare(session, study.id, material.paragraphs), None, []
    if found.in_use and not correct:
        first = found.in_use[0]
        raise ConflictError(
            f"Study '{study.name}' already has a paragraph by '{first.condition}' for question "
            f"'{first.question.id}', and it differs ({len(found.in_use)} such in all). Choose to "
            "correct them (--correct), or give the policies new names."
        )
    # Of all rows, so that a change to a question is refused even where its paragraph has none.
    store_questions(session, study, (p.question for p in material.paragraphs))
    if found.unchanged and not (found.new or found.changed):
        raise ConflictError(f"Study '{study.name}' already has a paragraph just like each one.")
    if found.changed:
        done.append(replace_items(session, study, found.changed, "corrected from a file"))
    if found.new or material.questions:
        batch = add_batch(session, study, replace(material, paragraphs=found.new), open_it=open_it)
        done.append(f"Batch {batch.number} is added{', and open' if batch.opened_at else ''}.")
    if found.unchanged:
        done.append(f"Left {counted(found.unchanged, 'paragraph')} unchanged.")
    return batch, " ".join(done)


def add_batch(session: Session, study: Study, material: Material, *, open_it: bool) -> Batch:
    if material.questions:
        return generate_batch(
            session, study, material.questions, material.policies, open_when_written=open_it
        )
    batch = import_batch(session, study, material.paragraphs)
    if open_it:
        change_batch(session, batch, "open")
    return batch
