"""A study's rules and wording, and the YAML file that states them."""

import difflib
from pathlib import Path
from typing import Annotated, Any, Self

import yaml
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    model_validator,
)

from analysis.errors import InputError


def _printable(text: str) -> str:
    if not text.isprintable():
        raise ValueError("must be one line of printable text")
    return text


def _web_address(text: str) -> str:
    if not text.startswith(("https://", "http://")):
        raise ValueError("must start with https://")
    return text


Line = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=200),
    AfterValidator(_printable),
]
Markdown = Annotated[str, StringConstraints(min_length=1, max_length=50_000)]
WebAddress = Annotated[str, AfterValidator(_printable), AfterValidator(_web_address)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Overlap(Section):
    """A random share of questions that more people read, under every policy."""

    share: float = Field(gt=0, le=1)
    readers: int = Field(3, ge=2, le=100)


class Design(Section):
    title: Line = "Reading study"
    readers_per_item: int = Field(1, ge=1, le=1000)
    overlap: Overlap | None = None
    tasks_per_reader: int = Field(20, ge=1, le=1000)
    visits_per_reader: int = Field(1, ge=1, le=1000)
    skips_per_visit: int = Field(3, ge=0, le=1000)
    hold_minutes: float = Field(60, gt=0, le=10_080)
    anonymous: bool = False
    consent: Markdown | None = None
    instructions: Markdown | None = None
    contact: Line | None = None
    completion_code: Line | None = None
    completion_url: WebAddress | None = None
    simulated_readers: tuple[Line, ...] = ("offline",)
    simulated_grader: Line = "offline"
    seed: int = Field(0, ge=0, le=10**9)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.overlap and self.overlap.readers <= self.readers_per_item:
            raise ValueError("overlap.readers must be more than readers_per_item")
        if len(set(self.simulated_readers)) < len(self.simulated_readers):
            raise ValueError("simulated_readers names a reader twice")
        return self

    @property
    def largest_target(self) -> int:
        return self.overlap.readers if self.overlap else self.readers_per_item


class Source(Section):
    """Where a batch's items come from: a paragraph file, or questions and policies."""

    paragraphs: str | None = None
    questions: str | None = None
    policies: tuple[Line, ...] = ()
    split: Line | None = None
    sample: int | None = Field(None, ge=1)

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.paragraphs is None) == (self.questions is None):
            raise ValueError("give either paragraphs, or questions with policies")
        if self.questions and not self.policies:
            raise ValueError("questions need policies to write about them, such as icl")
        if self.paragraphs and (self.policies or self.split or self.sample):
            raise ValueError("policies, split and sample go with questions, not with paragraphs")
        if len(set(self.policies)) < len(self.policies):
            raise ValueError("policies names a policy twice")
        return self


class StudyFile(Design, Source):
    name: Line

    def design(self) -> Design:
        return Design(**{key: getattr(self, key) for key in Design.model_fields})


def read_study_file(path: Path) -> StudyFile:
    from analysis.tables import read_text

    text = read_text(path)
    try:
        # Every scalar is read as text, so that a code such as 007 or NO stays as typed.
        content = yaml.load(text, Loader=yaml.BaseLoader)
        lines = _key_lines(text, path) if isinstance(content, dict) else None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(f"{path}, line {line}: not valid YAML: {error.problem}") from None
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path}: not valid YAML: {error}") from None
    if lines is None:
        raise InputError(f"{path}: expected lines such as 'name: pilot'")
    stated = {key: value for key, value in content.items() if value not in ("", "null", "~")}
    try:
        return StudyFile.model_validate(stated)
    except ValidationError as error:
        problems = []
        for problem in error.errors():
            known_line = lines.get(str(problem["loc"][0])) if problem["loc"] else None
            where = f"{path}, line {known_line}" if known_line else str(path)
            problems.append(f"{where}: {describe_problem(problem)}")
        raise InputError("\n".join(problems)) from None


def describe_problem(problem: Any) -> str:
    """One of pydantic's validation errors, in a coordinator's words."""
    key = ".".join(map(str, problem["loc"]))
    if problem["type"] == "extra_forbidden":
        near = difflib.get_close_matches(key, StudyFile.model_fields, n=1)
        return f"unknown key '{key}'" + (f"; did you mean '{near[0]}'?" if near else "")
    if problem["type"] == "missing":
        return f"'{key}' is missing"
    if problem["type"] == "tuple_type":
        return f"{key} must be a list, such as [first, second]"
    cause: str = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
    return f"{key} {cause}" if key else cause


def _key_lines(text: str, path: Path) -> dict[str, int]:
    lines: dict[str, int] = {}
    for key, _ in yaml.compose(text, Loader=yaml.BaseLoader).value:
        line = key.start_mark.line + 1
        if key.value in lines:
            raise InputError(f"{path}, line {line}: '{key.value}' is given twice")
        lines[key.value] = line
    return lines
