"""Training the second pass on frozen answers, by PPO or by the exact expected reward."""

from collections.abc import Callable, Sequence
from functools import partial
from statistics import fmean

from analysis.errors import InputError
from pipeline.backends.base import Prompt
from pipeline.core.files import Row
from pipeline.core.progress import say
from pipeline.methods.doubt.answers import frozen_answers, verdicts_on
from pipeline.methods.doubt.exact import maximise
from pipeline.methods.doubt.recipe import DoubtRecipe
from pipeline.methods.doubt.reward import reward
from pipeline.policies.two_pass.prompts import LEVELS, RATING, read_level
from pipeline.runs.run import Job, Run
from pipeline.runs.validation import CRITERION, validation_metrics
from pipeline.training.checkpoints import Write
from pipeline.training.ppo import Task, reinforce

Episode = tuple[Prompt, bool]
"""A second pass's prompt, and whether its answer is right."""


def by_exact_reward(run: Run[DoubtRecipe], name: str, start: str | None) -> Job:
    train, validation = _episodes(run, "train"), _episodes(run, "validation")
    validate, settings = partial(_validate, validation), run.recipe.exact
    trainer = partial(maximise, train, validate, CRITERION, settings)
    return _job(run, trainer, (settings, train, validation))


def by_ppo(run: Run[DoubtRecipe], name: str, start: str | None) -> Job:
    train, validation = _episodes(run, "train"), _episodes(run, "validation")

    def rewards(replies: Sequence[tuple[int, str]]) -> list[float]:
        return [reward(read_level(reply), train[index][1]) for index, reply in replies]

    prompts, settings = [prompt for prompt, _ in train], run.recipe.ppo
    task = Task(prompts, RATING, rewards, partial(_validate, validation), CRITERION)
    return _job(run, partial(reinforce, task, settings), (settings, train, validation))


def _job(run: Run[DoubtRecipe], trainer: Callable[..., None], inputs: object) -> Job:
    adapter, answering = run.recipe.adapter, run.recipe.answering
    rates = {"rates": "list" if answering.multiple else "answer"}
    usage = answering.model_dump(exclude={"multiple"}) | rates
    return Job(partial(trainer, adapter.tuning), depends_on=(_job, adapter, inputs), usage=usage)


def _episodes(run: Run[DoubtRecipe], part: str) -> list[Episode]:
    questions = getattr(run.questions, part)
    answers = frozen_answers(run, questions)
    if not answers:
        raise InputError(
            f"{run.recipe.model} answered none of the {len(questions)} {part} questions. "
            "Raise answering.max_tokens, or choose another model."
        )
    verdicts = verdicts_on(run, answers)
    if len(set(verdicts)) == 1:
        verdict = "right" if verdicts[0] else "wrong"
        say(f"Warning: every {part} answer is {verdict}, so a constant confidence is the best.")
    return [(answer.second_pass, right) for answer, right in zip(answers, verdicts, strict=True)]


def _validate(episodes: Sequence[Episode], write: Write) -> Row:
    """A malformed reply has the worst Brier score there is, so it cannot win a checkpoint."""
    levels = [read_level(reply) for reply in write([prompt for prompt, _ in episodes], RATING)]
    verdicts = [correct for _, correct in episodes]
    stated = [None if level is None else level / 10 for level in levels]
    metrics = validation_metrics(list(zip(stated, verdicts, strict=True)))
    return {
        CRITERION: metrics[CRITERION],
        "validation_auroc": metrics["validation_auroc"],
        "confidence_spread": metrics["confidence_spread"],
        "validation_reward": fmean(map(reward, levels, verdicts)),
        "validation_malformed": levels.count(None),
        "validation_levels": [levels.count(level) for level in LEVELS],
    }
