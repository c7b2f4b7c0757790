from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field
from sqlalchemy import select

from server.core.columns import now
from server.core.errors import ConflictError, PlatformError
from server.core.fields import Confirmed, Line, Reason, Section, Text
from server.core.forms import Done, Endpoint, only_adds
from server.core.web import RowId
from server.core.wording import counted
from server.jobs.models import JobKind
from server.jobs.service import job_status, list_jobs
from server.platforms.api import ListingState, Project
from server.platforms.registry import PLATFORMS
from server.readers.service import get_person
from server.recruitment import listings
from server.recruitment.arrivals import INVITATION
from server.recruitment.listings import queue_sync
from server.recruitment.models import Identity
from server.recruitment.service import add_invitations, list_invitations
from server.staff.access import Managing
from server.staff.pages import download, study_page
from server.studies.models import BatchState
from server.studies.needs import study_needs

api = APIRouter(prefix="/studies/{study_id}", tags=["recruitment"])
pages = APIRouter(prefix="/studies/{study_id}")

Places = Annotated[int, Field(ge=1, le=100_000)]


class ListingStatus(BaseModel, from_attributes=True):
    """`reward` and `total` are in minor units; the total has fees and taxes."""

    remote_id: str
    status: str
    places: int
    reward: int
    currency: str
    total: int
    synced_at: datetime | None
    underpaying: bool


class RecruitmentStatus(BaseModel):
    platform: str
    link: str = Field(description="What to give the platform, or the readers.")
    open: bool
    invitations: int
    invitations_used: int
    prolific: ListingStatus | None


class Draft(Section):
    places: Places
    description: Text = listings.DESCRIPTION
    project: Line | None = Field(None, description="For a new draft. By default, your first.")


class MorePlaces(Confirmed):
    places: Places = Field(description="The new number in all. `total` is for the added ones.")


class HowMany(Section):
    count: int = Field(ge=1, le=10_000)


def on_platforms(method: str, path: str) -> Callable[[Endpoint], Endpoint]:
    """Offer a route under the name of each platform that has an API."""

    def add(endpoint: Endpoint) -> Endpoint:
        for name, platform in PLATFORMS.items():
            if platform.api_settings:
                api.add_api_route(f"/{name}{path}", endpoint, methods=[method])
        return endpoint

    return add


@api.get("/recruitment")
def get_recruitment(access: Managing) -> RecruitmentStatus:
    """The readers' link, and the study's standing on its platform."""
    with access.read() as (session, study):
        platform, invitations = study.design.platform, list_invitations(session, study)
        listing = listings.find_listing(session, study)
        return RecruitmentStatus(
            platform=platform.name,
            link=access.actor.site + study.path + platform.link_ending,
            open=any(batch.state == BatchState.OPEN for batch in study.batches),
            invitations=len(invitations),
            invitations_used=sum(used for _, used in invitations),
            prolific=ListingStatus.model_validate(listing) if listing else None,
        )


@api.post("/invitations")
def invite_readers(access: Managing, wanted: HowMany) -> Done:
    """Make links that each admit one reader."""
    with access.change() as (session, study):
        if not study.design.platform.by_invitation:
            raise ConflictError("Choose single-use invitations in the study's design first.")
        add_invitations(session, study, wanted.count)
        return access.done(session, f"Made {counted(wanted.count, 'invitation')}")


@api.get("/invitations.csv", response_class=Response)
def invitations_file(access: Managing) -> Response:
    """Every invitation's link, and whether it has been used."""
    with access.read() as (session, study):
        link = f"{access.actor.site}{study.path}?{INVITATION}="
        rows = [
            f"{one.participant},{link}{one.token},{int(used)}\n"
            for one, used in list_invitations(session, study)
        ]
    return download(
        "".join(["participant,link,used\n", *rows]).encode(), "invitations.csv", "text/csv"
    )


@on_platforms("GET", "/projects")
def list_projects(access: Managing) -> list[Project]:
    """Where a draft can be made, each with the currency that it pays in."""
    return listings.api_of(access).projects()


@on_platforms("GET", "/cost")
def get_cost(access: Managing, places: Places) -> Confirmed:
    """What this many places cost, with fees and taxes, as the platform quotes it."""
    return Confirmed(total=listings.quote(access, places))


@on_platforms("POST", "/draft")
def save_draft(access: Managing, draft: Draft) -> Done:
    """Make the study's draft on the platform, or bring it up to date. This costs nothing."""
    listings.save_draft(access, draft.places, draft.description, draft.project)
    return Done(message="The draft is saved. Nobody can see it yet.")


@on_platforms("POST", "/discard")
def discard_draft(access: Managing) -> Done:
    """Delete the draft from the platform."""
    listings.discard_draft(access)
    return Done(message="The draft is discarded.")


@on_platforms("POST", "/publish")
def publish(access: Managing, confirmed: Confirmed) -> Done:
    """Publish the draft, which commits the money. The total is in `GET …/recruitment`."""
    listings.publish(access, confirmed.total)
    return Done(message="The study is published.", page=f"{access.page}/recruit")


@on_platforms("POST", "/places")
def add_places(access: Managing, more: MorePlaces) -> Done:
    """Raise the number of places. The total is in `GET …/cost`."""
    listings.set_places(access, more.places, more.total)
    return Done(message=f"The study has {more.places} places.", page=f"{access.page}/recruit")


@on_platforms("POST", "/sync")
@only_adds
def sync(access: Managing) -> Done:
    """Fetch the study's and the submissions' statuses now. The worker does so every 5 minutes."""
    with access.change() as (session, study):
        listings.get_listing(session, study)
        queue_sync(session, study)
        access.record(session, "Asked for a sync with the platform")
    return Done(message="The sync has started.")


@on_platforms("POST", "/{change}")
def change_listing(access: Managing, change: Literal["pause", "start", "stop"]) -> Done:
    """Pause recruiting, start it again, or stop it."""
    listings.change_listing(access, change)
    return Done(message="The platform has made the change.")


@api.post("/readers/{reader_id}/request-return")
def request_return(access: Managing, reader_id: RowId, why: Reason) -> Done:
    """Ask a reader, through the platform, to return their submission. They see the reason."""
    with access.read() as (session, study):
        reader = get_person(session, study.id, reader_id)
        identity = session.scalars(select(Identity).filter_by(reader_id=reader.id)).one()
    if identity.submission is None:
        raise ConflictError("We know of no submission by this reader. Sync first.")
    listings.api_of(access).request_return(identity.submission, why.reason)
    with access.change() as (session, _):
        session.get_one(Identity, identity.id).return_requested_at = now()
        return access.done(session, f"Asked {reader.name} to return their submission")


@pages.get("/recruit")
def recruit_page(access: Managing) -> Response:
    settings = access.database.settings
    with access.read() as (session, study):
        needs, listing = study_needs(session, study), listings.find_listing(session, study)
        syncs = [job_status(j) for j in list_jobs(session, study.id) if j.kind == JobKind.SYNC]
    missing = [name for name in study.design.platform.api_settings if not getattr(settings, name)]
    projects = []
    if study.design.platform.api_settings and not (missing or listing):
        with suppress(PlatformError):  # making the draft will say what is wrong
            projects = list_projects(access)
    ours = study.design.translation.text(listings.DESCRIPTION)
    return study_page(
        access,
        "recruit",
        recruitment=get_recruitment(access),
        needs=needs,
        syncs=syncs,
        description=listing.description if listing else ours,
        missing_settings=missing,
        projects=projects,
    )


@pages.get("/recruit/confirm")
def confirm_page(access: Managing, add: Annotated[int, Query(ge=0, le=100_000)] = 0) -> Response:
    with access.read() as (session, study):
        listing = listings.get_listing(session, study)
    publishing = listing.status == ListingState.UNPUBLISHED
    if not (places := listing.places if publishing else add):
        return recruit_page(access)
    about = {"listing": listing, "publishing": publishing, "places": places}
    return study_page(access, "confirm_listing", total=listings.quote(access, places), **about)
