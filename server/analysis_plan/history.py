"""What happened to a study after its analysis plan was frozen, read from the study's log."""

import re
from collections import Counter
from datetime import date
from typing import Any

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from analysis.analysis_plan.record import Change, Record
from server.analysis_plan.service import list_versions, no_plan
from server.analysis_plan.text import public_settings
from server.protocol import WITHDRAWN_ITEM
from server.readers.models import FROM_A_VISIT, Forecast, Reader
from server.readers.service import people_of
from server.staff.models import AuditEntry
from server.studies.models import Batch, Item, Study, parse_design
from server.studies.service import flatten

_DESIGN = re.compile(r"Changed (.+) \(version \d+\)")
# The lines that are changes, and what the report says of each. Analysts read that, so it never
# quotes what staff typed: a withdrawal cannot clean the log.
_LISTED = {
    r"(?:From .*: )?((?:Corrected [\d,]+ paragraphs?|Batch \d+ is added)\b.*)\.": r"\1",
    r"((?:Withdrew|Restored|Corrected) paragraph \d+)(?:: .*)?": r"\1",
    r"((?:Added|Topped|Lowered) batch .*|Batch \d+ is now discarded|Changed the policy .*)": r"\1",
    r"(Set the answer that paragraph \d+ advises)": r"\1",
    r"Reinstated \S+": "An excluded reader was counted again",
    r"\S+ withdrew; .*": "A reader withdrew, and their answers were erased",
}


def get_record(session: Session, study: Study) -> Record | None:
    if not (versions := list_versions(session, study)):
        return None
    lines = (
        select(AuditEntry.created_at, AuditEntry.action)
        .where(AuditEntry.study_id == study.id, AuditEntry.created_at >= versions[0].created_at)
        .order_by(AuditEntry.id)
    )
    log = [(moment.date(), action) for moment, action in session.execute(lines)]
    then, today = (
        flatten(public_settings(design))
        for design in (parse_design(versions[0].stored_design), study.design)
    )
    changes = Counter((day, text) for day, line in log if (text := _change(line, then, today)))
    answers = select(func.max(Forecast.created_at)).join(Reader)
    last_answer = session.scalar(answers.where(*people_of(study), FROM_A_VISIT))
    return Record(
        texts=[version.text for version in versions],
        changes=[
            Change(on=day, text=f"{text}{f' ({times} times)' * (times > 1)}.")
            for (day, text), times in changes.items()
        ],
        excluded_on=_excluded_on(session, study, log),
        last_answer_on=last_answer.date() if last_answer else None,
    )


def record_json(session: Session, study: Study) -> str:
    record = get_record(session, study)
    if record is None:
        raise no_plan(study)
    return record.to_json()


def _change(line: str, then: dict[str, Any], today: dict[str, Any]) -> str | None:
    def with_values(key: str) -> str:
        values = [str(settings.get(key, "not set")) for settings in (then, today)]
        shown = (key in then or key in today) and max(map(len, values)) <= 20
        return f"{key} ({values[0]} when first frozen, now {values[1]})" if shown else key

    if found := _DESIGN.fullmatch(line):
        return f"Changed the design: {', '.join(map(with_values, found[1].split(', ')))}"
    matches = ((re.fullmatch(pattern, line), words) for pattern, words in _LISTED.items())
    return next((found.expand(words) for found, words in matches if found), None)


def _excluded_on(session: Session, study: Study, log: list[tuple[date, str]]) -> dict[str, date]:
    """The day of each exclusion that still stands: by reader, and for paragraphs by reason."""
    latest = {line.partition(":")[0]: day for day, line in log}
    readers = select(Reader.name).where(*people_of(study), Reader.excluded_reason.is_not(None))
    lines = [(name, f"Excluded {name}") for name in session.scalars(readers)]
    items = select(WITHDRAWN_ITEM, Item.id).join_from(Item, Batch)
    for reason, item in session.execute(
        items.where(Batch.study_id == study.id, Item.withdrawn_reason.is_not(None))
    ):
        lines += [(str(reason), f"{did} paragraph {item}") for did in ("Withdrew", "Corrected")]
    return {key: latest[line] for key, line in lines if line in latest}
