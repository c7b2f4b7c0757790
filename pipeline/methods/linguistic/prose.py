"""Paragraphs to learn from that are the model's own prose, with a hedge put on the answer."""

import random
from collections.abc import Sequence

from analysis.english.sentences import split_sentences
from analysis.english.words import FUNCTION_WORDS
from pipeline.backends.base import Decoding
from pipeline.backends.notes import chance_of
from pipeline.catalog.readers import load_reader
from pipeline.core.progress import say
from pipeline.methods.linguistic.claims import write_claims
from pipeline.methods.linguistic.hedges import Scale, draw_scales, measure_scales
from pipeline.methods.linguistic.recipe import LinguisticRecipe
from pipeline.methods.linguistic.samples import Reply
from pipeline.policies.prompts import prompt_for
from pipeline.policies.writing import whole_sentences
from pipeline.questions.question import Question
from pipeline.runs.run import Run

_SUPPOSING = ("If so,", "If that is right,", "In that case,")


def hedged(run: Run[LinguisticRecipe], questions: Sequence[Question]) -> list[Reply]:
    """Each hedge states the probability that the model gave to the words of its answer."""
    recipe, writing = run.recipe, run.recipe.writing
    prompts = [
        prompt_for("icl", q.query or "", opening=writing.opening, prose=True) for q in questions
    ]
    decoding = Decoding(writing.temperature, writing.max_tokens, seed=recipe.seed, stop=("\n\n",))
    rows = write_claims(run, "prose", None, prompts, decoding)
    scales = measure_scales(load_reader(recipe.reader, run.catalog), prose=True)
    rng, replies = random.Random(recipe.seed), []
    for question, prompt, row in zip(questions, prompts, rows, strict=True):
        flat = whole_sentences(row["text"], prompt.opening)
        if row["claim"] and len(split_sentences(flat)) > 1:
            chance = chance_of(row["drawn"])
            scale = rng.choice(draw_scales(scales, rng))
            replies.append(
                (question, hedge(flat, prompt.opening + row["claim"], scale, chance, rng))
            )
    if lost := len(questions) - len(replies):
        say(f"prose: {lost} paragraphs are left out, since they lack an answer or an explanation")
    return replies


def hedge(flat: str, claim: str, scale: Scale, chance: float, rng: random.Random) -> str:
    """`claim` and a hedge replace the first sentence. The length stays as near as it can."""
    words = min(scale, key=lambda level: abs(scale[level] - chance))
    _, second, *rest = split_sentences(flat)
    first, _, remainder = second.partition(" ")
    # What follows a doubtful answer is as doubtful. Only a known word's letter case is changed.
    if scale[words] < 0.5 and (first.lower() in FUNCTION_WORDS or first in claim.split()):
        first = first.lower() if first.lower() in FUNCTION_WORDS else first
        second = f"{rng.choice(_SUPPOSING)} {first} {remainder}"
    cuts = [" ".join([claim + words, second, *rest[:count]]) for count in range(len(rest) + 1)]
    return min(cuts, key=lambda text: abs(len(text.split()) - len(flat.split())))
