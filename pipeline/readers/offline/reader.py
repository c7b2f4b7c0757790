"""Choose the answer, gather its rivals, and give each the confidence that its words carry."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from analysis.matching import match_answer, normalize
from pipeline.readers.offline.asking import Asked, Want, parse_question
from pipeline.readers.offline.clauses import Clause, split_clauses
from pipeline.readers.offline.cues import Cue, Role, combine
from pipeline.readers.offline.scoring import Mention, coordinated, news, relevance, weigh
from pipeline.readers.offline.spans import Shape, Span, find_spans
from pipeline.readers.offline.stance import is_denied, own_cues, remarks
from pipeline.readers.reading import Candidate, Reading

_LONGEST = 20_000
_ENOUGH = 3.2
_ANOTHER = re.compile(
    r"\b(?:alternativ\w+|otherwise|instead|or|other|others|another|possibilit\w+|candidates?"
    r"|contenders?|options?|some \w* ?(?:say|claim|suggest|give)|also (?:be|have been|possible))\b"
)


@dataclass(frozen=True)
class _Claim:
    answer: str
    probability: float
    stated: bool
    shared: bool = False  # one of "A or B", which splits a probability given for both


class OfflineReader:
    def read(self, pairs: Sequence[tuple[str, str]]) -> list[Reading]:
        return [read_paragraph(question, paragraph) for question, paragraph in pairs]


def read_paragraph(question: str, paragraph: str) -> Reading:
    if len(paragraph) > _LONGEST:
        return Reading(None, None, error=f"the paragraph is over {_LONGEST:,} characters long")
    asked = parse_question(question[:2000])
    clauses = split_clauses(paragraph, asked)
    if reading := _whole_clause_answer(clauses, asked):
        return reading

    spans = {clause: find_spans(clause, asked) for clause in clauses}
    cased = paragraph != paragraph.lower()
    weighed = (weigh(s, found, asked, cased=cased) for found in spans.values() for s in found)
    mentions = [m for m in weighed if m and not is_denied(m.span, asked)]
    lead = _lead(mentions, clauses, asked)
    if lead is None:
        return Reading(None, None)

    claims = []
    for mention in _answering(lead, mentions, asked):
        clause = mention.span.clause
        listed = coordinated(mention.span, spans[clause])
        peers = [m for m in mentions if m.span in listed and m.fit > mention.fit - 2]
        cues = own_cues(mention.span, listed, asked)
        cues += remarks(clause, clauses, asked, leads=mention is lead)
        whole = combine(cues)
        stated = any(cue.role is Role.NUMBER for cue in cues)
        share = whole / len(peers) if stated or whole > 0.5 else min(whole, 0.9 / len(peers))
        if stated and "each" in clause.text.split():
            share = whole
        for peer in peers:
            answer = _in_full(peer, spans[clause], asked)
            claims.append(_Claim(answer, share, stated, shared=len(peers) > 1))
    return Reading.best_of(_settle(claims))


def _lead(mentions: list[Mention], clauses: list[Clause], asked: Asked) -> Mention | None:
    """The mention that best answers the question, if any does."""
    pleads_ignorance = any(
        cue.role in (Role.IGNORANCE, Role.DOUBT)
        and (relevance(clause, asked) > 0.5 or not news(clause.words, asked))
        for clause in clauses
        for cue in clause.cues
    )
    if pleads_ignorance:  # then only a guess counts, and not the background that follows
        mentions = [m for m in mentions if m.bare or _is_guess(m) or m.score > _ENOUGH + 3.5]
    best = max(mentions, key=lambda mention: mention.score, default=None)
    return best if best and best.score >= _ENOUGH - 1.5 * _is_guess(best) else None


def _is_guess(mention: Mention) -> bool:
    hedged = any(
        cue.role in (Role.HEDGE, Role.FRAME, Role.NUMBER) and cue.probability < 0.9
        for cue in mention.span.clause.cues
    )
    return mention.fit > 0 and (hedged or mention.span.clause.listed)


def _answering(lead: Mention, mentions: list[Mention], asked: Asked) -> list[Mention]:
    """The lead, and the best mention of each other clause that also answers the question."""
    found = [lead]
    by_clause: dict[Clause, list[Mention]] = {}
    for mention in mentions:
        by_clause.setdefault(mention.span.clause, []).append(mention)
    del by_clause[lead.span.clause]
    for clause, group in by_clause.items():
        best = max(group, key=lambda mention: mention.score)
        stated = any(cue.role is Role.NUMBER for cue in clause.cues)
        tentative = combine(clause.cues) < 0.65
        offered = _ANOTHER.search(clause.text)
        if not (stated or tentative or offered or (clause.listed and lead.span.clause.listed)):
            continue
        words = {Shape.NAME, Shape.PHRASE}
        alike = best.span.shape is lead.span.shape or {best.span.shape, lead.span.shape} == words
        same_slot = best.link in ("", "is", ":", "that", "for", "with", "and", lead.link)
        parallel = best.score > lead.score - 2.5 and relevance(clause, asked) > 0.5
        brief = len(news(clause.words, asked)) <= len(best.span.words) + 2
        in_place = (
            (best.bare and (same_slot or offered))
            or parallel
            or (offered and brief and clause.cues)
        )
        if (
            alike
            and in_place
            and (best.fit >= lead.fit - 1.6 or (best.bare and stated and same_slot))
        ):
            found.append(best)
    return found


def _in_full(mention: Mention, spans: list[Span], asked: Asked) -> str:
    listed = coordinated(mention.span, spans, "and")
    if len(listed) > 1 and (
        asked.several or (mention.span.shape is Shape.PHRASE and not asked.head)
    ):
        return replace(listed[0], last=listed[-1].last, quoted=False).text
    return mention.answer


def _settle(claims: list[_Claim]) -> list[Candidate]:
    """Merge the claims for one answer, and leave room in a worded claim for its rivals."""
    merged: list[_Claim] = []
    for claim in claims:
        at = next((n for n, old in enumerate(merged) if _same(old.answer, claim.answer)), None)
        if at is None:
            merged.append(claim)
        elif claim.stated and (merged[at].shared or not merged[at].stated):
            merged[at] = replace(claim, answer=merged[at].answer)
    lead, rivals = merged[0], merged[1:]
    if not lead.stated and not lead.shared:
        elsewhere = sum(r.probability * (1 if r.stated else 0.6) for r in rivals)
        floor = 0 if any(rival.stated for rival in rivals) else min(0.4, lead.probability)
        room = max(floor, min(lead.probability, 1 - elsewhere))
        rivals = [
            r if r.stated else replace(r, probability=min(r.probability, room, 1 - room))
            for r in rivals
        ]
        lead = replace(lead, probability=room)
    elif lead.stated:
        room = max(0, 1 - sum(claim.probability for claim in merged if claim.stated))
        rivals = [
            r if r.stated else replace(r, probability=min(r.probability, room)) for r in rivals
        ]
    return [Candidate(claim.answer, round(claim.probability, 4)) for claim in (lead, *rivals)]


def _same(first: str, second: str) -> bool:
    if normalize(first) == normalize(second):
        return True
    short, full = sorted((first, second), key=len)
    return match_answer(short, [full]).rule in ("surname", "short form", "initials", "same words")


def _whole_clause_answer(clauses: list[Clause], asked: Asked) -> Reading | None:
    """Yes, no, or a reason: answers that are not a name or a noun phrase."""
    for clause in clauses:
        answer = None
        if asked.want is Want.REASON:
            said = clause.source[clause.words[0].start : clause.words[-1].end]
            reason = re.search(r"\b(?:because(?: of)?|due to|owing to|in order to) ([^.]+)", said)
            answer = reason[1] if reason else None
        elif asked.want is Want.YES_OR_NO:
            word = re.search(r"\b(yes|no)\b(?= [,.;(]|$)", clause.text)
            claims = not any(cue.role in (Role.DOUBT, Role.IGNORANCE) for cue in clause.cues)
            if word or (claims and relevance(clause, asked) > 0.7):
                whole = Span(clause, len(clause.words) - 1, len(clause.words), Shape.PHRASE)
                answer = word[1] if word else "no" if is_denied(whole, asked) else "yes"
        if answer:
            cues: list[Cue] = [*clause.cues, *remarks(clause, clauses, asked, leads=True)]
            return Reading.best_of([Candidate(answer, round(combine(cues), 4))])
    return Reading(None, None) if asked.want is Want.YES_OR_NO else None
