"""The Analysis plan page. Its form is a GET that shows the text, and a second form freezes that."""

from typing import Any

from fastapi import APIRouter, Request, Response
from pydantic import Field, ValidationError

from analysis.analysis_plan.record import sha256, version_of
from analysis.analysis_plan.settings import AnalysisPlan, Sentences
from server.analysis_plan import service
from server.analysis_plan.history import get_record, record_json
from server.analysis_plan.text import measures_of
from server.core.fields import RowIdField, Section, problem_cause
from server.core.forms import Done
from server.readers.service import people_have_answered
from server.staff.access import Managing, Viewing
from server.staff.pages import download, study_page
from server.studies.needs import study_needs
from server.studies.service import flatten

api = APIRouter(prefix="/studies/{study_id}", tags=["analysis plan"])
pages = APIRouter(prefix="/studies/{study_id}")


class Freezing(Section):
    analysis_plan: AnalysisPlan
    reason: Sentences | None = Field(None, description="Why, if this is an amendment.")


@api.post("/analysis-plan")
def freeze(access: Managing, new: Freezing) -> Done:
    """Freeze the analysis plan, before anyone has answered, or amend it at any time."""
    with access.change() as (session, study):
        done = service.freeze(session, study, new.analysis_plan, access.actor.name, new.reason)
    return Done(message=f"{done.partition(',')[0]}.", page=f"{access.page}/analysis-plan")


@api.get("/analysis-plan.txt", response_class=Response)
def get_text(access: Viewing, version: RowIdField | None = None) -> Response:
    """The text for a registry: the latest version, unless one is named."""
    with access.read() as (session, study):
        frozen = service.get_text(session, study, version)
    name = f"{access.study_name}-analysis-plan-{frozen.number}.txt"
    return download(frozen.text.encode(), name, "text/plain")


@api.get("/analysis-plan.json", response_class=Response)
def get_whole_record(access: Viewing) -> Response:
    """Every version and later change, for `hedgerow analyze --analysis-plan`."""
    with access.read() as (session, study):
        content = record_json(session, study)
    return download(content.encode(), f"{access.study_name}-analysis-plan.json", "application/json")


@pages.get("/analysis-plan")
def analysis_plan_page(access: Managing, request: Request) -> Response:
    typed = {name: value.strip() for name, value in request.query_params.items()}
    errors, new, preview = dict[str, str](), None, None
    with access.read() as (session, study):
        versions, late = service.list_versions(session, study), people_have_answered(session, study)
        known, needs = service.conditions(session, study), study_needs(session, study)
        if typed and (versions or not late):
            try:
                new = _from_form(typed)
                errors = service.find_faults(session, study, new.analysis_plan)
            except ValidationError as error:
                errors = dict(map(_field_error, error.errors()))
            if versions and not typed.get("reason"):
                errors["reason"] = "is missing"
            if len({typed[key].partition("=")[0] for key in _SIDES if typed.get(key)}) > 1:
                errors["against"] = "must be of the same kind as the condition"
            if new and not errors:
                preview = service.draft(session, study, new.analysis_plan, new.reason).text
        latest, record = service.latest_plan(session, study), get_record(session, study)
    start = _to_form(latest) if latest else {"readers": needs and needs.people}
    return study_page(
        access,
        "analysis_plan",
        422 if errors else 200,
        versions=[(sha256(each.text), version_of(each.text), each.text) for each in versions],
        binding=record and record.binding,
        late=late,
        conditions=known,
        measures={k: m.name[0].upper() + m.name[1:] for k, m in measures_of(access.design).items()},
        needs=needs,
        values=typed or start,
        errors={key: _sentence(key, cause) for key, cause in errors.items()},
        preview=preview,
        fixed=flatten(new.model_dump(exclude_defaults=True)) if new else {},
    )


_SIDES = ("condition", "against")


def _from_form(typed: dict[str, str]) -> Freezing:
    """A condition comes as `FACTOR=NAME`."""
    plan: dict[str, Any] = {"exclude": {}}
    for name, value in typed.items():
        section, _, key = name.rpartition(".")
        if value and name in _SIDES:
            factor, _, plan[name] = value.partition("=")
            plan.setdefault("factor", factor)
        elif value and name != "exclude":
            (plan["exclude"] if section == "exclude" else plan)[key] = value
    return Freezing(reason=plan.pop("reason", None), analysis_plan=plan)


def _to_form(plan: AnalysisPlan) -> dict[str, Any]:
    values = flatten(plan.model_dump())
    return values | {key: f"{plan.factor}={values[key]}" for key in _SIDES if values[key]}


def _field_error(problem: Any) -> tuple[str, str]:
    key = ".".join(str(part) for part in problem["loc"] if part != "analysis_plan")
    if not key:
        return "against", "needs either another condition or a fixed number"
    return key, "is missing" if problem["type"] == "missing" else problem_cause(problem)


def _sentence(key: str, cause: str) -> str:
    return f"{key.removeprefix('exclude.').replace('_', ' ').capitalize()} {cause}"
