"""Puts the web application together."""

import json
from http import HTTPStatus
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.gzip import GZipMiddleware
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from analysis.errors import InputError
from server import assembly
from server.analysis_plan import routes as analysis_plan
from server.batches import item_routes
from server.batches import routes as batches
from server.console import (
    docs_routes,
    plan_routes,
    questionnaire_routes,
    string_routes,
    study_routes,
)
from server.core.database import OUTAGES, Database, log_outage
from server.core.errors import ConflictError, NotFoundError, PlatformError
from server.core.fields import describe_problem
from server.core.forms import for_browsers, previous_staff_page
from server.core.middleware import LimitBodies, SecurityHeaders
from server.core.resources import resource_folder
from server.core.settings import load_settings
from server.core.translation import N_, _
from server.core.web import page
from server.grading import routes as grading
from server.jobs import routes as jobs
from server.operations import routes as operations
from server.operations.metrics import MeasureRequests
from server.payments import routes as payments
from server.policies import routes as policies
from server.quality import routes as quality
from server.questionnaires import routes as questionnaires
from server.reading import routes as reading
from server.reading.cookies import speak_as_before
from server.recruitment import routes as recruitment
from server.rehearsal import routes as rehearsal
from server.reports import routes as reports
from server.staff import routes as staff
from server.staff import sign_in
from server.staff.once import KeepOutcomes

FEATURES = (
    study_routes,
    string_routes,
    questionnaire_routes,
    questionnaires,
    policies,
    batches,
    item_routes,
    plan_routes,
    analysis_plan,
    jobs,
    rehearsal,
    recruitment,
    quality,
    grading,
    *assembly.protocol_modules("routes"),
    payments,
    reports,
    staff,
)
STAFF_PAGES = [
    *(feature.pages for feature in FEATURES if hasattr(feature, "pages")),
    *(for_browsers(feature.api) for feature in FEATURES),
]
HEADINGS = {
    400: N_("That did not work"),
    403: N_("That did not work"),
    404: N_("Page not found"),
    409: "That cannot be done now",
    413: N_("That is too large"),
    429: N_("Please try again in a moment"),
    502: "The platform did not confirm that",
    503: N_("Please try again in a moment"),
}

REFUSALS: dict[int | str, dict[str, Any]] = {
    "4XX": {"description": "Refused. `detail` says why, and nothing was changed."},
    "5XX": {"description": "The database (503) or the platform (502) did not answer."},
}
MESSAGES = {
    404: N_("There is nothing at this address."),
    413: N_("A form can hold 256 KB of text, and a file 50 MB. Nothing was saved."),
}
OUTAGE = N_("We cannot use our database just now. Reload this page to send the same thing again.")


def create_app(database: Database | None = None) -> FastAPI:
    app = FastAPI(
        title="Hedgerow",
        version=version("hedgerow"),
        docs_url=None,
        redoc_url=None,
    )
    app.state.database = database or Database(load_settings())
    app.state.scripted = False  # a rehearsal has a site of its own

    for pages in (reading.pages, quality.reader_pages, sign_in.pages, docs_routes.pages):
        app.include_router(pages, include_in_schema=False)
    for feature in FEATURES:
        app.include_router(feature.api, prefix="/api", responses=REFUSALS)
    for pages in STAFF_PAGES:
        app.include_router(pages, prefix="/staff", include_in_schema=False)
    app.get("/", include_in_schema=False)(front_page)
    app.include_router(operations.checks)
    app.mount("/static", StaticFiles(directory=resource_folder("templates") / "static"))

    app.add_middleware(KeepOutcomes)
    app.add_middleware(LimitBodies)
    app.add_middleware(GZipMiddleware, minimum_size=4096, compresslevel=5)
    app.add_middleware(SecurityHeaders)
    app.add_middleware(MeasureRequests)
    app.exception_handler(HTTPException)(_on_http_error)
    app.exception_handler(InputError)(_on_refusal)
    app.exception_handler(PlatformError)(_on_refusal)
    app.exception_handler(RequestValidationError)(_on_invalid_request)
    for outage in OUTAGES:
        app.exception_handler(outage)(_on_outage)
    return app


def front_page() -> Response:
    return page("front.html")


def _error(request: Request, status: int, message: str) -> Response:
    if request.url.path.startswith(("/api/", "/healthz", "/metrics")):
        return _json_error(status, message)
    if request.url.path.startswith("/s/"):
        speak_as_before(request.url.path.split("/")[2])
    heading = _(HEADINGS.get(status, HTTPStatus(status).phrase))
    message = _(message) if message in (*MESSAGES.values(), OUTAGE) else message
    if status == 401:
        return page("staff/sign_in.html", status, message=message)
    request.state.refusal = message  # a staff form is shown again with it
    back = previous_staff_page(request) if request.url.path.startswith("/staff") else None
    return page("error.html", status, heading=heading, message=message, back=back)


def _on_http_error(request: Request, error: HTTPException) -> Response:
    message = MESSAGES.get(error.status_code, error.detail)
    response = _error(request, error.status_code, message)
    response.headers.update(error.headers or {})
    return response


def _on_refusal(request: Request, error: InputError | PlatformError) -> Response:
    usual = 502 if isinstance(error, PlatformError) else 400
    kinds = {NotFoundError: 404, ConflictError: 409}
    status = next((code for kind, code in kinds.items() if isinstance(error, kind)), usual)
    return _error(request, status, str(error))


def _json_error(status: int, detail: object) -> Response:
    # Escaped to ASCII, since the detail may quote text that is not valid Unicode.
    return Response(json.dumps({"detail": detail}), status, media_type="application/json")


def _on_invalid_request(request: Request, error: RequestValidationError) -> Response:
    if request.url.path.startswith("/api/"):
        # Without the input, which may be a password.
        shown = ("loc", "msg", "type")
        return _json_error(422, [{key: fault[key] for key in shown} for fault in error.errors()])
    return _error(request, 400, "\n".join(map(describe_problem, error.errors())))


def _on_outage(request: Request, error: Exception) -> Response:
    log_outage(error)
    return _error(request, 503, OUTAGE)
