"""Drafts, publishes and steers a study on its platform.

No transaction is open while the platform is being asked, and what costs money is recorded first.
"""

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from analysis.errors import HedgerowError
from server.core.columns import now
from server.core.errors import ConflictError
from server.core.money import with_currency
from server.core.translation import N_
from server.jobs.models import Job, JobKind
from server.jobs.service import active_jobs, queue_job
from server.platforms.api import (
    Change,
    ListingState,
    PlatformApi,
    RefusedError,
    RemoteListing,
    Terms,
)
from server.recruitment.models import Listing
from server.staff.access import StudyAccess
from server.studies.models import BatchState, Study
from server.studies.service import lock_study

DESCRIPTION = N_(
    "You will read short paragraphs that a computer program has written. For each one, you answer "
    "a question and say how likely your answer is to be right. It works on a phone."
)


def find_listing(session: Session, study: Study) -> Listing | None:
    """None too for a draft that was left behind on another platform."""
    if not study.design.platform.api_settings:
        return None
    return session.scalar(select(Listing).filter_by(study_id=study.id))


def get_listing(session: Session, study: Study) -> Listing:
    if listing := find_listing(session, study):
        return listing
    raise ConflictError("The study is not on its platform yet. Make its draft first.")


def api_of(access: StudyAccess) -> PlatformApi:
    return access.design.platform.api(access.database.settings)


def save_draft(access: StudyAccess, places: int, description: str, project: str | None) -> None:
    """Make the draft, or bring it up to date. A draft costs nothing."""
    with access.read() as (session, study):
        listing, platform = find_listing(session, study), study.design.platform
    if description == DESCRIPTION:
        description = study.design.translation.text(DESCRIPTION)
    api, terms = api_of(access), _terms(access, study, places)
    if not access.database.settings.base_url:
        raise ConflictError(
            f"{platform.label} needs this server's public address. Ask whoever runs it to set "
            "HEDGEROW_BASE_URL."
        )
    if not terms.reward:
        raise ConflictError(f"{platform.label} needs a reward. Set the pay in the design first.")
    cost = api.cost(terms.reward, places)
    if listing:
        if project:
            raise ConflictError("A draft stays in its project. Discard it, and make another.")
        _check_unpublished(listing, api.listing(listing.remote_id))
        _check_currency(api, listing.remote_id, study)
        remote = api.update_draft(listing.remote_id, terms, description)
    else:
        remote = api.create_draft(terms, description, study.name, project)
        try:
            _check_currency(api, remote.id, study)
        except HedgerowError:
            api.delete_draft(remote.id)
            raise
    with access.change() as (session, study):
        listing = find_listing(session, study) or Listing(study_id=study.id)
        listing.remote_id, listing.currency = remote.id, study.design.pay.currency
        listing.description = description
        take_over(listing, remote)
        listing.cost = cost
        session.add(listing)
        access.record(session, f"Saved the draft on {platform.label}; places: {places}")


def discard_draft(access: StudyAccess) -> None:
    listing, api = _listing_and_api(access)
    _check_unpublished(listing)
    api.delete_draft(listing.remote_id)  # which refuses one that was published there meanwhile
    with access.change() as (session, study):
        session.delete(get_listing(session, study))
        access.record(session, f"Discarded the draft on {study.design.platform.label}")


def quote(access: StudyAccess, places: int) -> int:
    """What the platform says that this many places cost, with its fees and taxes."""
    listing, api = _listing_and_api(access)
    return api.cost(listing.reward, places)


def publish(access: StudyAccess, total: int) -> None:
    listing, api = _listing_and_api(access)
    with access.read() as (_, study):
        terms, label = _terms(access, study, listing.places), study.design.platform.label
    # It may have been edited there.
    _check_unpublished(listing, remote := api.listing(listing.remote_id))
    _check_currency(api, remote.id, study)
    if differing := api.differences(remote.id, terms):
        raise ConflictError(
            f"The draft on {label} differs from the study in its {', '.join(differing)}. "
            "Save the draft again, then publish."
        )
    _check_total(total, api.cost(terms.reward, terms.places), listing)
    with access.change() as (session, study):
        _check_unpublished(listing := get_listing(session, study))
        if _terms(access, study, listing.places) != terms:
            raise ConflictError("The study changed just now, so it was not published.")
        if not any(batch.state == BatchState.OPEN for batch in study.batches):
            raise ConflictError("Open a batch first, or readers will arrive to nothing.")
        listing.status, listing.cost = ListingState.UNKNOWN, total
        amount = with_currency(total, listing.currency)
        access.record(session, f"Published on {label}, for {amount}")
    try:
        remote = api.change(remote.id, "publish")
    except RefusedError:
        _store(access, remote, f"{label} refused to publish")
        raise
    _store(access, remote, f"{label} confirmed the publication")


def set_places(access: StudyAccess, places: int, total: int) -> None:
    """`places` is the new number in all, so asking twice adds them once."""
    listing, api = _listing_and_api(access)
    if places <= listing.places:
        raise ConflictError(f"The number of places is {listing.places}, and it can only go up.")
    _check_total(total, api.cost(listing.reward, places - listing.places), listing)
    with access.change() as (session, study):
        label = study.design.platform.label
        access.record(session, f"Asked {label} for {places} places in all")
    _store(access, api.set_places(listing.remote_id, places), f"{label} confirmed {places} places")


def change_listing(access: StudyAccess, change: Change) -> None:
    listing, api = _listing_and_api(access)
    if listing.status in (ListingState.UNPUBLISHED, ListingState.UNKNOWN):
        raise ConflictError("The study is not known to be published. Publish or sync it first.")
    remote = api.change(listing.remote_id, change)
    _store(access, remote, f"Asked the platform to {change} the study")


def take_over(listing: Listing, remote: RemoteListing) -> None:
    if listing.cost is not None:
        listing.cost = listing.with_fees(remote.reward * remote.places)
    listing.status, listing.places, listing.reward = remote.status, remote.places, remote.reward
    listing.underpaying, listing.median_seconds = remote.underpaying, remote.median_seconds
    ended = remote.status == ListingState.COMPLETED
    listing.ended_at = (listing.ended_at or now()) if ended else None


def queue_sync(session: Session, study: Study) -> None:
    """A study keeps only its latest sync."""
    lock_study(session, study.id)
    if not active_jobs(session, study_id=study.id, kind=JobKind.SYNC):
        session.execute(delete(Job).filter_by(study_id=study.id, kind=JobKind.SYNC))
        queue_job(session, study, JobKind.SYNC, total=1)


def _listing_and_api(access: StudyAccess) -> tuple[Listing, PlatformApi]:
    with access.read() as (session, study):
        return get_listing(session, study), api_of(access)


def _store(access: StudyAccess, remote: RemoteListing, action: str) -> None:
    with access.change() as (session, study):
        take_over(get_listing(session, study), remote)
        access.record(session, action)


def _terms(access: StudyAccess, study: Study, places: int) -> Terms:
    design = study.design
    return Terms(
        title=design.shown_title,
        link=access.database.settings.base_url + study.path + design.platform.link_ending,
        signed=design.recruitment.signed,
        minutes=design.minutes,
        reward=design.platform_reward,
        places=places,
        completion_code=design.completion_code,
        exit_codes={outcome: way.code for outcome, way in design.recruitment.exits},
    )


def _check_unpublished(*views: Listing | RemoteListing) -> None:
    if any(view.status != ListingState.UNPUBLISHED for view in views):
        raise ConflictError("The study has been published already. Sync to see its status.")


def _check_currency(api: PlatformApi, remote_id: str, study: Study) -> None:
    ours = study.design.pay.currency
    if (theirs := api.currency(remote_id)) != ours:
        raise ConflictError(
            f"That project pays in {theirs or 'a currency that it does not state'}, and the study "
            f"in {ours}. Make the draft in another project, or change the design's currency."
        )


def _check_total(confirmed: int, due: int, listing: Listing) -> None:
    if confirmed != due:
        raise ConflictError(
            f"The total is now {with_currency(due, listing.currency)}, not what you confirmed. "
            "Nothing was done."
        )
