"""Chooses and fills the page for a visit.

A task's template gets plain strings, never the item or the gold task, so that it cannot give away
the policy, the right answer or a check.
"""

from typing import Any

from fastapi import Response
from sqlalchemy import select
from sqlalchemy.orm import Session

from server.core.web import form_token, page
from server.protocol import Protocol, Sent, protocol_of
from server.questionnaires.forms import number_wanted, numbered
from server.questionnaires.service import design_seen
from server.readers.models import TRAINING, ReaderKind, TaskKind, Visit, VisitState
from server.readers.tasks import Task, current_task, progress
from server.reading import debrief
from server.reading.gold_tasks import choices, training_step, tries_failed
from server.reading.models import GoldResult
from server.reading.places import Shortage, find_shortage
from server.reading.service import last_finished, may_visit_again, page_due
from server.recruitment.arrivals import may_type_id
from server.recruitment.exits import Outcome, way_out
from server.studies.models import study_path
from server.studies.questionnaires import Part


def current_page(
    session: Session, visit: Visit, *, returning: bool = False, **extra: Any
) -> Response:
    """`extra` goes to whichever template it is."""

    def show(name: str, outcome: Outcome | None = None, **context: Any) -> Response:
        way = outcome and way_out(session, visit.reader, outcome)
        context["has_debrief"] = debrief.may_read(session, visit)
        return reader_page(name, visit, way=way, **context | extra)

    # Whoever has finished keeps their code, and may withdraw, until they begin again.
    if earlier := not visit.consented_at and last_finished(session, visit):
        extra["may_leave"] = True
        if visit.state == VisitState.ARRIVED and may_visit_again(session, earlier):
            return show("consent", "completed")
        return current_page(session, earlier, returning=True)

    match due := page_due(session, visit):
        case "closing":
            return closing_page(session, visit, {}, {}, **extra)
        case "before" | "after" if visit.state != VisitState.WAITING:
            return questionnaire_page(session, visit, due, {}, {}, **extra)
        case "debrief":
            return debrief_page(session, visit, **extra)

    match visit.state:
        case VisitState.FINISHED:
            return show(
                "finished",
                "completed",
                answered=progress(session, visit).answered,
                returning=returning,
                again=may_visit_again(session, visit),
                may_switch=returning and may_type_id(visit.reader.study.design),
            )
        case VisitState.WITHDRAWN:
            outcome: Outcome = "completed" if visit.finished_at else "withdrew"
            return show("withdrawn", outcome, receipt=visit.reader.name, took_part=visit.briefed_at)
        case VisitState.DECLINED:
            return show("declined", "no_consent")
        case VisitState.NOT_QUALIFIED:
            return show("not_qualified", "not_qualified")
        case VisitState.TRAINING if not visit.briefed_at:
            return show("instructions", tasks=None)
        case VisitState.HOLDING if not visit.started_at:
            name = "ready" if visit.briefed_at else "instructions"
            return show(name, tasks=progress(session, visit).total)
        case VisitState.TRAINING | VisitState.HOLDING:
            if task := current_task(session, visit.reader.study.slug, visit.token):
                return task_page(session, task, visit.client.browser, **extra)

    shortage = find_shortage(session, visit.reader, visit.client.address)
    if visit.state == VisitState.ARRIVED and shortage is None:
        return show("consent")
    answered = progress(session, visit).answered
    return show("unavailable", "no_tasks", shortage=shortage or Shortage.HELD, answered=answered)


def task_page(
    session: Session,
    task: Task,
    browser: str | None,
    typed: Sent | None = None,
    errors: Sent | None = None,
    **extra: Any,
) -> Response:
    """The task's form or, once its forecast is locked, the page that follows it."""
    protocol = protocol_of(task.design)
    if task.kind in TRAINING:
        label, skips = task.kind.capitalize(), 0
        number, total = training_step(session, task)
    else:
        label, skips = "Task", task.skips_left
        number = task.answered + (not task.in_review)
        total = max(task.answered + task.held, number)

    context: dict[str, Any] = {}
    if not task.in_review:
        name, context = "task", {"typed": typed or {}, "errors": errors or {}}
        if task.gold and task.kind == TaskKind.QUALIFICATION:
            context["last_try"] = tries_failed(session, task) > 0
            if task.design.multiple_choice:
                context["choices"] = choices(task.gold, task.design)
    elif task.browser != browser:
        name = "answered_elsewhere"
    elif task.kind in TRAINING:
        result = session.scalars(select(GoldResult).filter_by(assignment_id=task.id)).one()
        name, context = "feedback", {"gold": task.gold, "result": result}
    else:
        name, context = "follow_up", {"told": protocol.follow_up(session, task)}
    return page(
        f"reader/{name}.html",
        422 if errors else 200,
        path=study_path(task.slug),
        design=task.design,
        csrf=form_token(task.visit_token),
        may_leave=True,
        preview_of=task.study_id if task.reader_kind == ReaderKind.PREVIEW else None,
        task=task.token,
        shown=protocol.show(session, task),
        label=label,
        number=number,
        total=total,
        skips_left=skips,
        **context | extra,
    )


def closing_page(
    session: Session, visit: Visit, typed: Sent, errors: Sent, **extra: Any
) -> Response:
    topics = _protocol(visit).closing_topics(session, visit)
    status = 422 if errors else 200
    return reader_page("closing", visit, status, topics=topics, typed=typed, errors=errors, **extra)


def questionnaire_page(
    session: Session, visit: Visit, part: Part, typed: Sent, errors: Sent, **extra: Any
) -> Response:
    questions = numbered(design_seen(session, visit).questionnaires.of(part))
    extra |= {"part": part, "questions": questions, "number_wanted": number_wanted}
    status = 422 if errors else 200
    return reader_page("questionnaire", visit, status, typed=typed, errors=errors, **extra)


def debrief_page(session: Session, visit: Visit, **extra: Any) -> Response:
    extra |= {"finished": visit.finished_at, "seen": visit.debriefed_at}
    return reader_page("debrief", visit, corrections=debrief.corrections(session, visit), **extra)


def reader_page(name: str, visit: Visit, status: int = 200, **context: Any) -> Response:
    study = visit.reader.study
    context.setdefault("may_leave", bool(visit.consented_at) and not visit.reader.withdrawn_at)
    return page(
        f"reader/{name}.html",
        status,
        path=study.path,
        design=study.design,
        csrf=form_token(visit.token),
        preview_of=study.id if visit.reader.kind == ReaderKind.PREVIEW else None,
        **context,
    )


def _protocol(visit: Visit) -> Protocol:
    return protocol_of(visit.reader.study.design)
