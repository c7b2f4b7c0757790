import gc
import os
import pickle
import secrets
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from anyio.from_thread import start_blocking_portal
from fastapi.testclient import TestClient
from sqlalchemy import create_engine

from prolific_stand_in import TOKEN, StandIn
from server import assembly  # noqa: F401
from server.core import subprocesses
from server.core.database import Database
from server.core.settings import Settings
from services import HEDGEROW, Postgres, find_postgres

# The rules load no model. Tests of `local` ask for it by name, or remove this setting.
os.environ["HEDGEROW_READER"] = "offline"
ALWAYS_ON_BOTH = ("test_assignment", "test_database")
SLOW_FILES = (
    *("test_commands", "test_faults", "test_fuzzing", "test_invariants", "test_launch"),
    *("test_claims", "test_downloads", "test_large_console", "test_planning_and_hedges"),
    *("test_human_share", "test_doubt_run", "test_intervals"),
)
KEPT_SETTINGS = ("HEDGEROW_DATASETS", "HEDGEROW_CHROMIUM", "HEDGEROW_READER")


def pytest_configure():
    gc.set_threshold(50_000)  # Imports and pages make many objects, and little garbage.


def pytest_addoption(parser):
    parser.addoption(
        "--require-services",
        action="store_true",
        help="fail, instead of skipping, tests that cannot find Postgres or Chromium",
    )
    parser.addoption("--screenshots", metavar="DIR", help="save the browser tests' pages here")
    parser.addoption("--fuzz", type=int, default=1, metavar="N", help="N times the examples")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Slow files, and repeats on Postgres except where the two databases differ most."""
    on_sqlite = {item.function for item in items if "[sqlite" in item.name}
    for item in items:
        repeats = "[postgres" in item.name and item.function in on_sqlite
        if item.path.stem in SLOW_FILES or (repeats and item.path.stem not in ALWAYS_ON_BOTH):
            item.add_marker(pytest.mark.slow)


def pytest_collection_finish():
    gc.freeze()  # Else every collection walks all that torch and pandas have imported.


@pytest.fixture
def fuzzing(pytestconfig):
    return lambda examples: examples * pytestconfig.getoption("--fuzz")


@pytest.fixture(scope="session")
def missing_service(pytestconfig):
    return pytest.fail if pytestconfig.getoption("--require-services") else pytest.skip


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test sees the developer's own settings or data."""
    for name in list(os.environ):
        if name.startswith("HEDGEROW_") and name not in KEPT_SETTINGS:
            monkeypatch.delenv(name)
    monkeypatch.setenv("HEDGEROW_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(scope="session")
def datasets():
    folder = os.environ.get("HEDGEROW_DATASETS")
    if not folder or not Path(folder).is_dir():
        pytest.skip("public data not found: set HEDGEROW_DATASETS")
    return Path(folder).resolve()


@pytest.fixture
def hedgerow(tmp_path):
    """Run the installed command in an empty folder."""

    def run(*arguments, **options):
        command = [HEDGEROW, *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, **options)

    return run


@pytest.fixture(scope="session", autouse=True)
def one_event_loop():
    """As in a real server. A `TestClient` would start a loop and its threads for each request."""
    with start_blocking_portal() as portal, pytest.MonkeyPatch.context() as patch:
        patch.setattr(TestClient, "portal", portal)
        yield


@pytest.fixture(scope="session", autouse=True)
def statements_compiled_once():
    """Each test has an engine of its own, which would compile every statement again."""
    dialects, compiled = {}, {}

    def create(*arguments, **options):
        engine = create_engine(
            *arguments, **options, execution_options={"compiled_cache": compiled}
        )
        # The cache's keys hold the dialect, which is whole only once it has met a server.
        known = dialects.get(engine.name)
        if known and known.server_version_info:
            engine.dialect = known
        dialects[engine.name] = engine.dialect
        return engine

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("server.core.database.create_engine", create)
        yield


def migrate(settings):
    database = Database(settings)
    database.migrate()
    database.engine.dispose()


@pytest.fixture(scope="session")
def postgres(missing_service):
    programs = find_postgres()
    if programs is None:
        missing_service("Postgres not found: install it, or put initdb on the PATH")
    server = Postgres(programs)
    try:
        server.execute("CREATE DATABASE migrated")
        migrate(Settings(database_url=server.url("migrated")))
        yield server
    finally:
        server.stop()


@pytest.fixture(scope="session")
def migrated_home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("migrated")
    migrate(Settings(home=folder, database_url=None))
    return folder


@pytest.fixture
def prolific(home, monkeypatch):
    stand_in = StandIn()
    monkeypatch.setenv("HEDGEROW_PROLIFIC_URL", stand_in.url)
    monkeypatch.setenv("HEDGEROW_PROLIFIC_TOKEN", TOKEN)
    monkeypatch.setenv("HEDGEROW_BASE_URL", "http://testserver")
    yield stand_in
    stand_in.stop()


@pytest.fixture
def real_children():
    """Ask for this to have heavy work done in child processes, as `hedgerow serve` always does."""


@pytest.fixture(autouse=True)
def heavy_work_in_this_process(request, monkeypatch):
    """A child spends seconds on imports. Tasks and results are still pickled, as for one."""
    if "database" not in request.fixturenames or "real_children" in request.fixturenames:
        return

    def run(*task):
        function, *given = pickle.loads(pickle.dumps(task))
        return pickle.loads(pickle.dumps(function(*given)))

    def stream(function, *given):
        return (text.encode() for text in function(*given))

    for name, here in (("run_in_subprocess", run), ("stream_from_subprocess", stream)):
        for module in [m for key, m in sys.modules.items() if key.startswith("server.")]:
            if module is not subprocesses and hasattr(module, name):
                monkeypatch.setattr(module, name, here)


@pytest.fixture(params=["sqlite", "postgres"])
def database(request, home, monkeypatch):
    """An empty database as the migrations built it; commands run by the test use it too."""
    if "prolific" in request.fixturenames:
        request.getfixturevalue("prolific")  # settings are read once, below
    if request.param == "sqlite":
        shutil.copytree(request.getfixturevalue("migrated_home"), home)
    else:
        server, name = request.getfixturevalue("postgres"), f"test_{secrets.token_hex(6)}"
        server.execute(f"CREATE DATABASE {name} TEMPLATE migrated")
        monkeypatch.setenv("HEDGEROW_DATABASE_URL", server.url(name))
        home.mkdir()
    opened = Database(Settings())
    yield opened
    opened.engine.dispose()
    if request.param == "postgres":
        server.execute(f"DROP DATABASE {name} WITH (FORCE)")
