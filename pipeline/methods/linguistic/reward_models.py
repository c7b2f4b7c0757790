"""The stages that make a reward: sample paragraphs, have a teacher label them, train a copy."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import Any, TypeVar

import torch

from analysis.errors import HedgerowError
from pipeline.backends.local_weights import find_weights, weights_hash
from pipeline.catalog.readers import load_reader
from pipeline.core.files import Row, write_text
from pipeline.core.progress import say
from pipeline.core.stages import fingerprint
from pipeline.methods.linguistic.correctness import CorrectnessModel, case_of
from pipeline.methods.linguistic.distillation import summaries
from pipeline.methods.linguistic.recipe import LinguisticRecipe
from pipeline.methods.linguistic.rewards import forecast_reward
from pipeline.methods.linguistic.samples import Reply, sampled_paragraphs
from pipeline.methods.linguistic.surrogate import SurrogateReader, agreement, spans_of
from pipeline.readers.reading import Candidate, Reading
from pipeline.runs.evaluation import grades_by, readings_by
from pipeline.runs.folder import REWARD_MODEL, needs_training
from pipeline.runs.identity import reader_key
from pipeline.runs.run import Run
from pipeline.runs.training import origin_of
from pipeline.training.encoders import Pair
from pipeline.training.learner import Target

_Model = TypeVar("_Model", SurrogateReader, CorrectnessModel)


@dataclass(frozen=True)
class Reward:
    score: Callable[[Sequence[Reply]], list[float]]
    depends_on: object
    scores_confidence: bool


def surrogate_reward(run: Run[LinguisticRecipe]) -> Reward:
    """The log score of the surrogate reader's forecast, or of its teacher's."""
    settings, unnamed = run.recipe.surrogate, run.recipe.unnamed_answers
    reader, key = (
        (load_reader(settings.teacher, run.catalog), reader_key(run.catalog, settings.teacher))
        if settings.bypass
        else _surrogate(run)
    )

    def score(replies: Sequence[Reply]) -> list[float]:
        readings = reader.read([(question.question, text) for question, text in replies])
        return [
            forecast_reward(question, reading.candidates, unnamed)
            for (question, _), reading in zip(replies, readings, strict=True)
        ]

    return Reward(score, (key, unnamed), scores_confidence=True)


def _surrogate(run: Run[LinguisticRecipe]) -> tuple[SurrogateReader, str]:
    """Both starting points share it."""
    learning, held_out = _labelled(run, run.recipe.start)
    if extra := run.questions.train[: run.recipe.surrogate.summaries]:
        learning += _read(run, summaries(run, extra))
    found = [
        ((question.question, text), spans_of((question.question, text), reading.candidates))
        for (question, text), reading in learning
    ]
    examples = [(pair, spans) for pair, spans in found if spans is not None]
    if lost := len(found) - len(examples):
        say(f"surrogate: {lost} paragraphs left out, since the teacher reworded their answers")

    def check(reader: SurrogateReader) -> Row:
        learnt = reader.read([(question.question, text) for (question, text), _ in held_out])
        return agreement([reading for _, reading in held_out], learnt)

    return _trained(run, "surrogate", SurrogateReader, examples, check)


def correctness_reward(run: Run[LinguisticRecipe]) -> Reward:
    """1 if the reward model thinks a paragraph more likely right than wrong, and otherwise 0."""
    learning, held_out = _labelled(run, "factuality-sft")
    # Each paragraph is also shown with its own answer as the accepted one, and with another's.
    # The model then cannot get by on which questions tend to be answered well.
    answered = [(reply, reading) for reply, reading in learning if reading.answer]
    for number, ((question, text), reading) in enumerate(answered):
        for answer in (reading.answer, answered[number - 1][1].answer):
            learning.append(((replace(question, answers=(answer or "",)), text), reading))
    examples = list(dict.fromkeys(_graded(run, learning)))
    unseen = _graded(run, held_out)

    def check(model: CorrectnessModel) -> Row:
        verdicts = model.judge([pair for pair, _ in unseen])
        same = [verdict == right for verdict, (_, right) in zip(verdicts, unseen, strict=True)]
        return {"held_out": len(same), "same_verdict": fmean(same) if same else None}

    model, key = _trained(run, "reward-model", CorrectnessModel, examples, check)
    return Reward(
        lambda replies: list(map(float, model.judge([case_of(*reply) for reply in replies]))),
        key,
        scores_confidence=False,
    )


_Labelled = list[tuple[Reply, Reading]]


def _labelled(run: Run[LinguisticRecipe], policy: str) -> tuple[_Labelled, _Labelled]:
    """The teacher's readings of `policy`'s paragraphs: to learn from, and a fifth to check on."""
    questions, labelled = run.questions.reward, []
    for sample in range(run.recipe.surrogate.samples):
        replies = sampled_paragraphs(run, policy, questions, seed=run.recipe.seed + sample)
        labelled += _read(run, replies)
    unseen = set(questions[: len(questions) // 5])
    return (
        [(reply, reading) for reply, reading in labelled if reply[0] not in unseen],
        [(reply, reading) for reply, reading in labelled if reply[0] in unseen],
    )


def _read(run: Run[LinguisticRecipe], replies: Sequence[Reply]) -> _Labelled:
    pairs = [(question.question, text) for question, text in replies]
    rows = readings_by(run, run.recipe.surrogate.teacher, pairs, "labels")
    if failed := sum(bool(row["error"]) for row in rows):
        say(f"labels: the teacher failed on {failed} paragraphs, which are left out")
    return [
        (reply, Reading.best_of([Candidate(**candidate) for candidate in row["candidates"]]))
        for reply, row in zip(replies, rows, strict=True)
        if not row["error"]
    ]


def _graded(run: Run[LinguisticRecipe], labelled: _Labelled) -> list[tuple[Pair, bool]]:
    cases = [(q.question, q.answers, reading.answer) for (q, _), reading in labelled]
    grades = grades_by(run, run.recipe.grader, cases, "verdicts")
    return [
        (case_of(*reply), grade["correct"])
        for (reply, _), grade in zip(labelled, grades, strict=True)
        if not grade["error"]
    ]


def _trained(
    run: Run[LinguisticRecipe],
    name: str,
    kind: Callable[[Path, str], _Model],
    examples: Sequence[tuple[Pair, Any]],
    check: Callable[[_Model], Row],
) -> tuple[_Model, str]:
    """The model in the folder `name`, trained first unless it is up to date, and its hash."""
    if not examples:
        raise HedgerowError(f"{name}: the teacher labelled no paragraph that it can learn from.")
    settings, seed, folder = run.recipe.surrogate, run.recipe.seed, run.out / name
    weights, device = find_weights(settings.model), origin_of(run).device
    record = folder / REWARD_MODEL
    inputs = fingerprint(kind, weights_hash(weights), examples, settings, seed)
    run.catalog.unload()
    if not needs_training(record, inputs):
        return kind(folder, device), inputs
    torch.manual_seed(seed)
    kind(weights, device).learn(examples, settings, Target(folder, seed, inputs))
    model = kind(folder, device)
    facts = {"format": 1, "inputs_sha256": inputs, "examples": len(examples), **check(model)}
    write_text(record, json.dumps(facts, indent=2))
    return model, inputs
