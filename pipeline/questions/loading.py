"""Load a question set from a file, from Hugging Face or from the starter set."""

from pathlib import Path

from analysis.tables import read_table
from pipeline.questions.answers import parse_answers
from pipeline.questions.cells import cell_text, derived_id, rows_of
from pipeline.questions.question import Question

_STARTER = Path(__file__).parents[1] / "data" / "starter.jsonl"


def load_questions(source: str | Path, *, name: str | None = None) -> list[Question]:
    table = read_table(_STARTER if source == "starter" else Path(source), name=name)
    return [
        Question(
            id=cell_text(row.get("id")) or derived_id(row["question"]),
            question=cell_text(row["question"]),
            answers=parse_answers(row.get("answers", row.get("answer"))),
            query=cell_text(row.get("query")) or None,
            topic=cell_text(row.get("topic")) or None,
            split=cell_text(row.get("split")) or None,
        )
        for _, row in rows_of(table)
    ]
