"""Reinforcement in which the rollouts of a query share their answer, and branch at the hedge."""

import math
import re
from collections.abc import Sequence
from functools import partial
from statistics import fmean

import numpy as np

from analysis.english.words import FUNCTION_WORDS
from analysis.errors import HedgerowError
from analysis.matching import normalize
from pipeline.backends.base import Decoding
from pipeline.backends.notes import CLAIM_END, Noted, chance_of, note
from pipeline.catalog.readers import load_reader
from pipeline.core.files import Row
from pipeline.core.progress import say
from pipeline.methods.linguistic.claims import write_claims
from pipeline.methods.linguistic.distillation import fine_tuning_questions, summaries
from pipeline.methods.linguistic.hedges import Scale, measure_scales
from pipeline.methods.linguistic.prose import lessons
from pipeline.methods.linguistic.recipe import LinguisticRecipe, Writing
from pipeline.methods.linguistic.samples import trained_prompt
from pipeline.methods.linguistic.validation import validation_forecasts
from pipeline.questions.question import Question
from pipeline.runs.evaluation import grades_by, readings_by
from pipeline.runs.identity import grader_key, reader_key
from pipeline.runs.run import Job, Run
from pipeline.runs.validation import CRITERION
from pipeline.training.checkpoints import Write
from pipeline.training.exact import Episode, maximise
from pipeline.training.probe import Floats, cross_validated
from pipeline.training.sft import Pair

_LONGEST_CLAIM = 16  # tokens, after an opening
_CLIP = 0.01


def branch(run: Run[LinguisticRecipe], name: str, start: str | None) -> Job:
    """From the policy `start`, on its own answers, with rewards from the recipe's reader."""
    assert start
    recipe, catalog = run.recipe, run.catalog
    policy = catalog.policy(start)
    scales = measure_scales(load_reader(recipe.reader, catalog), prose=recipe.writing.prose)
    graded, noted = _graded_claims(run, start), policy.noted
    correct = np.array([right for *_, right in graded], dtype=float)
    targets = soften(correct, [(q, row) for q, row, _ in graded], recipe.exact.soft_targets)
    episodes = [
        Episode(
            trained_prompt(run, question),
            row["claim"] + (note(chance_of(row["drawn"])) if noted else ""),
            row["drawn"],
            [{h: log_score(p, target) for h, p in s.items()} for s in scales],
        )
        for (question, row, _), target in zip(graded, targets.tolist(), strict=True)
    ]
    rehearsed = _rehearsed(run, scales)
    # Nothing after the hedge is rewarded, so validation writes no further.
    stated = "|".join(re.escape(hedge) for scale in scales for hedge in scale)
    decoding = (Noted if noted else Decoding)(
        policy.temperature, policy.max_tokens, seed=recipe.seed, stop=("\n\n",), enough=stated
    )

    def validate(write: Write) -> Row:
        metrics, _, forecasts = validation_forecasts(run, name, policy, write, decoding)
        scored = [(1.0, False) if p is None else (p, right) for p, right in forecasts]
        return metrics | {"validation_reward": fmean(log_score(*pair) for pair in scored)}

    judges = reader_key(catalog, recipe.reader), grader_key(catalog, recipe.grader)
    return Job(
        partial(maximise, episodes, rehearsed, validate, CRITERION, recipe.exact, recipe.sft),
        depends_on=(branch, recipe.exact, episodes, rehearsed, run.questions.validation, judges),
        usage=policy.model_dump(include=set(Writing.model_fields)),
    )


def _rehearsed(run: Run[LinguisticRecipe], scales: Sequence[Scale]) -> list[Pair]:
    """Some of what `lc-sft` learnt."""
    known, count = fine_tuning_questions(run, "lc-sft"), run.recipe.exact.rehearsed
    if not count:
        return []
    if run.recipe.writing.prose:
        return [lesson.explanation() for lesson in lessons(run, known, scales)[:count]]
    return [(trained_prompt(run, q), text) for q, text in summaries(run, known)[:count]]


def log_score(confidence: float, right: float) -> float:
    """The reward for a reader's confidence in an answer that is right with this probability."""
    stated = min(max(confidence, _CLIP), 1 - _CLIP)
    return right * math.log(stated) + (1 - right) * math.log(1 - stated)


def soften(correct: Floats, claims: Sequence[tuple[Question, Row]], weight: float) -> Floats:
    """Mix each outcome with how often answers like it are right.

    The expected reward stays nearly the same, and far less of it is luck.
    """
    if not weight:
        return correct
    features = np.array([_features(*claim) for claim in claims])
    return weight * cross_validated(features, correct) + (1 - weight) * correct


def _features(question: Question, row: Row) -> list[float]:
    """How likely the model found its answer, and two signs that this misleads."""
    nats = [own for _, own in row["drawn"]] or [0]
    sizes = [math.log(size + 0.1) for size in (sum(nats), max(nats), nats[0], len(nats))]
    words = set(normalize(row["claim"]).split()) - FUNCTION_WORDS
    echo = words <= set(normalize(question.question).split())
    return [*sizes, echo, row["claim"].lstrip()[0].isupper()]


def _graded_claims(run: Run[LinguisticRecipe], policy: str) -> list[tuple[Question, Row, bool]]:
    recipe, questions = run.recipe, run.questions.ppo
    prompts = [trained_prompt(run, question) for question in questions]
    limit = _LONGEST_CLAIM if all(p.opening for p in prompts) else recipe.writing.max_tokens
    decoding = Decoding(recipe.writing.temperature, limit, seed=recipe.seed, enough=CLAIM_END)
    rows = write_claims(run, f"claims-{policy}", policy, prompts, decoding)
    made = [case for case in zip(questions, prompts, rows, strict=True) if case[2]["claim"]]
    pairs = [(question.question, f"{p.opening}{row['claim']}.") for question, p, row in made]
    readings = readings_by(run, recipe.reader, pairs, "claim-readings")
    cases = [
        (q.question, q.answers, r["answer"]) for (q, *_), r in zip(made, readings, strict=True)
    ]
    grades = grades_by(run, recipe.grader, cases, "claim-grades")
    graded = [
        (question, row, grade["correct"])
        for (question, _, row), reading, grade in zip(made, readings, grades, strict=True)
        if not (reading["error"] or grade["error"])
    ]
    if not graded:
        raise HedgerowError(f"{policy} gave no answer that could be read and graded.")
    if lost := len(questions) - len(graded):
        say(f"{policy}: {lost} queries have no graded answer to learn from")
    return graded
