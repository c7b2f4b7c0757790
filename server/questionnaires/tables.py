"""Replies as columns: in the forecast table, in a table of their own, and in its codebook."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from analysis.csv_rows import csv_lines
from server.questionnaires.models import Reply
from server.readers.models import Assignment, Reader, ReaderKind
from server.readers.service import people_have_answered, people_of
from server.recruitment.service import without_ids
from server.studies.models import POLICY_NAME, Item, Policy, Study
from server.studies.questionnaires import PARTS, FormQuestion, Part
from server.studies.service import design_at

NOT_RELEASED = "[not released]"


def with_answers(
    session: Session, study: Study, columns: list[str], rows: Iterable[Sequence[Any]]
) -> tuple[list[str], Iterator[Sequence[Any]]]:
    """The forecast table, with each reader's answers beside their forecasts. Free text never is."""
    asked = [(p, q) for p, q in study.design.questionnaires.questions() if q.type != "text"]
    if not asked:
        return columns, iter(rows)
    cells = {
        reader.name: [cell for p, q in asked for cell in _cells(q, p, replies.get(p))]
        for reader, replies in _replies(session, study).items()
    }
    added = [name for part, question in asked for name in question.columns(part)]
    who, nothing = columns.index("reader"), [None] * len(added)
    return columns + added, ((*row, *cells.get(row[who], nothing)) for row in rows)


def reply_rows(session: Session, study: Study, *, private: bool) -> Iterator[list[Any]]:
    """A header, then a row for each reader who replied. `private` shows all free text."""
    asked = study.design.questionnaires.questions()
    yield [
        *("reader", "reader_kind", "policy", "excluded"),
        *(f"version_{part}" for part in PARTS),
        *(name for part, question in asked for name in question.columns(part)),
    ]
    policies = _policies_met(session, study)
    for reader, replies in _replies(session, study).items():
        met = reader.arm or "; ".join(sorted(policies[reader.id]))
        row: list[Any] = [reader.name, reader.kind, met, reader.excluded_reason]
        row += [replies[part].design_version if part in replies else None for part in PARTS]
        for part, question in asked:
            reply = replies.get(part)
            if not (reply and (text := (reply.free_text or {}).get(question.name))):
                row += _cells(question, part, reply)
            elif private or reply.released or reader.rehearsing:
                row.append(without_ids(session, study.id, text, reader))
            else:
                row.append(NOT_RELEASED)
        yield row


def codebook_rows(session: Session, study: Study) -> Iterator[list[Any]]:
    """A header, then each column's wording, and again for each version that changed it."""
    yield ["column", "from_version", "question", "holds"]
    wordings: dict[str, list[list[Any]]] = defaultdict(list)
    for version in range(1, study.design_version + 1):
        asked = design_at(session, study, version).questionnaires
        if not asked.same_but_for_wording(study.design.questionnaires):
            wordings.clear()  # Nobody had been recruited yet.
            continue
        for part, question in asked.questions():
            for name, holds in question.columns(part).items():
                if not wordings[name] or wordings[name][-1][2:] != [question.text, holds]:
                    wordings[name].append([name, version, question.text, holds])
    for rows in wordings.values():
        yield from rows


def reworded(session: Session, study: Study) -> list[list[Any]]:
    """The codebook's rows for the columns that people answered under more than one wording."""
    used = select(Reply.part, Reply.design_version).join(Reader).where(*people_of(study))
    _, *rows = codebook_rows(session, study)
    seen: dict[str, dict[int, list[Any]]] = defaultdict(dict)
    for part, version in session.execute(used.distinct().order_by(Reply.design_version)):
        in_force = {row[0]: row for row in rows if row[0].startswith(part) and row[1] <= version}
        for name, row in in_force.items():
            seen[name][row[1]] = row
    return [row for versions in seen.values() if len(versions) > 1 for row in versions.values()]


def as_csv(rows: Iterable[Iterable[Any]]) -> str:
    return "".join(csv_lines(rows, lambda number: "" if number is None else f"{number:.15g}"))


def _cells(question: FormQuestion, part: Part, reply: Reply | None) -> list[Any]:
    """In the order of the question's columns."""
    if reply is None or (given := reply.answers.get(question.name)) is None:
        return [None] * len(question.columns(part))
    options = dict(enumerate(question.options, 1))
    match question.type:
        case "single":
            return [options.get(given[0])]
        case "multiple":
            return ["; ".join(options[n] for n in given), *(int(n in given) for n in options)]
        case "likert":
            cells, scored = [], []
            for statement, point in zip(question.rated, given, strict=True):
                scored.append(len(options) + 1 - point if point and statement.reversed else point)
                cells += [point, scored[-1]] if statement.reversed else [point]
            return [fmean(scored) if all(scored) else None, *cells]
    return list(given)


def _replies(session: Session, study: Study) -> dict[Reader, dict[str, Reply]]:
    """People's or, until a person has answered anything, the latest rehearsal's."""
    of = select(Reader, Reply).join(Reply).where(Reader.study_id == study.id).order_by(Reply.id)
    rows = session.execute(of.where(Reader.kind == ReaderKind.HUMAN)).all()
    if not rows and not people_have_answered(session, study):
        latest = Reader.kind == ReaderKind.SCRIPTED, Reader.withdrawn_at.is_(None)
        rows = session.execute(of.where(*latest)).all()
    replies: dict[Reader, dict[str, Reply]] = defaultdict(dict)
    for reader, reply in rows:
        replies[reader][reply.part] = reply
    return replies


def _policies_met(session: Session, study: Study) -> dict[int, set[str]]:
    shown = (
        select(Assignment.reader_id, POLICY_NAME)
        .join_from(Assignment, Item)
        .join(Policy, Policy.id == Item.policy_id)
        .where(Policy.study_id == study.id, Assignment.shown_at.is_not(None))
    )
    met = defaultdict(set)
    for reader, policy in session.execute(shown.distinct()):
        met[reader].add(policy)
    return met
