"""Edits to a reply as it was written, at the places where a reader finds its answer and hedges."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from analysis.english.hedges import Cue, Role
from analysis.english.sentences import sentence_spans
from analysis.english.words import AUXILIARIES, CLAUSE_OPENERS
from pipeline.calibrated.phrases import Phrase
from pipeline.readers.rules.clauses import Clause, Word, news, relevance
from pipeline.readers.rules.reply import Reply
from pipeline.readers.rules.spans import Span
from pipeline.readers.rules.stance import is_denied, own_cues
from pipeline.readers.rules.words import COPULAS, is_grammar, is_verb

_CLASH = 0.3  # Two hedges that are further apart than this contradict each other.
_GAP = "\0"  # Where words were taken out. No reply holds one.
_TOKEN = re.compile(r"\w+|\S")
_STRAIGHT = str.maketrans("’‘“”", "''\"\"")
_STOP = r"""[.!]["'”’)*_]*(?:\[\d+\])*"""
_ADVERB = re.compile(
    r"(?i)(?!I\b).*ly|(?:without|beyond|for|with|in all|no|of) .*|perhaps|maybe|I (?:think|believe)"
)
_TESTIMONY = re.compile(r"I(?:'m| am| can)(?: (?!not\b)[a-z]+){1,5} that (?=\S)")
_MENDS = [
    (re.compile(pattern, re.MULTILINE), replacement)
    for pattern, replacement in (
        (rf"{_GAP}(?:[ ,]*{_GAP})+", _GAP),
        (rf"(\*\*|\*|_){_GAP}\1|\({_GAP}\)", _GAP),
        (rf"(?:, | ?— ?){_GAP}(?:,| ?—) ?", " "),
        (rf"^[-*•> ]*{_GAP} *(?:\n+|\Z)", ""),
        (rf",? ?{_GAP}(?=[.!,;:]| *$)", ""),
        (rf"(?<= ){_GAP} |^{_GAP} |{_GAP}", ""),
    )
]


class Draft:
    """`claims` are the places that give the answer as the answer, and `hedges` the cues on them."""

    def __init__(self, question: str, text: str, answer: str) -> None:
        self.text = text
        self._reply = reply = Reply(question, text)
        self._sentences = sentence_spans(text)
        self._places = _align(reply.text, text)
        named = [
            Span(clause, *found.span())
            for found in re.finditer(rf"(?i)(?<!\w){re.escape(answer)}(?!\w)", reply.text)
            for clause in reply.clauses
            if any(word.start <= found.start() < word.end for word in clause.words)
        ]
        held = [span for span in named or reply.given if not is_denied(span, reply.asked)]
        prose = [span for span in held if self._sentence(span.start)]
        self.claims = [
            span
            for span in held
            if span in prose[:1]
            or relevance(span.clause.words, reply.asked) > 0.5
            or set(news(span.clause.words, reply.asked)) <= set(span.words)
        ]
        self.hedges = [
            cue
            for span in self.claims
            for cue in own_cues([span], reply.asked) + reply.remarks.on(span.clause, leads=True)
            if cue.end  # One that is only a manner of speaking has no place in the text.
        ]

    def without_hedges(self, phrase: Phrase) -> str | None:
        """Take out what says how sure the answer is. None if a part that must stay would clash."""
        reply, edits = self._reply, []
        own = {cue.end for cue in self.hedges}
        figures = [cue for cue in reply.cues if cue.role is Role.NUMBER and cue.end not in own]
        rivals = [cue for cue in figures if cue.probability <= 0.5]
        if sum(cue.probability for cue in rivals) + phrase.probability > 1:
            own |= {cue.end for cue in rivals}
        for clause in reply.clauses:
            aside = clause in reply.remarks and all(c.clause is not clause for c in self.claims)
            for cue in clause.cues:
                # Wherever it stands, a bare "I'm certain of it" would be heard against our hedge.
                boasts = aside and cue.probability >= 0.9 and not _greets(clause)
                if not (cue.end in own or boasts) or _gives_a_reason(cue):
                    continue
                edit = self._cut_remark(clause, phrase) if aside else self._cut_cue(clause, cue)
                if edit:
                    edits.append(edit)
                elif (
                    cue.role is not Role.FRAME
                    and abs(cue.probability - phrase.probability) > _CLASH
                ):
                    return None
        text, done = self.text, len(self.text)
        for start, end, new in sorted(set(edits), reverse=True):
            text, done = text[:start] + new + text[min(end, done) :], start
        starts = "|".join([r"^[-*•> ]*", r"[.!?:][*_\"”]* +"])
        text = re.sub(
            rf"(?m)({starts})([*_]*)(?:{_GAP}[ ,;:—–]*(?:(?:but|and|though) )?)+([*_]*)(\w)",
            lambda found: "".join(found.groups()[:3]) + found[4].upper(),
            text,
        )
        for pattern, replacement in _MENDS:
            text = pattern.sub(replacement, text)
        return text.strip()

    def with_hedge(self, phrase: Phrase, rival: str) -> Iterator[str]:
        """Ways to put the hedge on the answer, the best first. `rival` is a sentence, or empty."""
        placed = [(s, where) for s in self.claims if (where := self._sentence(s.start))][:2]
        for span, (start, end) in placed:
            if opened := self._opened(span, start, phrase.opening):
                yield _after_paragraph(opened, start, rival)
            if re.search(rf"{_STOP}$", self.text[start:end]):
                remarked = f"{self.text[:end]} {phrase.remark}{self.text[end:]}"
                yield _after_paragraph(remarked, start, rival)

    def _sentence(self, at: int) -> tuple[int, int] | None:
        """The written sentence that holds a place in the plain text, if it is a line of prose."""
        for start, end in self._sentences:
            if start <= self._places.get(at, -1) < end:
                line = self.text[self.text.rfind("\n", 0, start) + 1 : end].lstrip()
                in_code = self.text.count("```", 0, start) % 2
                return None if in_code or line[0] in "#|>{<" or line[-1] == "?" else (start, end)
        return None

    def _cut_remark(self, clause: Clause, phrase: Phrase) -> tuple[int, int, str] | None:
        words = [word for word in clause.words if word.start in self._places]
        if not words or not (sentence := self._sentence(words[0].start)):
            return None
        start, end = sentence
        label = re.match(r"[*_]*[\w ]+[*_]*:[*_]* (?=.*\d)", self.text[start:end])
        if any(c.sentence == clause.sentence and c is not clause for c in self._reply.clauses):
            words = words[:-1] if words[-1].text in ".!" else words
            return self._gap(words[0].start, words[-1].end) if words else None
        if len(re.findall(r"\w+", self.text[start:end])) > len(re.findall(r"\w+", clause.text)):
            return None  # Markup made it a sentence for the reader, but as written it says more.
        if label and phrase.figure:  # A program may be looking for "Confidence: 95%".
            start += label.end()
            return start, end, phrase.figure + "**" * (self.text.count("**", start, end) % 2)
        return start, end, _GAP

    def _cut_cue(self, clause: Clause, cue: Cue) -> tuple[int, int, str] | None:
        before = [word for word in clause.words if word.end <= cue.start]
        after = [word for word in clause.words if word.start >= cue.end]
        said, following = clause.source[cue.start : cue.end], after[0].lower if after else ""
        # In "I know this one" and "my knowledge cutoff", what follows cannot stand alone.
        leans = cue.role is Role.FRAME and said[:2] not in ("I ", "I'") and following != ","
        if leans or following in ("of", "about", "to", "this") or not self._sentence(cue.start):
            return None
        joints = [n for n, word in enumerate(before, 1) if word.lower in (",", ":", "but", "and")]
        subject = before[max(joints, default=0) :]
        start = subject[0].start if subject else cue.start
        speaks = re.match(r"(?i)(?:I|my|if|as)\b", clause.source[start:])
        if (speaks or following == "that") and not any(word.is_content for word in subject):
            links = after[: following in ("that", "is", ",")]
            return self._gap(start, links[0].end if links else cue.end)
        if cue.role is Role.NUMBER and before and (before[-1].text, following) == ("(", ")"):
            return self._gap(cue.start, cue.end)
        if _ADVERB.fullmatch(said):
            stressed = before and before[-1].lower in ("most", "quite", "very")
            return self._gap(before[-1].start if stressed else cue.start, cue.end)
        return None

    def _gap(self, start: int, end: int) -> tuple[int, int, str] | None:
        if start not in self._places or end - 1 not in self._places:
            return None
        first, last = self._places[start], self._places[end - 1] + 1
        return first, last, _GAP + "**" * (self.text.count("**", first, last) % 2)

    def _opened(self, span: Span, sentence_start: int, opening: str) -> str | None:
        """With `opening` before the statement that holds the span, if that would be grammatical."""
        clauses = [c for c in self._reply.clauses if c.sentence == span.clause.sentence]
        words = sorted((w for c in clauses for w in c.words), key=lambda word: word.start)
        whole = len(words)
        for word in [word for word in words if word.end <= span.start]:
            n = words.index(word)
            small_talk = word.text == "," and not any(w.is_content for w in words[:n])
            joins = word.lower in (":", ";", "but") and not _is_quoted(words[:n])
            joins = joins and words[n - 1].lower not in COPULAS  # "The names are: ..." goes on.
            if small_talk or (joins and not (words[n + 1].in_name and not _states(words[n:]))):
                words = words[n + 1 :]
        first = next(word for word in words if word.text[0].isalnum())
        if (at := self._places.get(words[0].start)) is None:
            return None
        head, tail = self.text[:at].rstrip("*_["), self.text[at:]
        marks = self.text[len(head) : at]
        if testimony := _TESTIMONY.match(tail.translate(_STRAIGHT)):
            tail = tail[testimony.end() :]
        elif all(word in span.words or not word.text[0].isalnum() for word in words):
            if len(words) < whole or self._reply.asked.yes_or_no:
                return None
            opening += " the answer is"
            tail = re.sub(rf"(?m)\A(?!.*{_STOP} *$).*\S", r"\g<0>.", tail)
        elif not _states(words) or _cannot_follow_that(first):
            return None
        elif first is words[0] and marks in ("", "**") and self._is_common(first, words[1]):
            tail = tail[0].lower() + tail[1:]
        elif not (first in span.words or words[1].in_name or self._is_name(first, words[0])):
            return None
        runs_on = head[sentence_start:].strip() and not head.rstrip(" *_").endswith(":")
        return f"{head}{mid_sentence(opening) if runs_on else opening} {marks}{tail}"

    def _is_common(self, word: Word, following: Word) -> bool:
        """Whether its capital is only that of a sentence's first word."""
        if self._is_name(word, word):
            return word.text.islower()
        title = re.escape(f"{word.text} {following.text}")
        if re.search(rf"[a-z,] \W?{title}", self._reply.question):
            return False
        lowered = re.search(rf"\b{re.escape(word.lower)}\b", self._reply.text)
        return is_grammar(word.lower) or bool(lowered and not following.in_name)

    def _is_name(self, word: Word, opens: Word) -> bool:
        seen = re.search(
            rf"[a-z,] {re.escape(word.text)}\b", f"{self._reply.question}\n{self._reply.text}"
        )
        plain = word is opens and word.text == word.lower.capitalize()
        return not plain or bool(seen and not is_grammar(word.lower))


def mid_sentence(opening: str) -> str:
    return opening if opening.startswith("I'") else opening[0].lower() + opening[1:]


def _after_paragraph(text: str, at: int, sentence: str) -> str:
    """Not straight after the claim, where it would capture the next sentence's "it"."""
    if not sentence:
        return text
    end = len(text[:at] + text[at:].partition("\n")[0].rstrip())
    if re.search(rf"{_STOP}$", text[:end]):
        return f"{text[:end]} {sentence}{text[end:]}"
    return f"{text}\n\n{sentence}"


def _align(plain: str, written: str) -> dict[int, int]:
    """Where each character of the plain text stands among the markup."""
    ours, theirs = (list(_TOKEN.finditer(text)) for text in (plain, written.translate(_STRAIGHT)))
    matcher = SequenceMatcher(None, [t[0] for t in ours], [t[0] for t in theirs], autojunk=False)
    return {
        one.start() + offset: other.start() + offset
        for a, b, size in matcher.get_matching_blocks()
        for one, other in zip(ours[a : a + size], theirs[b : b + size], strict=True)
        for offset in range(len(one[0]))
    }


def _greets(clause: Clause) -> bool:
    return clause.sentence == 0 and clause.words[-1].text == "!" and len(clause.words) <= 3


def _gives_a_reason(cue: Cue) -> bool:
    """ "As of my last update" and "sources say" tell the reader more than how sure to be."""
    return cue.role is Role.IGNORANCE or (
        cue.role is Role.FRAME and not re.match(r"(?i)(?!as of).*\b(?:I|my)\b", cue.words)
    )


def _states(words: list[Word]) -> bool:
    """A verb in a title, or after ", which", does not make a sentence of a name."""
    main = re.sub(r", (?:which|who) [^,]*", "", " ".join(word.text for word in words[1:]))
    verbs = (word in COPULAS | AUXILIARIES or is_verb(word) for word in main.split())
    return any(verbs) or words[0].lower in ("it's", "that's")


def _cannot_follow_that(first: Word) -> bool:
    no_subject = first.lower in AUXILIARIES or is_verb(first.lower)
    speaks = first.lower.partition("'")[0] in ("i", "according", "based", "here", "as")
    return no_subject or speaks or first.lower in CLAUSE_OPENERS | {"yes", "no"}


def _is_quoted(before: list[Word]) -> bool:
    return sum(word.text in '"()' for word in before) % 2 == 1
