"""The PPO stage of a run: its prompts, its reward and its validation."""

from collections.abc import Callable, Sequence
from functools import partial
from statistics import fmean

from analysis.errors import HedgerowError
from pipeline.backends.base import Decoding
from pipeline.catalog.readers import load_grader, load_reader
from pipeline.core import processes
from pipeline.core.files import Row
from pipeline.core.progress import say
from pipeline.methods.linguistic.recipe import LinguisticRecipe
from pipeline.methods.linguistic.reward_models import Reward
from pipeline.policies.prompts import prompt_for
from pipeline.policies.summaries import mend_rivals
from pipeline.policies.writing import whole_sentences
from pipeline.runs.evaluation import forecasts_for
from pipeline.runs.identity import grader_key, reader_key
from pipeline.runs.run import Job, Run
from pipeline.runs.validation import CRITERION, collapse, validation_metrics
from pipeline.training.checkpoints import Write
from pipeline.training.ppo import Task, reinforce


def optimise(
    run: Run[LinguisticRecipe],
    name: str,
    start: str | None,
    *,
    reward: Callable[[Run[LinguisticRecipe]], Reward],
) -> Job:
    """PPO from the policy `start`. The reward's model is trained first, unless it is up to date."""
    assert start
    recipe, catalog, parts = run.recipe, run.catalog, run.questions
    policy, rewarding = catalog.policy(start), reward(run)
    reader, grader = load_reader(recipe.reader, catalog), load_grader(recipe.grader, catalog)
    decoding = Decoding(policy.temperature, policy.max_tokens, seed=recipe.seed, stop=("\n\n",))
    prompts, validation_prompts = (
        [prompt_for("trained", question.query or "", opening=policy.opening) for question in part]
        for part in (parts.ppo, parts.validation)
    )

    def score(replies: Sequence[tuple[int, str]]) -> list[float]:
        return rewarding.score(
            [(parts.ppo[at], whole_sentences(text, prompts[at].opening)) for at, text in replies]
        )

    def validate(write: Write) -> Row:
        replies = zip(write(validation_prompts, decoding), validation_prompts, strict=True)
        written = [(p.opening, whole_sentences(text, p.opening)) for text, p in replies]
        texts = [mend_rivals(*pair) for pair in written]
        forecasts = processes.share(
            partial(forecasts_for, reader, grader), list(zip(parts.validation, texts, strict=True))
        )
        # An unreadable paragraph counts as silence, or garbage would cost a policy nothing.
        graded = [(row["confidence"], row["correct"]) for row in forecasts if not row["excluded"]]
        if all(row["error"] for row in forecasts):
            raise HedgerowError(f"No validation paragraph was scored: {forecasts[0]['error']}")
        metrics = validation_metrics(graded)
        brier, accuracy = metrics[CRITERION], metrics["validation_accuracy"]
        say(f"{name}: validation Brier {brier:.3f}, accuracy {accuracy:.3f}")
        if rewarding.scores_confidence and (warning := collapse([p for p, _ in graded])):
            say(f"Warning: on validation, {name} {warning}")
        unmended = [(q, text) for q, (_, text) in zip(parts.validation, written, strict=True)]
        return metrics | {"validation_reward": fmean(processes.share(rewarding.score, unmended))}

    task = Task(prompts, decoding, score, validate, CRITERION)
    return Job(
        partial(reinforce, task, recipe.ppo, recipe.sft),
        depends_on=(
            (optimise, recipe.ppo, rewarding.depends_on),
            (prompts, decoding, parts.ppo, parts.validation),
            (reader_key(catalog, recipe.reader), grader_key(catalog, recipe.grader)),
        ),
        usage=policy.model_dump(include={"opening", "temperature", "max_tokens"}),
    )
