"""Load a question set from a file, from Hugging Face or from the starter set."""

import logging
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from analysis.errors import InputError
from analysis.tables import read_table
from pipeline.questions.cells import derived_id, raise_row_errors, wording
from pipeline.questions.huggingface import read_dataset
from pipeline.questions.layouts import (
    COLUMN_NAMES,
    Layout,
    SkipError,
    layout_by_header,
    layout_by_shape,
)
from pipeline.questions.question import Question

_STARTER = Path(__file__).parents[1] / "data" / "starter.jsonl"
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class QuestionSet:
    """The questions, the layout that they came in, and the rows left out for each reason."""

    questions: list[Question]
    layout: str
    skipped: dict[str, list[int]]

    def notes(self) -> list[str]:
        return [_skip_note(reason, rows) for reason, rows in self.skipped.items()]


def load_questions(source: str | Path, *, name: str | None = None) -> list[Question]:
    """Read a file, `hf:NAME[:CONFIG][:SPLIT]` or `starter`, and log what was skipped."""
    question_set = read_question_set(source, name=name)
    for note in question_set.notes():
        _log.warning("%s: %s", name or source, note)
    return question_set.questions


def read_question_set(source: str | Path, *, name: str | None = None) -> QuestionSet:
    """Like `load_questions`, for callers that show what was skipped. A Path is always a file."""
    name = name or str(source)
    layout = _find_layout(source, name)
    questions: dict[int, Question] = {}
    skipped: dict[str, list[int]] = defaultdict(list)
    errors: list[tuple[int, str]] = []
    for number, row in layout.rows:
        try:
            questions[number] = layout.read(row)
        except SkipError as reason:
            skipped[str(reason)].append(number)
        except InputError as error:
            errors.append((number, str(error)))

    first_rows: dict[str, int] = {}
    questions = _with_ids(questions)
    for number, question in questions.items():
        first_row = first_rows.setdefault(question.id, number)
        if first_row == number:
            continue
        if _content(question) == _content(questions[first_row]):
            skipped["repeats an earlier question"].append(number)
        else:
            cause = f"the id {question.id!r} has a different question or answers in row {first_row}"
            errors.append((number, cause))
    raise_row_errors(name, sorted(errors))

    question_set = QuestionSet(
        [questions[n] for n in first_rows.values()], layout.name, {**skipped}
    )
    if not question_set.questions:
        raise InputError(" ".join([f"{name} holds no usable question.", *question_set.notes()]))
    return question_set


def _find_layout(source: str | Path, name: str) -> Layout:
    if isinstance(source, str) and source.startswith("hf:"):
        table = read_dataset(source)
        layout = layout_by_header(table)
    else:
        path = _STARTER if source == "starter" else Path(source)
        try:
            table = read_table(path, expect=COLUMN_NAMES, name=name)
        except InputError:
            # What is wrong under a header may be right in a file that has none.
            if layout := _headerless(path, name):
                return layout
            raise
        layout = layout_by_header(table) or _headerless(path, name)
    if layout is None:
        raise _unknown_layout(table, name)
    return layout


def _headerless(path: Path, name: str) -> Layout | None:
    return layout_by_shape(read_table(path, header=False, name=name))


def _unknown_layout(table: pd.DataFrame, name: str) -> InputError:
    if table.columns.empty:
        return InputError(f"{name} holds no usable question.")
    return InputError(
        f"{name}, row 1: a question set needs the columns 'question' and 'answers' (or 'answer'), "
        f"named in a header row; this one has {', '.join(map(repr, table.columns))[:300]}."
    )


def _content(question: Question) -> tuple[str, frozenset[str]]:
    answers = frozenset(map(wording, question.answers))
    return derived_id(question.question, question.options), answers


def _with_ids(questions: dict[int, Question]) -> dict[int, Question]:
    """Derive the missing ids. Where one wording has different answers, they tell its uses apart."""
    contents = {row: _content(q) for row, q in questions.items() if not q.id}
    uses = defaultdict(set)
    for derived, answers in contents.values():
        uses[derived].add(answers)
    return questions | {
        row: replace(
            questions[row],
            id=derived if len(uses[derived]) == 1 else derived_id(derived, list(answers)),
        )
        for row, (derived, answers) in contents.items()
    }


def _skip_note(reason: str, rows: list[int]) -> str:
    listed = ", ".join(map(str, rows[:5])) + (", …" if len(rows) > 5 else "")
    return f"Skipped {len(rows):,} ({'rows' if len(rows) > 1 else 'row'} {listed}): {reason}."
