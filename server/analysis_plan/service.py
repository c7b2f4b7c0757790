"""Checks an analysis plan against its study, and freezes it."""

from collections.abc import Sequence
from importlib.metadata import version as installed

from sqlalchemy import select
from sqlalchemy.orm import Session

from analysis.analysis_plan.record import Version, sha256, version_of
from analysis.analysis_plan.settings import AnalysisPlan
from analysis.errors import InputError, first_few
from server.analysis_plan.models import FrozenPlan
from server.analysis_plan.text import measures_of, registry_text
from server.core.columns import now
from server.core.errors import ConflictError, NotFoundError
from server.jobs.models import JobKind
from server.jobs.service import active_jobs
from server.readers.service import people_have_answered
from server.recruitment.service import without_ids
from server.staff.audit import record
from server.studies.models import KEPT, Batch, Item, Study
from server.studies.tally import tally_study

TOO_LATE = "People have answered, so it is too late to freeze an analysis plan for this study."


def list_versions(session: Session, study: Study) -> Sequence[FrozenPlan]:
    versions = select(FrozenPlan).filter_by(study_id=study.id).order_by(FrozenPlan.number)
    return session.scalars(versions).all()


def get_text(session: Session, study: Study, number: int | None = None) -> FrozenPlan:
    """The latest version, unless one is named."""
    if found := [v for v in list_versions(session, study) if number in (None, v.number)]:
        return found[-1]
    raise no_plan(study, number)


def no_plan(study: Study, number: int | None = None) -> NotFoundError:
    which = f"version {number} of an" if number else "frozen"
    return NotFoundError(f"Study '{study.name}' has no {which} analysis plan.")


def latest_plan(session: Session, study: Study) -> AnalysisPlan | None:
    versions = list_versions(session, study)
    return version_of(versions[-1].text).plan if versions else None


def conditions(session: Session, study: Study) -> dict[str, list[str]]:
    """What can be compared, by factor. A policy that is still writing counts."""
    names = {t.policy.unstyled_name or t.policy.name for t in tally_study(session, study)}
    for job in active_jobs(session, study_id=study.id, kind=JobKind.GENERATE):
        names.update(job.parameters["policies"])
        names.update(study.design.rules.added_policies(study.design.protocol_options))
    found = {"policy": sorted(names)}
    for factor in study.design.rules.factors:
        levels = select(Item.provenance[factor].as_string()).distinct().join_from(Item, Batch)
        stated = session.scalars(levels.where(Batch.study_id == study.id, KEPT))
        found[factor] = sorted(filter(None, stated))
    return {factor: levels for factor, levels in found.items() if levels}


def find_faults(session: Session, study: Study, plan: AnalysisPlan) -> dict[str, str]:
    """By key, why this study could not carry the plan out."""
    design, known, faults = study.design, conditions(session, study), {}
    if not known:
        return {"condition": "must name a policy, and the study has no paragraphs yet"}
    measures = measures_of(design)
    choices = {"measure": list(measures), "factor": list(known)}
    if plan.factor in known:
        choices |= dict.fromkeys(["condition", "against"], known[plan.factor])
    for key, allowed in choices.items():
        if getattr(plan, key) not in (None, *allowed):
            faults[key] = f"should be one of {first_few(allowed, 30)}"
    if faults:
        return faults
    if why := design.rules.why_untestable(design.protocol_options, plan):
        faults["measure"] = why
    by_arm = design.between_subjects and plan.factor == "policy"
    if plan.measure not in design.rules.measures and plan.against and not by_arm:
        faults["measure"] = "is one score for each reader, so it compares arms between subjects"
    if measures[plan.measure].share and abs(plan.against_value or 0) > 1:
        faults["against_value"] = "must be a share, such as 0.5 for 50%"
    rules, checks = plan.exclude, design.quality.checks * design.visits_per_reader
    if (rules.failed_checks or 0) > checks:
        faults["exclude.failed_checks"] = f"is more than the {checks} that a reader is given"
    if design.between_subjects and "unfinished" in rules.model_fields_set and not rules.unfinished:
        faults["exclude.unfinished"] = "must be true between subjects, where leavers are replaced"
    return faults


def misfits(session: Session, study: Study) -> dict[str, str]:
    """By key, why the study as it stands could not carry out the plan that it has frozen."""
    plan = latest_plan(session, study)
    faults = find_faults(session, study, plan) if plan else {}
    return {key: f"analysis_plan.{key} {why}" for key, why in faults.items()}


def draft(
    session: Session, study: Study, plan: AnalysisPlan, reason: str | None = None
) -> FrozenPlan:
    """The next version, as it would be frozen now. Nothing is stored."""
    earlier, late = list_versions(session, study), people_have_answered(session, study)
    if late and not earlier:
        raise ConflictError(TOO_LATE)
    if faults := find_faults(session, study, plan):
        raise InputError("\n".join(f"analysis_plan.{key} {why}" for key, why in faults.items()))
    if earlier and not reason:
        raise InputError("The analysis plan is frozen already. An amendment needs its reason.")
    if study.design.between_subjects:
        rules = plan.exclude.model_copy(update={"unfinished": True})
        plan = plan.model_copy(update={"exclude": rules})
    moment = now()
    version = Version(
        number=len(earlier) + 1,
        frozen_at=moment.replace(microsecond=0),
        hedgerow=installed("hedgerow"),
        protocol=study.design.protocol,
        # Those who answered may have withdrawn since.
        after_answers=late or any(version_of(each.text).after_answers for each in earlier),
        reason=without_ids(session, study.id, reason) if earlier and reason else None,
        plan=plan,
    )
    amends = sha256(earlier[-1].text) if earlier else None
    return FrozenPlan(
        study_id=study.id,
        number=version.number,
        text=registry_text(study, version, tally_study(session, study), amends),
        stored_design=study.stored_design,
        created_at=moment,
    )


def freeze(
    session: Session, study: Study, plan: AnalysisPlan, actor: str, reason: str | None = None
) -> str:
    """Store the next version, and say what was done. The caller holds the study's lock."""
    session.add(frozen := draft(session, study, plan, reason))
    done = f"Froze version {frozen.number} of the analysis plan, with SHA-256 {sha256(frozen.text)}"
    record(session, actor, done, study.id)
    return done
