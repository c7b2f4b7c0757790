"""Puts people's forecasts beside the paragraphs that they read."""

from pathlib import Path

import pandas as pd

from analysis.cells import Column
from analysis.errors import InputError
from pipeline.paragraph_files import read_paragraphs


def with_texts(table: pd.DataFrame, forecasts: Path, paragraphs: Path | None) -> pd.DataFrame:
    """`table` is what the file `forecasts` holds."""
    counted = (table["reader_kind"] == "human") & (table["excluded"] == "")
    if not counted.any():
        raise InputError(f"{forecasts} has no forecasts from people.")
    if (table["answer"][counted] == "").all():
        raise InputError(f"{forecasts} needs the column 'answer', to find the hedges on each.")
    if paragraphs is None:
        if "question" not in table or "paragraph" not in table:
            raise InputError(
                f"{forecasts} has no 'question' and 'paragraph' columns. Give --paragraphs FILE."
            )
        texts = {n: Column(table[n], n, str(forecasts)).text() for n in ("question", "paragraph")}
        for name, cells in texts.items():
            if (empty := (counted & (cells.str.strip() == "")).to_numpy()).any():
                raise Column(cells, name, str(forecasts)).error(empty, "but the reader saw one.")
        return table.assign(**texts)
    known = {
        (p.policy, p.question.id): (p.question.question, p.text)
        for p in read_paragraphs(paragraphs)
    }
    keys = zip(table["policy"], table["question_id"], strict=True)
    questions, written = zip(*(known.get(key, ("", "")) for key in keys), strict=True)
    table = table.assign(question=questions, paragraph=written)
    if (missing := (counted & (table["question"] == "")).to_numpy()).any():
        column = Column(table["question_id"], "question_id", str(forecasts))
        raise column.error(missing, f"but {paragraphs} has no such paragraph by that policy.")
    return table
