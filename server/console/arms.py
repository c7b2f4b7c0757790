"""How many people each arm has."""

from collections import Counter

from pydantic import BaseModel, Field
from sqlalchemy import case, select
from sqlalchemy.orm import Session

from server.readers.models import Reader
from server.readers.service import people_of
from server.reading.finishing import FINISHED
from server.studies.models import Study
from server.studies.tally import Tally


class ArmStatus(BaseModel):
    policy: str
    finished: int
    at_work: int
    left: int = Field(description="Returned the study, withdrew or let their hold run out.")
    excluded: int


def arm_statuses(session: Session, study: Study, tallies: list[Tally]) -> list[ArmStatus]:
    if not study.design.between_subjects:
        return []
    standing = case(
        (Reader.excluded_reason.is_not(None), "excluded"),
        (FINISHED == 1, "finished"),
        (FINISHED == 0, "left"),
        else_="at_work",
    )
    people = select(Reader.arm, standing).where(*people_of(study), Reader.arm.is_not(None))
    counts = Counter(map(tuple, session.execute(people)))
    kinds = ("finished", "at_work", "left", "excluded")
    return [
        ArmStatus(policy=arm, **{kind: counts[arm, kind] for kind in kinds})
        for arm in sorted({tally.policy.arm for tally in tallies})
    ]
