"""The one shape that every question set is read into."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Question:
    """What a reader is asked. `answers` holds text, never option letters, canonical one first."""

    id: str
    question: str
    answers: tuple[str, ...]
    query: str | None = None
    options: tuple[str, ...] = ()
    topic: str | None = None
    split: str | None = None
