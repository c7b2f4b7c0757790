import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field

from sqlalchemy import select
from sqlalchemy.orm import Session

from analysis.errors import InputError
from server.reading.models import Reader, ReaderKind
from server.recruitment.models import Identity
from server.studies.models import Study

# For each platform: the parameter that names the person, then others worth keeping.
PLATFORMS = {
    "prolific": ("PROLIFIC_PID", "STUDY_ID", "SESSION_ID"),
    "connect": ("participantId", "assignmentId", "projectId"),
    "sona": ("survey_code",),
    "link": ("participant",),
}
LONGEST_ID = 200
PLACEHOLDER = re.compile(r"\{\{.*\}\}|\$\{.*\}|%[A-Z_]+%")


@dataclass(frozen=True)
class Arrival:
    platform: str
    participant: str
    parameters: dict[str, str] = field(default_factory=dict)


def parse_arrival(query: Mapping[str, str]) -> Arrival | None:
    """Who the link says has arrived, or None if it does not say."""
    for platform, names in PLATFORMS.items():
        values = {name: query[name].strip() for name in names if query.get(name, "").strip()}
        if names[0] not in values:
            continue
        for name, value in values.items():
            if PLACEHOLDER.search(value):
                raise InputError(
                    f"The link holds a placeholder where {name} should be. The study is not "
                    "set up correctly on the site that sent you; please tell the researcher."
                )
            if len(value) > LONGEST_ID or not value.isprintable():
                raise InputError(f"The link's {name} is too long or holds odd characters.")
        return Arrival(platform, values.pop(names[0]), values)
    return None


def anonymous_arrival() -> Arrival:
    return Arrival("anonymous", secrets.token_hex(16))


def identify(session: Session, study: Study, arrival: Arrival, *, rehearsal: bool) -> Reader:
    """The reader behind a platform id, new if need be. The caller holds the study's lock."""
    identity = session.scalar(
        select(Identity).filter_by(
            study_id=study.id, rehearsal=rehearsal, participant=arrival.participant
        )
    )
    if identity:
        return identity.reader
    kind = ReaderKind.SCRIPTED if rehearsal else ReaderKind.HUMAN
    prefix = "scripted" if rehearsal else "reader"
    reader = Reader(study=study, kind=kind, name=f"{prefix}-{secrets.token_hex(5)}")
    session.add(
        Identity(
            study_id=study.id,
            reader=reader,
            rehearsal=rehearsal,
            platform=arrival.platform,
            participant=arrival.participant,
            parameters=arrival.parameters,
        )
    )
    session.flush()
    return reader
