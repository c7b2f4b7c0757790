"""An analysis plan as it was frozen: the text of each version, and what happened afterwards.

A text ends with its settings as JSON, so that the file in a registry is all that it takes to run
the test, and its hash covers them.
"""

import hashlib
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Literal

from pydantic import AwareDatetime, Field, ValidationError

from analysis.analysis_plan.settings import AnalysisPlan, Sentences, Strict
from analysis.errors import InputError
from analysis.text_files import read_text

MARKER = "\n\nSettings for hedgerow analyze --analysis-plan:\n"


class Statistics(Strict):
    """Written into every text, so that other defaults in a later release cannot change its test."""

    bins: int = 10
    binning: Literal["width", "mass", "reference"] = "width"
    resamples: int = 2000
    seed: int = 0


class Version(Strict):
    format: Literal[1] = 1
    number: int
    frozen_at: AwareDatetime
    hedgerow: str
    protocol: str
    after_answers: bool = False  # Then its test is exploratory.
    reason: Sentences | None = None  # For an amendment.
    plan: AnalysisPlan
    statistics: Statistics = Statistics()

    def ending(self) -> str:
        return f"{MARKER}{self.model_dump_json(indent=2, exclude_none=True)}\n"


class Change(Strict):
    on: date | None = None  # None where it shows only in the table, or in this report's settings.
    text: str


class Record(Strict):
    texts: list[str] = Field(min_length=1)
    # The rest is known to a study, and not to a text on its own.
    changes: list[Change] | None = None
    excluded_on: dict[str, date] = Field({})  # By reader, or else by reason.
    last_answer_on: date | None = None

    @cached_property
    def versions(self) -> dict[str, Version]:
        """By the SHA-256 of its text, oldest first."""
        return {sha256(text): version_of(text) for text in self.texts}

    @property
    def binding(self) -> str:
        """The hash of the last version from before anyone answered."""
        early = [key for key, version in self.versions.items() if not version.after_answers]
        return (early or list(self.versions))[-1]

    def to_json(self) -> str:
        return self.model_dump_json(indent=2) + "\n"


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def version_of(text: str) -> Version:
    return Version.model_validate_json(text.rpartition(MARKER)[2])


def read_record(path: Path) -> Record:
    """From the text of one version, or from a study's `analysis-plan.json`."""
    text = read_text(path).replace("\r\n", "\n")
    try:
        record = Record(texts=[text]) if MARKER in text else Record.model_validate_json(text)
        for each in record.texts:
            version_of(each)
    except ValidationError as error:
        problem = error.errors()[0]
        cause = f" ({'.'.join(map(str, problem['loc']))}: {problem['msg']})" * bool(problem["loc"])
        raise InputError(
            f"{path} is not an analysis plan as Hedgerow wrote it{cause}. Download it again "
            "from the study's Preregister page."
        ) from None
    return record
