"""What every route needs: the database, templates, cookies and form tokens."""

import hashlib
import hmac
import re
from functools import cache
from typing import Annotated, Any

from fastapi import Depends, HTTPException, Path, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from server.core.database import Database
from server.core.fields import LARGEST_ID, LONGEST_ANSWER
from server.core.markup import prose_html, reply_html
from server.core.money import minor
from server.core.resources import resource_folder
from server.core.translation import _, money, ngettext, percent, spoken
from server.core.wording import counted

TOKEN = re.compile(r"[0-9a-f]{32}")


async def _database(request: Request) -> Database:
    database: Database = request.app.state.database
    return database


Db = Annotated[Database, Depends(_database)]
RowId = Annotated[int, Path(ge=1, le=LARGEST_ID)]


@cache
def static_url(name: str) -> str:
    """Named by its content, so that browsers can keep it and still see an upgrade."""
    content = (resource_folder("templates") / "static" / name).read_bytes()
    return f"/static/{name}?v={hashlib.sha256(content).hexdigest()[:10]}"


template_loader = FileSystemLoader(resource_folder("templates"))  # protocols add their folders
templates = Environment(
    loader=template_loader,
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
templates.filters["markdown"] = prose_html
templates.filters["reply"] = reply_html
templates.filters["number"] = "{:,}".format
templates.filters["counted"] = counted
templates.filters["minor"] = minor
templates.filters["money"] = money
templates.filters["time"] = "{:%Y-%m-%d %H:%M} UTC".format
templates.globals.update(_=_, ngettext=ngettext, percent=percent, spoken=spoken)
templates.globals["static_url"] = static_url
templates.globals["longest_answer"] = LONGEST_ANSWER


def page(template: str, status: int = 200, /, **context: Any) -> HTMLResponse:
    return HTMLResponse(templates.get_template(template).render(context), status)


def redirect(path: str) -> RedirectResponse:
    return RedirectResponse(path, 303)


def refuse_other_sites(request: Request) -> None:
    """For forms that come before any cookie, and so can carry no form token."""
    relation = request.headers.get("sec-fetch-site")
    if relation is None and (origin := request.headers.get("origin")):  # older browsers, and http
        ours = (request.app.state.database.settings.base_url, str(request.base_url).rstrip("/"))
        relation = "same-origin" if origin in ours else "cross-site"
    if relation in ("cross-site", "same-site"):
        raise HTTPException(403, _("That form came from another site. Open your link again."))


def set_cookie(
    response: Response, database: Database, name: str, token: str, path: str, seconds: int
) -> None:
    # Lax, not Strict: readers arrive by a link on another site.
    secure = database.settings.secure
    response.set_cookie(
        name, token, max_age=seconds, path=path, secure=secure, httponly=True, samesite="lax"
    )


def token_cookie(request: Request, name: str) -> str | None:
    value = request.cookies.get(name, "")
    return value if TOKEN.fullmatch(value) else None


def form_token(cookie: str) -> str:
    """Proof that a form came from our page: only the cookie's holder can derive it."""
    return hmac.new(cookie.encode(), b"form", hashlib.sha256).hexdigest()[:32]


def check_form_token(cookie: str, given: str) -> None:
    if not hmac.compare_digest(form_token(cookie).encode(), given.encode()):
        raise HTTPException(
            403,
            _(
                "This page is out of date, so nothing was saved. "
                "Go back and reload it, or open your link again."
            ),
        )
