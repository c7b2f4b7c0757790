"""Practice, the qualification and checks: setting them, and marking them."""

import hashlib
import json
import random
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import func, select
from sqlalchemy.orm import Session, aliased

from analysis.matching import Match
from server.core.translation import _, spoken
from server.grading.language import match_typed
from server.platforms.registry import PLATFORMS
from server.readers.forms import NO_ANSWER, Response
from server.readers.models import Assignment, AssignmentState, Reader, TaskKind, Visit
from server.readers.tasks import Task
from server.reading.models import GoldResult
from server.recruitment.models import Identity
from server.studies.design import Design
from server.studies.quality import GoldTask, Quality

TRIES = 2
CHANCES_OFFERED = 4
ROUND_CHANCES = (100, 50, 30, 10, 70, 0)
STATED_PERCENT = re.compile(r"(?<![\d.,])(100|\d\d?)\s?[%٪％]")
LASTING_IDS = [name for name, platform in PLATFORMS.items() if platform.lasting_ids]


def new_task(visit: Visit, kind: TaskKind, gold: GoldTask) -> Assignment:
    """The caller gives it a position."""
    return Assignment(
        visit_id=visit.id, reader_id=visit.reader_id, kind=kind, gold=gold.model_dump(mode="json")
    )


def missing_checks(visit: Visit, tasks: Sequence[Assignment]) -> list[Assignment]:
    design = visit.reader.study.design
    quality, ours = design.quality, design.probes
    wanted = (
        (TaskKind.ATTENTION, quality.attention_checks, ours.attention),
        (TaskKind.KNOWN_ANSWER, quality.known_answers, ours.known_answer),
    )
    checks = []
    for kind, count, probes in wanted:
        own = [task for task in tasks if task.kind == kind]
        given = [task.gold for task in own]
        standing = sum(task.state != AssignmentState.SKIPPED for task in own)
        fresh = [gold for gold in probes if gold.model_dump(mode="json") not in given]
        drawn = random.sample(fresh, min(len(fresh), max(0, count - standing)))
        checks += [new_task(visit, kind, gold) for gold in drawn]
    return checks


def next_training_task(session: Session, visit: Visit) -> Assignment | None:
    """Each try is a task of its own, so a form that is sent again cannot use one up."""
    design = visit.reader.study.design
    quality, probes = design.quality, design.probes
    results = _results(session, visit.id)
    practised = results[TaskKind.PRACTICE, True] + results[TaskKind.PRACTICE, False]
    passed = results[TaskKind.QUALIFICATION, True]
    if quality.practice and practised < len(probes.practice):
        task = new_task(visit, TaskKind.PRACTICE, probes.practice[practised])
    elif quality.qualification and passed < len(probes.qualification):
        task = new_task(visit, TaskKind.QUALIFICATION, probes.qualification[passed])
    else:
        return None
    task.position = results.total() + 1
    return task


def mark(gold: GoldTask, response: Response, quality: Quality) -> Match:
    if gold.answer is None or response.confidence is None:
        passed = gold.answer is None and response.confidence is None
    else:
        answer = response.answer if response.answer in gold.marked else gold.answer
        near = abs(round(100 * response.confidence, 6) - gold.marked[answer]) <= quality.tolerance
        passed = near and match_typed(response.answer, [answer], gold.question, spoken()).correct
    return Match(passed, doubtful=False, rule="the gold task's answer")


class Choices(NamedTuple):
    answers: list[str]
    chances: list[int]


def choices(gold: GoldTask, design: Design) -> Choices:
    """For multiple choice. The wrong chances are the text's other figures, then round numbers."""
    answers = gold.options or sorted({p.answer for p in design.probes.qualification if p.answer})
    stated = map(int, STATED_PERCENT.findall(f"{gold.paragraph} {gold.question}"))
    chances = {*gold.marked.values(), *stated}
    for chance in ROUND_CHANCES:
        apart = all(abs(chance - other) > design.quality.tolerance for other in chances)
        if apart and len(chances) < CHANCES_OFFERED:
            chances.add(chance)
    right = [gold.answer] if gold.answer else []
    return Choices(list(dict.fromkeys([*answers, *right, _(NO_ANSWER)])), sorted(chances))


def add_result(session: Session, assignment_id: int, response: Response, *, passed: bool) -> None:
    given = {"answer": response.answer, "confidence": response.confidence}
    session.add(GoldResult(assignment_id=assignment_id, passed=passed, **given))


def tries_failed(session: Session, task: Task) -> int:
    """How often this reader has got this task's qualification gold task wrong."""
    failed = session.scalars(
        select(Assignment.gold)
        .join(GoldResult)
        .where(Assignment.visit_id == task.visit_id, ~GoldResult.passed)
        .where(Assignment.kind == TaskKind.QUALIFICATION)
    )
    return sum(GoldTask.model_validate(gold) == task.gold for gold in failed)


def training_step(session: Session, task: Task) -> tuple[int, int]:
    """Which of how many, among the tasks of its kind."""
    probes = getattr(task.design.quality.probes, task.kind)
    results = _results(session, task.visit_id)
    done = results[task.kind, True] + (task.kind == TaskKind.PRACTICE) * results[task.kind, False]
    to_do = task.kind == TaskKind.QUALIFICATION or task.state == AssignmentState.HELD
    return done + to_do, len(probes)


def qualification_digest(design: Design) -> str:
    """Names a qualification by its content, so that only the same one carries over."""
    quality = design.quality
    content = [[gold.model_dump() for gold in design.probes.qualification], quality.tolerance]
    if design.multiple_choice:
        content.append("multiple choice")
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def qualified_elsewhere(session: Session, reader: Reader) -> bool:
    quality = reader.study.design.quality
    if not (quality.qualification and quality.accept_qualified):
        return False
    here, there = aliased(Identity), aliased(Identity)
    same_person = (there.platform == here.platform) & (there.folded == here.folded)
    earlier = session.scalars(
        select(Reader)
        .join(there, there.reader_id == Reader.id)
        .join(here, same_person)
        .where(here.reader_id == reader.id, here.platform.in_(LASTING_IDS))
        .where(Reader.kind == reader.kind)
    ).all()
    passed = qualification_digest(reader.study.design) in {other.qualification for other in earlier}
    return passed and not any(other.excluded_reason for other in earlier)


def _results(session: Session, visit_id: int) -> Counter[tuple[str, bool]]:
    rows = session.execute(
        select(Assignment.kind, GoldResult.passed, func.count())
        .join(GoldResult)
        .where(Assignment.visit_id == visit_id)
        .group_by(Assignment.kind, GoldResult.passed)
    )
    return Counter({(kind, passed): count for kind, passed, count in rows})
