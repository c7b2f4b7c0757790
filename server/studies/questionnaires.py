"""The `questionnaires` and `debrief` sections of a design."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, ConfigDict, Field, field_validator, model_validator

from server.core.fields import Section, Text, decimal_comma

Part = Literal["before", "after"]
Kind = Literal["likert", "single", "multiple", "number", "text"]
PARTS: tuple[Part, ...] = get_args(Part)
LARGEST = 1e12  # number that a reader can give
MOST_COLUMNS = 200  # in one questionnaire
# For the estimate of a visit's length. A scale's are for each statement.
SECONDS: dict[Kind, int] = {"likert": 8, "single": 10, "multiple": 15, "number": 10, "text": 60}
DEBRIEF_SECONDS = 60

_MARK = r"[(\[\uff08]\s*(r|rev\.?|reversed?|reverse[ -](coded|scored))\s*[)\]\uff09]"
_REVERSED = re.compile(rf"^\s*{_MARK}|{_MARK}[.\s]*$", re.IGNORECASE)
_SWITCH = dict.fromkeys(("true", "yes", "on"), True) | dict.fromkeys(("false", "no", "off"), False)
_KEYS_OF: dict[str, tuple[Kind, ...]] = {
    "options": ("likert", "single", "multiple"),
    "statements": ("likert",),
    "min": ("number",),
    "max": ("number",),
}


def _one_line(text: Any) -> Any:
    """Text pasted from a paper has tabs, line breaks and unbreakable spaces."""
    return " ".join(text.replace("\0", "").split()) if isinstance(text, str) else text


def _one_reading(number: Any) -> Any:
    if isinstance(number, str) and re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", number.strip()):
        raise ValueError("could be read in two ways: write it as 1000 or as 1.5")
    return decimal_comma(number)


Wording = Annotated[str, Field(min_length=1, max_length=1000), BeforeValidator(_one_line)]
Bound = Annotated[float, Field(ge=-LARGEST, le=LARGEST), BeforeValidator(_one_reading)]


class Statement(Section):
    text: Wording
    reversed: bool = False

    @model_validator(mode="before")
    @classmethod
    def _from_a_line(cls, given: Any) -> Any:
        """Papers mark a reversed statement with (R), which readers must not see."""
        stated = {"text": given} if isinstance(given, str) else given
        if isinstance(stated, dict) and _REVERSED.search(text := str(stated.get("text"))):
            return stated | {"text": _REVERSED.sub("", text), "reversed": True}
        return stated


class FormQuestion(Section):
    """One question of a questionnaire. A Likert scale's options are its points, from the lowest."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    name: str
    type: Kind
    text: Wording
    options: tuple[Wording, ...] = Field((), max_length=MOST_COLUMNS)
    statements: tuple[Statement, ...] = Field((), max_length=MOST_COLUMNS)
    min: Bound | None = None
    max: Bound | None = None
    optional: bool = False

    @field_validator("name")
    @classmethod
    def _fit_for_a_column(cls, name: str) -> str:
        name = re.sub(r"[\s-]+", "_", name.strip().lower())
        if not re.fullmatch(r"[a-z][a-z0-9_]{0,39}", name):
            raise ValueError("must be up to 40 letters (a to z) and digits, such as trust")
        return name

    @field_validator("type", mode="before")
    @classmethod
    def _in_any_case(cls, kind: Any) -> Any:
        return kind.lower() if isinstance(kind, str) else kind

    @field_validator("options")
    @classmethod
    def _distinct(cls, options: tuple[str, ...]) -> tuple[str, ...]:
        if twice := _repeated(options):
            raise ValueError(f"has '{twice}' twice")
        return options

    @model_validator(mode="after")
    def _as_its_type_needs(self) -> Self:
        for key, kinds in _KEYS_OF.items():
            if getattr(self, key) not in (None, ()) and self.type not in kinds:
                raise ValueError(f"cannot have {key}, since its type is {self.type}")
        if self.type in _KEYS_OF["options"] and len(self.options) < 2:
            raise ValueError("needs two options or more")
        if self.type == "likert" and len(self.options) > 11:
            raise ValueError("can have 11 options at most, as the points of its scale")
        if self.type == "likert" and _REVERSED.search(self.text):
            raise ValueError("can mark only its statements as reversed, and not its text")
        if self.min is not None and self.max is not None and self.min >= self.max:
            raise ValueError("needs a min that is below its max")
        return self

    @property
    def rated(self) -> tuple[Statement, ...]:
        """What a scale asks about. With no statements, that is its own text."""
        return self.statements or (Statement.model_construct(text=self.text),)

    def allows(self, number: float) -> bool:
        least = -LARGEST if self.min is None else self.min
        return least <= number <= (LARGEST if self.max is None else self.max)

    def columns(self, part: Part) -> dict[str, str]:
        """Each of its columns in the exports, with what the column holds."""
        stem = f"{part}_{self.name}"
        if self.type == "multiple":
            each = {f"{stem}_{n}": f"1 if ticked: {o}" for n, o in enumerate(self.options, 1)}
            return {stem: "The options ticked"} | each
        if self.type != "likert":
            return {stem: "; ".join(self.options) or self.type.capitalize()}
        points = "; ".join(f"{n} = {option}" for n, option in enumerate(self.options, 1))
        columns = {f"{stem}_score": "The mean of the statements, after reversing"}
        for n, statement in enumerate(self.rated, 1):
            columns[f"{stem}_{n}"] = f"{statement.text} ({points})"
            if statement.reversed:
                columns[f"{stem}_{n}_r"] = f"Reversed: {len(self.options) + 1} minus {stem}_{n}"
        return columns


class Questionnaires(Section):
    before: tuple[FormQuestion, ...] = Field((), max_length=MOST_COLUMNS)
    after: tuple[FormQuestion, ...] = Field((), max_length=MOST_COLUMNS)

    @field_validator(*PARTS)
    @classmethod
    def _own_columns(cls, questions: tuple[FormQuestion, ...]) -> tuple[FormQuestion, ...]:
        columns = [c.removeprefix("after_") for q in questions for c in q.columns("after")]
        if twice := _repeated(q.name for q in questions) or _repeated(columns):
            raise ValueError(f"uses the name '{twice}' twice")
        if len(columns) > MOST_COLUMNS:
            raise ValueError(f"would take {len(columns)} columns, and can have {MOST_COLUMNS}")
        for question in questions:  # The report knows a scale by that ending.
            if f"_{question.name}".endswith("_score") and question.type != "likert":
                raise ValueError(f"cannot have the name '{question.name}': scales end in score")
        return questions

    def of(self, part: Part) -> tuple[FormQuestion, ...]:
        return self.before if part == "before" else self.after

    def questions(self) -> list[tuple[Part, FormQuestion]]:
        return [(part, question) for part in PARTS for question in self.of(part)]

    @property
    def seconds(self) -> int:
        return sum(SECONDS[q.type] * len(q.rated) for _, q in self.questions())

    def same_but_for_wording(self, other: "Questionnaires") -> bool:
        """Whether an answer to these fits the same columns, with the same values, in the other."""
        return self._shape() == other._shape()

    def _shape(self) -> list[object]:
        wording: dict[str, Any] = {"text": True, "statements": {"__all__": {"text"}}}
        return [(part, q.model_dump(exclude=wording)) for part, q in self.questions()]


class Debrief(Section):
    text: Text | None = None
    corrections: bool = True


def _from_a_switch(given: Any) -> Any:
    """`true` is the default page, and any other text is the coordinator's own."""
    if isinstance(given, str):
        given = _SWITCH.get(given.strip().lower(), {"text": given})
    return ({} if given else None) if isinstance(given, bool) else given


StatedDebrief = Annotated[Debrief | None, BeforeValidator(_from_a_switch)]


def _repeated(names: Iterable[str]) -> str | None:
    return next((name for name, count in Counter(names).items() if count > 1), None)
