"""A note to a model of how likely it found its own answer, which no reader sees.

A small model cannot tell that from its hidden states without very long training.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from analysis.english.sentences import SENTENCE_END
from pipeline.backends.base import Decoding

CLAIM_END = rf"{SENTENCE_END}|(?<!\d),|(?<=\d),(?= [^\d\s])|[(\n]"


@dataclass(frozen=True)
class Noted(Decoding):
    """A local model stops after its answer, is given the note, and goes on.

    It then writes at least `min_tokens`, since a policy that hedges tends to stop early.
    """

    min_tokens: int = 0


def chance_of(drawn: Sequence[tuple[int, float]]) -> float:
    """The probability of an answer, from its tokens and their surprisal."""
    return math.exp(-sum(nats for _, nats in drawn))


def percent_of(chance: float) -> int:
    return min(max(10 * round(10 * chance), 5), 95)


def note(chance: float) -> str:
    """It ends in a letter, so that no token spans it and the punctuation that follows."""
    return f" | {percent_of(chance)} percent"


def first_claim(written: str, pieces: Sequence[str]) -> tuple[str, int]:
    """`written` as far as the end of its answer, and how many of its tokens, `pieces`, that takes.

    It is empty if the answer never ends.
    """
    end = re.search(CLAIM_END, written)
    claim = written[: end.start()].rstrip() if end else ""
    within = sum(length <= len(claim) for length in accumulate(map(len, pieces)))
    # A full stop may stand inside the closing quote.
    return claim + '"' * (claim.count('"') % 2), within
