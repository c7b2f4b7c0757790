from typing import Any

from sqlalchemy import CheckConstraint, ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from server.core.columns import Base, CreatedAt, Id


class Reply(Base):
    """One reader's answers to one questionnaire, by each question's name."""

    __tablename__ = "questionnaire_replies"
    __table_args__ = (
        UniqueConstraint("reader_id", "part"),
        CheckConstraint("part IN ('before', 'after')", name="known_part"),
    )

    id: Mapped[Id]
    reader_id: Mapped[int] = mapped_column(ForeignKey("readers.id"))
    part: Mapped[str]
    design_version: Mapped[int]  # the wording that they saw
    # A list for each: a scale's points, the options ticked (both from 1), or the number typed.
    answers: Mapped[dict[str, Any]]
    # Apart, since it may identify its writer. Analysts get it once it is released.
    free_text: Mapped[dict[str, Any] | None]
    released: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[CreatedAt]
