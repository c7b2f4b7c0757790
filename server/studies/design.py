"""A study's rules and wording."""

from typing import Any, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from analysis.errors import InputError
from pipeline.catalog.readers import default_reader
from server.core.fields import DEEPEST, Line, Section, Text, WebAddress, checked
from server.core.money import minor
from server.core.translation import N_, Translation
from server.platforms.base import Platform
from server.platforms.registry import PLAIN_LINK, PLATFORMS
from server.studies.language import Language, Strings, check_attention_checks, translated_probes
from server.studies.pay import Pay
from server.studies.protocol_rules import PROTOCOLS, ProtocolRules, Quota
from server.studies.quality import GoldTasks, Quality, with_our_probes
from server.studies.questionnaires import DEBRIEF_SECONDS, Questionnaires, StatedDebrief
from server.studies.recruitment import Recruitment

DEFAULT_PROTOCOL = "answer"
DEFAULT_TITLE = N_("Reading study")


class Overlap(Section):
    """A random share of questions that more people read, under every policy."""

    share: float = Field(gt=0, le=1)
    readers: int = Field(3, ge=2, le=100)


class Design(Section):
    protocol: str = DEFAULT_PROTOCOL
    protocol_options: dict[str, Any] = Field({}, validate_default=True)
    title: Line = DEFAULT_TITLE
    language: Language = "en"
    strings: Strings = Field({})  # its own wording of readers' strings, by their English text
    assignment: Literal["within", "between"] = "within"  # subjects: every policy, or one
    readers_per_item: int = Field(1, ge=1, le=1000)
    overlap: Overlap | None = None
    # The random share of questions that people read. Simulated readers read them all.
    human_share: float = Field(1, gt=0, le=1)
    tasks_per_reader: int = Field(20, ge=1, le=1000)
    visits_per_reader: int = Field(1, ge=1, le=1000)
    skips_per_visit: int = Field(3, ge=0, le=1000)
    hold_minutes: float = Field(60, gt=0, le=10_080)
    seconds_per_task: float = Field(45, gt=0, le=3600)
    anonymous: bool = False
    own_knowledge: bool = False
    self_grading: bool = False
    markdown: bool = True  # paragraphs are shown as a chat window would show them
    consent: Text | None = None
    instructions: Text | None = None
    contact: Line | None = None
    completion_code: Line | None = None
    completion_url: WebAddress | None = None
    grader: Line = Field(default_factory=lambda: default_reader())  # of people's answers
    simulated_readers: tuple[Line, ...] = Field(default_factory=lambda: (default_reader(),))
    simulated_grader: Line = Field(default_factory=lambda: default_reader())
    seed: int = Field(0, ge=0, le=10**9)
    quality: Quality = Quality()
    pay: Pay = Pay()
    recruitment: Recruitment = Recruitment()
    questionnaires: Questionnaires = Questionnaires()
    debrief: StatedDebrief = None

    @model_validator(mode="before")
    @classmethod
    def _as_its_protocol_has_it(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        if rules := PROTOCOLS.get(str(given.get("protocol", DEFAULT_PROTOCOL))):
            quality = with_our_probes(given.get("quality", {}), rules)
            return {**rules.defaults, **rules.fixed, **given, "quality": quality}
        return given

    @field_validator("protocol")
    @classmethod
    def _known_protocol(cls, name: str) -> str:
        if name not in PROTOCOLS:
            raise ValueError(f"should be one of {', '.join(PROTOCOLS)}")
        return name

    @field_validator("protocol_options")
    @classmethod
    def _whole_options(cls, given: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
        """With every default written out, so that a later release cannot change them."""
        if rules := PROTOCOLS.get(info.data.get("protocol", "")):
            return rules.options.model_validate(given).model_dump(mode="json")
        return given

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for key, value in self.rules.fixed.items():
            if getattr(self, key) != value:
                raise ValueError(f"{key} cannot be set under the {self.protocol} protocol")
        probes = [gold for _, own in self.quality.probes for gold in own]
        platform = self.platform
        codes = [self.completion_code, *(way.code for _, way in self.recruitment.exits)]
        stated = [code for code in codes if code]
        faults = {
            "under this protocol every probe needs an answer and a chance": (
                not self.rules.takes_no_answer and any(gold.answer is None for gold in probes)
            ),
            "the overlap's readers must be more than readers_per_item": (
                self.overlap and self.overlap.readers <= self.readers_per_item
            ),
            "simulated_readers names a reader twice": (
                len(set(self.simulated_readers)) < len(self.simulated_readers)
            ),
            "a human_share under 1 needs a simulated reader for the other questions": (
                self.human_share < 1 and not self.simulated_readers
            ),
            "a scoring bonus would pay readers to look things up, so it needs own_knowledge": (
                self.pay.scoring_bonus and not self.own_knowledge
            ),
            "only a plain link can be anonymous": self.anonymous and platform is not PLAIN_LINK,
            f"there are no signed links with the platform '{platform.name}'": (
                self.recruitment.signed and not platform.signature
            ),
            f"{platform.label} pays in {' or '.join(platform.currencies)}": (
                platform.currencies and self.pay.currency not in platform.currencies
            ),
            f"{platform.label} takes one submission a person, so visits_per_reader must be 1": (
                platform.one_visit and self.visits_per_reader > 1
            ),
            "each outcome needs a code of its own": len(set(stated)) < len(stated),
        }
        for fault, found in faults.items():
            if found:
                raise ValueError(fault)
        check_attention_checks(self.quality.probes, self.probes)
        return self

    def changed(self, changes: dict[str, Any]) -> "Design":
        """Raises InputError. `patched` says how the changes are written."""
        return checked(Design, patched(self.model_dump(mode="json"), changes))

    @property
    def rules(self) -> ProtocolRules:
        return PROTOCOLS[self.protocol]

    @property
    def platform(self) -> Platform:
        return PLATFORMS[self.recruitment.platform]

    @property
    def translation(self) -> Translation:
        return Translation(self.language, self.strings)

    @property
    def shown_title(self) -> str:
        return self.translation.text(self.title) if self.title == DEFAULT_TITLE else self.title

    @property
    def probes(self) -> GoldTasks:
        """As readers get them: ours are in the study's language."""
        return translated_probes(self.quality.probes, self.rules, self.translation)

    @property
    def multiple_choice(self) -> bool:
        """Whether the qualification is answered by choosing."""
        stated = self.quality.multiple_choice
        return self.platform.multiple_choice_checks if stated is None else stated

    @property
    def between_subjects(self) -> bool:
        return self.assignment == "between"

    @property
    def quota(self) -> Quota | None:
        return self.rules.quota(self.protocol_options)

    @property
    def largest_target(self) -> int:
        return self.overlap.readers if self.overlap else self.readers_per_item

    @property
    def tasks_shown(self) -> int:
        """What a reader counts, and is paid for: checks look like any task."""
        return self.tasks_per_reader + self.quality.checks

    @property
    def platform_reward(self) -> int:
        """What the platform itself pays for a finished visit, however short."""
        return self.pay.for_visit(self.tasks_shown) if self.platform.pays_reward else 0

    @property
    def minutes(self) -> int:
        """A visit's expected length, with two minutes for consent and instructions."""
        probes = self.quality.probes
        training = self.quality.practice * len(probes.practice)
        training += self.quality.qualification * len(probes.qualification)
        forms = self.questionnaires.seconds + (DEBRIEF_SECONDS if self.debrief else 0)
        return 2 + round(((training + self.tasks_shown) * self.seconds_per_task + forms) / 60)

    @property
    def minutes_held(self) -> float:
        """Never less than the time that the platform allows a submission."""
        return max(self.hold_minutes, self.platform.minutes_allowed(self.minutes))

    @property
    def minimum_hourly(self) -> int | None:
        if self.pay.minimum_hourly is not None:
            return minor(self.pay.minimum_hourly)
        return self.platform.minimum_hourly.get(self.pay.currency)


def patched(design: dict[str, Any], changes: dict[str, Any], depth: int = 1) -> dict[str, Any]:
    """A JSON merge patch (RFC 7396): sections merge, and null takes a key out."""
    if depth > DEEPEST:
        raise InputError(f"The design nests over {DEEPEST} levels deep.")
    merged = dict(design)
    for key, value in changes.items():
        if value is None:
            merged.pop(key, None)
        elif isinstance(value, dict):
            inner = merged.get(key)
            merged[key] = patched(inner if isinstance(inner, dict) else {}, value, depth + 1)
        else:
            merged[key] = value
    return merged
