"""Sign-in links, sessions and API tokens. Whoever can run the command can make them."""

import hashlib
from datetime import timedelta

from sqlalchemy import ColumnElement, delete, select
from sqlalchemy.orm import Session

from analysis.errors import InputError
from server.columns import new_token, now
from server.errors import NotFoundError
from server.staff.models import Member, Token, TokenKind

LIFETIMES = {
    TokenKind.LINK: timedelta(days=1),
    TokenKind.SESSION: timedelta(days=14),
    TokenKind.API: timedelta(days=365),
}


def ensure_member(session: Session, name: str) -> Member:
    if not name.strip() or not name.isprintable():
        raise InputError("A staff member's name must be one line of printable text.")
    member = session.scalar(select(Member).filter_by(name=name)) or Member(name=name)
    session.add(member)
    session.flush()
    return member


def issue_token(session: Session, member_id: int, kind: TokenKind) -> str:
    token = new_token()
    expires_at = now() + LIFETIMES[kind]
    session.add(Token(member_id=member_id, kind=kind, digest=_digest(token), expires_at=expires_at))
    return token


def sign_in_path(session: Session, name: str) -> str:
    return f"/staff/sign-in/{issue_token(session, ensure_member(session, name).id, TokenKind.LINK)}"


def find_member(session: Session, token: str, kind: TokenKind) -> Member | None:
    return session.scalar(select(Member).join(Token).where(_is_live(token, kind)))


def use_up(session: Session, token: str, kind: TokenKind) -> int | None:
    """End a token and return its member's id. Of two who try at once, one gets None."""
    return session.scalar(delete(Token).where(_is_live(token, kind)).returning(Token.member_id))


def revoke_all(session: Session, name: str) -> None:
    member = session.scalar(select(Member).filter_by(name=name))
    if member is None:
        raise NotFoundError(f"There is no staff member named '{name}'.")
    session.execute(delete(Token).filter_by(member_id=member.id))


def _is_live(token: str, kind: TokenKind) -> ColumnElement[bool]:
    return (Token.digest == _digest(token)) & (Token.kind == kind) & (Token.expires_at > now())


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
