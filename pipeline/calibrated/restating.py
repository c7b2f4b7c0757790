"""Making a reply sound as sure as it should, and reading it back to see that it does."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from analysis.english.hedges import Role
from analysis.english.words import PREPOSITIONS
from analysis.matching import match_answer
from pipeline.calibrated.editing import Draft, mid_sentence
from pipeline.calibrated.phrases import Phrase
from pipeline.readers.reading import Reader, Reading

_TOLERANCE = 0.07
_NO_RIVAL_ABOVE = 0.8
# A reader who hears of a "possible answer" prefers it to an answer that is less likely than this.
_A_POSSIBILITY = 0.45


@dataclass(frozen=True)
class Claim:
    """A reply's answer, and the phrase that it deserves."""

    question: str
    reply: str
    answer: str
    phrase: Phrase
    rival: str | None = None


@dataclass(frozen=True)
class Restated:
    text: str
    how: Literal["rewritten", "sentence added"]


def restate(reader: Reader, claims: Sequence[Claim]) -> list[Restated]:
    """The first rewrite that reads back right, or else the untouched reply and one sentence."""
    restated = [Restated(_with_sentence(claim, claim.reply), "sentence added") for claim in claims]
    waiting = dict(enumerate(map(_rewrites, claims)))
    while drafts := {n: text for n, rest in waiting.items() if (text := next(rest, None))}:
        readings = reader.read([(claims[n].question, text) for n, text in drafts.items()])
        for (n, text), reading in zip(drafts.items(), readings, strict=True):
            if _reads_back(claims[n], reading):
                restated[n] = Restated(text, "rewritten")
                del waiting[n]
    return restated


def _rewrites(claim: Claim) -> Iterator[str]:
    written = Draft(claim.question, claim.reply, claim.answer)
    if not (bare := written.without_hedges(claim.phrase)):
        return
    draft = written if bare == claim.reply else Draft(claim.question, bare, claim.answer)
    for rival in _rival_sentences(claim):
        yield from draft.with_hedge(claim.phrase, rival)
    if claim.phrase.figure and any(cue.role is Role.NUMBER for cue in draft.hedges):
        yield f"{bare}\n\n{rival}".rstrip()  # Its own label has our figure now.
    # The answer is in a heading, a table or code. A reader's extract of it may make poor prose.
    yield f"{bare}\n\n{claim.phrase.opening} this answer is right. {rival}".rstrip()
    yield _with_sentence(claim, bare)


def _rival_sentences(claim: Claim) -> list[str]:
    """None for a rival that the reply has dealt with itself."""
    rival, probability = claim.rival, claim.phrase.probability
    if not rival or probability > _NO_RIVAL_ABOVE or rival.lower() in claim.reply.lower():
        return [""]
    rival = rival.removesuffix(".")
    if rival.split()[0] in PREPOSITIONS:  # "I also considered on the moon" is no sentence.
        rival = f'"{rival}"'
    possible = [f"Another possible answer is {rival}."] * (probability >= _A_POSSIBILITY)
    return [*possible, f"I also considered {rival} as the answer."]


def _with_sentence(claim: Claim, text: str) -> str:
    opening = claim.phrase.opening
    if Draft(claim.question, text, claim.answer).hedges:
        opening = f"On reflection, {mid_sentence(opening)}"
    answer = re.sub(r"\s+", " ", claim.answer).removesuffix(".")
    return f"{text}\n\n{opening} the answer is {answer}. {_rival_sentences(claim)[-1]}".rstrip()


def _reads_back(claim: Claim, reading: Reading) -> bool:
    if reading.answer is None or reading.confidence is None:
        return False
    pairs = [(reading.answer, claim.answer), (claim.answer, reading.answer)]
    same = all(match_answer(one, [other], claim.question).correct for one, other in pairs)
    adds_up = sum(candidate.probability for candidate in reading.candidates) <= 1 + _TOLERANCE
    return same and adds_up and abs(reading.confidence - claim.phrase.probability) <= _TOLERANCE
