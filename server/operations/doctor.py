"""Checks an installation, and changes nothing."""

import shutil
from collections.abc import Iterator
from importlib.util import find_spec
from typing import Literal, NamedTuple

import httpx2
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from analysis.errors import HedgerowError
from pipeline.catalog.models import load_catalog, models_extra
from server.core.database import OUTAGES, Database, migrations
from server.core.settings import Settings
from server.jobs.takeover import live_workers
from server.recruitment.erased_ids import count_unrecognisable

LEAST_FREE_BYTES = 2**30


class Finding(NamedTuple):
    topic: str
    verdict: Literal["ok", "note", "FAIL"]
    text: str


def examine(settings: Settings) -> Iterator[Finding]:
    yield from _database(settings)
    yield _disk(settings)
    yield _models(settings)
    yield _gpu()
    yield _base_url(settings)


def _database(settings: Settings) -> Iterator[Finding]:
    if not settings.database_url and not (settings.home / "hedgerow.sqlite").exists():
        yield Finding("database", "FAIL", f"none in {settings.home}: run 'hedgerow serve' once")
        return
    database, scripts = Database(settings), ScriptDirectory.from_config(migrations())
    try:
        with database.read() as session:
            found = MigrationContext.configure(session.connection()).get_current_revision()
            current = found == scripts.get_current_head()
            workers = session.scalars(live_workers(settings)).all() if current else []
            unrecognisable = current and count_unrecognisable(session)
    except OUTAGES as error:
        cause = str(getattr(error, "orig", error)).splitlines()[0]
        yield Finding("database", "FAIL", f"{database.engine.url}: {cause}")
        return
    yield Finding("database", "ok", str(database.engine.url))
    if not current:
        older = found in {None, *(script.revision for script in scripts.walk_revisions())}
        advice = "restart 'hedgerow serve' to migrate it" if older else "upgrade Hedgerow"
        yield Finding("schema", "FAIL", f"revision {found} is not this release's: {advice}")
        return
    yield Finding("schema", "ok", f"revision {found}")
    if unrecognisable:
        advice = "give every process the same secret.key, or HEDGEROW_SECRET_KEY"
        yield Finding("key", "FAIL", f"withdrawals under another key: {unrecognisable}; {advice}")
    if workers:
        yield Finding("workers", "ok", ", ".join(workers))
    else:
        yield Finding("workers", "FAIL", "none is running, so jobs wait: start 'hedgerow worker'")


def _disk(settings: Settings) -> Finding:
    home = settings.home.resolve()
    free = shutil.disk_usage(next(path for path in (home, *home.parents) if path.exists())).free
    verdict: Literal["ok", "FAIL"] = "ok" if free >= LEAST_FREE_BYTES else "FAIL"
    return Finding("disk", verdict, f"{free / 2**30:.1f} GB free for {home}")


def _models(settings: Settings) -> Finding:
    try:
        return Finding("policies", "ok", ", ".join(load_catalog(settings.home).policies))
    except HedgerowError as error:
        return Finding("policies", "FAIL", str(error))


def require_gpu() -> None:
    """Runs a kernel, since a card that is too old for torch is still listed as available."""
    with models_extra():
        import torch
    try:
        (torch.ones(1, device="cuda") + 1).item()
    except (AssertionError, RuntimeError) as error:  # A build of torch without CUDA asserts.
        raise HedgerowError(
            f"No GPU can be used with torch {torch.__version__}: {str(error).rstrip('. ')}. "
            "It takes a CUDA build of torch, and an NVIDIA driver that is new enough for it. "
            "Leave out --gpu to run models on the CPU."
        ) from error


def _gpu() -> Finding:
    if not find_spec("torch"):
        return Finding("GPU", "note", "torch is not installed here, so only remote models run")
    import torch

    if torch.cuda.is_available():
        names = map(torch.cuda.get_device_name, range(torch.cuda.device_count()))
        return Finding("GPU", "ok", ", ".join(names))
    if torch.backends.mps.is_available():
        return Finding("GPU", "ok", "Apple MPS")
    return Finding("GPU", "note", "none, so local models run on the CPU")


def _base_url(settings: Settings) -> Finding:
    url = settings.base_url
    if not url:
        return Finding("base URL", "note", "HEDGEROW_BASE_URL is not set; a public study needs it")
    try:
        healthy = httpx2.get(f"{url}/healthz", timeout=10).json() == {"status": "ok"}
    except (httpx2.HTTPError, ValueError) as error:
        return Finding("base URL", "FAIL", f"{url} does not answer as Hedgerow: {error}")
    if not healthy:
        return Finding("base URL", "FAIL", f"{url} answers, but not as a healthy Hedgerow")
    if not settings.secure:
        return Finding("base URL", "note", f"{url} answers, but without TLS")
    return Finding("base URL", "ok", url)
