from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from analysis.cli import Columns, Scale, SkipIncomplete, read_file
from server.core.wording import counted

if TYPE_CHECKING:
    from server.planning.service import Plan

app = typer.Typer()


@app.command()
def plan(
    pilot: Annotated[
        Path | None, typer.Argument(help="A forecast table, from people or a simulated reader.")
    ] = None,
    measure: Annotated[Literal["accuracy", "ece", "brier"], typer.Option()] = "accuracy",
    width: Annotated[
        float | None, typer.Option(help="Of a 95% interval, end to end: 0.06 is ±3 points.")
    ] = None,
    difference: Annotated[
        float | None, typer.Option(help="To detect between two policies: 0.05 is 5 points.")
    ] = None,
    power: Annotated[float, typer.Option(help="The chance of detecting it.")] = 0.8,
    policies: Annotated[int, typer.Option(help="How many are compared.")] = 2,
    assignment: Annotated[
        Literal["within", "between"] | None,
        typer.Option(help="Whether a reader sees every policy or one. Default: the study's."),
    ] = None,
    questions: Annotated[int | None, typer.Option(help="How many you have, at most.")] = None,
    study: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A study file, for its design and its pay."),
    ] = None,
    pay_per_task: Annotated[str | None, typer.Option(metavar="AMOUNT", help="As 0.85.")] = None,
    fee_percent: Annotated[float | None, typer.Option(help="The platform's fee.")] = None,
    assume: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="State one of the assumptions that it prints."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    column: Columns = None,
    scale: Scale = None,
    skip_incomplete: SkipIncomplete = False,
) -> None:
    """Say how many questions and people reach a chosen precision, and what they cost."""
    from analysis.errors import InputError
    from server import assembly  # noqa: F401
    from server.core.fields import checked
    from server.planning.service import ASSUMPTION_NAMES, Goal, make_plan
    from server.studies.design import Design
    from server.studies.files import read_study_file

    stated = dict(option.partition("=")[::2] for option in assume or ())
    if unknown := sorted(stated.keys() - ASSUMPTION_NAMES.keys()):
        raise InputError(f"--assume {unknown[0]}: choose from {', '.join(ASSUMPTION_NAMES)}.")
    design = read_study_file(study).design() if study else Design()
    pay = {"per_task": pay_per_task, "fee_percent": fee_percent}
    design = design.changed({"pay": {key: pay[key] for key in pay if pay[key] is not None}})
    aim = {"measure": measure, "width": width, "difference": difference, "power": power}
    sizes = {"policies": policies, "assignment": assignment, "questions": questions}
    goal = checked(Goal, aim | sizes | stated)
    table = read_file(pilot, column, scale, skip_incomplete) if pilot else None
    try:
        found = make_plan(goal, design, table)
    except InputError as error:
        raise InputError(f"{pilot}: {error}") from None
    print(found.model_dump_json(indent=2) if as_json else _text(found))


def _text(plan: "Plan") -> str:
    from server.core.money import with_currency
    from server.planning.service import ASSUMPTION_NAMES

    lines = [f"{plan.aim}:"]
    for o in plan.options:
        read = f", of which people read {o.questions_read:,}" if o.human_share < 1 else ""
        power = "" if o.power is None else f", power {o.power:.0%}"
        cost = f", {with_currency(o.cost, plan.currency)}" if o.cost else ""
        lines += [
            f"\n{o.name}{'' if o.meets_goal else ' (falls short: too few questions)'}",
            f"  {counted(o.questions, 'question')}{read}: width {o.width:.3f}{power}",
            f"  {counted(o.forecasts, 'forecast')} from "
            f"{counted(o.people, 'person', 'people')}{cost}",
            f"  readers_per_item: {o.readers_per_item}, human_share: {o.human_share:g}",
        ]
    if plan.options[0].cost:
        lines.append(f"\nCosts include {plan.fee_percent:g}% in fees, but no model's charges.")
    else:
        lines.append("\nFor costs, give --pay-per-task or --study.")
    lines.append("\nAssumptions")
    for name, a in plan.assumptions.items():
        source = a.source + ", adjusted" * a.adjusted
        lines.append(f"  {name:<14} {a.value:.3f}  {ASSUMPTION_NAMES[name]} ({source})")
    return "\n".join(lines)
