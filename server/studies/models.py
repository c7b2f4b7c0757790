import json
from datetime import datetime
from enum import StrEnum
from functools import lru_cache
from typing import Any

from sqlalchemy import (
    CheckConstraint,
    ColumnElement,
    ForeignKey,
    Index,
    UniqueConstraint,
    false,
    func,
    select,
)
from sqlalchemy.orm import Mapped, aliased, mapped_column, relationship

from pipeline.policies.specs import OFFLINE
from server.core.columns import Base, CreatedAt, Id, one_of, only_where
from server.studies.design import Design
from server.studies.language import still_fitting


@lru_cache(maxsize=64)
def parse_design(stored: str) -> Design:
    """A design is stored whole, so one that lacks a key predates it, and goes on without."""
    content = json.loads(stored)
    content.setdefault("markdown", False)
    content.setdefault("quality", {}).setdefault("multiple_choice", False)
    content.setdefault("grader", OFFLINE)
    content["strings"] = still_fitting(content.get("strings", {}))
    return Design.model_validate(content)


def study_path(slug: str) -> str:
    return f"/s/{slug}"


class Study(Base):
    __tablename__ = "studies"

    id: Mapped[Id]
    name: Mapped[str] = mapped_column(unique=True)
    # Random, since a name such as "calibrated-vs-baseline" would tell readers too much.
    slug: Mapped[str] = mapped_column(unique=True)
    stored_design: Mapped[str] = mapped_column("design")  # JSON
    design_version: Mapped[int] = mapped_column(default=1)
    created_at: Mapped[CreatedAt]
    deleted_at: Mapped[datetime | None]

    batches: Mapped[list["Batch"]] = relationship(
        primaryjoin="(Batch.study_id == Study.id) & ~Batch.discarded",
        back_populates="study",
        order_by="Batch.number",
    )

    @property
    def design(self) -> Design:
        return parse_design(self.stored_design)

    @property
    def frozen(self) -> bool:
        return any(batch.opened_at for batch in self.batches)

    @property
    def batches_in_play(self) -> list["Batch"]:
        """Those that have opened or, until one has, the drafts. Reports and previews have these."""
        opened = [batch for batch in self.batches if batch.opened_at]
        return opened or [batch for batch in self.batches if batch.state == BatchState.DRAFT]

    @property
    def path(self) -> str:
        return study_path(self.slug)


NOT_DELETED = Study.deleted_at.is_(None)


class EarlierDesign(Base):
    """A version that readers may have seen, and that later wording replaced."""

    __tablename__ = "earlier_designs"

    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id"), primary_key=True)
    version: Mapped[int] = mapped_column(primary_key=True)
    stored_design: Mapped[str] = mapped_column("design")

    @property
    def design(self) -> Design:
        return parse_design(self.stored_design)


class Upload(Base):
    """A file that has been previewed, and is not part of the study until it is confirmed."""

    __tablename__ = "uploads"

    id: Mapped[Id]
    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id"))
    kind: Mapped[str]
    name: Mapped[str]
    content: Mapped[bytes]
    preview: Mapped[dict[str, Any]]
    created_at: Mapped[CreatedAt]


class BatchState(StrEnum):
    DRAFT = "draft"
    OPEN = "open"
    PAUSED = "paused"
    CLOSED = "closed"


class Batch(Base):
    __tablename__ = "batches"
    __table_args__ = (UniqueConstraint("study_id", "number"), one_of("state", BatchState))

    id: Mapped[Id]
    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id"))
    number: Mapped[int]
    state: Mapped[str] = mapped_column(default=BatchState.DRAFT)
    seed: Mapped[int]
    questions: Mapped[int]  # how many it was made with
    extra_readers: Mapped[int] = mapped_column(default=0)  # the most that top-ups added to an item
    created_at: Mapped[CreatedAt]
    opened_at: Mapped[datetime | None]
    last_open_at: Mapped[datetime | None]  # of one that has paused or closed
    # Its rows stay, since the simulated forecasts among them are append-only.
    discarded: Mapped[bool] = mapped_column(default=False, server_default=false())

    study: Mapped[Study] = relationship(back_populates="batches")


class Question(Base):
    __tablename__ = "questions"
    __table_args__ = (UniqueConstraint("study_id", "key"),)

    id: Mapped[Id]
    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id"))
    key: Mapped[str]  # the user's own question_id
    text: Mapped[str]
    answers: Mapped[list[str]]
    options: Mapped[list[str]]
    query: Mapped[str | None]
    topic: Mapped[str | None]
    # With the only batch that had it. Its key is changed, so that another can take that.
    discarded: Mapped[bool] = mapped_column(default=False, server_default=false())


class Policy(Base):
    """One condition: a policy, in one style where styles are varied."""

    __tablename__ = "policies"
    __table_args__ = (UniqueConstraint("study_id", "name"),)

    id: Mapped[Id]
    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id"))
    name: Mapped[str]
    style: Mapped[str | None]
    unstyled_name: Mapped[str | None]

    @property
    def arm(self) -> str:
        """Between subjects, a policy's styles still vary within its readers."""
        return self.unstyled_name or self.name


POLICY_NAME = func.coalesce(Policy.unstyled_name, Policy.name)


class Item(Base):
    __tablename__ = "items"
    __table_args__ = (
        UniqueConstraint("question_id", "policy_id", "version"),
        CheckConstraint("target >= 0", name="target_not_negative"),
        CheckConstraint("inclusion_probability BETWEEN 0 AND 1", name="chance_in_range"),
        # These two let a batch be counted without reading its paragraphs.
        Index("ix_items_tally", "batch_id", "policy_id", "target"),
        Index("ix_items_withdrawn", "batch_id", **only_where("withdrawn_reason IS NOT NULL")),
    )

    id: Mapped[Id]
    batch_id: Mapped[int] = mapped_column(ForeignKey("batches.id"), index=True)
    question_id: Mapped[int] = mapped_column(ForeignKey("questions.id"))
    policy_id: Mapped[int] = mapped_column(ForeignKey("policies.id"))
    paragraph: Mapped[str]
    provenance: Mapped[dict[str, Any]]
    # A correction is the next version. Null in a discarded batch, so that it blocks no other.
    version: Mapped[int | None] = mapped_column(server_default="1")
    withdrawn_reason: Mapped[str | None]
    # Both are set when the batch opens.
    target: Mapped[int | None]
    inclusion_probability: Mapped[float | None]

    question: Mapped[Question] = relationship()


KEPT = Item.version.is_not(None)
HAS_TEXT = Item.paragraph != ""  # a control has none


def is_latest() -> ColumnElement[bool]:
    """A condition on Item: it is neither discarded nor replaced."""
    later = aliased(Item)
    same = (later.question_id == Item.question_id, later.policy_id == Item.policy_id)
    return KEPT & ~select(later.id).where(*same, later.version > Item.version).exists()


class StoredReport(Base):
    """The latest report on a study. Only a cache: it can always be built again."""

    __tablename__ = "reports"

    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id"), primary_key=True)
    include_excluded: Mapped[bool] = mapped_column(primary_key=True)
    # What it was built from, as `reports.service.Sources` names it.
    decisions: Mapped[str]
    readings: Mapped[str]
    html: Mapped[str]
    json: Mapped[str]
    created_at: Mapped[CreatedAt]
