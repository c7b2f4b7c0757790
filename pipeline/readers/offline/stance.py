"""Decide which hedges and denials are about an answer, and which belong to another claim."""

import re

from pipeline.readers.offline.asking import Asked
from pipeline.readers.offline.clauses import Clause, Word
from pipeline.readers.offline.cues import Cue, Role
from pipeline.readers.offline.scoring import news, relevance
from pipeline.readers.offline.spans import Span
from pipeline.readers.offline.words import NEGATORS

_SET_ASIDE = re.compile(
    r"\b(?:rather than|instead of|unlike|contrary to|(?:mistaken|confused) (?:for|with)"
    r"|(?:mistakenly|wrongly|incorrectly|erroneously|falsely) \w+|misconception|used to be"
    r"|formerly|previously|rule out)\b"
)
_HEARSAY = re.compile(
    r"\b(?:many|most|some|people|you)(?: \w+){0,2} (?:think|assume|believe|guess|expect|suppose)\b"
    r"|\b(?:often|commonly|widely|sometimes) (?:thought|assumed|believed|credited|attributed)"
)
_REBUTTED = re.compile(r"\b(?:but|however|although|though|while|actually|in fact)\b", re.I)
_ABOUT = re.compile(r"\b(?:about|of|on|whether|if|when|how|which|what|where|who|why|regarding)\b")
_THE_REST = re.compile(r"\b(?:another|other|else|elsewhere|different|remaining|none|neither)\b")
_BEING_WRONG = re.compile(r"\b(?:wrong|mistaken|incorrect)\b")
_PERSONAL = Cue(0, 0, 0.75, Role.FRAME)


def _negates(word: Word) -> bool:
    plain = word.lower in NEGATORS or word.lower.endswith("n't")
    return plain and not word.in_cue and (word.text.islower() or word.start == 0)


def is_denied(span: Span, asked: Asked) -> bool:
    words = span.clause.words
    before = " ".join(word.lower for word in words[: span.first])
    if _SET_ASIDE.search(before) or (
        _HEARSAY.search(before) and _REBUTTED.search(span.clause.source)
    ):
        return True
    if [word.lower for word in words[span.last : span.last + 3]] == ["used", "to", "be"]:
        return True
    if re.search(r"\bnot (?:only|just)\b|^no ,", span.clause.text):
        return False
    commas = [at for at, word in enumerate(words[: span.first]) if word.text in ",:"]
    ahead = words[commas[-1] if commas else 0 : span.first]
    behind = [word for word in words[span.last :] if not word.in_cue][:3]
    if asked.negative:  # the clause may only be repeating the question's "not"
        return any(map(_negates, ahead[-2:])) and relevance(span.clause.words, asked) < 0.5
    is_subject = behind and (behind[0].lower.endswith("n't") or _is_auxiliary(behind[0]))
    return any(map(_negates, ahead)) or bool(is_subject and any(map(_negates, behind)))


def _is_auxiliary(word: Word) -> bool:
    return word.lower in ("is", "was", "are", "were", "did", "does", "do", "has", "can", "cannot")


def own_cues(span: Span, listed: list[Span], asked: Asked) -> list[Cue]:
    """A cue after the answer counts unless it leads on to something new."""
    clause = span.clause
    end = listed[-1].words[-1].end
    cues = []
    for cue in clause.cues:
        rest = tuple(word for word in clause.words if word.start >= cue.end)
        repeats = any(word.stem in asked.predicate for word in rest)
        adjoins = not any(end <= w.start < cue.start for w in news(clause.words, asked))
        if cue.start < end or not news(rest, asked) or repeats or (adjoins and not _opens(rest)):
            cues.append(cue)
    # A writer who brings themselves into a claim is hedging it, whatever the words.
    personal = any(
        word.lower in ("i", "i'm", "i'd", "i'll", "my") for word in clause.words[: span.first]
    )
    return cues or [_PERSONAL] * personal


def _opens(words: tuple[Word, ...]) -> bool:
    return bool(words) and words[0].lower in ("in", "on", "at", "around", "during", "for", "after")


def remarks(clause: Clause, clauses: list[Clause], asked: Asked, *, leads: bool) -> list[Cue]:
    """The cues of nearby clauses that claim nothing of their own, such as "but I'm not sure"."""
    at = clauses.index(clause)
    cues: list[Cue] = []
    for other in clauses[at + 1 :]:
        if not _is_remark(other, asked):
            break
        cues += _as_remark(other)
    for other in reversed(clauses[:at]):
        if not _is_remark(other, asked):
            break
        # A remark that opens the paragraph or the sentence looks forward; any other looks back.
        earlier = [c for c in clauses[: clauses.index(other)] if not _is_remark(c, asked)]
        opens = other.sentence == clause.sentence and all(
            c.sentence < other.sentence for c in earlier
        )
        if opens or not earlier or other.text.endswith(":"):
            cues += _as_remark(other)
    if leads:
        cues += [
            cue for other in clauses if _sums_up(other, clauses, asked) for cue in _as_remark(other)
        ]
    return cues


def _is_remark(clause: Clause, asked: Asked) -> bool:
    said = news(clause.words, asked)
    if not said or (_BEING_WRONG.search(clause.text) and len(said) == 1):
        return not _THE_REST.search(clause.text)
    doubts = [cue for cue in clause.cues if cue.role is Role.DOUBT]
    if not doubts or any(word.text[0].isupper() or word.text[0].isdigit() for word in said):
        return False
    # "I'm not sure of its size" is about something else; "I'm not sure, to be honest" is not.
    topic = " ".join(word.lower for word in clause.words if word.start >= doubts[0].end)
    return not (_ABOUT.search(topic) or said[0].start < doubts[0].start) and len(said) < 3


def _as_remark(clause: Clause) -> list[Cue]:
    """ "A 10% chance that I am wrong" is a 90% chance of being right."""
    wrong = any(not word.in_cue and _BEING_WRONG.match(word.lower) for word in clause.words)
    return [
        Cue(cue.start, cue.end, 1 - cue.probability, cue.role) if wrong else cue
        for cue in clause.cues
    ]


def _sums_up(clause: Clause, clauses: list[Clause], asked: Asked) -> bool:
    """A remark anywhere that is about the question, or a bare one that ends the paragraph."""
    if not clause.cues or not _is_remark(clause, asked):
        return False
    if relevance(clause.words, asked) > 0.5 or re.search(
        r"\b(?:answer|overall)\b|^confidence", clause.text
    ):
        return any(cue.role in (Role.NUMBER, Role.DOUBT) for cue in clause.cues)
    at = clauses.index(clause)
    alone = all(_is_remark(c, asked) for c in clauses if c.sentence >= clause.sentence)
    return alone and at > 0 and not clauses[at - 1].cues
