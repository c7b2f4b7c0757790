"""The planner. It changes nothing, so its form is a GET and a plan has an address."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field, ValidationError

from analysis.errors import InputError
from server.core.database import Database
from server.core.errors import NotFoundError
from server.core.fields import problem_cause
from server.core.settings import Settings
from server.core.subprocesses import run_in_subprocess
from server.planning.service import ASSUMPTION_NAMES, Goal, Plan, make_plan
from server.reports.table import forecast_table
from server.staff.access import Managing, StudyAccess
from server.staff.pages import study_page
from server.studies.design import Design
from server.studies.models import BatchState
from server.studies.service import get_study
from server.studies.tally import tally_study

api = APIRouter(prefix="/studies/{study_id}", tags=["studies"])
pages = APIRouter(prefix="/studies/{study_id}")


class StudyGoal(Goal):
    pilot: int | None = Field(None, description="The study whose forecasts set the assumptions.")


@api.get("/plan")
def get_plan(access: Managing, goal: Annotated[StudyGoal, Query()]) -> Plan:
    """Designs that reach an interval width or a power, priced at this study's pay."""
    if goal.pilot is not None and goal.pilot not in _pilots(access):
        raise NotFoundError(f"You have no study {goal.pilot} to use as a pilot.")
    return run_in_subprocess(plan_with_study, access.database.settings, goal, access.design)


@pages.get("/plan")
def plan_page(access: Managing, request: Request) -> Response:
    typed = {name: value.strip() for name, value in request.query_params.items()}
    plan, errors, start = None, {}, _starting_values(access)
    if typed:
        try:
            plan = get_plan(access, _from_form(typed))
        except ValidationError as error:
            errors = dict(map(_field_error, error.errors()))
        except InputError as error:
            errors = {"pilot": str(error)}
    return study_page(
        access,
        "plan",
        422 if errors else 200,
        values=typed or start,
        uploaded=start["questions"],
        errors=errors,
        plan=plan,
        assumption_names=ASSUMPTION_NAMES,
        pilots=_pilots(access),
    )


def _from_form(typed: dict[str, str]) -> StudyGoal:
    """The form has one amount, and a choice of what it is."""
    given = {
        name: value.replace(",", "" if name == "questions" else ".")
        for name, value in typed.items()
        if value
    }
    aim = "width" if given.pop("aim", "") == "width" else "difference"
    amount = given.pop("amount", "")
    return StudyGoal.model_validate(given | {aim: amount})


def _field_error(problem: Any) -> tuple[str, str]:
    name = str(problem["loc"][0]) if problem["loc"] else "policies"
    subject = ASSUMPTION_NAMES.get(name, name) if problem["loc"] else ""
    sentence = f"{subject} {problem_cause(problem)}".strip()
    return "amount" if name in ("width", "difference") else name, sentence[0].upper() + sentence[1:]


def _starting_values(access: StudyAccess) -> dict[str, Any]:
    with access.read() as (session, study):
        tallies = [t for t in tally_study(session, study) if t.batch.state != BatchState.CLOSED]
    policies = len({tally.policy for tally in tallies}) or 2
    return {
        "aim": "difference" if policies > 1 else "width",
        "amount": 0.05,
        "power": 0.8,
        "policies": policies,
        "assignment": access.design.assignment,
        "questions": sum(tally.items for tally in tallies) // policies or None,
    }


def _pilots(access: StudyAccess) -> dict[int, str]:
    with access.database.read() as session:
        return dict(session.execute(access.actor.studies).all())


def plan_with_study(settings: Settings, goal: StudyGoal, design: Design) -> Plan:
    if goal.pilot is None:
        return make_plan(goal, design)
    with Database(settings).read() as session:
        table = forecast_table(session, get_study(session, goal.pilot))
    return make_plan(goal, design, table)
