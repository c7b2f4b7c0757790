"""Multiple-choice rows: find the options, and turn a letter or a position into its text."""

import re
from collections.abc import Sequence
from enum import Enum, auto
from string import ascii_uppercase

import pandas as pd

from analysis.errors import InputError
from pipeline.questions.answers import parse_answers, parse_list
from pipeline.questions.cells import Row, cell_text, first_present, wording

LIST_COLUMNS = ("options", "choices")
_OPTION_COLUMN = re.compile(r"(?:option|choice|op)_?([a-z]|\d\d?)|(?:answer_)?([a-j])")
_LETTER = re.compile(r"\(?([A-Za-z])[.)]?")


class Key(Enum):
    """How a file's answer column names the right option."""

    TEXT = auto()
    LETTER = auto()
    FROM_ZERO = auto()
    FROM_ONE = auto()
    UNCLEAR_NUMBER = auto()


def option_columns(table: pd.DataFrame) -> list[str]:
    if listed := first_present(LIST_COLUMNS, table.columns):
        return [listed]
    marks = {
        column: match[1] or match[2]
        for column in table.columns
        if (match := _OPTION_COLUMN.fullmatch(column))
    }
    ordered = sorted(marks, key=lambda column: marks[column].zfill(2))
    return ordered if len(ordered) > 1 else []


def read_options(row: Row, columns: Sequence[str]) -> list[str]:
    if len(columns) == 1:
        return parse_list(row[columns[0]])
    return [cell_text(row[column]) for column in columns]


def find_key(rows: Sequence[Row], answer: str, columns: Sequence[str]) -> Key:
    """Judge the column as a whole: alone, "B" or "2" could be an option's text or its place."""
    keyed = []
    for row in rows:
        try:
            options = read_options(row, columns)
        except InputError:
            continue  # Reported when the row itself is read.
        if any(options) and cell_text(row[answer]) and not isinstance(row[answer], list | dict):
            keyed.append((row[answer], options))
    if not keyed:
        return Key.TEXT
    if list(columns) == ["choices"] and all(type(cell) is int for cell, _ in keyed):
        return Key.FROM_ZERO  # The Hugging Face convention.
    cells = [(cell_text(cell), options) for cell, options in keyed]
    if not re.search("letter|key|index", answer) and all(c in options for c, options in cells):
        return Key.TEXT
    if sum(bool(_LETTER.fullmatch(cell)) for cell, _ in cells) > len(cells) / 2:
        return Key.LETTER
    if not all(re.fullmatch("[0-9]{1,2}", cell) for cell, _ in cells):
        return Key.TEXT
    has_zero = any(int(cell) == 0 for cell, _ in cells)
    has_last = any(int(cell) == len(options) for cell, options in cells)
    if has_zero == has_last:
        return Key.UNCLEAR_NUMBER
    return Key.FROM_ZERO if has_zero else Key.FROM_ONE


def right_option(row: Row, answer: str, options: Sequence[str], key: Key) -> tuple[str, ...]:
    cell = row[answer]
    text = cell_text(cell)
    listed = row.get("choices")
    labels = listed.get("label") if isinstance(listed, dict) else None
    if isinstance(labels, list) and text in labels:  # ARC and CommonsenseQA name their options.
        position = labels.index(text)
    elif not text or key is Key.TEXT or isinstance(cell, list | dict):
        answers = (text,) if text and text in options else parse_answers(cell)
        known = set(map(wording, options))
        if len(answers) != 1 or wording(answers[0]) in known or not _LETTER.fullmatch(answers[0]):
            return answers
        position = _position(answers[0], Key.LETTER)
    elif key is Key.LETTER and not _LETTER.fullmatch(text) and text in options:
        return (text,)
    else:
        position = _position(text, key)
    if not 0 <= position < len(options) or not options[position]:
        raise InputError(f"the answer {text[:60]!r} names none of the {len(options)} options")
    return (options[position],)


def _position(text: str, key: Key) -> int:
    if key is Key.UNCLEAR_NUMBER:
        raise InputError(
            f"the answer {text} could count options from 0 or from 1; give its letter or its text"
        )
    if key is Key.LETTER:
        letter = _LETTER.fullmatch(text)
        return ascii_uppercase.index(letter[1].upper()) if letter else -1
    return int(text) - (key is Key.FROM_ONE)
