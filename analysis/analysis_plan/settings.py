"""What a coordinator fixes. The web process reads this, so it imports no statistics."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    model_validator,
)

ENOUGH_TASKS = 5  # Before one chance for all of them can be told from coincidence.


def _printable(text: str) -> str:
    if not (text := " ".join(text.split())).isprintable():
        raise ValueError("must be printable text")
    return text


def _lowered(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _decimal_comma(value: Any) -> Any:
    return value.replace(",", ".") if isinstance(value, str) else value


Sentences = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=2000),
    AfterValidator(_printable),
]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Key = Annotated[Name, BeforeValidator(_lowered)]
Number = Annotated[float, BeforeValidator(_decimal_comma)]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Rules(Strict):
    """Each leaves out whole readers, and can be applied to the forecast table alone."""

    unfinished: bool = False
    failed_checks: int | None = Field(None, ge=1, le=1000)
    median_seconds: Number | None = Field(None, gt=0, le=3600)
    constant_confidence: bool = False

    def in_words(self) -> dict[str, str]:
        """Those in force, by key, each as it would follow “a reader who”."""
        checks = "check" if self.failed_checks == 1 else "checks"
        words = {
            "unfinished": "did not finish",
            "failed_checks": f"failed or skipped at least {self.failed_checks} {checks}",
            "median_seconds": f"took a median of under {self.median_seconds or 0:g} s a task",
            "constant_confidence": f"gave the same chance throughout {ENOUGH_TASKS} tasks or more",
        }
        return {key: text for key, text in words.items() if getattr(self, key)}


class AnalysisPlan(Strict):
    hypothesis: Sentences | None = None
    measure: Key
    factor: Key = "policy"  # The column of the forecast table that holds the conditions.
    condition: Name
    against: Name | None = None
    against_value: Number | None = Field(None, ge=-1000, le=1000)
    expect: Annotated[Literal["higher", "lower", "different"], BeforeValidator(_lowered)] = (
        "different"
    )
    readers: int = Field(ge=1, le=1_000_000)  # In the whole study, after the rules.
    exclude: Rules = Rules()

    @model_validator(mode="after")
    def _one_comparison(self) -> Self:
        if (self.against is None) == (self.against_value is None):
            raise ValueError("needs either against, a second condition, or against_value, a number")
        if self.against == self.condition:
            raise ValueError("has the same name for condition and against")
        return self

    def naming(self, condition: str) -> str:
        """A condition in a sentence."""
        return f"“{condition}”" if self.factor == "policy" else f"{self.factor} “{condition}”"
