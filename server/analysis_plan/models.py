from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from server.core.columns import Base, CreatedAt


class FrozenPlan(Base):
    """One version of a study's analysis plan. Append-only, by trigger."""

    __tablename__ = "analysis_plans"

    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id"), primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    text: Mapped[str]  # as it is downloaded and hashed; it ends with the settings
    stored_design: Mapped[str] = mapped_column("design")  # the study's, at the time
    created_at: Mapped[CreatedAt]
