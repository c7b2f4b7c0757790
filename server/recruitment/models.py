from typing import Any

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from server.columns import Base, Id
from server.reading.models import Reader


class Identity(Base):
    """The only table that holds platform ids; all else knows a reader by pseudonym."""

    __tablename__ = "identities"
    __table_args__ = (UniqueConstraint("study_id", "rehearsal", "participant"),)

    id: Mapped[Id]
    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id"))
    reader_id: Mapped[int] = mapped_column(ForeignKey("readers.id"), unique=True)
    rehearsal: Mapped[bool]
    platform: Mapped[str]
    participant: Mapped[str]
    parameters: Mapped[dict[str, Any]]  # the platform's other ids, as they arrived

    reader: Mapped[Reader] = relationship()
