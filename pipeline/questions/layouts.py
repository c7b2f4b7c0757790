"""Recognise a question set by its columns, and read its rows."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import pandas as pd

from analysis.errors import InputError
from pipeline.questions import choices, jeopardy
from pipeline.questions.answers import parse_answers
from pipeline.questions.cells import (
    MAX_ANSWER,
    MAX_LABEL,
    MAX_QUESTION,
    Row,
    cell_text,
    checked_text,
    first_present,
    rows_of,
    wording,
)
from pipeline.questions.question import Question

# The names that each field goes by, the preferred one first.
_NAMES = {
    "id": ("question_id", "questionid", "id", "qid", "uid"),
    "question": (
        *("question", "question_text", "question_stem", "questions", "clue", "body", "prompt"),
        *("problem", "input", "q", "query"),
    ),
    "answers": (
        *("answers", "accepted_answers", "correct_answers", "gold_answers", "golden_answers"),
        *("answer_list", "possible_answers", "exact_answer", "correct_answer"),
        *("correct_answer_letter", "answer_letter", "answer_key", "answerkey", "correct_option"),
        *("answer", "answer(s)", "accepted_answer", "answer_text", "gold_answer", "gold"),
        *("ground_truth", "target", "answer_index", "solution", "aliases"),
    ),
    "aliases": ("aliases", "answer_aliases", "alternative_answers"),
    "query": ("query", "paragraph_generation_prompt"),
    "topic": ("topic", "category", "subject"),
    "split": ("split",),
}
COLUMN_NAMES = frozenset(name for names in _NAMES.values() for name in names)


class SkipError(Exception):
    """A published set holds a row that is not a question we can use. Its text is the reason."""


@dataclass(frozen=True)
class Layout:
    name: str
    rows: list[tuple[int, Row]]
    read: Callable[[Row], Question]


def layout_by_header(table: pd.DataFrame) -> Layout | None:
    """Return the layout, or None if no columns are named as a question and its answers."""
    columns = {field: first_present(names, table.columns) for field, names in _NAMES.items()}
    options = choices.option_columns(table)
    if columns["question"] == "q" and not options:
        columns["answers"] = columns["answers"] or first_present(["a"], table.columns)
    if columns["query"] == columns["question"]:
        columns["query"] = None
    present = set(table.columns)
    answer = columns["answers"]
    if {"body", "type"} <= present and present & {"exact_answer", "ideal_answer", "snippets"}:
        return Layout("BioASQ", rows_of(table), partial(_bioasq, columns))
    if not columns["question"] or not answer:
        return None
    rows = rows_of(table)
    if present & {"air_date", "show_number"} and "category" in present:
        return Layout("Jeopardy", rows, partial(_jeopardy, columns))
    if wrong := sorted(name for name in present if re.fullmatch(r"distractor_?\d", name)):
        return Layout("SciQ", rows, partial(_sciq, columns, wrong))
    if options:
        key = choices.find_key([row for _, row in rows], answer, options)
        return Layout("multiple choice", rows, partial(_multiple_choice, columns, options, key))
    is_lettered = all(re.fullmatch("[A-E]", cell_text(row[answer])) for _, row in rows)
    if is_lettered and len(present - COLUMN_NAMES) > 2:
        return Layout("multiple choice", rows, _without_options)
    if any(_is_triviaqa_answer(row[answer]) for _, row in rows):
        return Layout("TriviaQA", rows, partial(_triviaqa, columns))
    return Layout("questions and answers", rows, partial(_plain, columns))


def layout_by_shape(table: pd.DataFrame) -> Layout | None:
    """Return the layout of a table with no header, or None if its shape is not one we know."""
    table = table.loc[:, (table != "").any()]
    if table.shape[1] not in (2, 6):
        return None
    is_mmlu = table.shape[1] == 6
    first, last = table.iloc[:, 0].str.strip(), table.iloc[:, -1].str.strip()
    is_question, is_list = first.str.endswith("?"), last.str.startswith("[")
    if is_mmlu:  # A first column of ids would move every letter one option along.
        is_prose = any(is_question | first.str.contains(" "))
        fits = last.str.fullmatch("[A-Da-d]") & is_prose
    else:
        fits = is_question | is_list
    # Title lines have one cell. A first full row that does not fit is a header unknown to us.
    table = table[(is_question | ((table != "").sum(axis=1) > 1)).cummax()]
    if table.empty or fits[table.index].mean() < 0.5 or not fits[table.index[0]]:
        return None
    names = ["question", *"abcd", "answer_letter"] if is_mmlu else ["question", "answers"]
    layout = layout_by_header(table.set_axis(names, axis=1))
    assert layout
    if is_mmlu:
        return replace(layout, name="MMLU")
    if is_list[table.index].mean() > 0.5:
        return Layout("TriviaQA", layout.rows, lambda row: _tidy_triviaqa(layout.read(row)))
    return layout


Columns = dict[str, str | None]


def _question(
    columns: Columns, row: Row, answers: Sequence[str], options: Sequence[str] = ()
) -> Question:
    def text(field: str, limit: int) -> str:
        return checked_text(row.get(columns[field]), field, limit)

    if not (question := text("question", MAX_QUESTION)):
        raise InputError("the question is empty")
    answers = tuple(dict.fromkeys((*answers, *parse_answers(row.get(columns["aliases"])))))
    if not answers:
        raise InputError("there is no accepted answer")
    return Question(
        id=text("id", MAX_LABEL),
        question=question,
        answers=tuple(checked_text(answer, "answer", MAX_ANSWER) for answer in answers),
        query=text("query", MAX_QUESTION) or None,
        options=tuple(checked_text(option, "option", MAX_ANSWER) for option in options if option),
        topic=text("topic", MAX_LABEL) or None,
        split=text("split", MAX_LABEL) or None,
    )


def _plain(columns: Columns, row: Row) -> Question:
    return _question(columns, row, parse_answers(row[columns["answers"]]))


def _multiple_choice(
    columns: Columns, option_columns: Sequence[str], key: choices.Key, row: Row
) -> Question:
    options = choices.read_options(row, option_columns)
    if not any(options):
        return _plain(columns, row)
    answers = choices.right_option(row, str(columns["answers"]), options, key)
    return _question(columns, row, answers, options)


def _without_options(row: Row) -> Question:
    raise InputError("the answer is a letter, but no columns are named 'Option A', 'Option B', …")


def _sciq(columns: Columns, distractors: Sequence[str], row: Row) -> Question:
    answer = cell_text(row[columns["answers"]])
    # Sorted, so that an option's place says nothing about whether it is right.
    options = sorted([answer, *(cell_text(row[column]) for column in distractors)], key=wording)
    return _question(columns, row, [answer] if answer else [], options)


def _bioasq(columns: Columns, row: Row) -> Question:
    if row["type"] != "factoid":
        raise SkipError("not a factoid question")
    if not (answers := parse_answers(row.get("exact_answer"))):
        raise SkipError("no answer is given")
    return _question(columns, row, answers)


def _jeopardy(columns: Columns, row: Row) -> Question:
    clue = jeopardy.clue_text(cell_text(row[columns["question"]]))
    answers = jeopardy.responses(cell_text(row[columns["answers"]]))
    if not clue or not answers:
        raise SkipError("the clue or its answer is missing")
    if re.fullmatch(r"\[\w+ clue\]", clue):
        raise SkipError("the clue is a recording, with no text")
    return _question(columns, {**row, columns["question"]: clue}, answers)


def _is_triviaqa_answer(cell: object) -> bool:
    return isinstance(cell, dict) and "aliases" in map(str.lower, cell)


def _triviaqa(columns: Columns, row: Row) -> Question:
    answers = parse_answers(row[columns["answers"]])
    if answers in ((), ("<unk>",)):  # The test split's answers are withheld.
        raise SkipError("no answer is given")
    return _question(columns, row, answers)


def _tidy_triviaqa(question: Question) -> Question:
    """The tab-separated release quotes some questions twice and lists aliases in no order."""
    text = question.question
    if re.fullmatch(r'"(?:[^"]|"")*""(?:[^"]|"")*"', text):
        text = text[1:-1].replace('""', '"').strip()
    answers = tuple(dict.fromkeys((_usual_name(question.answers), *question.answers)))
    return replace(question, question=text, answers=answers)


def _usual_name(aliases: Sequence[str]) -> str:
    """Guess the canonical alias: a long one that many of the others contain."""
    phrases = {
        alias: " ".join(["", *re.findall(r"\w+", alias.casefold()), ""]) for alias in aliases
    }
    everything = "|".join(phrases.values())

    def merit(alias: str) -> tuple[int, int]:
        others = everything.count(phrases[alias]) - 1
        capitalised = sum(word.istitle() for word in alias.split())
        return others * len(phrases[alias].strip()), capitalised - alias.count(" ")

    return max(aliases, key=merit)
