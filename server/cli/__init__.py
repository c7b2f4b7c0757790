"""The `hedgerow` command. Commands import what they need when run, so that --help is quick."""

import os
import re
import sys
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

import typer

from analysis.cli import app as analysis_app
from analysis.errors import HedgerowError, InputError
from pipeline.cli.app import app as pipeline_app
from server.cli.jobs import app as worker_app
from server.cli.jobs import job_app
from server.cli.operations import app as operations_app
from server.cli.planning import app as planning_app
from server.cli.rehearsal import app as rehearsal_app
from server.cli.staff import staff_app
from server.cli.strings import app as strings_app
from server.cli.studies import app as export_app
from server.cli.studies import batch_app, study_app

_FULL_DISK = re.compile(
    "No space left on device|Disk quota exceeded|File too large|not enough space on the disk"
    "|database or disk is full|disk I/O error"
)

app = typer.Typer(
    help="Measure whether a language model's words leave people with the right confidence.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,  # Rich doubles the time that --help takes
    pretty_exceptions_enable=False,
)
for commands in (
    worker_app,
    planning_app,
    rehearsal_app,
    export_app,
    strings_app,
    operations_app,
    analysis_app,
    pipeline_app,
):
    app.add_typer(commands)
for group in (study_app, batch_app, job_app, staff_app):
    app.add_typer(group)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"hedgerow {version('hedgerow')}")
        raise typer.Exit


@app.callback()
def options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


@app.command()
def demo(
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="By default 8000, or any that is free.")
    ] = None,
) -> None:
    """Start a server and a worker, with a study that is ready to answer."""
    from server.assembly import open_database
    from server.demo import run_demo

    run_demo(open_database(), port)


@app.command()
def serve(
    port: Annotated[int, typer.Option(min=1, max=65535)] = 8000,
    workers: Annotated[int, typer.Option(min=1, help="Web processes.")] = 1,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
) -> None:
    """Migrate the database, then serve the readers' pages, the staff pages and the API."""
    from server.assembly import open_database
    from server.core.secret_key import secret_key
    from server.serving import run_server

    database = open_database()
    secret_key(database.settings)  # so that trouble with it shows now, and not to a reader
    database.engine.dispose()
    try:
        run_server(database.settings, host, port, workers)
    finally:
        database.drop_erased()


@app.command()
def proxy(
    folder: Annotated[Path, typer.Argument(help="The --out of `hedgerow calibrate`.")],
    port: Annotated[int, typer.Option(min=1, max=65535)] = 8100,
    host: Annotated[
        str, typer.Option(help="The address to listen on. Any other needs HEDGEROW_PROXY_KEY.")
    ] = "127.0.0.1",
) -> None:
    """Serve a calibrated policy as an OpenAI-compatible chat endpoint."""
    from server.proxy.app import run_proxy

    run_proxy(folder, host, port)


def main() -> None:
    try:
        try:
            app(prog_name="hedgerow")
        finally:
            sys.stdout.flush()  # Else a short result would meet a full disk only as Python exits.
    except HedgerowError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
    except BrokenPipeError:  # What reads our output, such as `head`, has had enough.
        _drop_output()
        sys.exit(1)
    except Exception as error:
        # By its words, since each library that writes files wraps it in an error of its own.
        if not (cause := _FULL_DISK.search(str(getattr(error, "orig", error)))):
            raise
        _drop_output()
        print(
            f"Error: writing failed ({cause[0]}), so any output is incomplete. The disk may be "
            "full: free some space, and run the command again.",
            file=sys.stderr,
        )
        sys.exit(1)


def _drop_output() -> None:
    """What is still in the buffer would fail again at exit, with a traceback."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
