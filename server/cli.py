"""The `hedgerow` command. Commands import what they need when run, so that --help is quick."""

import sys

import typer

from analysis.cli import app as analysis_app
from analysis.errors import HedgerowError, InputError
from pipeline.cli import app as pipeline_app

app = typer.Typer(
    help="Measure whether a language model's words leave people with the right confidence.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.add_typer(pipeline_app)
app.add_typer(analysis_app)


def main() -> None:
    try:
        app(prog_name="hedgerow")
    except HedgerowError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
