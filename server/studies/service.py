import json
import secrets
from collections.abc import Sequence
from typing import Any

from sqlalchemy import bindparam, select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from server.core.errors import ConflictError, NotFoundError
from server.studies.design import Design
from server.studies.models import NOT_DELETED, Batch, EarlierDesign, Study

# No vowels, so that no word appears; nothing that is easily mistaken when typed.
CODE_LETTERS = "BCDFGHJKMNPQRTVWXZ346789"

_BY_SLUG = select(Study).filter_by(slug=bindparam("slug")).where(NOT_DELETED)
_LOCK = select(Study.id).filter_by(id=bindparam("study")).with_for_update(key_share=True)


def create_study(session: Session, name: str, design: Design) -> Study:
    study = Study(slug=_random_code(12).lower(), stored_design=_to_store(design))
    session.add(study)
    name_study(session, study, name)
    return study


def name_study(session: Session, study: Study, name: str) -> None:
    study.name = name
    try:
        session.flush()
    except IntegrityError:
        raise ConflictError(
            f"A study named '{name}' exists already. Choose another name, or add a batch to it."
        ) from None


def revise_design(session: Session, study: Study, design: Design, *, pay_fixed: bool) -> list[str]:
    """Return the keys that changed. Once a batch has opened, a change makes a new version."""
    revised = _to_store(design)
    # Through the model, so that keys newer than the stored design do not count as changes.
    before, after = flatten(study.design.model_dump(mode="json")), flatten(json.loads(revised))
    changed = [key for key in before | after if before.get(key) != after.get(key)]
    changed = list(dict.fromkeys("strings" if k.startswith("strings.") else k for k in changed))
    if "protocol" in changed:
        raise ConflictError("A study keeps the protocol that it was created with.")
    if changed and study.frozen:
        free = () if pay_fixed else ("pay.", "recruitment.signed")
        if pay_fixed and not design.questionnaires.same_but_for_wording(
            study.design.questionnaires
        ):
            raise ConflictError(
                "Readers have been recruited, so in questionnaires only the text of a question "
                "or a statement can change. Names, options, order and scoring are fixed."
            )
        if fixed := [k for k in changed if not stays_editable(k) and not k.startswith(free)]:
            raise ConflictError(
                f"The study has opened, so only its wording can change, not {', '.join(fixed)}."
            )
        version, earlier = study.design_version, study.stored_design
        session.add(EarlierDesign(study_id=study.id, version=version, stored_design=earlier))
        study.design_version += 1
    study.stored_design = revised
    return changed


def stays_editable(key: str) -> bool:
    """Wording, the addresses that readers are sent back to, and the platform's fee."""
    wording = key in ("title", "consent", "instructions", "contact", "strings")
    wording |= key.startswith(("questionnaires", "debrief"))
    return wording or key.endswith("url") or key == "pay.fee_percent"


def design_at(session: Session, study: Study, version: int) -> Design:
    if version == study.design_version:
        return study.design
    if earlier := session.get(EarlierDesign, (study.id, version)):
        return earlier.design
    raise NotFoundError(f"The study has no version {version}.")


def flatten(nested: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in nested.items():
        inner = isinstance(value, dict)
        flat |= flatten(value, f"{prefix}{key}.") if inner else {prefix + key: value}
    return flat


def list_studies(session: Session) -> Sequence[Study]:
    return session.scalars(select(Study).where(NOT_DELETED).order_by(Study.id.desc())).all()


def get_study(session: Session, study_id: int) -> Study:
    if (study := session.get(Study, study_id)) and not study.deleted_at:
        return study
    raise NotFoundError(f"There is no study {study_id}.")


def find_study(session: Session, name: str) -> Study | None:
    return session.scalar(select(Study).filter_by(name=name).where(NOT_DELETED))


def get_study_by_name(session: Session, name: str) -> Study:
    if study := find_study(session, name):
        return study
    names = ", ".join(study.name for study in list_studies(session))
    hint = f"The studies are: {names}." if names else "There are none: is HEDGEROW_HOME right?"
    raise NotFoundError(f"There is no study named '{name}'. {hint}")


def get_study_by_slug(session: Session, slug: str) -> Study:
    if slug.isalnum() and (study := session.scalar(_BY_SLUG, {"slug": slug})):
        return study
    raise NotFoundError("There is no study at this address. Check that the link is complete.")


def get_batch(study: Study, number: int) -> Batch:
    for batch in study.batches:
        if batch.number == number:
            return batch
    raise NotFoundError(f"Study '{study.name}' has no batch {number}.")


def lock_study(session: Session, study_id: int) -> None:
    """Queue behind others who change this study's places. SQLite has one writer anyway."""
    session.execute(_LOCK, {"study": study_id})


def _to_store(design: Design) -> str:
    """Every outcome gets a code, so that the study can go on any platform."""
    content = design.model_dump(mode="json")
    content["completion_code"] = content["completion_code"] or _random_code(8)
    for way in content["recruitment"]["exits"].values():
        way["code"] = way["code"] or _random_code(8)
    return json.dumps(content)


def _random_code(length: int) -> str:
    return "".join(secrets.choice(CODE_LETTERS) for _ in range(length))
