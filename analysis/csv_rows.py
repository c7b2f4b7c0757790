"""CSV in which no text is a formula to a spreadsheet, a line at a time and without pandas."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

# Apostrophes already there are guarded too, or `'=1` and `=1` would be written alike.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def csv_lines(rows: Iterable[Iterable[Any]], as_text: Callable[[Any], str] = str) -> Iterator[str]:
    """`as_text` writes the cells that are not text already, which need no guard."""
    line = io.StringIO()
    plain = csv.writer(line, lineterminator="\n")
    # Before Python 3.13 a lone carriage return is quoted only if it is in the line terminator.
    quoted = csv.writer(line, lineterminator="\n", quoting=csv.QUOTE_ALL)
    for row in rows:
        cells = [_guard(cell) if isinstance(cell, str) else as_text(cell) for cell in row]
        (quoted if "\r" in "".join(cells) else plain).writerow(cells)
        yield line.getvalue()
        line.seek(0)
        line.truncate()


def unguard(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def _guard(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text
