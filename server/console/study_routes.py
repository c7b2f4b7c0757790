"""Studies and their designs."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, Depends, Request, Response
from pydantic import BaseModel, Field, ValidationError

from analysis.errors import InputError
from pipeline.catalog.fitted import fitted_names
from pipeline.catalog.models import load_catalog
from pipeline.policies.specs import OFFLINE
from pipeline.readers.reading import LOCAL
from server.analysis_plan.service import latest_plan
from server.batches.sources import check_models
from server.console import deletion
from server.console.redesign import pay_is_fixed, save_design
from server.console.status import StudyStatus, study_status
from server.core.fields import (
    Named,
    RowIdField,
    checked,
    problem_cause,
)
from server.core.forms import Done, form_values, only_adds, show
from server.core.lists import Listed, Paged, matching, paginate
from server.platforms.registry import PLAIN_LINK, PLATFORM_LABELS, PLATFORMS
from server.staff.access import Coordinator, Managing, Staff
from server.staff.audit import record
from server.staff.models import Grant
from server.staff.pages import download, staff_page, study_page
from server.studies import service
from server.studies.design import Design, patched
from server.studies.files import study_yaml
from server.studies.models import Study
from server.studies.needs import study_needs
from server.studies.protocol_rules import PROTOCOLS
from server.studies.recruitment import PlatformName
from server.studies.strings import language_names

PRESETS = {name: preset for p in PROTOCOLS.values() for name, preset in p.presets.items()}

api = APIRouter(prefix="/studies", tags=["studies"])
pages = APIRouter()


class StudyRow(BaseModel):
    id: int
    name: str


class NewStudy(Named):
    preset: str = Field("plain", json_schema_extra={"enum": list(PRESETS)})
    platform: PlatformName = PLAIN_LINK.name
    design: dict[str, Any] = Field({}, description="Keys that replace the preset's.")


@api.get("")
def list_studies(me: Staff, query: Listed) -> Paged[StudyRow]:
    """The studies that you have access to, newest first."""
    with me.database.read() as session:
        return paginate(session, me.studies.where(matching(query, Study.name)), query, StudyRow)


@api.post("")
@only_adds
def create_study(me: Coordinator, new: NewStudy) -> Done:
    """Create a study from a preset."""
    if new.preset not in PRESETS:
        raise InputError(f"preset should be one of {', '.join(PRESETS)}")
    start = PRESETS[new.preset].design | {"recruitment": {"platform": new.platform}}
    start = patched(start, {"pay": {"fee_percent": PLATFORMS[new.platform].fee_percent}})
    design = checked(Design, patched(start, new.design))
    check_models(design, me.database.settings.home)
    with me.database.write() as session:
        study = service.create_study(session, new.name, design)
        session.add(Grant(member_id=me.id, study_id=study.id))
        record(session, me.name, f"Created the study from the preset '{new.preset}'", study.id)
    return Done(message="The study is created.", id=study.id, page=f"/staff/studies/{study.id}")


@api.get("/{study_id}")
def get_status(access: Managing) -> StudyStatus:
    """A study's readers, coverage, pace, cost, jobs and what needs attention."""
    with access.read() as (session, study):
        return study_status(session, study, access.actor.site)


@api.post("/{study_id}/rename")
def rename_study(access: Managing, new: Named) -> Done:
    """Change the name that staff and commands know the study by. Its links stay the same."""
    with access.change() as (session, study):
        service.name_study(session, study, new.name)
        return access.done(session, f"Renamed the study from '{access.study_name}' to '{new.name}'")


@api.post("/{study_id}/delete")
def delete_study(access: Managing) -> Done:
    """Delete a study, unless a person has answered or earned anything, or a platform has it."""
    with access.database.write() as session:
        name = deletion.delete_study(session, access.study_id, access.actor.name)
    return Done(message=f"The study '{name}' is deleted.", page="/staff")


@api.get("/{study_id}/design")
def get_design(access: Managing, version: RowIdField | None = None) -> Design:
    """The design, or the version of it that a forecast names."""
    with access.read() as (session, study):
        return service.design_at(session, study, version or study.design_version)


@api.get("/{study_id}/study.yaml", response_class=Response)
def get_study_file(access: Managing, version: RowIdField | None = None) -> Response:
    """The design as a file for `hedgerow study create`."""
    with access.read() as (session, study):
        plan = latest_plan(session, study)
    text = study_yaml(access.study_name, get_design(access, version), plan)
    return download(text.encode(), "study.yaml", "application/yaml")


@api.post("/{study_id}/design")
def change_design(access: Managing, changes: Annotated[dict[str, Any], Body()]) -> Done:
    """Change the keys given; null restores a default. Once open, only wording can change."""
    with access.change() as (session, study):
        design = study.design.changed(changes)
        if design.platform is not study.design.platform and not design.pay.fee_percent:
            design = design.changed({"pay": {"fee_percent": design.platform.fee_percent}})
        return save_design(access, session, study, design)


@pages.get("")
def studies_page(me: Staff, query: Listed) -> Response:
    return staff_page(me, "studies", studies=list_studies(me, query))


@pages.get("/new")
def new_study_page(me: Coordinator) -> Response:
    return staff_page(me, "new_study", presets=PRESETS, platforms=PLATFORM_LABELS)


@pages.get("/studies/{study_id}")
def overview_page(access: Managing) -> Response:
    return study_page(access, "overview", study=get_status(access))


@pages.get("/studies/{study_id}/design")
def design_page(access: Managing) -> Response:
    return _design_page(access, {}, {})


async def _typed(request: Request, _access: Managing) -> dict[str, Any]:
    return form_values(await request.form())


# Its own route, unlike other forms, so that a refusal keeps what was typed into a long one.
@pages.post("/studies/{study_id}/design/form")
def design_form(access: Managing, typed: Annotated[dict[str, Any], Depends(_typed)]) -> Response:
    try:
        return show(change_design(access, _from_form(typed)), access.actor.request)
    except InputError as error:
        errors = {"": str(error)}
        if isinstance(error.__cause__, ValidationError):
            errors = dict(map(_field_error, error.__cause__.errors()))
        return _design_page(access, service.flatten(typed), errors)


def _field_error(problem: Any) -> tuple[str, str]:
    path = [str(part) for part in problem["loc"]]
    sentence = f"{': '.join(path).replace('_', ' ')} {problem_cause(problem)}".strip()
    return ".".join(path), sentence[0].upper() + sentence[1:]


def _from_form(typed: dict[str, Any]) -> dict[str, Any]:
    """The form asks for the overlap as a percentage, and takes none or 0 for no overlap."""
    changes = dict(typed)
    if "overlap_percent" in changes:
        try:
            share = float((changes.pop("overlap_percent") or "0").replace(",", ".")) / 100
        except ValueError:
            raise InputError("The overlap must be a percentage, such as 5.") from None
        changes["overlap"] = {**changes.get("overlap", {}), "share": share} if share else None
    return changes


def _design_page(access: Managing, typed: dict[str, Any], errors: dict[str, str]) -> Response:
    with access.read() as (session, study):
        design, version, needs = study.design, study.design_version, study_needs(session, study)
        pay_fixed = pay_is_fixed(session, study)
    values = service.flatten(design.model_dump(mode="json"))
    values["overlap_percent"] = f"{design.overlap.share * 100:g}" if design.overlap else None
    home = access.database.settings.home
    models = [OFFLINE, LOCAL, *fitted_names(home), *load_catalog(home).plain_models()]
    return study_page(
        access,
        "design",
        422 if errors else 200,
        values={"overlap.readers": 3} | values | typed,
        errors=errors,
        version=version,
        needs=needs,
        pay_fixed=pay_fixed,
        platforms=PLATFORM_LABELS,
        languages=language_names(design.language),
        readers=list(dict.fromkeys(name for name in models if "/" not in name)),
    )
