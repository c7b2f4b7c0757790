"""Find the answer in prose with an extractive question-answering model."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
import transformers

from analysis.english.hedges import Role
from pipeline.readers.local.models import EXTRACTOR, ONE_AT_A_TIME, in_batches, load
from pipeline.readers.reading import Reading
from pipeline.readers.rules.clauses import Clause, Word, before_hedge, news, relevance
from pipeline.readers.rules.reader import best_span, read_with
from pipeline.readers.rules.reply import Reply
from pipeline.readers.rules.spans import Span
from pipeline.readers.rules.stance import is_denied

_WINDOW, _OVERLAP, _LONGEST_ANSWER = 384, 96, 30  # in tokens
_LONGEST_QUESTION = 400  # characters; the question itself comes after any long set-up
_SHORTLIST = 20
_NAME = r"""[A-Z][\w.'-]*(?<!\.)\.?(?:(?: of| the| de| and)* [A-Z][\w'-]*)*"""
# What the writer adds to say the same thing again: "Chengzu (Zhu Di)", "Tagore, also known as…"
_RESTATED = re.compile(
    r'"? \((?:or |also known as )?[^\W\d][^()\d,]{1,40}\)'
    r'|,?"?,? (?:also|better|commonly|otherwise) (?:known as|called)'
    r' "?[^,.;:()"\n]{2,40}(?=[,.;:"\n]|$)'
    rf"|(?:, (?!I\b){_NAME})(?=\.|$|, (?:an?|the|who|which|in|on|is|was)\b| \()"
)


@dataclass(frozen=True)
class _Guess:
    """A stretch of the reply, and the logits by which the model prefers it to "no answer"."""

    start: int
    end: int
    margin: float


class LocalReader:
    def read(self, pairs: Sequence[tuple[str, str]]) -> list[Reading]:
        with ONE_AT_A_TIME:
            return read_with(self._find, pairs)

    def _find(self, replies: Sequence[Reply]) -> list[Span | None]:
        found = self._find_from(replies, [reply.start for reply in replies])
        # Small talk must not sway the model, so where a reply opens with some it is read again.
        starts = {
            at: start
            for at, (reply, span) in enumerate(zip(replies, found, strict=True))
            if span and (start := _after_small_talk(reply, span)) > reply.start
        }
        again = self._find_from([replies[at] for at in starts], list(starts.values()))
        for at, span in zip(starts, again, strict=True):
            found[at] = span
        return found

    def _find_from(self, replies: Sequence[Reply], starts: Sequence[int]) -> list[Span | None]:
        guesses: list[list[_Guess]] = [[] for _ in replies]
        windows = [
            (at, window)
            for at, (reply, start) in enumerate(zip(replies, starts, strict=True))
            for window in self._windows(reply, start)
        ]
        for batch in in_batches(windows, lambda each: len(each[1][0])):
            scored = self._score([window for _, window in batch])
            for (at, _), own in zip(batch, scored, strict=True):
                guesses[at] += own
        return list(map(_choose, replies, guesses))

    def _windows(self, reply: Reply, start: int) -> Iterator[tuple[list[int], list[Any]]]:
        """Token ids, with each token's place in the reply, or None for those of the question."""
        tokenizer = self._loaded[1]
        text = reply.text[start:].lstrip()
        start = len(reply.text) - len(text)
        if not text:
            return
        question = reply.question.strip()[-_LONGEST_QUESTION:]
        question += "" if question.endswith(("?", ".")) else "?"
        asked = tokenizer(_capitalised(question))["input_ids"][: _WINDOW // 2]
        said = tokenizer(_capitalised(text), add_special_tokens=False, return_offsets_mapping=True)
        places = [(first + start, last + start) for first, last in said["offset_mapping"]]
        room, end = _WINDOW - len(asked) - 2, tokenizer.sep_token_id
        for at in range(0, max(1, len(places) - _OVERLAP), room - _OVERLAP):
            ids = [*asked, end, *said["input_ids"][at : at + room], end]
            yield ids, [None] * (len(asked) + 1) + places[at : at + room]

    @torch.inference_mode()
    def _score(self, windows: Sequence[tuple[list[int], list[Any]]]) -> Iterator[list[_Guess]]:
        model, tokenizer = self._loaded
        padded = tokenizer.pad({"input_ids": [ids for ids, _ in windows]}, return_tensors="pt")
        output = model(**padded.to(model.device))
        for row, (_, places) in enumerate(windows):
            first, size = places.count(None), len(places) - places.count(None)
            starts, ends = output.start_logits[row].cpu(), output.end_logits[row].cpu()
            said = slice(first, first + size)
            margins = starts[said, None] + ends[None, said] - starts[0] - ends[0]
            allowed = torch.ones(size, size).triu().tril(_LONGEST_ANSWER - 1).bool()
            best = margins.masked_fill(~allowed, -torch.inf).flatten().topk(min(_SHORTLIST, size))
            yield [
                _Guess(places[first + at // size][0], places[first + at % size][1], margin)
                for margin, at in zip(best.values.tolist(), best.indices.tolist(), strict=True)
            ]

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        return load(transformers.AutoModelForQuestionAnswering, EXTRACTOR)


def _choose(reply: Reply, guesses: Sequence[_Guess]) -> Span | None:
    """The model's best guess that the writer does claim, and that is not the question again."""
    for guess in sorted(guesses, key=lambda guess: -guess.margin):
        span = _whole_words(reply, guess)
        if span is None or is_denied(span, reply.asked):
            continue
        if guess.margin < _least_margin(reply, span):
            # Doubt in the model alone is not enough: it balks at any slip in the wording.
            seconded = best_span(reply)
            if not (seconded and seconded.overlaps(span)):
                return None
        restated = _RESTATED.match(reply.text, span.end)
        plain = restated and not any(span.end <= cue.start < restated.end() for cue in reply.cues)
        return Span(span.clause, span.start, restated.end()) if restated and plain else span
    return None


def _least_margin(reply: Reply, span: Span) -> float:
    """The logits by which a span must beat "no answer".

    The model learnt on passages that often lack the answer, and replies seldom do, so it may lose.
    """
    if span.clause.has(Role.HEDGE, Role.FRAME, Role.NUMBER):
        return -7
    if reply.pleads_ignorance:
        return 0
    return -7 if reply.asked.want in (None, span.shape) else -2


def _whole_words(reply: Reply, guess: _Guess) -> Span | None:
    """The guess up to its first hedge or the end of its line, unless it is the question."""
    inside = [
        (word, clause)
        for clause in reply.clauses
        for word in clause.words
        if guess.start < word.end and word.start < guess.end
    ]
    inside.sort(key=lambda each: each[0].start)
    words: list[tuple[Word, Clause]] = []
    for word, clause in inside:
        if words and (word.in_cue or "\n" in reply.text[words[0][0].start : word.start]):
            break
        if not word.in_cue:
            words.append((word, clause))
    while words and words[-1][0].text in '.,;:(!?"':
        words.pop()
    said = before_hedge([word for word, _ in words])
    if not said or (len(said) > 4 and not news(said, reply.asked)):
        return None
    return Span(words[0][1], said[0].start, said[-1].end)


def _after_small_talk(reply: Reply, answer: Span) -> int:
    """The start of the first sentence that touches the question, or else of the answer's."""
    sentence = next(
        clause.sentence
        for clause in reply.clauses
        if clause is answer.clause
        or (clause.words[-1].end > reply.start and relevance(clause.words, reply.asked))
    )
    opening = min(c.words[0].start for c in reply.clauses if c.sentence == sentence)
    return reply.after_hedges(opening) if opening > reply.start + 2 else reply.start


def _capitalised(text: str) -> str:
    return text[:1].upper()[:1] + text[1:]
