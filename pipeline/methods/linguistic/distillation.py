"""The supervised stages: write a paragraph to learn for each query, and fine-tune on them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from analysis.errors import HedgerowError
from pipeline.core.files import Row
from pipeline.core.progress import say
from pipeline.methods.linguistic import outcomes
from pipeline.methods.linguistic.recipe import Distilled, LinguisticRecipe, Overrides
from pipeline.methods.linguistic.samples import (
    Reply,
    graded_answers,
    prompted,
    sampled_paragraphs,
    samples_for,
    trained_prompt,
    without_failures,
)
from pipeline.policies.prompts import prompt_for
from pipeline.policies.summaries import describe
from pipeline.policies.writing import summarise_samples
from pipeline.questions.question import Question
from pipeline.runs.identity import model_key
from pipeline.runs.run import Job, Run
from pipeline.runs.training import measure_inside
from pipeline.training.answer_signals import answer_states, as_features
from pipeline.training.probe import Floats, cross_validated
from pipeline.training.settings import FineTuning
from pipeline.training.sft import fine_tune

DRAFT = "outcome-draft"
Examples = Callable[[Run[LinguisticRecipe], Sequence[Question]], list[Reply]]


def distil(
    run: Run[LinguisticRecipe],
    name: str,
    start: str | None,
    *,
    examples: Examples,
    questions: Sequence[Question],
    settings: FineTuning,
) -> Job:
    """Fine-tuning on the paragraphs that `examples` writes for `questions`."""
    recipe, replies = run.recipe, examples(run, questions)
    if not replies:
        raise HedgerowError(f"{name}: no paragraph was written that it could learn from.")
    pairs = [(prompt_for("trained", q.query or ""), reply) for q, reply in replies]
    # A policy is given its opening words only if it was trained on replies that have them.
    opening = recipe.writing.opening and all(text.startswith(p.opening) for p, text in pairs)
    if not opening:
        pairs = [(replace(prompt, opening=""), reply) for prompt, reply in pairs]
    usage = recipe.writing.model_dump() | {"opening": opening}
    return Job(partial(fine_tune, pairs, settings), (fine_tune, pairs, settings), usage)


def fine_tuning_questions(run: Run[LinguisticRecipe], policy: Distilled) -> Sequence[Question]:
    train, limit = run.questions.train, run.recipe.sft_for.get(policy, Overrides()).questions
    return train[: len(train) - len(recalibration_questions(run))][:limit]


def recalibration_questions(run: Run[LinguisticRecipe]) -> Sequence[Question]:
    """The last of the training questions, and at most half of them."""
    train = run.questions.train
    return train[len(train) - min(run.recipe.recalibration, len(train) // 2) :]


def flat(run: Run[LinguisticRecipe], questions: Sequence[Question]) -> list[Reply]:
    """One few-shot sample from the teacher for each question."""
    return sampled_paragraphs(run, "teacher", questions)


def summaries(run: Run[LinguisticRecipe], questions: Sequence[Question]) -> list[Reply]:
    """A summary of the model's own samples for each question that the summariser manages."""
    catalog, seed, policy = run.catalog, run.recipe.seed, prompted(run.recipe, "direct-summary")
    summariser = model_key(catalog, policy.summariser), policy.temperature, policy.opening
    rows = run.stage(
        "summaries",
        [
            (q.query or "", own)
            for q, own in zip(questions, samples_for(run, questions), strict=True)
        ],
        lambda part: [
            {"query": query, "summary": text, "error": made.get("error")}
            for (query, _), (text, made) in zip(
                part, summarise_samples(catalog, policy, part, seed), strict=True
            )
        ],
        depends_on=(summarise_samples, summariser, seed),
    )
    return without_failures("summaries", questions, rows, "summary")


def calibrated(run: Run[LinguisticRecipe], questions: Sequence[Question]) -> list[Reply]:
    """Summaries whose confidences come from outcomes. With no answer at all, they say so."""
    graded = zip(
        questions, graded_answers(run, questions, samples_for(run, questions)), strict=True
    )
    usable = [(question, row) for question, row in graded if row["answers"] and not row["error"]]
    if not usable:
        return [(q, describe(trained_prompt(run, q).opening, {})) for q in questions]
    if lost := len(questions) - len(usable):
        say(f"outcome-sft: {lost} queries have no graded answer to learn from")
    cases = [(trained_prompt(run, question), row["answers"][0]) for question, row in usable]
    features = as_features(measure_inside(run, "states", answer_states, cases))
    correct = np.array([row["correct"][0] for _, row in usable], dtype=float)
    return _with_confidences(run, usable, cross_validated(features, correct))


def recalibrated(run: Run[LinguisticRecipe], questions: Sequence[Question]) -> list[Reply]:
    """The draft's paragraphs, each confidence replaced by how often the draft is right at it."""
    drafts = sampled_paragraphs(run, DRAFT, questions, temperature=run.recipe.writing.temperature)
    votes = [outcomes.as_samples(trained_prompt(run, q).opening, text) for q, text in drafts]
    graded = graded_answers(run, [question for question, _ in drafts], votes)
    usable, stated = [], []
    for (question, text), (claim, *_), row in zip(drafts, votes, graded, strict=True):
        confidence = outcomes.first_confidence(text)
        # It is the first claim's, and a claim that only echoes the query gives no answer.
        answered = any(answer in claim for answer in row["answers"][:1])
        if confidence is not None and answered and not row["error"]:
            usable.append((question, row))
            stated.append(confidence)
    if lost := len(drafts) - len(usable):
        say(f"outcome-sft: {lost} drafts have no graded answer with a confidence")
    if not usable:
        say("Warning: outcome-sft cannot be recalibrated, so it learns its drafts as they are.")
        return drafts
    right = [row["correct"][0] for _, row in usable]
    return _with_confidences(run, usable, outcomes.rates_at(stated, right))


def _with_confidences(
    run: Run[LinguisticRecipe], graded: Sequence[tuple[Question, Row]], confidences: Floats
) -> list[Reply]:
    rates = outcomes.rival_rates([row["correct"] for _, row in graded])
    return [
        (q, outcomes.calibrated_summary(trained_prompt(run, q).opening, row["answers"], p, rates))
        for (q, row), p in zip(graded, confidences.tolist(), strict=True)
    ]
