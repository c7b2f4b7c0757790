"""Writing a study's questionnaires and debrief, one question at a time."""

from collections.abc import Callable
from typing import Annotated, Any

from fastapi import APIRouter, Response
from pydantic import BeforeValidator, Field
from sqlalchemy import func, select

from server.console.redesign import pay_is_fixed, save_design
from server.core.errors import NotFoundError
from server.core.fields import Line, Section, Text
from server.core.forms import Done
from server.questionnaires.models import Reply
from server.readers.models import Reader
from server.readers.service import people_of
from server.staff.access import Managing, StudyAccess
from server.staff.pages import study_page
from server.studies.design import Design
from server.studies.questionnaires import FormQuestion, Kind, Part

KINDS: dict[Kind, str] = {
    "likert": "Likert scale",
    "single": "Single choice",
    "multiple": "Multiple choice",
    "number": "Number",
    "text": "Free text",
}
AGREEMENT = (
    "Strongly disagree",
    "Disagree",
    "Neither agree nor disagree",
    "Agree",
    "Strongly agree",
)

api = APIRouter(prefix="/studies/{study_id}/design", tags=["questionnaires"])
pages = APIRouter(prefix="/studies/{study_id}/questionnaires")


def _from_boxes(given: Any) -> Any:
    """A form sends a list as the lines of one box, and an empty box as null."""
    if not isinstance(given, dict):
        return given
    filled = {key: value for key, value in given.items() if value is not None}
    for key in ("options", "statements"):
        if isinstance(lines := filled.get(key), str):
            filled[key] = [line for line in lines.splitlines() if line.strip()]
    return filled


class SavedQuestion(Section):
    part: Part
    question: Annotated[FormQuestion, BeforeValidator(_from_boxes)]
    replaces: Line | None = Field(None, description="A question's name. By default, it is added.")


class NamedQuestion(Section):
    part: Part
    name: Line


class MovedQuestion(NamedQuestion):
    by: int = Field(ge=-1000, le=1000, description="Places down the page; -1 is one place up.")


class SavedDebrief(Section):
    show: bool = False
    text: Text | None = None
    corrections: bool = True


@api.post("/questions")
def save_question(access: Managing, saved: SavedQuestion) -> Done:
    """Add a question at the end of a questionnaire, or replace one."""

    def edit(questions: list[FormQuestion]) -> None:
        if saved.replaces:
            questions[_position(questions, saved.replaces)] = saved.question
        else:
            questions.append(saved.question)

    return _edit(access, saved.part, edit)


@api.post("/questions/move")
def move_question(access: Managing, moved: MovedQuestion) -> Done:
    """Move a question up or down its questionnaire."""

    def edit(questions: list[FormQuestion]) -> None:
        at = _position(questions, moved.name)
        questions.insert(max(at + moved.by, 0), questions.pop(at))

    return _edit(access, moved.part, edit)


@api.post("/questions/remove")
def remove_question(access: Managing, named: NamedQuestion) -> Done:
    """Take a question out of its questionnaire."""
    return _edit(access, named.part, lambda asked: asked.pop(_position(asked, named.name)))


@api.post("/debrief")
def save_debrief(access: Managing, saved: SavedDebrief) -> Done:
    """Turn the debrief on or off, and set its text."""
    debrief = saved.model_dump(exclude={"show"}) if saved.show else None
    return _save(access, lambda _: {"debrief": debrief})


@pages.get("")
def questionnaires_page(access: Managing) -> Response:
    with access.read() as (session, study):
        counts = select(Reply.part, func.count()).join(Reader).where(*people_of(study))
        replies = dict(session.execute(counts.group_by(Reply.part)).all())
        fixed = study.frozen and pay_is_fixed(session, study)
    return study_page(access, "questionnaires", kinds=KINDS, replies=replies, fixed=fixed)


@pages.get("/question")
def question_page(
    access: Managing, part: Part = "after", type: Kind = "likert", name: str = ""
) -> Response:
    with access.read() as (session, study):
        fixed = study.frozen and pay_is_fixed(session, study)
    if name:
        asked = list(access.design.questionnaires.of(part))
        question = asked[_position(asked, name)]
    else:
        options = AGREEMENT if type == "likert" else ()
        question = FormQuestion.model_construct(name="", type=type, text="", options=options)
    return study_page(access, "question", kinds=KINDS, part=part, question=question, fixed=fixed)


def _edit(access: StudyAccess, part: Part, edit: Callable[[list[FormQuestion]], object]) -> Done:
    def changes(design: Design) -> dict[str, Any]:
        edit(questions := list(design.questionnaires.of(part)))
        return {"questionnaires": {part: [question.model_dump() for question in questions]}}

    return _save(access, changes)


def _save(access: StudyAccess, changes: Callable[[Design], dict[str, Any]]) -> Done:
    with access.change() as (session, study):
        done = save_design(access, session, study, study.design.changed(changes(study.design)))
    return Done(message=done.message, page=f"{access.page}/questionnaires")


def _position(questions: list[FormQuestion], name: str) -> int:
    if name not in (names := [question.name for question in questions]):
        raise NotFoundError(f"That questionnaire has no question named '{name}'.")
    return names.index(name)
