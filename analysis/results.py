"""Everything that an analysis found, and its JSON. Each output format starts from this."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields, is_dataclass, replace
from typing import Any, Self, TypeVar

from pydantic import BaseModel

from analysis.analysis_plan.results import Planned
from analysis.drop_out import DropOut
from analysis.options import Options
from analysis.policies import Breakdown, Difference, Policy
from analysis.scales import Scale
from analysis.stats.by_reader import BayesFactor
from analysis.stats.estimates import Estimate
from analysis.stats.measures import Measures
from analysis.stats.readers import ReaderMetrics

_Block = TypeVar("_Block")
FORMAT = 1
INTERVALS = {
    "level": 0.95,
    "clusters": "readers and questions, two-way",
    "ece": "test inversion over wild cluster bootstrap resamples",
    "others": "analytic",
    "differences": "MOVER, Bonferroni-adjusted over pairs of policies",
}
KIND_LABELS = {
    "human": "People",
    "scripted": "Scripted",
    "model": "Model’s own",
    "assisted": "People, assisted",
}


@dataclass(frozen=True, kw_only=True)
class Terms:
    """What a protocol's rows mean, and the words for them. The defaults are the first one's."""

    protocol: str = "answer"
    readers_answer: bool = True  # Otherwise `correct` is the model's, and readers only rate it.
    accuracy: str = "Accuracy"
    graded: str = "Readers’ answers"
    subject: str = ""  # Of a headline, where it is not the readers. `{}` stands for them.
    words: Mapping[str, str] = field(default_factory=dict)

    def reword(self, text: str) -> str:
        """Put our own text, never a user's, in this protocol's words. "No answer" stays."""
        return re.sub(r"[Nn]o answer|an item|\w+", lambda w: self.words.get(w[0], w[0]), text)


@dataclass(frozen=True)
class Exclusion:
    reason: str
    forecasts: int
    readers: list[str]


@dataclass(frozen=True)
class Sample:
    """The rows behind one key of a policy, over all policies."""

    kind: str
    name: str | None  # A simulated reader's.
    forecasts: int
    unreadable: int  # Paragraphs that gave no forecast, because they could not be read.
    readers: int  # A forecast with no reader's name counts as a reader of its own.
    unnamed: int
    questions: int
    weighted: bool
    graders: list[str]
    grade_sources: dict[str, int]
    doubtful_grades: int


@dataclass(frozen=True)
class WithExcluded(Breakdown):
    """The results again, with the rows marked excluded put back. Other surplus rows stay out."""

    forecasts: int  # How many were put back.
    samples: dict[str, Sample]


@dataclass(frozen=True)
class Results:
    version: str
    table_sha256: str
    settings: Options
    rows: int
    samples: dict[str, Sample]
    policies: dict[str, Policy]
    differences: list[Difference]
    splits: dict[str, dict[str, Breakdown]]
    readers: list[ReaderMetrics]
    exclusions: list[Exclusion]
    with_excluded: WithExcluded | None
    drop_out: DropOut | None
    scales: dict[str, Scale]  # Those of questionnaires.
    terms: Terms  # The default ones for a table that mixes protocols.
    scale: tuple[float, float] | None  # The ends of the file's own scale of confidence.
    analysis_plan: Planned | None

    @property
    def rehearsal(self) -> bool:
        return "scripted" in self.samples

    @property
    def protocol(self) -> str:
        return self.terms.protocol

    def label(self, key: str) -> str:
        """A key of a policy, as a table names it."""
        if key in KIND_LABELS:
            return KIND_LABELS[key]
        return f"Simulated ({name})" if (name := self.samples[key].name) else "Simulated"

    def groups(self) -> Iterator[tuple[str, str, Measures]]:
        """(policy, key, measures) for each policy and kind of reader."""
        for name, policy in self.policies.items():
            for key, measures in policy.readers.items():
                yield name, key, measures

    def blocks(self, kind: type[_Block]) -> dict[str, _Block]:
        """Each policy's block of one protocol."""
        return {name: p.block for name, p in self.policies.items() if isinstance(p.block, kind)}

    def of(self, part: Breakdown) -> Self:
        """These results with one split's policies, or those with the excluded rows put back."""
        samples = part.samples if isinstance(part, WithExcluded) else self.samples
        own: dict[str, Any] = {"policies": part.policies, "differences": part.differences}
        return replace(self, samples=samples, splits={}, with_excluded=None, **own)

    def document(self) -> dict[str, Any]:
        """The JSON, as plain dictionaries and lists."""
        document = {"format": FORMAT, "rehearsal": self.rehearsal, "intervals": INTERVALS}
        document |= {key: part for key, part in vars(self).items() if key not in ("terms", "scale")}
        if self.analysis_plan is None:
            del document["analysis_plan"]
        if self.protocol != Terms.protocol:
            document["protocol"] = self.protocol
        return {key: _plain(entry) for key, entry in document.items()}

    def to_json(self) -> str:
        return json.dumps(self.document(), indent=2, allow_nan=False)


def _plain(value: Any) -> Any:
    if isinstance(value, float):
        return round(float(value), 12) + 0.0  # The last digits are rounding error.
    if isinstance(value, Policy):
        optional = {"assisted": value.assisted, "gaps": value.gaps, value.protocol: value.block}
        present = {key: block for key, block in optional.items() if block}
        return _plain({**value.readers, "agreement": value.agreement, **present})
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json")
    if is_dataclass(value):
        entries: dict[str, Any] = {}
        for name in (each.name for each in fields(value)):
            entry = getattr(value, name)
            entries |= entry if name == "estimates" else {name: entry}
        if isinstance(value, Estimate | BayesFactor) and value.reason is None:
            del entries["reason"]
        return _plain(entries)
    if isinstance(value, dict):
        return {key: _plain(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(entry) for entry in value]
    return value
