"""Requests to Prolific, and what each kind of failure means."""

import time
from functools import cache
from typing import Any
from urllib.parse import quote

import httpx2

from server.core.errors import ConflictError
from server.core.settings import Settings
from server.platforms.api import NoReplyError, RefusedError

TRIES = 5
LONGEST_WAIT_SECONDS = 30

# Reading the trusted certificates takes longer than most requests do.
_ssl_context = cache(httpx2.create_ssl_context)


class MissingError(RefusedError):
    """There is nothing at that address."""


class Transport:
    def __init__(self, settings: Settings) -> None:
        if settings.prolific_token is None:
            raise ConflictError(
                "This server has no Prolific token. Ask whoever runs it to set "
                "HEDGEROW_PROLIFIC_TOKEN, for the web server and the worker."
            )
        self._url = f"{settings.prolific_url}/api/v1"
        self._headers = {"Authorization": f"Token {settings.prolific_token.get_secret_value()}"}
        self._timeout = settings.prolific_timeout

    def repeatable(self, method: str, address: str, **options: Any) -> dict[str, Any]:
        """For a request that does no harm if it arrives twice."""
        for attempt in range(TRIES - 1):
            wait = 0.25 * 2**attempt
            try:
                return self.once(method, address, **options)
            except _BusyError as busy:
                wait = max(wait, busy.seconds)
            except NoReplyError:
                pass
            time.sleep(min(wait, LONGEST_WAIT_SECONDS))
        return self.once(method, address, **options)

    def once(self, method: str, address: str, **options: Any) -> dict[str, Any]:
        try:
            return dict(self.send(method, address, **options).json())
        except (ValueError, TypeError):
            raise NoReplyError("Prolific's reply could not be read.") from None

    def send(self, method: str, address: str, **options: Any) -> httpx2.Response:
        try:
            response = httpx2.request(
                method,
                self._url + address,
                headers=self._headers,
                timeout=self._timeout,
                verify=_ssl_context(),
                **options,
            )
        except httpx2.HTTPError as error:
            raise NoReplyError(f"Prolific did not reply ({type(error).__name__}).") from None
        if response.status_code == 429:
            raise _BusyError(response.headers.get("Retry-After", ""))
        if response.is_client_error:
            message = f"Prolific refused ({response.status_code}): {_cause(response)}"
            raise (MissingError if response.status_code == 404 else RefusedError)(message)
        if not response.is_success:
            raise NoReplyError(f"Prolific answered with status {response.status_code}.")
        return response


class _BusyError(RefusedError):
    def __init__(self, retry_after: str) -> None:
        super().__init__("Prolific is busy (429). Try again in a minute.")
        self.seconds = int(retry_after) if retry_after.isdecimal() else 0


def path(*parts: str) -> str:
    return "/" + "/".join(quote(part, safe="") for part in parts) + "/"


def _cause(response: httpx2.Response) -> str:
    try:
        body = response.json()
        error = body.get("error", body)
        return str(error.get("detail") or error.get("message") or error.get("title"))[:500]
    except (ValueError, AttributeError):
        return "no reason was given"
