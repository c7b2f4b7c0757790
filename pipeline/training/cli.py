"""Commands that train and score policies."""

from pathlib import Path
from typing import Annotated

import typer

from pipeline.policies.cli import SOURCE_HELP, Limit, Policies, Seed, Split

app = typer.Typer()

Out = Annotated[Path, typer.Option(help="Where the work is kept. Give it again to resume.")]


@app.command()
def train(
    recipe: Annotated[str, typer.Argument(help="smoke, cpu, or a YAML file.")],
    questions: Annotated[str, typer.Option(help=SOURCE_HELP)],
    out: Out,
) -> None:
    """Train a recipe's policies, and print the path of the test questions' forecast table."""
    from pipeline.catalog import load_catalog
    from pipeline.questions.loading import load_questions
    from pipeline.training import run
    from pipeline.training.recipe import load_recipe

    settings = load_recipe(recipe)
    print(run.train(load_catalog(), settings, load_questions(questions), out, source=questions))


@app.command()
def evaluate(
    questions: Annotated[str, typer.Argument(help=SOURCE_HELP)],
    policies: Policies,
    out: Out,
    split: Split = None,
    limit: Limit = None,
    seed: Seed = 0,
    reader: Annotated[str, typer.Option(help="offline, or a model's name.")] = "offline",
    grader: Annotated[str, typer.Option(help="offline, or a model's name.")] = "offline",
) -> None:
    """Score policies with a simulated reader, and print the path of the forecast table."""
    from pipeline.catalog import load_catalog
    from pipeline.training import evaluation
    from pipeline.training.splits import select_questions

    chosen = select_questions(questions, split=split, limit=limit)
    print(
        evaluation.evaluate(
            load_catalog(), policies, chosen, out, seed=seed, reader=reader, grader=grader
        )
    )
