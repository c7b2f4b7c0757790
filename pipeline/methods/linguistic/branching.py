"""Reinforcement in which the rollouts of a query share their answer, and branch at the hedge."""

import math
import random
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from statistics import fmean

import numpy as np

from analysis.errors import HedgerowError
from pipeline.backends.base import Decoding, Prompt
from pipeline.backends.notes import CLAIM_END, Noted, chance_of, note
from pipeline.catalog.readers import load_reader
from pipeline.core.files import Row
from pipeline.core.progress import say
from pipeline.methods.linguistic.claims import write_claims
from pipeline.methods.linguistic.distillation import fine_tuning_questions, summaries
from pipeline.methods.linguistic.hedges import draw_scales, measure_scales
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

_LONGEST_CLAIM = 16  # tokens, after an opening
_CLIP = 0.01


def branch(run: Run[LinguisticRecipe], name: str, start: str | None) -> Job:
    """From the policy `start`, on its own answers, with rewards from the recipe's reader."""
    assert start
    recipe, catalog = run.recipe, run.catalog
    policy, rng = catalog.policy(start), random.Random(recipe.seed)
    scales = measure_scales(load_reader(recipe.reader, catalog), prose=recipe.writing.prose)
    graded, noted = _graded_claims(run, start), recipe.exact.noted
    correct = np.array([right for *_, right in graded], dtype=float)
    targets = soften(correct, [row for _, row, _ in graded], recipe.exact.soft_targets)
    episodes = [
        Episode(
            trained_prompt(run, question),
            row["claim"] + (note(chance_of(row["drawn"])) if noted else ""),
            row["drawn"],
            [{h: log_score(p, target) for h, p in s.items()} for s in draw_scales(scales, rng)],
        )
        for (question, row, _), target in zip(graded, targets.tolist(), strict=True)
    ]
    known = fine_tuning_questions(run, "lc-sft")
    learnt = summaries(run, known)[: recipe.exact.rehearsed] if recipe.exact.rehearsed else []
    rehearsed = [(trained_prompt(run, question), text) for question, text in learnt]
    chances = {hedge: chance for scale in scales for hedge, chance in scale.items()}
    if noted:
        rehearsed = [with_note(*pair, chances) for pair in rehearsed]
    # Nothing after the hedge is rewarded, so validation writes no further.
    stated = "|".join(map(re.escape, chances))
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
        usage=policy.model_dump(include=set(Writing.model_fields)) | {"noted": noted},
    )


def with_note(prompt: Prompt, text: str, chances: dict[str, float]) -> tuple[Prompt, str]:
    """A paragraph to rehearse, given as far as a note that fits its hedge."""
    found = re.search("|".join(map(re.escape, chances)), text)
    if not found:
        return prompt, text
    opening = text[: found.start()] + note(chances[found[0]])
    return replace(prompt, opening=opening), opening + text[found.start() :]


def log_score(confidence: float, right: float) -> float:
    """The reward for a reader's confidence in an answer that is right with this probability."""
    stated = min(max(confidence, _CLIP), 1 - _CLIP)
    return right * math.log(stated) + (1 - right) * math.log(1 - stated)


def soften(correct: Floats, claims: Sequence[Row], weight: float) -> Floats:
    """Mix each outcome with how often answers that the model found as likely are right.

    The expected reward stays nearly the same, and far less of it is luck.
    """
    if not weight:
        return correct
    surprisals = [[nats for _, nats in claim["drawn"]] or [0] for claim in claims]
    features = np.log(np.array([[sum(s), max(s), s[0], len(s)] for s in surprisals]) + 0.1)
    return weight * cross_validated(features, correct) + (1 - weight) * correct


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
