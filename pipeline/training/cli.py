"""Commands that train and score policies."""

from pathlib import Path
from typing import Annotated

import typer

from pipeline.policies.cli import SOURCE_HELP, Limit, Policies, Seed, Split

app = typer.Typer()

Out = Annotated[Path, typer.Option(help="Where the work is kept. Give it again to resume.")]


@app.command()
def train(
    recipe: Annotated[str, typer.Argument(help="smoke, sft, cpu, gpu, paper, or a YAML file.")],
    questions: Annotated[str, typer.Option(help=SOURCE_HELP)],
    out: Out,
    policies: Annotated[
        list[str] | None,
        typer.Option("--policy", "-p", help="Only this one of the recipe's. Repeat for several."),
    ] = None,
) -> None:
    """Train a recipe's policies, and print the path of the test questions' forecast table."""
    from pipeline.catalog import load_catalog
    from pipeline.questions.loading import load_questions
    from pipeline.training import processes, run
    from pipeline.training.recipe import load_recipe

    settings = load_recipe(recipe)
    loaded = load_questions(questions)
    path = run.train(load_catalog(), settings, loaded, out, source=questions, only=policies or ())
    if processes.rank() == 0:
        print(path)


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
    catalog = load_catalog()
    evaluation.evaluate(catalog, policies, chosen, out, seed=seed, reader=reader, grader=grader)
    print(out / evaluation.FORECASTS)
