"""Paragraphs to learn from that are the model's own prose, with a hedge put on the answer."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from analysis.english.sentences import split_sentences
from analysis.errors import HedgerowError
from pipeline.backends.base import Decoding, Prompt
from pipeline.backends.notes import chance_of, note, percent_of
from pipeline.catalog.readers import load_reader
from pipeline.core.progress import say
from pipeline.methods.linguistic.claims import write_claims
from pipeline.methods.linguistic.hedges import Scale, measure_scales
from pipeline.methods.linguistic.recipe import LinguisticRecipe
from pipeline.methods.linguistic.samples import trained_prompt
from pipeline.policies.prompts import prompt_for
from pipeline.policies.writing import whole_sentences
from pipeline.questions.question import Question
from pipeline.runs.run import Job, Run
from pipeline.training.settings import FineTuning
from pipeline.training.sft import Pair, fine_tune

_ANSWER_WEIGHT = 3  # Beside so many hedges, a policy would hardly learn to answer briefly.
_WORDS_AFTER = 2  # Enough to learn that an explanation follows a hedge, and not another hedge.


@dataclass(frozen=True)
class Lesson:
    """One answer, and for each form of words a hedge and the rest of the paragraph.

    `claim` starts with the prompt's opening. The first of `endings` is learnt whole.
    """

    prompt: Prompt
    claim: str
    note: str
    endings: Sequence[tuple[str, str]]

    def whole(self) -> Pair:
        return self._after("", "".join(self.endings[0]))

    def asides(self) -> list[Pair]:
        """The answer, and the start of each other ending. They cost few tokens beside the whole."""
        starts = [" ".join([words, *rest.split()[:_WORDS_AFTER]]) for words, rest in self.endings]
        # A policy never writes its own note: it ends its answer, and is then given one.
        answer = self.prompt, self.claim + ("." if self.note else "")
        return [answer] * _ANSWER_WEIGHT + [self._after("", start) for start in starts[1:]]

    def explanation(self) -> Pair:
        """What follows the hedge, which reinforcement must leave alone."""
        return self._after(*self.endings[0])

    def _after(self, given: str, learnt: str) -> Pair:
        opening = self.claim + self.note + given
        return replace(self.prompt, opening=opening), opening + learnt


def learn_prose(
    run: Run[LinguisticRecipe],
    name: str,
    start: str | None,
    *,
    questions: Sequence[Question],
    settings: FineTuning,
) -> Job:
    """Fine-tuning on a lesson for each of `questions`."""
    scales = measure_scales(load_reader(run.recipe.reader, run.catalog), prose=True)
    taught = lessons(run, questions, scales)
    if not taught:
        raise HedgerowError(f"{name}: no paragraph was written that it could learn from.")
    pairs, asides = [own.whole() for own in taught], [own.asides() for own in taught]
    return Job(
        partial(fine_tune, pairs, settings, asides=asides),
        depends_on=(fine_tune, pairs, asides, settings),
        usage=run.recipe.writing.model_dump(),
    )


def lessons(
    run: Run[LinguisticRecipe], questions: Sequence[Question], scales: Sequence[Scale]
) -> list[Lesson]:
    """Each hedge states the probability that the model gave to the words of its answer."""
    recipe, writing = run.recipe, run.recipe.writing
    prompts = [
        prompt_for("icl", q.query or "", opening=writing.opening, prose=True) for q in questions
    ]
    decoding = Decoding(writing.temperature, writing.max_tokens, seed=recipe.seed, stop=("\n\n",))
    rows = write_claims(run, "prose", None, prompts, decoding)
    rng, made = random.Random(recipe.seed), []
    for question, prompt, row in zip(questions, prompts, rows, strict=True):
        flat = whole_sentences(row["text"], prompt.opening)
        if row["claim"] and len(split_sentences(flat)) > 1:
            claim, chance = prompt.opening + row["claim"], chance_of(row["drawn"])
            stated = percent_of(chance) / 100
            endings = [ending(flat, claim, s, stated) for s in rng.sample(scales, len(scales))]
            given = note(chance) if writing.noted else ""
            made.append(Lesson(trained_prompt(run, question), claim, given, endings))
    if lost := len(questions) - len(made):
        say(f"prose: {lost} paragraphs are left out, since they lack an answer or an explanation")
    return made


def ending(flat: str, claim: str, scale: Scale, chance: float) -> tuple[str, str]:
    """A hedge, and the sentences after `flat`'s first, as many as keep its length nearest.

    They are left as they are: a policy that is taught to open one with "If so" opens all with it.
    """
    words = min(scale, key=lambda level: abs(scale[level] - chance))
    _, *rest = split_sentences(flat)
    cuts = [" ".join(["", *rest[: count + 1]]) for count in range(len(rest))]
    room = len(flat.split()) - len((claim + words).split())
    return words, min(cuts, key=lambda text: abs(len(text.split()) - room))
