"""Puts the web application together."""

import logging
from http import HTTPStatus
from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from fastapi.exception_handlers import request_validation_exception_handler
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.gzip import GZipMiddleware
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from sqlalchemy import select
from sqlalchemy.exc import OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError
from starlette.exceptions import HTTPException

from analysis.errors import InputError
from server.console import routes as console
from server.console.forms import for_browsers, previous_staff_page
from server.database import Database
from server.errors import ConflictError, NotFoundError, PlatformError
from server.fields import describe_problem
from server.grading import routes as grading
from server.jobs import routes as jobs
from server.middleware import SecurityHeaders
from server.payments import routes as payments
from server.quality import routes as quality
from server.reading import routes as reading
from server.recruitment import routes as recruitment
from server.rehearsal import routes as rehearsal
from server.reports import routes as reports
from server.resources import resource_folder
from server.settings import load_settings
from server.staff import routes as staff
from server.staff import sign_in
from server.studies import batch_routes, item_routes
from server.studies import routes as studies
from server.web import Db, page

FEATURES = (
    studies,
    batch_routes,
    item_routes,
    jobs,
    rehearsal,
    recruitment,
    quality,
    grading,
    payments,
    reports,
    staff,
)
STAFF_PAGES = [
    *(feature.pages for feature in FEATURES if hasattr(feature, "pages")),
    *(for_browsers(feature.api) for feature in FEATURES),
]
LARGEST_BODY = 256 * 1024
HEADINGS = {
    400: "That did not work",
    403: "That did not work",
    404: "Page not found",
    409: "That cannot be done now",
    413: "That is too large",
    502: "Prolific did not confirm that",
    503: "Please try again in a moment",
}

MESSAGES = {
    404: "There is nothing at this address.",
    413: "A form can hold 256 KB of text, and a file 50 MB. Nothing was saved.",
}

logger = logging.getLogger(__name__)


def create_app(database: Database | None = None, *, scripted: bool = False) -> FastAPI:
    """With `scripted`, everyone who arrives is a scripted reader."""
    app = FastAPI(
        title="Hedgerow",
        version=version("hedgerow"),
        docs_url=None,
        redoc_url=None,
        max_body_size=LARGEST_BODY,
    )
    app.state.database = database or Database(load_settings())
    app.state.scripted = scripted

    for pages in (reading.pages, sign_in.pages, console.pages):
        app.include_router(pages, include_in_schema=False)
    for feature in FEATURES:
        app.include_router(feature.api, prefix="/api")
    app.include_router(batch_routes.file_api, prefix="/api")
    for pages in STAFF_PAGES:
        app.include_router(pages, prefix="/staff", include_in_schema=False)
    app.get("/", include_in_schema=False)(front_page)
    app.get("/healthz")(health)
    app.mount("/static", StaticFiles(directory=resource_folder("templates") / "static"))

    app.add_middleware(GZipMiddleware, minimum_size=4096, compresslevel=5)
    app.add_middleware(SecurityHeaders)
    app.exception_handler(HTTPException)(_on_http_error)
    app.exception_handler(InputError)(_on_refusal)
    app.exception_handler(PlatformError)(_on_refusal)
    app.exception_handler(RequestValidationError)(_on_invalid_request)
    app.exception_handler(OperationalError)(_on_outage)
    app.exception_handler(PoolTimeoutError)(_on_outage)
    return app


def front_page() -> Response:
    return page("front.html")


def health(database: Db) -> dict[str, str]:
    """Answers 200 when the database does."""
    with database.read() as session:
        session.execute(select(1))
    return {"status": "ok"}


def _error(request: Request, status: int, message: str) -> Response:
    if request.url.path.startswith(("/api/", "/healthz")):
        return JSONResponse({"detail": message}, status)
    heading = HEADINGS.get(status, HTTPStatus(status).phrase)
    if status == 401:
        return page("staff/sign_in.html", status, message=message)
    back = previous_staff_page(request) if request.url.path.startswith("/staff") else None
    return page("error.html", status, heading=heading, message=message, back=back)


def _on_http_error(request: Request, error: HTTPException) -> Response:
    message = MESSAGES.get(error.status_code, error.detail)
    response = _error(request, error.status_code, message)
    response.headers.update(error.headers or {})
    return response


def _on_refusal(request: Request, error: InputError | PlatformError) -> Response:
    usual = 502 if isinstance(error, PlatformError) else 400
    status = {NotFoundError: 404, ConflictError: 409}.get(type(error), usual)
    return _error(request, status, str(error))


async def _on_invalid_request(request: Request, error: RequestValidationError) -> Response:
    if request.url.path.startswith("/api/"):
        return await request_validation_exception_handler(request, error)
    return _error(request, 400, "\n".join(map(describe_problem, error.errors())))


def _on_outage(request: Request, error: Exception) -> Response:
    logger.error("The database is not answering: %s", getattr(error, "orig", error))
    message = "We cannot reach our database. Reload this page to send the same thing again."
    return _error(request, 503, message)
