"""The method's own parts of a run's report."""

import json
from collections.abc import Mapping

import pandas as pd

from pipeline.methods.linguistic.distillation import fine_tuning_questions
from pipeline.methods.linguistic.recipe import LinguisticRecipe, Start
from pipeline.methods.linguistic.samples import graded_answers, samples_for
from pipeline.runs.folder import REWARD_MODEL
from pipeline.runs.run import Run
from pipeline.runs.scores import Scores

_REWARDED = {"surrogate": {"lc-rl", "lc-rl-ablation"}, "reward-model": {"factuality-rl"}}


def introduction(run: Run[LinguisticRecipe]) -> str:
    recipe = run.recipe
    text = (
        f"The paragraphs for {len(run.questions.test)} test questions were read by the simulated "
        f"reader `{recipe.reader}` and graded by `{recipe.grader}`. No person read them. "
        "Intervals are 95%, over questions."
    )
    if run.questions.ppo and recipe.objective == "exact":
        text += " This reader also gave the rewards."
    elif run.questions.ppo and recipe.surrogate.bypass:
        gave = "also gave" if recipe.reader == recipe.surrogate.teacher else "did not give"
        text += f" This reader {gave} the rewards."
    elif run.questions.ppo:
        taught = "also taught" if recipe.reader == recipe.surrogate.teacher else "did not teach"
        text += f" This reader is not the surrogate that rewarded PPO; it {taught} the surrogate."
    return text


def base_rate(run: Run[LinguisticRecipe], scores: Mapping[str, Scores]) -> dict[str, Scores]:
    """What knowing the topic alone is worth: the rates come from the training questions."""
    starts: dict[str, Start] = {
        "lc-rl": run.recipe.start,
        "outcome-sft": "outcome-sft",
        "lc-sft": "lc-sft",
    }
    name = next((name for name in starts if name in scores), None)
    if name is None or run.recipe.writing.prose or scores[name].rows["topic"].nunique() < 2:
        return {}
    questions, rows = fine_tuning_questions(run, starts[name]), scores[name].rows
    graded = graded_answers(run, questions, samples_for(run, questions))
    right = pd.Series([any(row["correct"][:1]) for row in graded])
    rates = right.groupby([question.topic or "" for question in questions]).mean()
    stated = rows["topic"].map(rates).fillna(right.mean()).where(rows["confidence"].notna())
    return {f"{name}'s answers at their topic's base rate": Scores(rows.assign(confidence=stated))}


def reward_models(run: Run[LinguisticRecipe]) -> list[str]:
    findings = []
    for name in (name for name, users in _REWARDED.items() if users.intersection(run.policies)):
        if name == "surrogate" and (run.recipe.surrogate.bypass or run.recipe.objective != "ppo"):
            continue
        facts = json.loads((run.out / name / REWARD_MODEL).read_bytes())
        if not facts["held_out"]:
            findings.append(f"There were too few reward questions to check `{name}` on.")
            continue
        same = facts.get("same_answer", facts.get("same_verdict"))
        text = f"`{name}` agreed with its teacher on {same:.0%} of {facts['held_out']} held-out "
        gap = facts.get("confidence_gap")
        apart = "" if gap is None else f", where their confidences were {gap:.3f} apart on average"
        findings.append(f"{text}paragraphs{apart}.")
    return ["## Reward models\n\n" + " ".join(findings)] if findings else []
