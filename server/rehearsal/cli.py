import shlex
import sys
from typing import Annotated

import typer

from server.studies.cli import StudyName

app = typer.Typer()


@app.command()
def rehearse(
    name: StudyName,
    readers: Annotated[
        int | None, typer.Option(min=1, help="How many to send; by default, enough to fill it.")
    ] = None,
    seed: Annotated[int, typer.Option(help="Seeds the readers' quirks.")] = 0,
) -> None:
    """Send scripted readers through the real pages, to see a full report before paying anyone."""
    from server.database import open_database
    from server.rehearsal.service import run_rehearsal

    sent, forecasts = run_rehearsal(open_database(), name, readers, seed)
    print(f"{sent} scripted readers gave {forecasts} forecasts.")
    if not sent:
        print("Scripted readers have filled every written batch already.", file=sys.stderr)
    print(
        "Their rows are marked 'scripted' and took no person's place. See the staff report, or: "
        f"hedgerow export {shlex.quote(name)} > forecasts.csv && hedgerow analyze forecasts.csv",
        file=sys.stderr,
    )
