"""Saves a change to a study's design, whichever page or call made it."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from server.analysis_plan.service import misfits
from server.batches.service import is_being_written, queue_simulated_reading
from server.batches.sources import check_models
from server.core.errors import ConflictError
from server.core.forms import Done
from server.platforms.api import ListingState
from server.protocol import protocol_of
from server.questionnaires.service import forget_trial_replies
from server.readers.models import Reader, ReaderKind
from server.recruitment.models import Listing
from server.staff.access import StudyAccess
from server.studies.design import Design
from server.studies.models import Study
from server.studies.service import revise_design


def save_design(access: StudyAccess, session: Session, study: Study, design: Design) -> Done:
    """The caller holds the study's lock."""
    if not study.frozen:
        check_models(design, access.database.settings.home)
    if not design.questionnaires.same_but_for_wording(study.design.questionnaires):
        forget_trial_replies(session, study)
    known = misfits(session, study)
    changed = revise_design(session, study, design, pay_fixed=pay_is_fixed(session, study))
    if not changed:
        return Done(message="Nothing had changed.", page=access.page)
    if not study.frozen:
        protocol_of(design).align_drafts(session, study)
    if new := [fault for key, fault in misfits(session, study).items() if key not in known]:
        raise ConflictError(
            f"With that change, {new[0]}. Amend the analysis plan first, under Preregister."
        )
    for batch in study.batches:
        if "simulated_readers" in changed and not is_being_written(session, batch):
            queue_simulated_reading(session, batch)
    access.record(session, f"Changed {', '.join(changed)} (version {study.design_version})")
    version = f" as version {study.design_version}" if study.design_version > 1 else ""
    return Done(message=f"The design is saved{version}.", page=access.page)


def pay_is_fixed(session: Session, study: Study) -> bool:
    """Once anyone has been told it: a person who arrived, or everyone on its platform."""
    people = select(Reader.id).filter_by(study_id=study.id, kind=ReaderKind.HUMAN)
    published = (
        select(Listing.id)
        .filter_by(study_id=study.id)
        .where(Listing.status != ListingState.UNPUBLISHED)
    )
    return bool(session.scalar(select(people.exists() | published.exists())))
