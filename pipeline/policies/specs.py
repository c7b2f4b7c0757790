"""A policy's settings, as models.yaml gives them."""

from typing import Literal, Protocol, Self

from pydantic import Field, field_validator, model_validator

from pipeline.backends.base import Backend
from pipeline.core.config import Config

OFFLINE = "offline"
PromptStyle = Literal["chat", "icl", "summary-icl", "just-ask", "direct-summary", "trained"]
AS_ASKED = "{question}\n\n{options}"


def check_template(template: str) -> str:
    if "{question}" not in template and "{query}" not in template:
        raise ValueError("template must hold {question} where the question goes")
    return template


class PolicySpec(Config):
    """A model with its prompt and decoding settings.

    `system` and `user` are for `chat`, `prose` is for `icl` and `trained`, and the last three are
    for `direct-summary`. Unless they are given, the catalog fits `max_tokens` to the model, and
    leaves a chatbot its own temperature.
    """

    method: PromptStyle
    model: str
    description: str = ""
    system: str = ""
    user: str = AS_ASKED
    temperature: float | None = Field(0.3, ge=0, le=2)
    max_tokens: int = Field(120, ge=1)
    opening: bool = True
    prose: bool = False
    noted: bool = False
    min_tokens: int = Field(0, ge=0)
    samples: int = Field(8, ge=2, le=100)
    sample_temperature: float = Field(0.7, gt=0, le=2)
    summariser: str = OFFLINE

    @property
    def needs_query(self) -> bool:
        return self.method != "chat" or "{query}" in self.user

    @field_validator("user")
    @classmethod
    def _asks_something(cls, template: str) -> str:
        return check_template(template)

    @model_validator(mode="after")
    def _prompts_are_for_chat(self) -> Self:
        if self.method != "chat" and (self.system or self.user != AS_ASKED):
            raise ValueError(f"`system` and `user` need `method: chat`; {self.method} has its own")
        if self.prose and self.method not in ("icl", "trained"):
            raise ValueError("`prose` needs `method: icl`")
        if self.noted and self.method != "trained":
            raise ValueError("`noted` is for a policy that was trained with notes")
        if self.min_tokens and not self.noted:
            raise ValueError("`min_tokens` needs `noted`")
        return self


class Answering(Config):
    """The first pass of Rewarding Doubt. With `multiple`, the model lists answers."""

    multiple: bool = False
    opening: bool = True
    temperature: float = Field(0, ge=0, le=2)
    max_tokens: int = Field(16, ge=1)


class TwoPassPolicy(PolicySpec):
    """Rewarding Doubt: the untrained `answerer` answers, and `model` only says how sure it is."""

    answerer: str
    multiple: bool

    @property
    def answering(self) -> Answering:
        return Answering(**self.model_dump(include=set(Answering.model_fields)))


class Models(Protocol):
    """Policies and their models by name, as the catalog offers them."""

    def policy(self, name: str) -> PolicySpec: ...

    def backend(self, model_name: str) -> Backend: ...
