"""The method's table of policies, and how a run divides its questions and scores them."""

from collections.abc import Callable, Sequence
from functools import partial

from pipeline.backends.local_weights import find_weights
from pipeline.catalog.readers import load_grader, load_reader
from pipeline.methods.linguistic import distillation, report
from pipeline.methods.linguistic.branching import branch
from pipeline.methods.linguistic.distillation import DRAFT, distil, fine_tuning_questions
from pipeline.methods.linguistic.prose import learn_prose
from pipeline.methods.linguistic.recipe import Distilled, LinguisticRecipe, Overrides
from pipeline.methods.linguistic.reinforcement import optimise
from pipeline.methods.linguistic.reward_models import correctness_reward, surrogate_reward
from pipeline.methods.linguistic.samples import prompted
from pipeline.methods.linguistic.splits import allot
from pipeline.policies.specs import OFFLINE, PolicySpec
from pipeline.questions.queries import with_queries
from pipeline.questions.question import Question
from pipeline.runs.evaluation import score_policies
from pipeline.runs.folder import PARAGRAPHS
from pipeline.runs.recipe import checking
from pipeline.runs.report import Results
from pipeline.runs.run import Job, Run, Trained
from pipeline.runs.runner import Method
from pipeline.runs.scores import by_policy, differences
from pipeline.runs.splits import Parts, split_questions
from pipeline.runs.training import base_model

_REINFORCED = ("lc-rl", "lc-rl-ablation", "factuality-rl")
_FLAT = ("icl", "factuality-sft", "factuality-rl")
"""The policies that are meant to sound equally sure of everything."""


def _policies(run: Run[LinguisticRecipe]) -> dict[str, Trained[LinguisticRecipe] | PolicySpec]:
    recipe = run.recipe

    def sft(name: Distilled, trainer: Callable[..., Job], **options: object) -> partial[Job]:
        rate = recipe.sft_for.get(name, Overrides()).learning_rate or recipe.sft.learning_rate
        settings = recipe.sft.model_copy(update={"learning_rate": rate})
        questions = fine_tuning_questions(run, name)
        return partial(trainer, questions=questions, settings=settings, **options)

    outcomes = sft("outcome-sft", distil, examples=distillation.calibrated)
    recalibrating = distillation.recalibration_questions(run)
    second_pass = partial(outcomes, examples=distillation.recalibrated, questions=recalibrating)
    by_ppo = recipe.objective == "ppo"
    reinforce = partial(optimise, reward=surrogate_reward) if by_ppo else branch
    return {
        "icl": prompted(recipe, "icl"),
        "summary-icl": prompted(recipe, "summary-icl"),
        "just-ask": prompted(recipe, "just-ask"),
        "direct-summary": prompted(recipe, "direct-summary"),
        "teacher": prompted(recipe, "icl", recipe.teacher),
        "lc-sft": Trained(
            "Trained to say how likely it finds its own answer", sft("lc-sft", learn_prose)
        )
        if recipe.writing.prose
        else Trained(
            "Trained to say how often its own sampled answers agree",
            sft("lc-sft", distil, examples=distillation.summaries),
        ),
        DRAFT: Trained("outcome-sft before its recalibration", outcomes),
        "outcome-sft": Trained(
            "Trained to say how often answers like its own turn out to be right",
            second_pass if recalibrating else outcomes,
            start=DRAFT if recalibrating else None,
        ),
        "factuality-sft": Trained(
            "Trained on paragraphs that state their answers flatly",
            sft("factuality-sft", distil, examples=distillation.flat),
        ),
        "lc-rl": Trained(
            "Trained by reinforcement to leave a simulated reader with good forecasts",
            reinforce,
            start=recipe.start,
        ),
        "lc-rl-ablation": Trained(
            "Trained like lc-rl, from the other starting point",
            reinforce,
            start="lc-sft" if recipe.start == "outcome-sft" else "outcome-sft",
            needs=(recipe.start,) if by_ppo else (),  # Its paragraphs teach the surrogate.
        ),
        "factuality-rl": Trained(
            "Trained by PPO to be right, and states its answers flatly",
            partial(optimise, reward=correctness_reward),
            start="factuality-sft",
        ),
    }


def _divide(recipe: LinguisticRecipe, questions: Sequence[Question], source: str) -> Parts:
    splits = split_questions(with_queries(questions), seed=recipe.seed)
    reinforced = any(name in _REINFORCED for name in recipe.policies)
    rewarded = recipe.objective == "ppo" or "factuality-rl" in recipe.policies
    return allot(splits, recipe.questions, reinforced=reinforced, rewarded=rewarded, source=source)


def _check(run: Run[LinguisticRecipe]) -> None:
    recipe, catalog = run.recipe, run.catalog
    base_model(run)
    with checking("teacher"):
        catalog.backend(recipe.teacher or recipe.model)
    if recipe.sampling.summariser != OFFLINE:
        with checking("sampling.summariser"):
            catalog.backend(recipe.sampling.summariser)
    with checking("surrogate.teacher"):
        load_reader(recipe.surrogate.teacher, catalog)
    with checking("reader"):
        load_reader(recipe.reader, catalog)
    with checking("grader"):
        load_grader(recipe.grader, catalog)
    if run.questions.reward:
        with checking("surrogate.model"):
            find_weights(recipe.surrogate.model)


def _score(run: Run[LinguisticRecipe]) -> Results:
    forecasts = score_policies(run, run.recipe.reader, run.recipe.grader)
    scores = by_policy(forecasts)
    gains = [(n, p.start) for n, p in _policies(run).items() if isinstance(p, Trained) and p.start]
    return Results(
        forecasts,
        scores | report.base_rate(run, scores),
        report.introduction(run),
        sections=[*differences(scores, gains), *report.reward_models(run)],
        hedging=[name for name in scores if name not in _FLAT],
    )


LINGUISTIC = Method(
    title="Training report",
    divide=_divide,
    check=_check,
    policies=_policies,
    score=_score,
    outputs=[PARAGRAPHS],
)
