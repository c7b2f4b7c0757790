"""Chooses and fills the page for a visit.

A task's template gets plain strings, never the item, so that it cannot give away the policy
or the right answer.
"""

from typing import Any

from fastapi import Response
from sqlalchemy.orm import Session

from server.reading import service
from server.reading.forms import LONGEST_ANSWER
from server.reading.models import Assignment, Visit, VisitState
from server.reading.places import Shortage, find_shortage
from server.web import form_token, page


def current_page(session: Session, visit: Visit) -> Response:
    if visit.state == VisitState.FINISHED:
        return finished_page(session, visit, returning=False)
    if visit.state == VisitState.DECLINED:
        return _page("declined", visit)
    if visit.state == VisitState.HOLDING and not visit.started_at:
        return _page("instructions", visit, progress=service.progress(session, visit))
    if task := service.current_task(session, visit):
        return task_page(session, visit, task, {}, {})
    shortage = find_shortage(session, visit.reader)
    if visit.state == VisitState.ARRIVED and shortage is None:
        return _page("consent", visit)
    return _page("unavailable", visit, shortage=shortage or Shortage.HELD)


def task_page(
    session: Session, visit: Visit, task: Assignment, typed: dict[str, str], errors: dict[str, str]
) -> Response:
    progress = service.progress(session, visit)
    return _page(
        "task",
        visit,
        422 if errors else 200,
        task=task.token,
        paragraph=task.item.paragraph,
        question=task.item.question.text,
        options=task.item.question.options,
        number=progress.answered + 1,
        total=max(progress.total, progress.answered + 1),
        skips_left=service.skips_left(visit, progress),
        longest_answer=LONGEST_ANSWER,
        typed=typed,
        errors=errors,
    )


def finished_page(session: Session, visit: Visit, *, returning: bool) -> Response:
    return _page(
        "finished",
        visit,
        answered=service.progress(session, visit).answered,
        returning=returning,
        may_visit_again=service.may_visit_again(session, visit),
    )


def _page(name: str, visit: Visit, status: int = 200, **context: Any) -> Response:
    study = visit.reader.study
    return page(
        f"reader/{name}.html",
        status,
        path=study.path,
        design=study.design,
        csrf=form_token(visit.token),
        **context,
    )
