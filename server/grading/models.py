from enum import StrEnum

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column, relationship

from server.columns import Base, CreatedAt, Id, one_of
from server.reading.models import Forecast


class GradeSource(StrEnum):
    """Weakest first: a later member overrules an earlier one."""

    AUTO = "auto"
    SELF = "self"
    STAFF = "staff"


class Grade(Base):
    """Append-only, by trigger."""

    __tablename__ = "grades"
    __table_args__ = (one_of("source", GradeSource),)

    id: Mapped[Id]
    forecast_id: Mapped[int] = mapped_column(ForeignKey("forecasts.id"), index=True)
    correct: Mapped[bool]
    doubtful: Mapped[bool]
    source: Mapped[str]
    reason: Mapped[str]
    created_at: Mapped[CreatedAt]

    forecast: Mapped[Forecast] = relationship()
