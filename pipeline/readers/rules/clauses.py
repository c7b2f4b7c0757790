"""Cut a paragraph into clauses, each of which makes one claim and carries its own hedges."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

from analysis.english.cues import find_cues
from analysis.english.hedges import Cue, Role
from analysis.english.sentences import sentence_spans
from pipeline.readers.rules.asking import Asked
from pipeline.readers.rules.words import TALK, TOKEN, is_grammar, stem

# The work on a sentence grows with the square of its length, and a model may never stop one.
_PIECE = re.compile(r"\S.{0,700}(?!\S)|\S{700}")
_NAME = re.compile(r'(?:(?<=\w )|(?<="))(?!I\b)[A-Z]|[A-Z]{2}')
_QUOTED = re.compile(r""""[^"]{1,150}"|(?<!\w)'[^']{2,80}'(?!\w)""")
_ASIDE = re.compile(
    r", (?:which|who|whose|where)\b[^,;]*(?:,|$)"
    r"|, (?:an?|the|one|probably|possibly|perhaps|likely|born|\w+ed) [^,;%]+,"
    r"(?= (?:is|was|are|were|has|had|wrote|won|\w+ed)\b)"
    r"|\([^()]* [^()]* [^()]* [^()]*\)"
)
_JOINT = re.compile(
    r";|\s[-–]\s(?!\d|about)|—|,? \b(?:but|though|although|whereas|however|yet|while|so(?= I))\b"
    r"|,? and (?=(?:I|it|he|she|they|there|its|his|her|is|was|has|had|that)\b)"
    r"|, and (?=(?:the|an?) [a-z])|, (?=(?:not|rather than|[a-z]+ed (?:in|by|on|around))\b)"
    r"|, and (?=(?:[A-Z]\w+ ){1,3}(?:is|was|has|had|may|might|could)\b)"
    r"| (?=rather than|instead of)"
)
# An opening that makes a claim of its own: "Although ...," or "Launched in 1911,".
_FRONTED = re.compile(
    r"(?:although|though|while|whereas|despite|regardless|unlike|(?:first )?(?:born|built|(?!based)"
    r"\w{3,}ed) (?:in|on|by|at))\b.*?,(?!\d| \d{4})",
    re.IGNORECASE,
)
_LEADS_TO_A_CUE = re.compile(
    r"(?:,| or| and)(?: or| and| with)?(?: (?:it|it's|it is|there is|there's|an?|just|else))* $"
)


@dataclass(frozen=True, eq=False)
class Word:
    text: str
    start: int
    end: int
    in_cue: bool
    in_name: bool  # it has a capital that no rule of grammar gave it

    @cached_property
    def lower(self) -> str:
        return self.text.lower()

    @cached_property
    def stem(self) -> str:
        return stem(self.text)

    @cached_property
    def is_content(self) -> bool:
        if self.in_cue or not self.text[0].isalnum():
            return False
        return self.in_name or not (is_grammar(self.lower) or self.lower in TALK)


@dataclass(frozen=True, eq=False)
class Clause:
    """Words and cues are placed by their offsets in `source`, the whole paragraph."""

    source: str
    sentence: int
    words: tuple[Word, ...]
    cues: tuple[Cue, ...]
    listed: bool

    @cached_property
    def text(self) -> str:
        return " ".join(word.lower for word in self.words)

    def has(self, *roles: Role) -> bool:
        return any(cue.role in roles for cue in self.cues)


def split_clauses(text: str, asked: Asked, labelled: list[Cue]) -> list[Clause]:
    """`labelled` are the confidences that the text states under a label."""
    clauses = []
    for number, (start, end) in enumerate(_sentences(text)):
        # Nothing inside a quoted title is a hedge or a joint.
        masked = _QUOTED.sub(lambda quote: "Q" * len(quote[0]), text[start:end])
        given = [_moved(cue, -start) for cue in labelled if cue.start < end and start < cue.end]
        local = _find_cues(masked, asked, given)
        cuts, asides = _cuts(masked, local)
        cues = [_moved(cue, start) for cue in local]
        groups: dict[tuple[int, int], list[Word]] = {}
        for token in TOKEN.finditer(text, start, end):
            at = token.start() - start
            aside = next((first for first, last in asides if first <= at < last), -1)
            in_cue = any(cue.start < token.end() and token.start() < cue.end for cue in cues)
            group = groups.setdefault((sum(cut <= at for cut in cuts), aside), [])
            group.append(
                Word(token[0], *token.span(), in_cue, bool(_NAME.match(text, token.start())))
            )
        listed = start > 0 and text[start - 1] == " " and "\n" in f"\n{text[:start]}"[-5:]
        for words in groups.values():
            own = [c for c in cues if any(w.start <= max(c.start, start) < w.end for w in words)]
            clauses.append(Clause(text, number, tuple(words), tuple(own), listed))
    return clauses


def relevance(words: Sequence[Word], asked: Asked) -> float:
    """How much of the question the words repeat, from 0 to 1. Its names count for less."""
    stems = {word.stem for word in words}
    shares = [
        (weight, min(1, len(stems & wanted) / min(len(wanted), 4)))
        for weight, wanted in ((2, asked.predicate), (1, asked.stems - asked.predicate))
        if wanted
    ]
    return sum(w * share for w, share in shares) / sum(w for w, _ in shares) if shares else 0


def news(words: Sequence[Word], asked: Asked) -> list[Word]:
    """The words that say something which the question did not."""
    known = asked.stems - asked.options
    return [word for word in words if word.is_content and word.stem not in known]


def before_hedge(words: Sequence[Word]) -> Sequence[Word]:
    """Of "Lima, with roughly", only "Lima": the rest leads up to a hedge."""
    last = max((at for at, word in enumerate(words) if word.is_content), default=len(words))
    commas = (at for at in range(last + 1, len(words) - 1) if words[at].text == ",")
    return words[: next((at for at in commas if words[at + 1].text.islower()), None)]


def _sentences(text: str) -> Iterator[tuple[int, int]]:
    for start, end in sentence_spans(text):
        yield from (piece.span() for piece in _PIECE.finditer(text, start, end))


def _moved(cue: Cue, by: int) -> Cue:
    return replace(cue, start=cue.start + by, end=cue.end + by)


def _find_cues(sentence: str, asked: Asked, labelled: list[Cue]) -> list[Cue]:
    hidden = {at for cue in labelled for at in range(cue.start, cue.end)}
    rest = "".join("_" if at in hidden else letter for at, letter in enumerate(sentence))
    found = find_cues(rest, wants_percentage=asked.wants_percentage)
    cues = labelled + [cue for cue in found if not _repeats_the_question(sentence, cue, asked)]
    guesses = sentence.endswith("?") and not re.search(r"(?i)\byour?\b", sentence)
    if guesses and not cues and len(sentence.split()) < 7:  # "Is it Lima?"
        return [Cue(len(sentence) - 1, len(sentence), 0.35, Role.HEDGE, "(a question)")]
    return sorted(cues, key=lambda cue: cue.start)


def _repeats_the_question(sentence: str, cue: Cue, asked: Asked) -> bool:
    """The question's own "could" or "likely" is no hedge."""
    following = re.match(r" (?:be|have)\b", sentence[cue.end :])
    phrase = cue.words.lower() + (following[0] if following else "")
    return cue.role in (Role.HEDGE, Role.FRAME) and f" {phrase} " in f" {asked.text} "


def _cuts(sentence: str, cues: list[Cue]) -> tuple[set[int], list[tuple[int, int]]]:
    """Where clauses begin, and the stretches that interrupt one."""
    asides = [
        aside.span()
        for aside in _ASIDE.finditer(sentence)
        if not (aside[0][0] == "(" and any(c.start in range(*aside.span()) for c in cues))
    ]
    cuts = {joint.start() for joint in _JOINT.finditer(sentence)}
    if fronted := _FRONTED.match(sentence):
        cuts.add(fronted.end())
    for first, second in pairwise(cue for cue in cues if cue.role is Role.NUMBER):
        between = sentence[first.end : second.start]
        marks = list(re.finditer(",", between)) or list(
            re.finditer(r"\b(?:and|or|with|versus|vs|against)\b", between)
        )
        cuts.add(first.end + (marks[-1].start() if marks else 0))
    for cue in cues:
        if lead := _LEADS_TO_A_CUE.search(sentence, max(0, cue.start - 40), max(0, cue.start)):
            cuts.add(lead.start())
        if cue.role is not Role.NUMBER and sentence[cue.end : cue.end + 1] == ":":
            cuts.add(cue.end + 1)  # "I am not sure:" speaks of all that follows
    inside = [*((cue.start + 1, cue.end) for cue in cues), *asides]
    return {cut for cut in cuts if not any(start <= cut < end for start, end in inside)}, asides
