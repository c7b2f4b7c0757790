from datetime import datetime
from enum import StrEnum

from sqlalchemy import (
    CheckConstraint,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    UniqueConstraint,
    text,
)
from sqlalchemy.orm import Mapped, mapped_column, relationship

from server.columns import Base, CreatedAt, Id, new_token, one_of
from server.studies.models import Item, Study


class ReaderKind(StrEnum):
    HUMAN = "human"
    SIMULATED = "simulated"
    MODEL = "model"
    SCRIPTED = "scripted"


class Reader(Base):
    __tablename__ = "readers"
    __table_args__ = (UniqueConstraint("study_id", "kind", "name"), one_of("kind", ReaderKind))

    id: Mapped[Id]
    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id"))
    kind: Mapped[str]
    name: Mapped[str]  # a person's pseudonym, or a simulated reader's name
    created_at: Mapped[CreatedAt]

    study: Mapped[Study] = relationship(lazy="joined", innerjoin=True)

    @property
    def rehearsing(self) -> bool:
        return self.kind == ReaderKind.SCRIPTED


class VisitState(StrEnum):
    ARRIVED = "arrived"
    DECLINED = "declined"
    WAITING = "waiting"  # consented, but holds no places: none were free, or the hold ran out
    HOLDING = "holding"
    FINISHED = "finished"


class Visit(Base):
    __tablename__ = "visits"
    __table_args__ = (
        UniqueConstraint("reader_id", "number"),
        Index("ix_visits_state_expires_at", "state", "expires_at"),
        one_of("state", VisitState),
        CheckConstraint(
            "state IN ('arrived', 'declined') OR consented_at IS NOT NULL", name="consent_first"
        ),
    )

    id: Mapped[Id]
    reader_id: Mapped[int] = mapped_column(ForeignKey("readers.id"))
    number: Mapped[int]
    token: Mapped[str] = mapped_column(unique=True, default=new_token)
    state: Mapped[str] = mapped_column(default=VisitState.ARRIVED)
    created_at: Mapped[CreatedAt]
    consented_at: Mapped[datetime | None]
    started_at: Mapped[datetime | None]  # when the reader left the instructions
    expires_at: Mapped[datetime | None]
    finished_at: Mapped[datetime | None]

    reader: Mapped[Reader] = relationship(lazy="joined", innerjoin=True)


class AssignmentState(StrEnum):
    HELD = "held"
    ANSWERED = "answered"
    SKIPPED = "skipped"
    RELEASED = "released"


class Assignment(Base):
    __tablename__ = "assignments"
    __table_args__ = (
        UniqueConstraint("reader_id", "question_id", name="uq_assignments_question_met_once"),
        UniqueConstraint("visit_id", "position"),
        UniqueConstraint("id", "item_id"),
        one_of("state", AssignmentState),
    )

    id: Mapped[Id]
    visit_id: Mapped[int] = mapped_column(ForeignKey("visits.id"))
    reader_id: Mapped[int] = mapped_column(ForeignKey("readers.id"))
    item_id: Mapped[int] = mapped_column(ForeignKey("items.id"))
    question_id: Mapped[int] = mapped_column(ForeignKey("questions.id"))
    position: Mapped[int]
    # What the form carries. Random, since row ids follow the order of policies.
    token: Mapped[str] = mapped_column(unique=True, default=new_token)
    state: Mapped[str] = mapped_column(default=AssignmentState.HELD)
    shown_at: Mapped[datetime | None]

    item: Mapped[Item] = relationship()


class Place(Base):
    """One wanted reading. An item has `target` rows and each takes one holder, so none overfills.

    Rehearsals have places of their own, so scripted readers never use up a person's.
    """

    __tablename__ = "places"
    __table_args__ = (
        UniqueConstraint("item_id", "rehearsal", "slot"),
        ForeignKeyConstraint(
            ["assignment_id", "item_id"], ["assignments.id", "assignments.item_id"]
        ),
        Index(
            "uq_places_one_per_assignment",
            "assignment_id",
            unique=True,
            sqlite_where=text("assignment_id IS NOT NULL"),
            postgresql_where=text("assignment_id IS NOT NULL"),
        ),
        Index(
            "ix_places_free",
            "batch_id",
            "rehearsal",
            "policy_id",
            "rank",
            sqlite_where=text("assignment_id IS NULL"),
            postgresql_where=text("assignment_id IS NULL"),
        ),
    )

    id: Mapped[Id]
    item_id: Mapped[int] = mapped_column(ForeignKey("items.id"))
    slot: Mapped[int]
    rehearsal: Mapped[bool]
    rank: Mapped[float]
    assignment_id: Mapped[int | None]
    # Copied from the item, so that finding free places reads this table alone.
    batch_id: Mapped[int] = mapped_column(ForeignKey("batches.id"))
    policy_id: Mapped[int] = mapped_column(ForeignKey("policies.id"))
    question_id: Mapped[int] = mapped_column(ForeignKey("questions.id"))


class Forecast(Base):
    """Append-only, by trigger. One whose assignment holds no place is surplus."""

    __tablename__ = "forecasts"
    __table_args__ = (
        UniqueConstraint("item_id", "reader_id"),
        CheckConstraint("confidence BETWEEN 0 AND 1", name="confidence_in_range"),
        CheckConstraint("no_answer = (confidence IS NULL)", name="confidence_or_no_answer"),
    )

    id: Mapped[Id]
    item_id: Mapped[int] = mapped_column(ForeignKey("items.id"))
    reader_id: Mapped[int] = mapped_column(ForeignKey("readers.id"), index=True)
    assignment_id: Mapped[int | None] = mapped_column(ForeignKey("assignments.id"), unique=True)
    answer: Mapped[str]
    confidence: Mapped[float | None]
    no_answer: Mapped[bool]
    seconds: Mapped[float | None]
    design_version: Mapped[int]
    created_at: Mapped[CreatedAt]
