"""The PPO stage of a run: its prompts, its reward and its validation."""

from collections.abc import Callable, Sequence
from functools import partial
from statistics import fmean

from pipeline.backends.base import Decoding
from pipeline.core import processes
from pipeline.core.files import Row
from pipeline.core.progress import say
from pipeline.methods.linguistic.recipe import LinguisticRecipe, Writing
from pipeline.methods.linguistic.reward_models import Reward
from pipeline.methods.linguistic.validation import validation_forecasts
from pipeline.policies.prompts import policy_prompt
from pipeline.policies.writing import whole_sentences
from pipeline.runs.identity import grader_key, reader_key
from pipeline.runs.run import Job, Run
from pipeline.runs.validation import CRITERION, collapse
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
    decoding = Decoding(policy.temperature, policy.max_tokens, seed=recipe.seed, stop=("\n\n",))
    prompts = [policy_prompt(policy, question.query or "") for question in parts.ppo]

    def score(replies: Sequence[tuple[int, str]]) -> list[float]:
        return rewarding.score(
            [(parts.ppo[at], whole_sentences(text, prompts[at].opening)) for at, text in replies]
        )

    def validate(write: Write) -> Row:
        metrics, written, graded = validation_forecasts(run, name, policy, write, decoding)
        if rewarding.scores_confidence and (warning := collapse([p for p, _ in graded])):
            say(f"Warning: on validation, {name} {warning}")
        return metrics | {"validation_reward": fmean(processes.share(rewarding.score, written))}

    task = Task(prompts, decoding, score, validate, CRITERION)
    return Job(
        partial(reinforce, task, recipe.ppo, recipe.sft),
        depends_on=(
            (optimise, recipe.ppo, rewarding.depends_on),
            (prompts, decoding, parts.ppo, parts.validation),
            (reader_key(catalog, recipe.reader), grader_key(catalog, recipe.grader)),
        ),
        usage=policy.model_dump(include=set(Writing.model_fields)),
    )
