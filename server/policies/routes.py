"""Setting up a study's chat policies, and trying them."""

from typing import Any

from fastapi import APIRouter, Response
from pydantic import BaseModel
from sqlalchemy import select

from pipeline.catalog.models import LocalModel, load_catalog
from server.core.fields import Line, Section, Text
from server.core.forms import Done, only_adds
from server.core.web import RowId
from server.policies import service
from server.policies.service import ChatSettings, Trial
from server.staff.access import Managing
from server.staff.pages import study_page
from server.studies.models import Question

PREFIX = "/studies/{study_id}/policies"
api = APIRouter(prefix=PREFIX, tags=["policies"])
pages = APIRouter(prefix=PREFIX)


class NewPolicy(ChatSettings):
    name: Line


class NewTrial(Section):
    question: Text


class PolicyView(BaseModel):
    id: int
    name: str
    settings: ChatSettings
    in_use: bool
    trials: list[Trial]


@api.get("")
def list_policies(access: Managing) -> list[PolicyView]:
    """The study's own chat policies, with their latest trials."""
    with access.read() as (session, study):
        return [
            PolicyView(
                id=policy.id,
                name=policy.name,
                settings=ChatSettings(**policy.settings),
                in_use=service.is_in_use(session, policy),
                trials=service.list_trials(session, policy),
            )
            for policy in service.list_policies(session, study.id)
        ]


@api.post("")
@only_adds
def add_policy(access: Managing, new: NewPolicy) -> Done:
    """Set up a chatbot as a policy, which this study's batches can then name."""
    settings = ChatSettings(**new.model_dump(exclude={"name"}))
    with access.change() as (session, study):
        home = access.database.settings.home
        policy = service.add_policy(session, study, new.name, settings, home)
        return access.done(
            session,
            f"Added the policy '{policy.name}'",
            id=policy.id,
            page=f"{access.page}/policies/{policy.id}",
        )


@api.post("/{policy_id}")
def change_policy(access: Managing, policy_id: RowId, settings: ChatSettings) -> Done:
    """Replace a policy's settings. Once it has written paragraphs, only its limit can change."""
    with access.change() as (session, study):
        policy = service.get_policy(session, study, policy_id)
        service.change_policy(session, policy, settings, access.database.settings.home)
        return access.done(session, f"Changed the policy '{policy.name}'")


@api.post("/{policy_id}/remove")
def remove_policy(access: Managing, policy_id: RowId) -> Done:
    """Remove a policy that has written nothing."""
    with access.change() as (session, study):
        service.remove_policy(session, policy := service.get_policy(session, study, policy_id))
        return access.done(
            session, f"Removed the policy '{policy.name}'", page=f"{access.page}/policies"
        )


@api.post("/{policy_id}/trials")
@only_adds
def try_policy(access: Managing, policy_id: RowId, trial: NewTrial) -> Done:
    """Have the worker put one question to a policy. The reply appears among its trials."""
    with access.change() as (session, study):
        policy = service.get_policy(session, study, policy_id)
        job = service.queue_trial(session, study, policy, trial.question)
        return access.done(session, f"Sent a trial question to '{policy.name}'", id=job.id)


@pages.get("")
def policies_page(access: Managing) -> Response:
    return study_page(access, "policies", policies=list_policies(access), models=_models(access))


@pages.get("/{policy_id}")
def policy_page(access: Managing, policy_id: RowId) -> Response:
    with access.read() as (session, study):
        service.get_policy(session, study, policy_id)
        example = session.scalar(select(Question.text).filter_by(study_id=study.id).limit(1))
    policy = next(policy for policy in list_policies(access) if policy.id == policy_id)
    return study_page(access, "policy", policy=policy, example=example, models=_models(access))


def _models(access: Managing) -> list[dict[str, Any]]:
    """Hosted ones come first."""
    models = load_catalog(access.database.settings.home).plain_models()
    local = [name for name, spec in models.items() if isinstance(spec, LocalModel)]
    return [{"name": n, "local": n in local} for n in sorted(models, key=local.__contains__)]
