"""The YAML file that states a study: its name, its design and its first batch."""

import difflib
from pathlib import Path
from typing import Any, Self

from pydantic import Field, ValidationError, model_validator

from analysis.analysis_plan.settings import AnalysisPlan
from analysis.errors import InputError
from pipeline.core.yaml_files import read_yaml, yaml_text
from server.core.fields import Line, Section, describe_problem
from server.studies.design import Design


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
    analysis_plan: AnalysisPlan | None = None

    def design(self) -> Design:
        return Design(**{key: getattr(self, key) for key in Design.model_fields})


def read_study_file(path: Path) -> StudyFile:
    document = read_yaml(path, as_text=True)
    if not isinstance(content := document.content, dict):
        raise InputError(f"{path}: expected lines such as 'name: pilot'")
    stated = {key: value for key, value in content.items() if value not in ("", "null", "~")}
    try:
        return StudyFile.model_validate(stated)
    except ValidationError as error:
        problems = []
        for problem in error.errors():
            line, keys = document.locate(problem["loc"])
            where = f"{path}, line {line}" if keys else str(path)
            problems.append(f"{where}: {describe_problem(problem)}{_suggestion(problem)}")
        raise InputError("\n".join(problems)) from None


def _suggestion(problem: Any) -> str:
    if problem["type"] != "extra_forbidden" or len(problem["loc"]) > 1:
        return ""
    near = difflib.get_close_matches(problem["loc"][0], StudyFile.model_fields, n=1)
    return f"; did you mean '{near[0]}'?" if near else ""


def study_yaml(name: str, design: Design, plan: AnalysisPlan | None = None) -> str:
    """A file that `read_study_file` reads back, with the study's paragraphs beside it."""
    content: dict[str, Any] = {"name": name, "paragraphs": "paragraphs.jsonl"}
    content |= design.model_dump(mode="json", exclude_none=True)
    if plan:
        content |= {"analysis_plan": plan.model_dump(mode="json", exclude_none=True)}
    return yaml_text(content)
