"""Scoring a policy in training as it will be scored afterwards."""

from functools import partial

from analysis.errors import HedgerowError
from pipeline.backends.base import Decoding
from pipeline.catalog.readers import load_grader, load_reader
from pipeline.core import processes
from pipeline.core.files import Row
from pipeline.core.progress import say
from pipeline.methods.linguistic.recipe import LinguisticRecipe
from pipeline.methods.linguistic.samples import Reply
from pipeline.policies.prompts import policy_prompt
from pipeline.policies.specs import PolicySpec
from pipeline.policies.summaries import mend_rivals
from pipeline.policies.writing import whole_sentences
from pipeline.runs.evaluation import forecasts_for
from pipeline.runs.run import Run
from pipeline.runs.validation import CRITERION, validation_metrics
from pipeline.training.checkpoints import Write


def validation_forecasts(
    run: Run[LinguisticRecipe], name: str, policy: PolicySpec, write: Write, decoding: Decoding
) -> tuple[Row, list[Reply], list[tuple[float | None, bool]]]:
    """The metrics, the paragraphs as written, and each forecast's confidence and grade."""
    questions, recipe = run.questions.validation, run.recipe
    prompts = [policy_prompt(policy, question.query or "") for question in questions]
    replies = zip(prompts, write(prompts, decoding), strict=True)
    written = [(p.opening, whole_sentences(text, p.opening)) for p, text in replies]
    judges = load_reader(recipe.reader, run.catalog), load_grader(recipe.grader, run.catalog)
    mended = [(q, mend_rivals(*pair)) for q, pair in zip(questions, written, strict=True)]
    forecasts = processes.share(partial(forecasts_for, *judges), mended)
    if all(row["error"] for row in forecasts):
        raise HedgerowError(f"No validation paragraph was scored: {forecasts[0]['error']}")
    # An unreadable paragraph counts as silence, or garbage would cost a policy nothing.
    graded = [(row["confidence"], row["correct"]) for row in forecasts if not row["excluded"]]
    metrics = validation_metrics(graded)
    brier, accuracy = metrics[CRITERION], metrics["validation_accuracy"]
    say(f"{name}: validation Brier {brier:.3f}, accuracy {accuracy:.3f}")
    return metrics, [(q, text) for q, (_, text) in zip(questions, written, strict=True)], graded
