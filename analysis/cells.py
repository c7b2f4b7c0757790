"""Turning a column, as typed, into text, outcomes or probabilities."""

import math
import re
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import is_numeric_dtype

from analysis.errors import InputError
from analysis.tables import cell_text

_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-"}
_YES = {"true", "yes", "y", "t", "correct", "right"}
_NO = {"false", "no", "n", "f", "incorrect", "wrong"}


@dataclass(frozen=True)
class Column:
    """A column's cells, with what is needed to point at one in a message."""

    cells: "pd.Series[Any]"
    name: str
    source: str

    def error(self, rows: NDArray[np.bool_], cause: str) -> InputError:
        """About the first of `rows`."""
        position, count = int(rows.argmax()), int(rows.sum())
        typed = cell_text(self.cells.iloc[position]).strip()
        shown = repr(typed[:60]) if typed else "empty"
        more = f" ({count:,} rows are like this.)" if count > 1 else ""
        row: Hashable = self.cells.index[position]
        return InputError(f"{self.source}, row {row}: {self.name} is {shown}, {cause}{more}")

    def text(self) -> "pd.Series[str]":
        if isinstance(self.cells.dtype, pd.StringDtype):
            return self.cells.fillna("").astype("str")
        # JSON can hold half of a surrogate pair, which no encoding can write.
        cells = [cell_text(cell).encode(errors="replace").decode() for cell in self.cells.tolist()]
        return pd.Series(cells, index=self.cells.index, dtype="str")

    def labels(self) -> "pd.Series[str]":
        """Text that groups rows: names that look the same are the same."""
        names = self.text().str.strip()
        return names if names.str.isascii().all() else names.str.normalize("NFC")

    def outcomes(self) -> NDArray[np.float64]:
        """1, 0, or NaN where empty."""
        values = self._parse(_outcome)
        if (bad := ~np.isnan(values) & (values != 0) & (values != 1)).any():
            raise self.error(bad, "but must be 1 or 0, true or false, or yes or no.")
        return np.abs(values)

    def numbers(self) -> NDArray[np.float64]:
        """NaN where empty. A per cent sign is passed over."""
        values = self._parse(_number)
        if (bad := np.isinf(values)).any():
            raise self.error(bad, "which is not a number.")
        return values

    def probabilities(self, scale: float | None) -> NDArray[np.float64]:
        """From 0 to 1. `scale` is the value that means certainty, found from the column if None."""
        values = self.numbers()
        # A sum of probabilities can pass an end of the scale by a rounding error.
        for end, excess in ((0, -values), (1, values - 1), (100, values - 100)):
            values = np.where((excess > 0) & (excess < 1e-9), end, values)
        marked = np.zeros(len(values), dtype=bool)
        if not is_numeric_dtype(self.cells):
            marked = self.text().str.contains("%", regex=False).to_numpy()
        if (bad := values < 0).any():
            raise self.error(bad, "which is below 0.")
        full = np.where(marked, 100, scale or self._scale(np.where(marked, np.nan, values), marked))
        if (bad := values > full).any():
            raise self.error(bad, f"which is above the top of the scale, {full[bad][0]:g}.")
        # Rounded, so that 33.3% is the very number that 0.333 is. Adding 0 turns -0 into 0.
        return np.where(full == 1, values, np.round(values / full, 14)) + 0.0

    def _scale(self, bare: NDArray[np.float64], marked: NDArray[np.bool_]) -> float:
        above, fractions = bare > 1, (bare > 0) & (bare < 1)
        remedy = "Correct it, or give the value that means certainty: --scale 1, 10 or 100."
        if not above.any():
            if marked.any() and not fractions.any() and (bare == 1).any():
                raise self.error(bare == 1, f"which could be 1% or certainty. {remedy}")
            return 1
        if fractions.sum() >= above.sum():
            raise self.error(above, f"which is above 1 in a column of fractions. {remedy}")
        if not marked.any() and not (bare > 10).any():
            raise self.error(above, f"and none is above 10, so the scale is ambiguous. {remedy}")
        return 100

    def _parse(self, parse: Callable[[str], float]) -> NDArray[np.float64]:
        if is_numeric_dtype(self.cells):
            return self.cells.to_numpy(np.float64, na_value=np.nan)
        codes, distinct = self.text().factorize()
        parsed = [parse(str(text).strip().lower()) for text in distinct.tolist()]
        return np.array(parsed, dtype=np.float64).take(codes)


def _number(text: str) -> float:
    """NaN for an empty cell; infinity for one that is not a number."""
    if text in _MISSING:
        return math.nan
    text = text.removesuffix("%").rstrip().removeprefix("'")
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else math.inf


def _outcome(text: str) -> float:
    return float(text in _YES) if text in _YES or text in _NO else _number(text)
