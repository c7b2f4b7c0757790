"""What the grader answers."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Match:
    """A verdict, whether a person should check it, and the rule that gave it."""

    correct: bool
    doubtful: bool
    rule: str


def right(rule: str, *, doubtful: bool = False) -> Match:
    return Match(True, doubtful, rule)


def wrong(rule: str, *, doubtful: bool = False) -> Match:
    return Match(False, doubtful, rule)
