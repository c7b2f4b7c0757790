"""Between subjects: which arm a reader joins.

A reader counts towards their arm while they hold any place. One who leaves part-way gives back
the places that they answered too, so that whoever replaces them gets a whole visit.
"""

import random
from collections import Counter
from collections.abc import Collection

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from server.readers.models import Assignment, Place, Reader, ReaderKind

_HAS_A_PLACE = select(Place.id).join(Assignment).where(Assignment.reader_id == Reader.id).exists()


def choose_arm(session: Session, reader: Reader, arms: Collection[str]) -> str:
    """One of the smallest of `arms`, at random. The caller holds the study's lock.

    While nobody leaves, that is randomisation in permuted blocks of one reader an arm.
    """
    members = select(Reader.arm, func.count()).filter_by(study_id=reader.study_id, kind=reader.kind)
    if reader.kind != ReaderKind.PREVIEW:  # previews take no place, and so go round the arms
        members = members.where(_HAS_A_PLACE)
    sizes = Counter(dict(session.execute(members.group_by(Reader.arm)).all()))
    smallest = min(sizes[arm] for arm in arms)
    return random.SystemRandom().choice([arm for arm in arms if sizes[arm] == smallest])
