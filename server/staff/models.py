from datetime import datetime
from enum import StrEnum

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column, relationship

from server.columns import Base, CreatedAt, Id, one_of


class Member(Base):
    __tablename__ = "staff"

    id: Mapped[Id]
    name: Mapped[str] = mapped_column(unique=True)
    created_at: Mapped[CreatedAt]


class TokenKind(StrEnum):
    LINK = "link"
    SESSION = "session"
    API = "api"


class Token(Base):
    __tablename__ = "staff_tokens"
    __table_args__ = (one_of("kind", TokenKind),)

    id: Mapped[Id]
    member_id: Mapped[int] = mapped_column(ForeignKey("staff.id"), index=True)
    kind: Mapped[str]
    digest: Mapped[str] = mapped_column(unique=True)  # the token itself is never stored
    created_at: Mapped[CreatedAt]
    expires_at: Mapped[datetime]

    member: Mapped[Member] = relationship()
