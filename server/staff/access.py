"""The dependencies that put a route behind the sign-in or an API token."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Form, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from server.staff.models import TokenKind
from server.staff.service import find_member
from server.web import Db, check_form_token, form_token, token_cookie

COOKIE = "hedgerow_staff"


@dataclass(frozen=True)
class SignedIn:
    name: str
    token: str

    @property
    def csrf(self) -> str:
        return form_token(self.token)


def signed_in(request: Request, database: Db) -> SignedIn:
    if token := token_cookie(request, COOKIE):
        with database.read() as session:
            if member := find_member(session, token, TokenKind.SESSION):
                return SignedIn(member.name, token)
    raise HTTPException(401, "You are not signed in.")


Staff = Annotated[SignedIn, Depends(signed_in)]


def sent_by_staff(staff: Staff, csrf: Annotated[str, Form()] = "") -> None:
    check_form_token(staff.token, csrf)


def api_token(
    database: Db,
    given: Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))],
) -> None:
    with database.read() as session:
        if given is None or find_member(session, given.credentials, TokenKind.API) is None:
            message = "Send 'Authorization: Bearer TOKEN', with one from 'hedgerow staff token'."
            raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})
