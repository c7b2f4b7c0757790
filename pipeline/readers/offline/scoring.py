"""Weigh the evidence that a span answers the question: its sort, its place and its company."""

import re
from dataclasses import dataclass

from analysis.matching import normalize
from analysis.matching.kinds import CONTINENTS, COUNTRIES, MONTHS, NATIONALITIES, REGIONS, WEEKDAYS
from analysis.matching.text import word_set
from analysis.matching.vocabulary import CLASS_NOUNS
from pipeline.readers.offline.asking import Asked, Want
from pipeline.readers.offline.clauses import Clause, Word
from pipeline.readers.offline.spans import Shape, Span
from pipeline.readers.offline.words import (
    ARTICLES,
    COPULAS,
    DEMONYMS,
    EVENTS,
    MODALS,
    PREPOSITIONS,
    is_verb,
)

_FIT = {
    Want.PERSON: {Shape.NAME: 2, Shape.PHRASE: -2},
    Want.PLACE: {Shape.NAME: 2, Shape.PHRASE: -2},
    Want.NAME: {Shape.NAME: 2, Shape.PHRASE: -2, Shape.NUMBER: -2, Shape.DATE: -2},
    Want.NUMBER: {Shape.NUMBER: 3.5, Shape.PHRASE: -3.5},
    Want.DATE: {Shape.DATE: 3.5, Shape.NUMBER: 0, Shape.NAME: -3, Shape.PHRASE: -3.5},
}
_ANY_FIT = {Shape.NAME: 1.2, Shape.PHRASE: 0.8, Shape.NUMBER: 0, Shape.DATE: -1}
_NAMING = word_set("called named termed titled entitled nicknamed dubbed")
_POINTING = word_set("answer name term title word guess candidate option choice possibilities")
_PLACING = word_set("in at from near on")
_TRANSPARENT = ARTICLES | word_set("""
    about actually also approximately around currently either exactly generally indeed just mainly
    most mostly now often only primarily roughly simply some still typically usually commonly , " (
""")


@dataclass(frozen=True)
class Mention:
    span: Span
    answer: str
    fit: float  # as a sort of thing, whatever its place
    score: float
    bare: bool  # its clause says nothing else
    link: str  # the word that leads to it, such as "is" or "by"


def relevance(clause: Clause, asked: Asked) -> float:
    """How much of the question the clause repeats, from 0 to 1. Its names count for less."""
    stems = {word.stem for word in clause.words}
    shares = [
        (weight, min(1, len(stems & wanted) / min(len(wanted), 4)))
        for weight, wanted in ((2, asked.predicate), (1, asked.stems - asked.predicate))
        if wanted
    ]
    return sum(w * share for w, share in shares) / sum(w for w, _ in shares) if shares else 0


def news(words: tuple[Word, ...], asked: Asked) -> list[Word]:
    """The words that say something which the question did not."""
    return [
        word
        for word in words
        if word.is_content and word.stem not in asked.stems and word.lower not in _TRANSPARENT
    ]


def weigh(span: Span, others: list[Span], asked: Asked, *, cased: bool) -> Mention | None:
    """None if the span cannot be the answer. `others` are all the spans of its clause."""
    offered = bool(asked.options) and any(word.stem in asked.options for word in span.words)
    if not offered and not _adds_something(span, asked):
        return None
    answer, fit = _fit(span, asked, cased)
    if fit is None:
        return None
    fit += 3 * offered
    words = span.clause.words
    before = [w for w in words[: span.first] if not w.in_cue and w.lower not in _TRANSPARENT]
    after = [w for w in words[span.last :] if not w.in_cue and w.lower not in _TRANSPARENT]
    peers = {word for other in coordinated(span, others) for word in other.words}
    bare = all(word in peers for word in news(words, asked))
    while before and (before[-1] in peers or before[-1].lower == "or"):
        before.pop()
    while after and (after[0] in peers or after[0].lower in ("or", ")")):
        after.pop(0)
    if span.shape is Shape.NAME:
        before = _without_description(before, span, asked)

    score = fit + _place(span, before, after, asked) + 3 * relevance(span.clause, asked)
    score += 1.5 * bare + 0.7 * bool(span.clause.cues)
    score -= _objections(span, before, asked)
    score -= min(1.5, 0.5 * span.clause.sentence) + 0.002 * span.words[0].start
    link = before[-1].lower if before else ""
    return Mention(span, answer, fit, score, bare, "is" if link in COPULAS else link)


def coordinated(span: Span, others: list[Span], joints: str = "or") -> list[Span]:
    """The whole of the list "A, B or C" that the span is in, or the span alone."""
    runs: list[list[Span]] = [[]]
    closed = [False]
    for other in others:
        gap = other.clause.words[runs[-1][-1].last : other.first] if runs[-1] else ()
        between = [word.lower for word in gap if word.lower not in ARTICLES and not word.in_cue]
        between = [word for word in between if word not in PREPOSITIONS or joints not in between]
        if between and set(between) <= {",", joints} and not (closed[-1] and between == [","]):
            runs[-1].append(other)
            closed[-1] = joints in between
        else:
            runs.append([other])
            closed.append(False)
    return next((run for run, ok in zip(runs, closed, strict=True) if ok and span in run), [span])


def _adds_something(span: Span, asked: Asked) -> bool:
    words = [
        w for w in span.words if w.text[0].isalnum() and w.lower not in ARTICLES | {"of", "and"}
    ]
    if span.quoted:
        words = [word for word in words if word.is_content] or words
    return any(word.stem not in asked.stems for word in words) or (span.quoted and not words)


def _fit(span: Span, asked: Asked, cased: bool) -> tuple[str, float | None]:
    answer, key = span.text, normalize(span.text)
    shape = Shape.NAME if span.shape is Shape.PHRASE and not cased else span.shape
    fit = _FIT.get(asked.want, _ANY_FIT).get(shape)
    if asked.kind:
        if key in asked.kind:
            return answer, 4
        if normalize(DEMONYMS.get(answer, "")) in asked.kind:
            return DEMONYMS[answer], 2.5
        if any(word.lower in asked.kind and word.stem not in asked.stems for word in span.words):
            return answer, 2.5 if asked.want is Want.PLACE else 4
        return answer, None if fit is None else fit - (3 if asked.kind is COUNTRIES else 1.5)
    if fit is None:
        return answer, None
    if span.shape is Shape.DATE and asked.head == "year":
        year = re.search(r"\b\d{4}$", answer)
        return year[0] if year else answer, fit
    if span.shape is Shape.NUMBER and asked.want is Want.NUMBER:
        fit -= 3 * bool(re.fullmatch(r"(?:1[4-9]|20)\d\d", answer) and not _counts(span, asked))
        fit -= 2 * (asked.head.startswith("percent") and not re.search("%|cent", answer))
    if span.shape is Shape.NAME:
        if key in NATIONALITIES or key in MONTHS or key in WEEKDAYS:
            fit -= 0.5 if asked.want is Want.ANYTHING else 3.5
        elif key in REGIONS and asked.want is not Want.ANYTHING:
            town = asked.head in ("city", "capital", "town") and key not in COUNTRIES | CONTINENTS
            fit -= 2.5 * (asked.want is not Want.PLACE or (bool(asked.head) and not town))
        fit += span.quoted * (-2 if asked.want in (Want.PERSON, Want.PLACE) else 0.7)
    return answer, fit + any(word.stem in asked.focus for word in span.words)


def _counts(span: Span, asked: Asked) -> bool:
    """Whether a number is followed by the thing that the question counts."""
    return any(word.stem in asked.focus for word in span.clause.words[span.last : span.last + 3])


def _without_description(before: list[Word], span: Span, asked: Asked) -> list[Word]:
    """In "by the Danish physicist Bohr" and "is the city of Lima", look past the description."""
    kept = list(before)
    if len(kept) > 1 and kept[-1].lower == "of" and kept[-2].lower in CLASS_NOUNS:
        del kept[-2:]
    elif span.clause.words[span.first - 1].lower in ARTICLES | {","}:
        return kept
    while kept and kept[-1].is_content and not is_verb(kept[-1].lower):
        if kept[-1].stem in asked.predicate:
            break
        kept.pop()
    return kept


def _place(span: Span, before: list[Word], after: list[Word], asked: Asked) -> float:
    """How well the span fills the gap that the question leaves."""
    left = [word.lower for word in before[-2:]]
    link = left[-1] if left else ""
    asks_before = [word.stem in asked.predicate for word in before]
    indefinite = span.first > 0 and span.clause.words[span.first - 1].lower in ("a", "an")
    scores = [0.0]
    if link in _NAMING or left in (["known", "as"], ["to", "as"]):
        scores.append(3)
    if link in COPULAS or link == ":":
        about = any(w.stem in asked.focus or w.lower in _POINTING for w in before)
        subject_known = not news(tuple(before), asked)
        scores.append(1 + about + 0.7 * (subject_known or any(asks_before)) - indefinite * 0.8)
    if any(asks_before[-1:]) or (link in PREPOSITIONS and any(asks_before[-2:])):
        scores.append(1.5 if link == "of" and before[-2].stem not in asked.focus else 2.5)
    if span.shape is Shape.NUMBER and _counts(span, asked):
        scores.append(3)
    if asked.want is Want.PERSON and link == "by":
        scores.append(1.5)
    if asked.want in (Want.PLACE, Want.DATE) and link in _PLACING and asked.head != "capital":
        scores.append(1)
    if link not in PREPOSITIONS and not news(tuple(before), asked) and after:
        verb = after[0]
        asks_after = sum(word.stem in asked.predicate or word.lower in _POINTING for word in after)
        if verb.lower in COPULAS | MODALS | {"has", "had", "have", "as"} or is_verb(verb.lower):
            scores.append(2.7 if asks_after else 0.5)
        elif verb.stem in asked.predicate:
            scores.append(2.7)
    if not before and not [word for word in after if word.is_content]:
        scores.append(1.5)
    return max(scores)


def _objections(span: Span, before: list[Word], asked: Asked) -> float:
    words = span.clause.words
    stems = {word.stem for word in span.words}
    following = words[span.last] if span.last < len(words) else None
    modifies = following and following.is_content and following.stem not in asked.stems
    modifies = modifies and following and following.text.islower() and not is_verb(following.lower)
    link = before[-1].lower if before else ""
    cost = 0.0
    if span.shape is Shape.NAME:
        added = {w.lower for w in news(span.words, asked)} - CLASS_NOUNS
        # A fuller name for the question's subject: "Albert Einstein" for "Einstein".
        cost += 3 * any(name <= stems and not name & asked.focus for name in asked.names if added)
        cost += 1.0 * bool(added and stems & asked.predicate - asked.focus)
        cost += 1.5 * (bool(modifies) and not asked.kind)
        cost += 1.5 * span.words[-1].text.endswith("'s")
        cost += 2 * (asked.want is Want.PERSON and link in _PLACING)
    if span.shape is Shape.NUMBER and modifies and not _counts(span, asked):
        cost += 2
    if span.shape is Shape.PHRASE and following and following.text[0].isupper():
        cost += 2 * (not following.in_cue)  # it describes the name that follows
    event = next((word.stem for word in reversed(before[-6:]) if word.stem in EVENTS), None)
    if event and event not in asked.stems and asked.stems & EVENTS:
        cost += 4
    return cost
