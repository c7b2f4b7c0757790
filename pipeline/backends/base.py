"""What every model back end offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, TypeVar

from analysis.errors import HedgerowError


class BackendError(HedgerowError):
    """A model could not be loaded or reached; the message says what to do about it."""

    status = 0
    """The HTTP status of a server's refusal."""


@dataclass(frozen=True)
class Prompt:
    """A request, after worked examples given as (request, reply) pairs.

    A local model starts its reply with `opening`, which keeps a small one on the subject.
    Remote models ignore it.
    """

    request: str
    system: str = ""
    examples: tuple[tuple[str, str], ...] = ()
    opening: str = ""

    def messages(self, *, system_role: bool = True) -> list[dict[str, str]]:
        """The chat's turns. Without a system role, the system prompt heads the first of them."""
        texts = [*(text for example in self.examples for text in example), self.request]
        turns = [
            {"role": "assistant" if number % 2 else "user", "content": text}
            for number, text in enumerate(texts)
        ]
        if self.system and system_role:
            turns.insert(0, {"role": "system", "content": self.system})
        elif self.system:
            turns[0]["content"] = f"{self.system}\n\n{texts[0]}"
        return turns

    def plain_text(self) -> str:
        """The layout for a model that has no chat format."""
        examples = [f"{request}\n{reply}" for request, reply in self.examples]
        return "\n\n".join(filter(None, [self.system, *examples, self.request]))


@dataclass(frozen=True)
class Decoding:
    """With no `temperature`, the model keeps its own.

    A reply is cut at the first `stop` that follows its reasoning. No server is sent the stops,
    since servers match them inside the reasoning too. A local model also stops once its reply
    matches the regular expression `enough`.
    """

    temperature: float | None = 0.0
    max_tokens: int = 256
    samples: int = 1
    seed: int = 0
    stop: tuple[str, ...] = ()
    enough: str = ""


@dataclass(frozen=True)
class Reply:
    """One sample, without its reasoning.

    `failure` says why it is not a whole reply. Only one that was `cut_off` may still have text.
    `sent` holds the settings that the model was really given. A local model gives each token's
    `surprisal`: minus its log-probability at temperature 1.
    """

    text: str
    failure: str = ""
    cut_off: bool = False
    sent: dict[str, Any] = field(default_factory=dict)
    surprisal: tuple[float, ...] = field(default=(), compare=False)


Request = tuple[Prompt, Decoding]
_T = TypeVar("_T")


class Backend(ABC):
    max_tokens = 0
    """The user's token limit for this model. Callers raise limits of our own choosing to it."""

    takes_openings = False
    """Whether its replies carry on from `Prompt.opening`."""

    @abstractmethod
    def complete(self, prompts: Sequence[Prompt], decoding: Decoding) -> list[list[Reply]]:
        """Return `decoding.samples` replies for each prompt, in order.

        A fault of one prompt is its reply's `failure`; a fault of the model is a `BackendError`.
        """

    @abstractmethod
    def identity(self) -> dict[str, str]:
        """Name the model: its weights' hash, or the version that a remote one reported."""

    def failure_of(self, reply: Reply) -> str:
        """A small local model seldom stops by itself, so its limit is a length, not a failure."""
        return "" if reply.cut_off and reply.text and self.takes_openings else reply.failure

    def generate(
        self, prompts: Sequence[Prompt], decoding: Decoding, *, whole: bool = False
    ) -> list[list[str]]:
        """The texts alone. A refusal's is empty, and with `whole` so is one that was cut off."""
        rows = self.complete(prompts, decoding)
        replies = [reply for row in rows for reply in row]
        if replies and all(reply.cut_off and not reply.text for reply in replies):
            raise BackendError(f"{self.identity()['model']}: {replies[0].failure}")
        return [["" if whole and self.failure_of(r) else r.text for r in row] for row in rows]


def complete_each(backend: Backend, requests: Sequence[Request]) -> list[list[Reply]]:
    """The replies to each request. Those that share a decoding are drawn together."""
    return _in_groups(backend.complete, requests)


def ask(backend: Backend, requests: Sequence[Request]) -> list[list[str]]:
    """As `complete_each`, for the texts alone."""
    return _in_groups(backend.generate, requests)


def _in_groups(
    draw: Callable[[Sequence[Prompt], Decoding], list[_T]], requests: Sequence[Request]
) -> list[_T]:
    # By system prompt too, since a local model computes once what a group's prompts start with.
    groups: dict[tuple[str, Decoding], list[Prompt]] = {}
    for prompt, decoding in dict.fromkeys(requests):
        groups.setdefault((prompt.system, decoding), []).append(prompt)
    replies = {
        (prompt, decoding): reply
        for (_, decoding), prompts in groups.items()
        for prompt, reply in zip(prompts, draw(prompts, decoding), strict=True)
    }
    return [replies[request] for request in requests]


def provenance_of(request: Request) -> dict[str, Any]:
    prompt, decoding = request
    settings = {key: value for key, value in asdict(decoding).items() if value != ""}
    return {"prompt": asdict(prompt), "seed": settings.pop("seed"), "decoding": settings}
