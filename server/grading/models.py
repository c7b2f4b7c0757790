from enum import StrEnum

from sqlalchemy import CheckConstraint, ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from server.core.columns import Base, CreatedAt, Id, one_of, only_where


class GradeSource(StrEnum):
    AUTO = "auto"  # stored with the forecast: for a person's, by the rules
    MODEL = "model"  # added by the worker, in place of the rules' grade
    SELF = "self"


class Grade(Base):
    """Append-only, by trigger."""

    __tablename__ = "grades"
    __table_args__ = (
        UniqueConstraint("forecast_id", "source"),
        one_of("source", GradeSource),
        Index("ix_grades_doubtful", "forecast_id", **only_where("doubtful")),
    )

    id: Mapped[Id]
    forecast_id: Mapped[int] = mapped_column(ForeignKey("forecasts.id"))
    correct: Mapped[bool]
    doubtful: Mapped[bool]  # the grader is unsure, or a reader's own grade differs from it
    source: Mapped[str]
    reason: Mapped[str]
    grader: Mapped[str | None]  # by name. Null: the reader, or a release that did not record it
    created_at: Mapped[CreatedAt]


class SideAnswer(Base):
    """An answer that is graded as a forecast's is, but is no forecast.

    With an assignment, it is a reader's at a stage that is locked before the forecast. Without,
    it is a paragraph's own. By trigger, only the columns after `created_at` can change.
    """

    __tablename__ = "side_answers"
    __table_args__ = (
        UniqueConstraint("assignment_id", "origin"),
        Index(
            "uq_side_answers_one_per_paragraph",
            "item_id",
            unique=True,
            **only_where("assignment_id IS NULL AND NOT replaced"),
        ),
        CheckConstraint("confidence BETWEEN 0 AND 1", name="confidence_in_range"),
    )

    id: Mapped[Id]
    item_id: Mapped[int | None] = mapped_column(ForeignKey("items.id"), index=True)  # null: gold
    assignment_id: Mapped[int | None] = mapped_column(ForeignKey("assignments.id"))
    origin: Mapped[str]  # the stage, or who found the answer in the paragraph
    answer: Mapped[str]
    answer_key: Mapped[str]
    confidence: Mapped[float | None]
    seconds: Mapped[float | None]
    pasted: Mapped[bool] = mapped_column(default=False)
    seconds_away: Mapped[float] = mapped_column(default=0)
    correct: Mapped[bool]
    doubtful: Mapped[bool]
    reason: Mapped[str]
    created_at: Mapped[CreatedAt]
    # The worker's grade, in place of the one above.
    grader: Mapped[str | None]
    model_correct: Mapped[bool | None]
    model_doubtful: Mapped[bool | None]
    replaced: Mapped[bool] = mapped_column(default=False)  # by a better reading of the paragraph


class Verdict(Base):
    """A staff member's grade of an answer to a question, whoever gave it or gives it later."""

    __tablename__ = "verdicts"
    __table_args__ = (Index("ix_verdicts_question_id_answer_key", "question_id", "answer_key"),)

    id: Mapped[Id]
    question_id: Mapped[int] = mapped_column(ForeignKey("questions.id"))
    answer_key: Mapped[str]
    correct: Mapped[bool]
    member_id: Mapped[int] = mapped_column(ForeignKey("staff.id"))
    created_at: Mapped[CreatedAt]
