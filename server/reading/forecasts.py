"""From a task's form to the database: `judge` it with no lock held, then `store` it."""

from typing import Any, NamedTuple

from sqlalchemy import bindparam, func, select, update
from sqlalchemy.orm import Session

from analysis.matching import Match
from server.core.columns import UTCTime, now
from server.core.database import connection_of
from server.grading.models import SideAnswer
from server.grading.service import add_graded, add_side_answers
from server.protocol import Sent, Shown, protocol_of
from server.readers.forms import FormError, Response, with_signals
from server.readers.models import (
    Assignment,
    AssignmentState,
    Client,
    Forecast,
    TaskKind,
    Visit,
    VisitState,
)
from server.readers.tasks import UNANSWERED, Task, find_shown_task, first_unfinished
from server.reading import gold_tasks, places
from server.reading.models import GoldResult
from server.reading.service import after_answer
from server.studies.models import Item

_LOCK_AND_EXTEND = update(Visit).where(Visit.id == bindparam("row")).returning(Visit.state)
_CHANGE_TASK = update(Assignment).where(
    Assignment.id == bindparam("row"), Assignment.state == bindparam("was")
)
_WITHDRAWN = select(Item.id).where(
    Item.id == Assignment.item_id, Item.withdrawn_reason.is_not(None)
)
_SHOW_NEXT = (
    update(Assignment)
    .where(Assignment.id == first_unfinished(bindparam("visit")), ~_WITHDRAWN.exists())
    .values(shown_at=func.coalesce(Assignment.shown_at, bindparam("moment", type_=UTCTime)))
)


class Judged(NamedTuple):
    shown: Shown
    response: Response
    match: Match  # of a gold task: whether it was passed


def judge(session: Session, task: Task, sent: Sent) -> Judged | None:
    """None if this form was stored before. Raises FormError."""
    shown = protocol_of(task.design).show(session, task)
    if task.state not in UNANSWERED or sent.get("stage", "") != shown.stage:
        return None
    return _judge(session, task, shown, sent)


def is_as_stored(session: Session, task: Task, sent: Sent) -> bool:
    """Whether a form that came too late says the same as the one that was kept."""
    shown = protocol_of(task.design).show(session, task)
    try:
        response = _judge(session, task, shown, sent).response
    except FormError:
        return False
    stage = sent.get("stage", "")
    table = SideAnswer if stage else GoldResult if task.gold else Forecast
    kept = select(table.answer, table.confidence).filter_by(assignment_id=task.id)
    if stage:
        kept = kept.filter_by(origin=stage.replace("\0", ""))
    return session.execute(kept).first() == (response.answer, response.confidence)


def _judge(session: Session, task: Task, shown: Shown, sent: Sent) -> Judged:
    protocol = protocol_of(task.design)
    response = with_signals(protocol.parse(sent, shown), sent)
    if task.gold is None:
        return Judged(shown, *protocol.judge(session, task, response))
    response = protocol.for_marking(response, task.gold)
    return Judged(shown, response, gold_tasks.mark(task.gold, response, task.design.quality))


def store(session: Session, task: Task, judged: Judged, client: Client) -> bool:
    """Keep a forecast and bring up the reader's next page. False if another request was first."""
    connection, protocol = connection_of(session), protocol_of(task.design)
    shown, response, match = judged
    hold = {"row": task.visit_id, "expires_at": places.hold_until(task.design)}
    visit_state = connection.scalar(_LOCK_AND_EXTEND, hold)
    if shown.stage:
        return _store_stage(session, task, judged)
    # Checks are followed up too, or the missing page would give them away.
    followed_up = bool(task.started_at) and protocol.has_follow_up(task.design, shown, response)
    hinted = task.kind == TaskKind.QUALIFICATION and not match.correct
    in_review = task.kind == TaskKind.PRACTICE or hinted or followed_up
    answered = {
        "row": task.id,
        "state": AssignmentState.ANSWERED,
        "browser": client.browser,
        "in_review": in_review and visit_state != VisitState.FINISHED,
    }
    for was in UNANSWERED:
        if connection.execute(_CHANGE_TASK, answered | {"was": was}).rowcount:
            break
    else:
        return False

    if task.gold:
        gold_tasks.add_result(session, task.id, response, passed=match.correct)
    else:
        [forecast_id] = add_graded(session, [(_forecast(task, response), match)])
        protocol.keep(session, task, forecast_id, response)

    on_time = was == AssignmentState.HELD and visit_state == VisitState.HOLDING
    following = {"visit": task.visit_id, "moment": now()}
    if not (on_time and connection.execute(_SHOW_NEXT, following).rowcount):
        visit = session.get_one(Visit, task.visit_id)
        visit.client = client
        after_answer(session, visit, task, late=was == AssignmentState.RELEASED)
    return True


def _store_stage(session: Session, task: Task, judged: Judged) -> bool:
    protocol = protocol_of(task.design)
    # Read again, now that the visit is locked.
    fresh = find_shown_task(session, task.slug, task.visit_token, task.token)
    if not (fresh and fresh.state in UNANSWERED and protocol.show(session, fresh) == judged.shown):
        return False
    reply = _reply(fresh, judged.response) | {"origin": judged.shown.stage}
    add_side_answers(session, [(reply, judged.match)])
    restarted = {"row": task.id, "was": fresh.state, "shown_at": now()}  # each stage is timed
    connection_of(session).execute(_CHANGE_TASK, restarted)
    return True


def _reply(task: Task, response: Response) -> dict[str, Any]:
    return {
        "item_id": task.item_id,
        "assignment_id": task.id,
        "answer": response.answer,
        "confidence": response.confidence,
        "seconds": task.seconds_shown,
        "pasted": response.pasted,
        "seconds_away": response.seconds_away,
    }


def _forecast(task: Task, response: Response) -> dict[str, Any]:
    return _reply(task, response) | {
        "reader_id": task.reader_id,
        "design_version": task.design_version or 1,
        "in_paragraph": response.in_paragraph,
    }
