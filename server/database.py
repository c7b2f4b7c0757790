"""Connections, transactions and migrations, alike on SQLite and Postgres."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

from filelock import FileLock
from sqlalchemy import Connection, Engine, create_engine, event, func, select
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session

from analysis.errors import HedgerowError
from server.resources import resource_folder
from server.settings import Settings, load_settings

MIGRATION_LOCK = 0x68656467  # "hedg"; any number that no other program uses will do


class Database:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._on_sqlite = settings.database_url is None
        self.engine = _sqlite_engine(settings) if self._on_sqlite else _postgres_engine(settings)
        self._writer = self.engine.execution_options(writes=True)
        # SQLite's own waiting is a sleep and retry, which starves some threads under load.
        self._turn: AbstractContextManager[Any] = (
            threading.Lock() if self._on_sqlite else nullcontext()
        )

    @contextmanager
    def read(self) -> Iterator[Session]:
        with Session(self.engine) as session:
            yield session

    @contextmanager
    def write(self) -> Iterator[Session]:
        """Commit on leaving the block: build the response after it, never inside."""
        with self._turn, Session(self._writer, expire_on_commit=False) as session, session.begin():
            yield session

    def migrate(self) -> None:
        """Bring the schema up to date. Several processes may ask at once."""
        from alembic import command
        from alembic.config import Config
        from alembic.util import CommandError

        config = Config()
        location = str(resource_folder("migrations")).replace("%", "%%")
        config.set_main_option("script_location", location)
        # A file lock, since SQLite does not wait while another process switches a new file to WAL.
        lock = FileLock(self.settings.home / "migrate.lock") if self._on_sqlite else nullcontext()
        try:
            with lock, self._writer.begin() as connection:
                if not self._on_sqlite:
                    connection.execute(select(func.pg_advisory_xact_lock(MIGRATION_LOCK)))
                config.attributes["connection"] = connection
                command.upgrade(config, "head")
        except OperationalError as error:
            raise HedgerowError(f"Cannot open {self.engine.url}: {error.orig}") from None
        except CommandError as error:
            raise HedgerowError(
                f"{self.engine.url} was written by a newer Hedgerow; upgrade this one. ({error})"
            ) from None


def open_database() -> Database:
    """The database that the environment names, migrated."""
    database = Database(load_settings())
    database.migrate()
    return database


def _postgres_engine(settings: Settings) -> Engine:
    return create_engine(
        settings.url(),
        pool_size=10,
        max_overflow=5,
        pool_pre_ping=True,
        hide_parameters=True,
        connect_args={"connect_timeout": 10},
    )


def _sqlite_engine(settings: Settings) -> Engine:
    try:
        settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise HedgerowError(f"Cannot make the folder {settings.home}: {error.strerror}") from None
    engine = create_engine(
        settings.url(),
        pool_size=10,
        max_overflow=-1,
        hide_parameters=True,
        connect_args={"timeout": 30},
    )

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _record: Any) -> None:
        connection.isolation_level = None  # we issue BEGIN ourselves
        for pragma in (
            "journal_mode=WAL",
            "synchronous=FULL",
            "foreign_keys=ON",
            "secure_delete=ON",
        ):
            connection.execute(f"PRAGMA {pragma}")

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        # A deferred transaction that later writes fails at once if another wrote meanwhile.
        writes = connection.get_execution_options().get("writes")
        connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")

    return engine
