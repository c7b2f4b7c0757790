"""What models write for the training queries, and which of their answers are right."""

from collections.abc import Sequence

from pipeline.backends.base import Prompt
from pipeline.core.files import Row
from pipeline.core.progress import say
from pipeline.methods.linguistic.recipe import LinguisticRecipe
from pipeline.policies.prompts import prompt_for
from pipeline.policies.specs import PolicySpec, PromptStyle
from pipeline.policies.summaries import MOST_RIVALS, answer_shares
from pipeline.policies.writing import draw_samples, sample_request
from pipeline.questions.question import Question
from pipeline.readers.rules.reader import read_paragraph
from pipeline.runs.evaluation import grades_by, paragraphs_by
from pipeline.runs.identity import model_key
from pipeline.runs.run import Run

Reply = tuple[Question, str]


def prompted(recipe: LinguisticRecipe, style: PromptStyle, model: str | None = None) -> PolicySpec:
    """An untrained policy with the recipe's settings."""
    return PolicySpec(
        method=style,
        model=model or recipe.model,
        samples=recipe.sampling.samples,
        sample_temperature=recipe.sampling.temperature,
        summariser=recipe.sampling.summariser,
        prose=recipe.writing.prose and style == "icl",
        **recipe.writing.model_dump(include={"temperature", "max_tokens", "opening"}),
    )


def trained_prompt(run: Run[LinguisticRecipe], question: Question) -> Prompt:
    style = run.recipe.writing
    return prompt_for("trained", question.query or "", opening=style.opening, prose=style.prose)


def samples_for(run: Run[LinguisticRecipe], questions: Sequence[Question]) -> list[list[str]]:
    """The base model's few-shot answers to each query."""
    catalog, seed, policy = run.catalog, run.recipe.seed, prompted(run.recipe, "direct-summary")
    request = sample_request(policy, "", seed), policy.opening
    rows = run.stage(
        "samples",
        [question.query or "" for question in questions],
        lambda part: [
            {"query": query, "samples": samples}
            for query, samples in zip(part, draw_samples(catalog, policy, part, seed), strict=True)
        ],
        depends_on=(draw_samples, request, model_key(catalog, policy.model)),
        chunk=catalog.chunk(policy.model),
    )
    return [row["samples"] for row in rows]


def graded_answers(
    run: Run[LinguisticRecipe], questions: Sequence[Question], samples: Sequence[list[str]]
) -> list[Row]:
    """For each question, the commonest `answers` in its samples, and which are `correct`."""
    rows: list[Row] = []
    cases = []
    for question, own in zip(questions, samples, strict=True):
        opening = trained_prompt(run, question).opening
        answers = list(answer_shares(question.query or "", opening, own))[: 1 + MOST_RIVALS]
        rows.append({"answers": answers})
        # What counts is the answer that a reader would take from the sentence.
        readings = [read_paragraph(question.question, f"{opening} {a}.".strip()) for a in answers]
        cases += [(question.question, question.answers, read.answer) for read in readings]
    grades = iter(grades_by(run, run.recipe.grader, cases, "outcomes"))
    for row in rows:
        verdicts = [next(grades) for _ in row["answers"]]
        row["correct"] = [grade["correct"] for grade in verdicts]
        row["error"] = any(grade["error"] for grade in verdicts)
    return rows


def sampled_paragraphs(
    run: Run[LinguisticRecipe],
    policy: str,
    questions: Sequence[Question],
    *,
    seed: int | None = None,
    temperature: float | None = None,
) -> list[Reply]:
    """A policy's paragraph for each question that it could write on, as warm as the samples."""
    warmth = {
        "temperature": run.recipe.sampling.temperature if temperature is None else temperature
    }
    run.catalog.policies["sampled"] = run.catalog.policy(policy).model_copy(update=warmth)
    rows = paragraphs_by(run, "sampled", questions, stage=f"sampled-{policy}", seed=seed)
    return without_failures(f"sampled-{policy}", questions, rows, "paragraph")


def without_failures(
    stage: str, questions: Sequence[Question], rows: Sequence[Row], column: str
) -> list[Reply]:
    """Each question with the text in its row's `column`. Those with an `error` are counted."""
    if causes := [row["error"] for row in rows if row.get("error")]:
        say(f"{stage}: {len(causes)} questions failed and are left out ({causes[0]})")
    pairs = zip(questions, rows, strict=True)
    return [(question, row[column]) for question, row in pairs if not row.get("error")]
