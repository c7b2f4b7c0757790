"""Works out who a link says has arrived."""

import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field

from sqlalchemy import select

from analysis.errors import InputError
from server.core.database import Database
from server.core.translation import _
from server.core.web import TOKEN
from server.platforms.base import Platform
from server.platforms.registry import PLAIN_LINK, PLATFORMS
from server.recruitment.models import Invitation, Listing
from server.studies.design import Design
from server.studies.models import Study

INVITATION = "invitation"  # the parameter of the links that we make
LONGEST_ID = 200
PLACEHOLDER = re.compile(r"\{\{.*\}\}|\$\{.*\}|%[A-Z_]+%")


@dataclass(frozen=True)
class Arrival:
    platform: str
    participant: str
    parameters: dict[str, str] = field(default_factory=dict)


def may_type_id(design: Design) -> bool:
    return not (design.platform.by_invitation or design.recruitment.signed)


def read_arrival(
    database: Database, study: Study, query: Mapping[str, str], *, returning: bool
) -> Arrival | None:
    """None if the link does not say. `returning` is for a browser that we know already."""
    platform = study.design.platform
    if platform.by_invitation:
        token = query.get(INVITATION)
        return None if token is None else _invited(database, study, token)
    if not study.design.recruitment.signed:
        return _parse(query, platform)
    if (signature := query.get(platform.signature or "")) is None:
        return None
    with database.read() as session:
        remote_id = session.scalar(select(Listing.remote_id).filter_by(study_id=study.id))
    try:
        signed = platform.signed_parameters(database.settings, signature, study.path, remote_id)
    except InputError:
        if returning:  # a signature soon expires, and the link may be opened again later
            return None
        raise
    return _parse(signed, platform)


def anonymous_arrival() -> Arrival:
    return Arrival("anonymous", secrets.token_hex(16))


def _parse(query: Mapping[str, str], ours: Platform) -> Arrival | None:
    """Any platform's parameters are understood. The plain one is tried last."""
    for platform in sorted(PLATFORMS.values(), key=lambda p: (p is PLAIN_LINK, p is not ours)):
        names = platform.parameters
        values = {name: query[name].strip() for name in names if query.get(name, "").strip()}
        if not names or names[0] not in values:
            continue
        for name, value in values.items():
            if len(value) > LONGEST_ID or not value.isprintable():
                raise InputError(
                    _("The link's {name} is too long or holds odd characters.", name=name)
                )
            if PLACEHOLDER.search(value):
                raise InputError(
                    _(
                        "The link holds a placeholder where {name} should be. The study is not "
                        "set up correctly on the site that sent you; please tell the researcher.",
                        name=name,
                    )
                )
        # An id that was typed in is one of the study's own platform.
        known = ours if platform is PLAIN_LINK else platform
        return Arrival(known.name, values.pop(names[0]), values)
    return None


def _invited(database: Database, study: Study, token: str) -> Arrival:
    with database.read() as session:
        query = select(Invitation).filter_by(study_id=study.id, token=token)
        if TOKEN.fullmatch(token) and (invitation := session.scalar(query)):
            return Arrival(study.design.platform.name, invitation.participant)
    raise InputError(
        _("That invitation is not one of this study's. Check that the link is complete.")
    )
