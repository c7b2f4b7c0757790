"""What a protocol may add to a report. Each subclass lives in its own module or folder."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import pandas as pd

from analysis import metrics
from analysis.analysis_plan.measures import COMMON, Measure
from analysis.options import Options
from analysis.output.charts import Gallery
from analysis.output.table import Table
from analysis.results import Results, Terms
from analysis.stats.estimates import Result
from analysis.stats.measures import Group

Section = Table | Gallery
Row = dict[str, Any]
MOST_CARDS = 8


class Card(NamedTuple):
    sentence: str
    numbers: list[tuple[str, str]]  # Each with its label.


@dataclass(frozen=True)
class Finding:
    """What a report opens with."""

    headline: str
    policies: dict[str, Card]
    remarks: list[str]


class Protocol:
    """As it stands, this is the default protocol, which adds nothing."""

    terms = Terms()
    columns: Sequence[str] = ()  # Those of its own that `--column` may name.
    needs_confidence = True
    many_items = False  # Whether a reader rates several items for one question.
    other_seconds = ""  # A column with the part of a task's time that `seconds` leaves out.
    in_splits = False  # Whether `--by` gives each split its blocks too.
    sheets: ClassVar[Mapping[str, list[str]]] = {}  # Without any, its block joins `measures`.
    measures: ClassVar[Mapping[str, Measure]] = COMMON  # Those that an analysis plan may test.

    def read(self, table: pd.DataFrame, checked: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
        """Its own columns of its rows, typed, and notes on them. An `item_id` replaces ours.

        `table.attrs` has the table's name as `source`, and any `scale` that the user gave.
        """
        return checked[[]], []

    def with_columns(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Coded rows, with the columns that `read` gave under their own names."""
        prefix = f"{self.terms.protocol}:"
        own = {str(c).removeprefix(prefix): rows[c] for c in rows if str(c).startswith(prefix)}
        return rows.assign(**own)

    def measure(self, key: str, rows: pd.DataFrame, options: Options) -> Result:
        """One of `measures`, on the rows of one condition."""
        result: Result = metrics.compute(Group(rows, options), [key])[key]
        return result

    def blocks(self, rows: pd.DataFrame, options: Options, notes: list[str]) -> Mapping[str, Any]:
        """By policy, a dataclass for the JSON. `rows` have its columns and our integer codes."""
        return {}

    def sections(self, report: Results) -> list[Section]:
        """Shown before the common ones, and in place of any of the same name."""
        return []

    def finding(self, report: Results) -> Finding | None:
        """In place of the finding about calibration."""
        return None

    def remarks(self, report: Results) -> list[str]:
        return []

    def methods(self, report: Results) -> list[str]:
        return []

    def sheet_rows(self, policy: str, block: Row) -> Iterable[tuple[str, Row]]:
        """A block of the JSON, as rows of its `sheets`."""
        return []
