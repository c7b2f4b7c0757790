import hashlib
import secrets

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from server.reading.models import Reader, ReaderKind
from server.recruitment.arrivals import Arrival
from server.recruitment.models import Identity, Invitation
from server.studies.models import Study
from server.studies.service import lock_study


def new_reader(session: Session, study: Study, kind: ReaderKind) -> Reader:
    prefix = "reader" if kind == ReaderKind.HUMAN else kind
    reader = Reader(study=study, kind=kind, name=f"{prefix}-{secrets.token_hex(5)}")
    session.add(reader)
    session.flush()
    return reader


def identify(session: Session, study: Study, arrival: Arrival) -> Reader:
    return identity_of(session, study, arrival).reader


def identity_of(session: Session, study: Study, arrival: Arrival) -> Identity:
    """The person behind a platform id, new if need be, even if they have withdrawn."""
    lock_study(session, study.id)
    names = (arrival.participant, digest(study, arrival.participant))
    known = select(Identity).filter_by(study_id=study.id).where(Identity.participant.in_(names))
    if identity := session.scalar(known):
        return identity
    identity = Identity(
        study_id=study.id,
        reader=new_reader(session, study, ReaderKind.HUMAN),
        platform=arrival.platform,
        participant=arrival.participant,
        parameters=arrival.parameters,
    )
    session.add(identity)
    session.flush()
    return identity


def forget(session: Session, reader: Reader) -> None:
    """Keep only a digest: enough to know the id if it comes again, so as to pay it once."""
    if identity := session.scalar(select(Identity).filter_by(reader_id=reader.id)):
        identity.participant = digest(reader.study, identity.participant)
        identity.parameters, identity.submission = {}, None


def digest(study: Study, participant: str) -> str:
    # The tab is a character that no arriving id may hold.
    return "withdrawn\t" + hashlib.sha256(f"{study.slug}:{participant}".encode()).hexdigest()


def add_invitations(session: Session, study: Study, count: int) -> None:
    lock_study(session, study.id)
    made = session.scalar(select(func.count(Invitation.id)).filter_by(study_id=study.id)) or 0
    session.add_all(Invitation(study_id=study.id, number=made + n + 1) for n in range(count))


def list_invitations(session: Session, study: Study) -> list[tuple[Invitation, bool]]:
    """Each invitation, and whether it has been used."""
    arrived = set(session.scalars(select(Identity.participant).filter_by(study_id=study.id)))
    made = session.scalars(select(Invitation).filter_by(study_id=study.id).order_by(Invitation.id))
    return [
        (one, bool({one.participant, digest(study, one.participant)} & arrived)) for one in made
    ]
