import secrets
from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from server.errors import ConflictError, NotFoundError
from server.studies.design import Design
from server.studies.models import Batch, Study

# No vowels, so that no word appears; nothing that is easily mistaken when typed.
CODE_LETTERS = "BCDFGHJKMNPQRTVWXZ346789"


def create_study(session: Session, name: str, design: Design) -> Study:
    if design.completion_code is None:
        design = design.model_copy(update={"completion_code": _random_code(8)})
    study = Study(
        name=name, slug=_random_code(12).lower(), stored_design=design.model_dump(mode="json")
    )
    session.add(study)
    try:
        session.flush()
    except IntegrityError:
        raise ConflictError(
            f"A study named '{name}' exists already. Choose another name, or add to that "
            "study with 'hedgerow batch add'."
        ) from None
    return study


def list_studies(session: Session) -> Sequence[Study]:
    return session.scalars(select(Study).order_by(Study.id.desc())).all()


def get_study(session: Session, study_id: int) -> Study:
    if study := session.get(Study, study_id):
        return study
    raise NotFoundError(f"There is no study {study_id}.")


def find_study(session: Session, name: str) -> Study | None:
    return session.scalar(select(Study).filter_by(name=name))


def get_study_by_name(session: Session, name: str) -> Study:
    if study := find_study(session, name):
        return study
    names = ", ".join(study.name for study in list_studies(session))
    hint = f"The studies are: {names}." if names else "There are none: is HEDGEROW_HOME right?"
    raise NotFoundError(f"There is no study named '{name}'. {hint}")


def get_study_by_slug(session: Session, slug: str) -> Study:
    if slug.isalnum() and (study := session.scalar(select(Study).filter_by(slug=slug))):
        return study
    raise NotFoundError("There is no study at this address. Check that the link is complete.")


def get_batch(study: Study, number: int) -> Batch:
    for batch in study.batches:
        if batch.number == number:
            return batch
    raise NotFoundError(f"Study '{study.name}' has no batch {number}.")


def lock_study(session: Session, study_id: int) -> None:
    """Queue behind others who change this study's places. SQLite has one writer anyway."""
    session.execute(select(Study.id).filter_by(id=study_id).with_for_update(key_share=True))


def _random_code(length: int) -> str:
    return "".join(secrets.choice(CODE_LETTERS) for _ in range(length))
