"""The columns that only a reliance study's table has. An empty cell means "not asked"."""

import numpy as np
import pandas as pd

from analysis.cells import Column
from analysis.columns import column_advice, listing
from analysis.errors import InputError

_REQUIRED = ("advice_correct", "followed")
_OUTCOMES = (*_REQUIRED, "first_correct", "first_followed", "switched")
# A belief is the chance that the reader gave to the advice's answer, whether or not they chose it.
_CHANCES = ("first_confidence", "first_belief", "final_belief")
_READ_BY_A_PROGRAM = ("rules", "simulated reader")  # as a study exports `advice_source`
COLUMNS = (*_OUTCOMES, *_CHANCES, "first_answer", "n_options")


def read_columns(table: pd.DataFrame, checked: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The columns as numbers, NaN where empty, and notes on rows that may be wrong."""
    source = table.attrs["source"]
    for name in _REQUIRED:
        if name not in table:
            raise InputError(
                f"{source} has no {name!r} column, which a reliance study needs. {listing(table)} "
                f"{column_advice(table, name)}"
            )
    cells = {name: Column(table[name], name, source) for name in COLUMNS if name in table}
    found = pd.DataFrame(np.nan, index=table.index, columns=[*_OUTCOMES, *_CHANCES])
    for name in filter(cells.__contains__, _OUTCOMES):
        found[name] = cells[name].outcomes()
    for name in filter(cells.__contains__, _CHANCES):  # On the scale of `confidence`, if given.
        found[name] = cells[name].probabilities(table.attrs.get("scale"))

    first_right, right = found["first_correct"], checked["correct"]
    switched = (1 - right).where(first_right == 1)  # Two right answers are the same answer.
    if "first_answer" in cells:
        first, final = cells["first_answer"].labels(), checked["answer"].str.strip()
        differs = first.str.casefold() != final.str.casefold()
        switched = switched.fillna(differs.astype(float).where((first != "") & (final != "")))
    found["switched"] = found["switched"].fillna(switched)

    found["belief_inferred"] = 0.0
    if "n_options" in cells:
        others = pd.Series(cells["n_options"].numbers(), table.index) - 1
        stages = (
            ("first_belief", found["first_confidence"], found["first_followed"]),
            ("final_belief", checked["confidence"], found["followed"]),
        )
        for name, chance, followed in stages:
            # A typed answer has no options, and no end of others to share what is left.
            rest = (1 - chance) / others.mask(others < 1, np.inf)
            inferred = chance.where(followed == 1, rest.where(followed == 0))
            found.loc[found[name].isna() & inferred.notna(), "belief_inferred"] = 1
            found[name] = found[name].fillna(inferred)

    graded_apart = (found["followed"] == 1) & ((found["advice_correct"] - right).abs() == 1)
    note = (
        f"In {graded_apart.sum():,} of the rows, the reader followed the advice, but only one of "
        "the two is marked right. Check the columns followed, advice_correct and correct."
    )
    sources = Column.of(table, "advice_source", source).labels()
    read = sources.isin(_READ_BY_A_PROGRAM) & found["followed"].notna()
    unchecked = (
        f"In {read.sum():,} of the rows, a program read the advice’s answer from its text, and may "
        "have misread it."
    )
    return found, [note] * bool(graded_apart.any()) + [unchecked] * bool(read.any())
