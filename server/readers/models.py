from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple

from sqlalchemy import CheckConstraint, ForeignKey, ForeignKeyConstraint, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from server.core.columns import Base, CreatedAt, Id, new_token, one_of, only_where
from server.studies.models import Item, Study


class ReaderKind(StrEnum):
    HUMAN = "human"
    SIMULATED = "simulated"
    MODEL = "model"
    SCRIPTED = "scripted"
    PREVIEW = "preview"  # staff trying the pages: takes no place, and is in no table or report


class Reader(Base):
    __tablename__ = "readers"
    __table_args__ = (UniqueConstraint("study_id", "kind", "name"), one_of("kind", ReaderKind))

    id: Mapped[Id]
    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id"))
    kind: Mapped[str]
    name: Mapped[str]  # a person's pseudonym, or a simulated reader's name
    qualification: Mapped[str | None]  # the digest of the qualification that they passed
    arm: Mapped[str | None]  # between subjects: the name of the one policy that they see
    # Two separate decisions: what the analysis counts, and who is paid.
    excluded_reason: Mapped[str | None]
    pay_refused_reason: Mapped[str | None]
    withdrawn_at: Mapped[datetime | None]
    created_at: Mapped[CreatedAt]

    study: Mapped[Study] = relationship(lazy="joined", innerjoin=True)

    @property
    def rehearsing(self) -> bool:
        return self.kind == ReaderKind.SCRIPTED


class VisitState(StrEnum):
    ARRIVED = "arrived"
    DECLINED = "declined"
    TRAINING = "training"  # at the practice or the qualification
    NOT_QUALIFIED = "not_qualified"
    WAITING = "waiting"  # consented, but holds no places: none were free, or the hold ran out
    HOLDING = "holding"
    FINISHED = "finished"
    WITHDRAWN = "withdrawn"


class Client(NamedTuple):
    """Where a request comes from."""

    browser: str | None = None
    address: str | None = None


class Visit(Base):
    __tablename__ = "visits"
    __table_args__ = (
        UniqueConstraint("reader_id", "number"),
        Index("ix_visits_state_expires_at", "state", "expires_at"),
        one_of("state", VisitState),
        CheckConstraint(
            "state IN ('arrived', 'declined', 'withdrawn') OR consented_at IS NOT NULL",
            name="consent_first",
        ),
    )

    id: Mapped[Id]
    reader_id: Mapped[int] = mapped_column(ForeignKey("readers.id"))
    number: Mapped[int]
    token: Mapped[str] = mapped_column(unique=True, default=new_token)
    state: Mapped[str] = mapped_column(default=VisitState.ARRIVED)
    created_at: Mapped[CreatedAt]
    consented_at: Mapped[datetime | None]
    design_version: Mapped[int | None]  # the wording that they consented under
    briefed_at: Mapped[datetime | None]  # when they left the instructions
    qualified_at: Mapped[datetime | None]  # when nothing more stood between them and the tasks
    started_at: Mapped[datetime | None]  # when they went on to the tasks
    expires_at: Mapped[datetime | None]
    finished_at: Mapped[datetime | None]
    debriefed_at: Mapped[datetime | None]
    browser: Mapped[str | None]  # the one in which the reader first consented
    address: Mapped[str | None]  # a hash, and only while it holds places

    reader: Mapped[Reader] = relationship(lazy="joined", innerjoin=True)

    client = Client()  # of the request in hand; not stored

    @property
    def in_own_browser(self) -> bool:
        return self.browser == self.client.browser


class TaskKind(StrEnum):
    ITEM = "item"
    PRACTICE = "practice"
    QUALIFICATION = "qualification"
    ATTENTION = "attention"
    KNOWN_ANSWER = "known_answer"


TRAINING = (TaskKind.PRACTICE, TaskKind.QUALIFICATION)
CHECKS = (TaskKind.ATTENTION, TaskKind.KNOWN_ANSWER)


class AssignmentState(StrEnum):
    HELD = "held"
    ANSWERED = "answered"
    SKIPPED = "skipped"
    RELEASED = "released"


class Assignment(Base):
    """One task of a visit: an item, or a gold task whose right response is known."""

    __tablename__ = "assignments"
    __table_args__ = (
        UniqueConstraint("reader_id", "question_id", name="uq_assignments_question_met_once"),
        UniqueConstraint("visit_id", "position"),
        UniqueConstraint("id", "item_id"),
        one_of("state", AssignmentState),
        one_of("kind", TaskKind),
        CheckConstraint(
            "(kind = 'item') = (item_id IS NOT NULL AND question_id IS NOT NULL AND probe IS NULL)",
            name="item_or_probe",
        ),
    )

    id: Mapped[Id]
    visit_id: Mapped[int] = mapped_column(ForeignKey("visits.id"))
    reader_id: Mapped[int] = mapped_column(ForeignKey("readers.id"))
    kind: Mapped[str] = mapped_column(default=TaskKind.ITEM)
    item_id: Mapped[int | None] = mapped_column(ForeignKey("items.id"))
    question_id: Mapped[int | None] = mapped_column(ForeignKey("questions.id"))
    gold: Mapped[dict[str, Any] | None] = mapped_column("probe")  # a `GoldTask`
    position: Mapped[int]
    # What the form carries. Random, since row ids follow the order of policies.
    token: Mapped[str] = mapped_column(unique=True, default=new_token)
    state: Mapped[str] = mapped_column(default=AssignmentState.HELD)
    shown_at: Mapped[datetime | None]
    # Answered and locked; the reader has yet to see the feedback, or to grade themselves.
    in_review: Mapped[bool] = mapped_column(default=False)
    browser: Mapped[str | None]  # the one that answered: no other is shown the answer

    item: Mapped[Item | None] = relationship()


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
            **only_where("assignment_id IS NOT NULL"),
        ),
        Index(
            "ix_places_free",
            "batch_id",
            "rehearsal",
            "policy_id",
            "rank",
            **only_where("assignment_id IS NULL"),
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
        Index(
            "ix_forecasts_from_visits",
            "reader_id",
            "created_at",
            "assignment_id",
            **only_where("assignment_id IS NOT NULL"),
        ),
        CheckConstraint("confidence BETWEEN 0 AND 1", name="confidence_in_range"),
        CheckConstraint("no_answer = (confidence IS NULL)", name="confidence_or_no_answer"),
    )

    id: Mapped[Id]
    item_id: Mapped[int] = mapped_column(ForeignKey("items.id"))
    reader_id: Mapped[int] = mapped_column(ForeignKey("readers.id"), index=True)
    assignment_id: Mapped[int | None] = mapped_column(ForeignKey("assignments.id"), unique=True)
    answer: Mapped[str]
    answer_key: Mapped[str]
    confidence: Mapped[float | None]
    no_answer: Mapped[bool]
    seconds: Mapped[float | None]
    # Grounds for flags. The first two come from the browser, if it runs scripts.
    pasted: Mapped[bool] = mapped_column(default=False)
    seconds_away: Mapped[float] = mapped_column(default=0)
    in_paragraph: Mapped[bool] = mapped_column(default=True)
    design_version: Mapped[int]
    created_at: Mapped[CreatedAt]


class FailedReading(Base):
    """Why a simulated reader has no forecast for an item. A later try may still give one."""

    __tablename__ = "failed_readings"

    item_id: Mapped[int] = mapped_column(ForeignKey("items.id"), primary_key=True)
    reader_id: Mapped[int] = mapped_column(ForeignKey("readers.id"), primary_key=True)
    error: Mapped[str]


# Every forecast by a person meets this. Saying so tells Postgres that they are the few, where it
# would otherwise take each reader to have as many as a simulated one, and scan them all.
FROM_A_VISIT = Forecast.assignment_id.is_not(None)
