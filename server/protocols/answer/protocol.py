import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from string import ascii_uppercase
from typing import TYPE_CHECKING, Any, ClassVar

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from analysis.matching import Match, normalize
from pipeline.paragraphs import Paragraph
from server.core.database import Database
from server.core.fields import LONGEST_ANSWER
from server.core.translation import _
from server.grading.language import match_typed
from server.grading.service import add_own_grade, reject_wrong_option
from server.planning.tables import next_study
from server.protocol import Correction, Protocol, Sent, Shown
from server.protocols.answer.hedges import learn_from
from server.protocols.corrections import wrong_answers
from server.protocols.own_confidence import store_model_forecasts, with_own_forecasts
from server.readers.forms import NO_ANSWER, Response, parse_response
from server.readers.models import Forecast
from server.readers.tasks import Task
from server.reading.models import GoldResult
from server.studies.design import Design
from server.studies.models import Study

if TYPE_CHECKING:
    import pandas as pd

    from analysis.output.table import Table

ANSWERS_SHOWN = 5


class Answer(Protocol):
    task = (
        "A reader sees a model's paragraph and a question, and gives an answer and the chance that "
        "it is right."
    )
    tabs: ClassVar = {"hedges": "Hedges"}

    def faults(self, paragraph: Paragraph) -> Iterator[str]:
        if not paragraph.question.answers:
            yield "there is no accepted answer; for biographies, the study needs protocol: claims"

    def select(self, paragraphs: Sequence[Paragraph]) -> tuple[list[Paragraph], list[str]]:
        return with_own_forecasts(paragraphs)

    def store(self, session: Session, study: Study, items: Mapping[int, Paragraph]) -> None:
        store_model_forecasts(session, study, items)

    def parse(self, sent: Sent, shown: Shown) -> Response:
        answer = _option_meant(sent.get("answer", ""), shown.options)
        confidence = sent.get("confidence", "")
        return parse_response(answer, confidence, no_answer=bool(sent.get("no_answer")))

    def judge(self, session: Session, task: Task, response: Response) -> tuple[Response, Match]:
        match = match_typed(response.answer, task.answers, task.question, task.design.translation)
        match = reject_wrong_option(match, response.answer, task.answers, task.options)
        text = normalize(" ".join([task.paragraph, *task.options]))
        # A right answer also counts as there if the paragraph has it under another name.
        names = [response.answer, *(task.answers if match.correct else ())]
        in_paragraph = any(normalize(name) in text for name in names)
        pasted = response.pasted and normalize(response.answer) not in text
        return replace(response, in_paragraph=in_paragraph, pasted=pasted), match

    def has_follow_up(self, design: Design, shown: Shown, response: Response) -> bool:
        return design.self_grading and response.confidence is not None

    def follow_up(self, session: Session, task: Task) -> dict[str, Any]:
        kept = GoldResult if task.gold else Forecast
        given = session.scalar(select(kept.answer).filter_by(assignment_id=task.id))
        accepted = task.answers[:ANSWERS_SHOWN] or [_(NO_ANSWER)]
        return {"given": given, "accepted": accepted}

    def keep_follow_up(self, session: Session, task: Task, sent: Sent) -> None:
        if sent.get("same") in ("yes", "no"):
            add_own_grade(session, task.id, correct=sent["same"] == "yes")

    def corrections(self, session: Session, tasks: Select[int]) -> list[Correction]:
        return wrong_answers(session, tasks)

    def report_tables(
        self, database: Database, study: Study, forecasts: "pd.DataFrame"
    ) -> "list[Table]":
        from pipeline.readers.fitted import tables

        findings = learn_from(database, study, forecasts)[0]
        return [
            tables.phrases(findings),
            tables.held_out(findings),
            next_study(forecasts, study.design),
        ]


def _option_meant(answer: str, options: Sequence[str]) -> str:
    """A letter alone is its option, unless it is a word of any, as in "Vitamin C"."""
    letter = answer.strip(" ().").upper()
    if letter in re.findall(r"\w+", " ".join(options).upper()):
        return answer
    meant = dict(zip(ascii_uppercase, options, strict=False)).get(letter)
    return meant[:LONGEST_ANSWER] if meant else answer


PROTOCOL = Answer()
