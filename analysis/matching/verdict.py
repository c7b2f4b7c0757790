"""Compare an answer with the accepted ones."""

from collections.abc import Sequence
from dataclasses import dataclass

from analysis.matching.text import normalize


@dataclass(frozen=True)
class Match:
    """A verdict, the rule that gave it, and whether a person should check it."""

    correct: bool
    doubtful: bool
    rule: str


def match_answer(answer: str, accepted: Sequence[str], question: str = "") -> Match:
    given = normalize(answer)
    if not given:
        return Match(False, False, "empty")
    wanted = [normalize(alias) for alias in accepted]
    if given in wanted:
        return Match(True, False, "exact")
    shared = any(set(given.split()) & set(alias.split()) for alias in wanted)
    return Match(False, shared, "different")
