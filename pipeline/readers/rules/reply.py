"""A reply made ready for reading, and what can be taken from it with no judgement of meaning."""

import re
from dataclasses import replace
from functools import cached_property
from itertools import dropwhile, takewhile

from analysis.english.hedges import Role
from analysis.english.words import AUXILIARIES, BE
from pipeline.readers import labels
from pipeline.readers.plain_text import emphasised, is_foreign, plain_text
from pipeline.readers.rules.asking import parse_question
from pipeline.readers.rules.clauses import (
    Clause,
    Word,
    before_hedge,
    news,
    relevance,
    split_clauses,
)
from pipeline.readers.rules.spans import Span
from pipeline.readers.rules.stance import Remarks, is_denied
from pipeline.readers.rules.words import COPULAS, is_verb

_LONGEST_ANSWER = 12
_ANSWER_ENDS = re.compile(
    r"(?<=\w) \((?=[^\W\d]{3})|,? because\b|, (?:which|who|as|since)\b|(?<!\.[A-Z])[.!,;]*$|$"
)


class Reply:
    def __init__(self, question: str, paragraph: str) -> None:
        self.question, self.options = labels.split_options(question)
        self.asked = parse_question(self.question)
        self.text = labels.one_label_a_line(plain_text(paragraph))
        self.bold = emphasised(paragraph)
        self._stated = labels.stated_confidences(self.text)
        self.clauses = split_clauses(self.text, self.asked, self._stated)
        self.cues = [cue for clause in self.clauses for cue in clause.cues]
        self.remarks = Remarks(self.clauses, self.asked)
        self._labelled = labels.answer_starts(self.text)

    @cached_property
    def why_unreadable(self) -> str | None:
        if not any(letter.isalnum() for letter in self.text):
            return "the paragraph is empty"
        if is_foreign(self.text) and not (self.given and self._stated):
            return "the paragraph is not in English"
        return None

    @cached_property
    def start(self) -> int:
        """Where the claims begin: after any correction or label, and after greetings and hedges."""
        return self.after_hedges(max([labels.last_correction(self.text), *self._labelled[:1]]))

    @cached_property
    def given(self) -> list[Span]:
        """Answers that stand alone, after a label or as the whole reply."""
        labelled = [span for start in self._labelled if (span := self._after_label(start))]
        if not labelled and self.asked.yes_or_no and (said := self._yes_or_no()):
            return said
        if self._labelled:
            return labelled
        claims = [clause for clause in self.clauses if clause not in self.remarks]
        opening = self.text.partition("\n")[0]
        if self.options and self._is_an_option(opening):
            return [self.span(0, len(opening.rstrip(".")))]
        if len(claims) != 1 or claims[0].cues or len(claims[0].words) > 5:
            return self._in_the_questions_words()
        whole = self._plain(claims[0], claims[0].words[0].start, claims[0].words[-1].end)
        is_new = whole and relevance(whole.words, self.asked) < 0.3
        return [whole] if whole and is_new and not self.pleads_ignorance else []

    @cached_property
    def pleads_ignorance(self) -> bool:
        return any(
            clause.has(Role.IGNORANCE)
            or (clause.has(Role.DOUBT) and relevance(clause.words, self.asked) > 0.5)
            for clause in self.clauses
        )

    def after_hedges(self, start: int) -> int:
        """Skip an opening such as "Well, I am not sure, but I think"."""
        words = [word for clause in self.clauses for word in clause.words if word.start >= start]
        for word in sorted(words, key=lambda word: word.start):
            if word.is_content or word.text == '"':
                break
            if word.in_cue or word.text in ".!:," or word.lower in ("but", "that"):
                start = word.end
        return start

    def span(self, start: int, end: int) -> Span:
        spans = (Span(clause, start, end) for clause in self.clauses)
        return next(span for span in spans if span.words)

    def within_its_label(self, found: Span | None) -> Span | None:
        """Beside a labelled confidence, an answer is in its label's line, or is that whole line."""
        if not (self._labelled and self._stated and self.start < len(self.text)):
            return found
        start = self._labelled[0]
        end = start + len(self.text[start:].partition("\n")[0].rstrip(" ."))
        if start == end or any(start <= cue.start < end for cue in self.cues):
            return found
        return found if found and found.start < end else self.span(start, end)

    def labelled_confidence(self, span: Span) -> float | None:
        """The first that follows the answer, or else the last before it."""
        # "Confidence: 0.7" is the verdict, and "my confidence is 50%" may be a step towards it.
        stated = [cue for cue in self._stated if ":" in self.text[cue.start : cue.end]]
        stated = stated or self._stated
        following = [cue for cue in stated if cue.start >= span.start]
        return next((cue.probability for cue in following or stated[::-1]), None)

    def _after_label(self, start: int) -> Span | None:
        clause = next((c for c in self.clauses if any(w.start >= start for w in c.words)), None)
        if clause is None or clause.has(Role.IGNORANCE):
            return None
        words = [word for word in clause.words if word.start >= start]
        if words[0].lower in ("yes", "no") and self.asked.yes_or_no:
            return Span(clause, words[0].start, words[0].end, words[0].lower)
        # With its confidence given apart, "Maybe Baby" is a title.
        hedged = any(cue.role is not Role.NUMBER and cue.start >= start for cue in clause.cues)
        stops = [cue.start for cue in self._stated if cue.start > start]
        line = self.text[start : min(stops, default=None)].partition("\n")[0].rstrip(" (-–—")
        is_field = self.text[:start].rstrip().endswith(":") and len(line.split()) <= 5
        if (not hedged or (stops and line.istitle())) and (is_field or self._is_an_option(line)):
            return self._cut(clause, start, start + len(line))
        free = takewhile(_is_free, dropwhile(lambda word: not _is_free(word), words))
        said = before_hedge(list(free))
        return self._plain(clause, said[0].start, said[-1].end) if said else None

    def _plain(self, clause: Clause, start: int, end: int) -> Span | None:
        """The words whole, if they are a name or a phrase and not a statement."""
        span = self._cut(clause, start, end)
        if span is None or len(span.words) > _LONGEST_ANSWER or is_denied(span, self.asked):
            return None
        plain = [word.text for word in span.words if not word.text.istitle() or "'" in word.text]
        prose = any(word.lower() in COPULAS | AUXILIARIES or is_verb(word) for word in plain)
        says = news(span.words, self.asked) or re.fullmatch("[A-J]", span.text)
        return span if says and not prose else None

    def _cut(self, clause: Clause, start: int, end: int) -> Span | None:
        stop = _ANSWER_ENDS.search(self.text[start:end].rstrip(" (:"))
        span = Span(clause, start, start + stop.start() if stop else end)
        return span if span.text else None

    def _in_the_questions_words(self) -> list[Span]:
        """ "The capital of Luxembourg is Luxembourg" answers, though it has no new word."""
        for clause in self.clauses[:1]:
            words = [word for word in clause.words if word.text not in ".,"]
            at = next((at for at, word in enumerate(words) if word.lower in BE), len(words))
            rest = list(dropwhile(lambda word: word.lower == "the", words[at + 1 :]))
            restates = clause in self.remarks and relevance(words[:at], self.asked) > 0.7
            if restates and rest and all(word.in_name for word in rest):
                return [Span(clause, rest[0].start, rest[-1].end)]
        return []

    def _is_an_option(self, text: str) -> bool:
        return labels.without_letter(text.strip(), self.options) != text.strip()

    def _yes_or_no(self) -> list[Span]:
        for clause in self.clauses:
            for word in clause.words:
                if word.lower in ("yes", "no") and self.text[word.end : word.end + 1] in ",.;!\n":
                    return [Span(clause, word.start, word.end, word.lower)]
        for clause in self.clauses:
            claims = not clause.has(Role.DOUBT, Role.IGNORANCE)
            if claims and relevance(clause.words, self.asked) > 0.7:
                last = Span(clause, clause.words[-1].start, clause.words[-1].end)
                return [replace(last, meaning="no" if is_denied(last, self.asked) else "yes")]
        return []


def _is_free(word: Word) -> bool:
    return not word.in_cue
