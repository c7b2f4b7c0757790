"""Commands that run a method's recipe, or score policies."""

from pathlib import Path
from typing import Annotated, Any

import typer

from pipeline.cli.policies import SOURCE_HELP, Limit, Policies, Seed, Split

app = typer.Typer()

Out = Annotated[Path, typer.Option(help="Where the work is kept. Give it again to resume.")]
_WHICH = "local, offline, or a name from models.yaml. By default local, where it is installed."


@app.command()
def train(
    recipe: Annotated[
        str,
        typer.Argument(
            help="smoke, sft, cpu, trivia, gpu, paper, doubt-smoke, doubt-cpu, doubt-lists, "
            "doubt-gpu, or a YAML file."
        ),
    ],
    questions: Annotated[str, typer.Option(help=SOURCE_HELP)],
    out: Out,
    policies: Annotated[
        list[str] | None,
        typer.Option("--policy", "-p", help="Only this one of the recipe's. Repeat for several."),
    ] = None,
) -> None:
    """Train a recipe's policies, and print the path of the test questions' forecast table."""
    from pipeline.catalog.models import load_catalog, models_extra
    from pipeline.core import processes
    from pipeline.methods.doubt.recipe import DoubtRecipe
    from pipeline.methods.linguistic.recipe import LinguisticRecipe
    from pipeline.questions.loading import load_questions
    from pipeline.runs.recipe import load_recipe
    from pipeline.runs.runner import Method, run_method

    settings = load_recipe(recipe, LinguisticRecipe, DoubtRecipe)
    chosen, asked = settings.chosen(policies or ()), load_questions(questions)
    with models_extra():
        from pipeline.methods.doubt.method import DOUBT
        from pipeline.methods.linguistic.method import LINGUISTIC

    methods: dict[str, Method[Any]] = {"linguistic": LINGUISTIC, "doubt": DOUBT}
    method, catalog = methods[settings.method], load_catalog()
    path = run_method(method, catalog, settings, asked, out, sources=[questions], policies=chosen)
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
    reader: Annotated[str | None, typer.Option(metavar="NAME", help=_WHICH)] = None,
    grader: Annotated[str | None, typer.Option(metavar="NAME", help=_WHICH)] = None,
) -> None:
    """Score policies with a simulated reader, and print the path of the forecast table."""
    from pipeline.catalog.models import load_catalog
    from pipeline.runs import evaluation
    from pipeline.runs.folder import FORECASTS
    from pipeline.runs.splits import select_questions

    chosen = select_questions(questions, split=split, limit=limit)
    evaluation.evaluate(
        load_catalog(),
        policies,
        chosen,
        out,
        seed=seed,
        reader=reader,
        grader=grader,
        sources=[questions],
    )
    print(out / FORECASTS)


@app.command()
def calibrate(
    policy: Annotated[str, typer.Argument(help="A policy's name, such as one from models.yaml.")],
    questions: Annotated[str, typer.Option(help=SOURCE_HELP)],
    out: Out,
    samples: Annotated[int, typer.Option(help="Further replies to compare each reply with.")] = 10,
    say: Annotated[str, typer.Option(help="numbers, words or both.")] = "numbers",
    temperature: Annotated[float, typer.Option(help="For the further replies.")] = 1.0,
    fit_on: Annotated[int, typer.Option(help="The most questions to fit on.")] = 1000,
    test_on: Annotated[int | None, typer.Option(help="The most questions to test on.")] = None,
    seed: Seed = 0,
    reader: Annotated[str | None, typer.Option(metavar="NAME", help=_WHICH)] = None,
    grader: Annotated[str | None, typer.Option(metavar="NAME", help=_WHICH)] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what it would use.")] = False,
) -> None:
    """Make POLICY-calibrated, which sounds as sure as it should. Prints the report's path."""
    from pipeline.methods.endpoint import method

    settings = {"samples": samples, "say": say, "temperature": temperature, "seed": seed}
    settings |= {"fit_on": fit_on, "test_on": test_on, "reader": reader, "grader": grader}
    if dry_run:
        method.prepare(policy, questions, settings)
    else:
        print(method.calibrate(policy, questions, out, **settings).report)


@app.command()
def transfer(
    runs: Annotated[list[Path], typer.Argument(help="Folders that doubt recipes were trained in.")],
    out: Out,
    questions: Annotated[
        list[str] | None, typer.Option(help=f"A further set to test on. {SOURCE_HELP} Repeatable.")
    ] = None,
    limit: Annotated[
        int | None, typer.Option(min=1, help="Only N questions of each set, drawn by seed.")
    ] = None,
) -> None:
    """Test each run's doubt policy on every run's questions, and print the path of the report."""
    from pipeline.catalog.models import load_catalog, models_extra

    with models_extra():
        from pipeline.methods.doubt.transfer import compare_runs

    print(compare_runs(load_catalog(), runs, questions or (), out, limit=limit))


@app.command()
def explain(
    recipe: Annotated[str, typer.Argument(help="cpu, paper-choice, paper-short, or a YAML file.")],
    questions: Annotated[list[str], typer.Option(help=f"{SOURCE_HELP} Repeat it for several.")],
    out: Out,
    split: Split = None,
    model: Annotated[str | None, typer.Option(help="A model to use, not the recipe's.")] = None,
) -> None:
    """Have a model answer and explain, for a trust study. Prints the path of the paragraphs."""
    from pipeline.catalog.models import load_catalog
    from pipeline.methods.explanations.method import write_explanations
    from pipeline.methods.explanations.recipe import ExplanationsRecipe
    from pipeline.runs.recipe import load_recipe

    settings = load_recipe(recipe, ExplanationsRecipe)
    settings = settings.model_copy(update={"model": model or settings.model})
    print(write_explanations(load_catalog(), settings, questions, out, split=split))


@app.command()
def biographies(
    recipe: Annotated[str, typer.Argument(help="cpu, paper, or a YAML file.")],
    references: Annotated[
        Path, typer.Option(help="A folder of text files, JSON Lines, or FActScore's database.")
    ],
    out: Out,
    entities: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Who to write about, one name a line.")
    ] = None,
    paragraphs: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Or biographies that you already have.")
    ] = None,
    policies: Annotated[
        list[str] | None,
        typer.Option("--policy", "-p", help="In place of the recipe's. Repeat it for several."),
    ] = None,
    limit: Annotated[int | None, typer.Option(min=1, help="Only the first N entities.")] = None,
) -> None:
    """Write biographies, check each claim, and print the path of the forecast table."""
    from analysis.errors import InputError
    from pipeline.catalog.models import load_catalog
    from pipeline.methods.biographies.method import check_biographies
    from pipeline.methods.biographies.recipe import BiographiesRecipe
    from pipeline.runs.recipe import load_recipe

    source = entities or paragraphs
    if source is None or (entities and paragraphs):
        raise InputError("Give either --entities, to write biographies, or --paragraphs.")
    if paragraphs and policies:
        raise InputError("--policy goes with --entities; --paragraphs are written already.")
    settings = load_recipe(recipe, BiographiesRecipe)
    settings = settings.model_copy(update={"policies": tuple(policies or settings.policies)})
    path = check_biographies(
        load_catalog(), settings, source, references, out, written=bool(paragraphs), limit=limit
    )
    print(path)
