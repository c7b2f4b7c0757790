"""What a study's report adds about its questionnaires, beyond the analysis of their scales."""

from typing import TYPE_CHECKING

from sqlalchemy.orm import Session

from server.questionnaires.tables import as_csv, codebook_rows, reply_rows, reworded
from server.studies.models import Study

if TYPE_CHECKING:  # the web process does without pandas
    from analysis.output.table import Table


def files(session: Session, study: Study) -> dict[str, str]:
    """Each CSV file that an analyst may have, by its name."""
    if not study.design.questionnaires.questions():
        return {}
    return {
        "questionnaires": as_csv(reply_rows(session, study, private=False)),
        "codebook": as_csv(codebook_rows(session, study)),
    }


def reworded_table(session: Session, study: Study) -> "list[Table]":
    from analysis.output.table import Cell, Table

    caption = "Readers answered these under more than one wording, and the results pool them."
    header = ["Column", "From version", "Question", "Holds"]
    rows = [[Cell(str(cell)) for cell in row] for row in reworded(session, study)]
    return [Table("reworded", "Reworded questions", caption, header, 4, rows)] if rows else []
