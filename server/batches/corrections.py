"""Replaces paragraphs by new versions. An earlier one keeps its forecasts, and is withdrawn."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from sqlalchemy import insert, select
from sqlalchemy.orm import Session, aliased

from pipeline.paragraphs import Paragraph
from server.batches.items import as_source, store_items, store_questions
from server.batches.service import is_being_written, queue_simulated_reading
from server.core.errors import ConflictError
from server.core.wording import counted
from server.readers.models import Place
from server.studies.models import Batch, BatchState, Item, Policy, Question, Study, is_latest

Correction = tuple[Item, Paragraph]


@dataclass
class Comparison:
    """A file's paragraphs, set against those that the study has."""

    new: list[Paragraph] = field(default_factory=list)
    changed: list[Correction] = field(default_factory=list)
    unchanged: int = 0

    @property
    def in_use(self) -> list[Paragraph]:
        """Those that would replace a paragraph that is not withdrawn."""
        return [paragraph for item, paragraph in self.changed if not item.withdrawn_reason]


def compare(session: Session, study_id: int, paragraphs: Sequence[Paragraph]) -> Comparison:
    latest = (
        select(Question.key, Policy.name, Item.id)
        .join_from(Item, Question)
        .join(Policy, Policy.id == Item.policy_id)
        .where(Question.study_id == study_id, is_latest())
    )
    stored = {(key, policy): item_id for key, policy, item_id in session.execute(latest)}
    found = Comparison()
    for paragraph in paragraphs:
        if (item_id := stored.get((paragraph.question.id, paragraph.condition))) is None:
            found.new.append(paragraph)
        elif _differs(item := session.get_one(Item, item_id), paragraph):
            found.changed.append((item, paragraph))
        else:
            found.unchanged += 1
    return found


def correct_text(session: Session, study: Study, item: Item, text: str, reason: str) -> str:
    """The provenance stays, and says that the words are no longer the policy's alone."""
    if not item.paragraph:
        raise ConflictError("That is a control, which has no paragraph to correct.")
    policy = session.get_one(Policy, item.policy_id)
    name, asked = policy.unstyled_name or policy.name, as_source(item.question)
    if not _differs(item, Paragraph(name, asked, text)):
        raise ConflictError("That is the paragraph as it stands, so there is nothing to correct.")
    provenance = item.provenance | {"corrected": True}
    paragraph = Paragraph(name, asked, text, provenance, policy.style or "")
    return replace_items(session, study, [(item, paragraph)], reason)


def replace_items(
    session: Session, study: Study, corrections: Sequence[Correction], reason: str
) -> str:
    """Give each new version the earlier one's batch, target and chance. Say what was done."""
    done = f"Corrected {counted(len(corrections), 'paragraph')}."
    question_ids = store_questions(session, study, (p.question for _, p in corrections))
    by_batch: dict[int, list[Correction]] = defaultdict(list)
    for item, paragraph in corrections:
        by_batch[item.batch_id].append((item, paragraph))
        item.withdrawn_reason = f"replaced by a later version ({item.withdrawn_reason or reason})"
    for batch_id, own in by_batch.items():
        batch = session.get_one(Batch, batch_id)
        store_items(session, batch, [p for _, p in own], question_ids, [item for item, _ in own])
        _copy_places(session, batch)
        if batch.state == BatchState.CLOSED:
            done += f" Reopen batch {batch.number} to have the new text read."
        elif not is_being_written(session, batch):
            queue_simulated_reading(session, batch)
    return done


def _differs(item: Item, paragraph: Paragraph) -> bool:
    """Not in line endings, nor by a column that the file leaves out."""
    same_text = item.paragraph.strip().splitlines() == paragraph.text.strip().splitlines()
    return not same_text or item.provenance | paragraph.provenance != item.provenance


def _copy_places(session: Session, batch: Batch) -> None:
    """For each version that has no places, free ones like those of the version before."""
    later, its_place = aliased(Item), aliased(Place)
    follows = (later.question_id == Item.question_id) & (later.policy_id == Item.policy_id)
    same = ["slot", "rehearsal", "rank", "batch_id", "policy_id", "question_id"]
    copies = (
        select(later.id, *(getattr(Place, name) for name in same))
        .join_from(Place, Item, Item.id == Place.item_id)
        .join(later, follows & (later.version == Item.version + 1))
        .where(Item.batch_id == batch.id, Item.withdrawn_reason.is_not(None), ~Place.rehearsal)
        .where(~select(its_place.id).filter_by(item_id=later.id).exists())
    )
    session.execute(insert(Place).from_select(["item_id", *same], copies))
