from typing import Annotated

from fastapi import APIRouter, Query, Response

from server.core.fields import RowIdField, Section
from server.core.forms import Done, one_for_each
from server.core.lists import PAGE_SIZE, Listed, ListQuery, Paged
from server.grading import queue
from server.staff.access import Managing
from server.staff.pages import study_page

api = APIRouter(prefix="/studies/{study_id}", tags=["grading"])
pages = APIRouter(prefix="/studies/{study_id}")


class NewVerdict(Section):
    forecast: RowIdField
    correct: bool
    side: bool = False


@api.get("/answers")
def list_answers(access: Managing, query: Listed, waiting: bool = False) -> Paged[queue.Case]:
    """Distinct answers; with `waiting`, the doubtful and disputed ones that lack a verdict."""
    with access.read() as (session, study):
        return queue.list_cases(session, study, query, waiting=waiting)


@api.post("/verdicts")
@one_for_each("forecast")
def give_verdict(access: Managing, verdict: NewVerdict) -> Done:
    """Grade an answer for everyone in the study who gave it, or gives it later."""
    word = "right" if verdict.correct else "wrong"
    with access.change() as (session, study):
        question = queue.give_verdict(
            session,
            study,
            verdict.forecast,
            access.actor.id,
            correct=verdict.correct,
            side=verdict.side,
        )
        which = f"{'side ' * verdict.side}answer {verdict.forecast}"
        access.record(session, f"Graded {which} to {question.key} as {word}")
    return Done(message=f"Graded as {word}. You can change that under All answers.")


@pages.get("/grading")
def queue_page(access: Managing, passed: Annotated[int, Query(ge=0, le=10**6)] = 0) -> Response:
    """`passed` counts the cases that the grader has put off."""
    page, place = divmod(passed, PAGE_SIZE)
    cases = list_answers(access, ListQuery(page=page + 1), waiting=True)
    case = cases.rows[place] if place < len(cases.rows) else None
    return study_page(access, "grading", case=case, waiting=cases.total, passed=passed)


@pages.get("/grading/answers")
def answers_page(access: Managing, query: Listed) -> Response:
    with access.read() as (session, study):
        first = queue.list_first_cases(session, study, query)
    cases = first or list_answers(access, query)
    return study_page(access, "answers", cases=cases, at_least=first is not None)
