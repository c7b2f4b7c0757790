"""The `analysis_plan` block of a report."""

from dataclasses import dataclass
from typing import Literal

from analysis.analysis_plan.record import Change, Version
from analysis.stats.estimates import Estimate

Outcome = Literal["as_expected", "opposite", "unclear", "undefined"]


@dataclass(frozen=True)
class Side:
    condition: str
    readers: int
    n: int
    estimate: Estimate
    beside: dict[str, Estimate]  # Metrics without which this one would mislead.


@dataclass(frozen=True)
class Comparison:
    """The test that one version fixes: its first side minus its second, or minus its number."""

    version: Version
    sha256: str
    measure: str  # Its name in a sentence.
    share: bool
    kind: str  # Of reader: `human`, or `scripted` in a rehearsal.
    readers: int  # In the whole study, after the exclusions.
    sides: list[Side]
    difference: Estimate
    outcome: Outcome
    flags: list[str]


@dataclass(frozen=True)
class Planned:
    primary: Comparison
    # These two are exploratory, and None where there is no such exclusion or amendment.
    with_other_exclusions: Comparison | None
    as_amended: Comparison | None
    changes: list[Change]
    study_changes_known: bool
