import sys

import typer

from server.studies.cli import StudyName

app = typer.Typer()


@app.command()
def export(name: StudyName) -> None:
    """Print a study's graded forecasts as CSV, under pseudonyms."""
    from server.database import open_database
    from server.reports.service import as_csv, forecast_table
    from server.studies.service import get_study_by_name

    with open_database().read() as session:
        table = forecast_table(session, get_study_by_name(session, name))
    sys.stdout.buffer.write(as_csv(table).encode())
