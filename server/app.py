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
from server.database import Database
from server.errors import ConflictError, NotFoundError
from server.jobs import routes as jobs
from server.middleware import Guard
from server.reading import routes as reading
from server.reports import routes as reports
from server.resources import resource_folder
from server.settings import load_settings
from server.staff import routes as staff
from server.studies import routes as studies
from server.web import Db, page

HEADINGS = {
    400: "That did not work",
    403: "That did not work",
    404: "Page not found",
    409: "That cannot be done now",
    503: "Please try again in a moment",
}

logger = logging.getLogger(__name__)


def create_app(database: Database | None = None, *, rehearsal: bool = False) -> FastAPI:
    """With `rehearsal`, everyone who arrives is a scripted reader."""
    app = FastAPI(title="Hedgerow", version=version("hedgerow"), docs_url=None, redoc_url=None)
    app.state.database = database or Database(load_settings())
    app.state.rehearsal = rehearsal

    for pages in (reading.pages, staff.pages, studies.pages, jobs.pages, reports.pages):
        app.include_router(pages, include_in_schema=False)
    for api in (studies.api, jobs.api, reports.api):
        app.include_router(api, prefix="/api")
    app.get("/", include_in_schema=False)(front_page)
    app.get("/healthz")(health)
    app.mount("/static", StaticFiles(directory=resource_folder("templates") / "static"))

    app.add_middleware(GZipMiddleware, minimum_size=4096, compresslevel=5)
    app.add_middleware(Guard)
    app.exception_handler(HTTPException)(_on_http_error)
    app.exception_handler(InputError)(_on_refusal)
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
        return page("staff/signed_out.html", status, message=message)
    return page("error.html", status, heading=heading, message=message)


def _on_http_error(request: Request, error: HTTPException) -> Response:
    message = "There is nothing at this address." if error.status_code == 404 else error.detail
    response = _error(request, error.status_code, message)
    response.headers.update(error.headers or {})
    return response


def _on_refusal(request: Request, error: InputError) -> Response:
    status = {NotFoundError: 404, ConflictError: 409}.get(type(error), 400)
    return _error(request, status, str(error))


async def _on_invalid_request(request: Request, error: RequestValidationError) -> Response:
    if request.url.path.startswith("/api/"):
        return await request_validation_exception_handler(request, error)
    return _error(request, 400, "The address or the form is incomplete. Go back and try again.")


def _on_outage(request: Request, error: Exception) -> Response:
    logger.error("The database is not answering: %s", getattr(error, "orig", error))
    message = "We cannot reach our database. Reload this page to send the same thing again."
    return _error(request, 503, message)
