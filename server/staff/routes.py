from fastapi import APIRouter, Depends, HTTPException, Response

from server.staff import service
from server.staff.access import COOKIE, Staff, sent_by_staff
from server.staff.models import TokenKind
from server.web import Db, page, redirect, set_cookie

SPENT_LINK = "That sign-in link has been used or has expired."

pages = APIRouter(prefix="/staff")


# Opening the link only shows a button, so that a chat program's preview does not use it up.
@pages.get("/sign-in/{token}")
def offer_sign_in(database: Db, token: str) -> Response:
    with database.read() as session:
        member = service.find_member(session, token, TokenKind.LINK)
        if member is None:
            raise HTTPException(401, SPENT_LINK)
        return page("staff/sign_in.html", name=member.name)


@pages.post("/sign-in/{token}")
def sign_in(database: Db, token: str) -> Response:
    with database.write() as session:
        member_id = service.use_up(session, token, TokenKind.LINK)
        if member_id is None:
            raise HTTPException(401, SPENT_LINK)
        cookie = service.issue_token(session, member_id, TokenKind.SESSION)
    response = redirect("/staff")
    seconds = int(service.LIFETIMES[TokenKind.SESSION].total_seconds())
    set_cookie(response, database, COOKIE, cookie, "/staff", seconds)
    return response


@pages.post("/sign-out", dependencies=[Depends(sent_by_staff)])
def sign_out(database: Db, staff: Staff) -> Response:
    with database.write() as session:
        service.use_up(session, staff.token, TokenKind.SESSION)
    response = redirect("/")
    response.delete_cookie(COOKIE, path="/staff")
    return response
