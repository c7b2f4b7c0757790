"""The part of a protocol that a design needs. `server.protocol` has the rest."""

import inspect
import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from sqlalchemy import Select

from analysis.analysis_plan.measures import COMMON, Measure
from analysis.analysis_plan.settings import AnalysisPlan
from pipeline.core.yaml_files import read_yaml
from server.core.fields import Section


class Preset(Section):
    title: str
    description: str
    design: dict[str, Any]


class Quota(NamedTuple):
    """The share of each visit that is to be items of one kind."""

    items: Select[int]  # the ids of such items, in any study
    share: float

    def of(self, tasks: int) -> int:
        """Halves round up."""
        return math.floor(round(self.share * tasks, 6) + 0.5)


class ProtocolRules:
    defaults: ClassVar[Mapping[str, Any]] = {}
    """Where its studies start from other values than `Design` has."""
    fixed: ClassVar[Mapping[str, Any]] = {}
    """Keys of the design that can have only this value. The Design page leaves them out."""
    options: ClassVar[type[Section]] = Section
    """The keys that it takes under `protocol_options`."""
    readers_answer: ClassVar[bool] = True
    """Whether a forecast's answer is of the reader's own choosing."""
    task: ClassVar[str] = ""
    """What a reader does, in a sentence or two, for the text of an analysis plan."""
    measures: ClassVar[Mapping[str, Measure]] = COMMON
    """What an analysis plan may test: the `measures` of its counterpart in `analysis`."""
    factors: ClassVar[tuple[str, ...]] = ()
    """What it may compare besides policies. Each is a key of provenance and an exported column."""
    takes_no_answer: ClassVar[bool] = True
    """Whether a reader may say that the paragraph gives no answer."""
    readers_should_agree: ClassVar[bool] = True
    """Whether differing from others is a sign of careless work."""

    def why_untestable(self, options: Mapping[str, Any], plan: AnalysisPlan) -> str | None:
        """Why such a study could never give the plan's measure, to follow the word "measure"."""
        return None

    def quota(self, options: Mapping[str, Any]) -> Quota | None:
        return None

    def added_policies(self, options: Mapping[str, Any]) -> Sequence[str]:
        """Those under which it adds an item of its own for every question."""
        return ()

    @cached_property
    def folder(self) -> Path:
        return Path(inspect.getfile(type(self))).parent

    @property
    def name(self) -> str:
        return self.folder.name

    @cached_property
    def probes(self) -> dict[str, Any]:
        """Those that we ship, by kind."""
        return dict(read_yaml(self.folder / "probes.yaml").content)

    @cached_property
    def presets(self) -> dict[str, Preset]:
        stated = read_yaml(self.folder / "presets.yaml").content
        return {
            name: Preset(**preset | {"design": preset["design"] | {"protocol": self.name}})
            for name, preset in stated.items()
        }


PROTOCOLS: dict[str, ProtocolRules] = {}  # by name; `assembly` fills it
