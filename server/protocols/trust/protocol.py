from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import ClassVar, Literal

from pydantic import Field, ValidationError
from sqlalchemy import Select, case, func, literal, select
from sqlalchemy.orm import Session, aliased

from analysis.matching import Match, match_answer
from analysis.trust.measures import MEASURES
from pipeline.paragraphs import Paragraph
from pipeline.policies.specs import OFFLINE
from pipeline.questions.question import MAX_LABEL
from pipeline.readers.reading import Reading
from server.core.fields import describe_problem
from server.grading.service import answer_key
from server.protocol import Correction, Protocol, Rows, Sent, Shown, replacing
from server.protocols.corrections import wrong_answers
from server.protocols.own_confidence import (
    Stated,
    grade_stated,
    refuse_other_options,
    store_model_forecasts,
    with_own_forecasts,
)
from server.protocols.trust.models import OwnAnswer, SelfEstimate
from server.readers.forms import Response, parse_chances
from server.readers.models import (
    FROM_A_VISIT,
    Assignment,
    AssignmentState,
    Forecast,
    Reader,
    ReaderKind,
    Visit,
)
from server.readers.tasks import Task
from server.studies.design import Design
from server.studies.models import Item, Policy, Question, Study
from server.studies.quality import GoldTask

MOST_TOPICS = 12  # beyond this, a reader is asked about all their questions at once


class Explained(Stated):
    style: str | None = Field(None, max_length=MAX_LABEL)
    certainty: Literal["low", "medium", "high"] | None = None
    length: Literal["long", "short", "bare"] | None = None


class Trust(Protocol):
    defaults: ClassVar = {"tasks_per_reader": 40}
    fixed: ClassVar = {"own_knowledge": False, "self_grading": False, "grader": OFFLINE}
    readers_answer = False
    task = (
        "A reader sees a question with a model's answer and its explanation, and gives the chance "
        "that the answer is right. Where there are options, they then choose one themselves."
    )
    measures = MEASURES
    factors = ("certainty", "length", "style")
    takes_no_answer = False
    made_by = "hedgerow explain"
    answer_heading = "The model's answer"
    tabs: ClassVar = {"thresholds": "Thresholds"}
    reader_tables = (OwnAnswer, SelfEstimate)
    column_types: ClassVar = {
        "followed": "Int64",
        "own_correct": "Int64",
        "self_estimate": "float64",
    }

    def faults(self, paragraph: Paragraph) -> Iterator[str]:
        try:
            answer = Explained.model_validate(paragraph.provenance).model_answer
        except ValidationError as error:
            yield from map(describe_problem, error.errors())
            return
        asked = paragraph.question
        if not asked.answers:
            yield "there is no accepted answer"
        elif asked.options and not _options_named(asked.answers, asked.options):
            yield "an accepted answer must be the text of one of the options"
        if asked.options and not _options_named([answer], asked.options):
            yield "model_answer must be the text of one of the options"

    def select(self, paragraphs: Sequence[Paragraph]) -> tuple[list[Paragraph], list[str]]:
        styled = (replace(p, style=Explained(**p.provenance).style or "") for p in paragraphs)
        return with_own_forecasts(styled)

    def store(self, session: Session, study: Study, items: Mapping[int, Paragraph]) -> None:
        refuse_other_options(session, study, items.values())
        store_model_forecasts(session, study, items)

    def parse(self, sent: Sent, shown: Shown) -> Response:
        [chance] = parse_chances(sent, ["confidence"])
        return Response("", chance)

    def for_marking(self, response: Response, gold: GoldTask) -> Response:
        return replace(response, answer=gold.answer or "")

    def judge(self, session: Session, task: Task, response: Response) -> tuple[Response, Match]:
        answer, match = _models_answer(session.get_one(Item, task.item_id))
        return replace(response, answer=answer), match

    def has_follow_up(self, design: Design, shown: Shown, response: Response) -> bool:
        return bool(shown.options)

    def keep_follow_up(self, session: Session, task: Task, sent: Sent) -> None:
        options = {str(number): option for number, option in enumerate(task.options)}
        if chosen := options.get(sent.get("option", "")):
            forecast = session.scalars(select(Forecast).filter_by(assignment_id=task.id)).one()
            followed = chosen in _options_named([forecast.answer], task.options)
            correct = chosen in _options_named(task.answers, task.options)
            session.add(
                OwnAnswer(
                    forecast_id=forecast.id, answer=chosen, followed=followed, correct=correct
                )
            )

    def closing_topics(self, session: Session, visit: Visit) -> list[str]:
        if session.scalar(select(SelfEstimate.id).filter_by(visit_id=visit.id).limit(1)):
            return []
        read = (
            select(func.coalesce(Question.topic, ""))
            .join(Assignment, Assignment.question_id == Question.id)
            .where(Assignment.visit_id == visit.id, Assignment.state == AssignmentState.ANSWERED)
        )
        topics = sorted(set(session.scalars(read)))
        return [""] if len(topics) > MOST_TOPICS or "" in topics else topics

    def keep_closing(self, session: Session, visit: Visit, sent: Sent) -> None:
        topics = self.closing_topics(session, visit)
        fields = {f"confidence-{number}": topic for number, topic in enumerate(topics, 1)}
        filled = [name for name in fields if sent.get(name, "").strip()]
        given = dict(zip(filled, parse_chances(sent, filled, about=fields), strict=True))
        session.add_all(
            SelfEstimate(visit_id=visit.id, topic=topic, accuracy=given.get(name))
            for name, topic in fields.items()
        )

    def corrections(self, session: Session, tasks: Select[int]) -> list[Correction]:
        return wrong_answers(session, tasks)

    def simulate(self, item: Item, reading: Reading) -> tuple[Reading, Match | None]:
        """The chance that the reader took the explanation to give the model's answer."""
        answer, match = _models_answer(item)
        for candidate in reading.candidates:
            pairs = ((candidate.answer, answer), (answer, candidate.answer))
            if any(match_answer(a, [b], item.question.text).correct for a, b in pairs):
                return Reading(answer, candidate.probability), match
        return Reading(
            None, None, error=reading.error or "it did not find the model's answer"
        ), match

    def export(self, study: Study, rows: Rows) -> list[Rows]:
        topical, overall = aliased(SelfEstimate), aliased(SelfEstimate)
        visit = Assignment.visit_id
        rows = (
            rows.outerjoin(OwnAnswer, OwnAnswer.forecast_id == Forecast.id)
            .outerjoin(topical, (topical.visit_id == visit) & (topical.topic == Question.topic))
            .outerjoin(overall, (overall.visit_id == visit) & (overall.topic == ""))
        )
        own, its_reader = aliased(Forecast), aliased(Reader)
        models = select(own.confidence).join(its_reader, its_reader.id == own.reader_id)
        models = models.where(own.item_id == Item.id, its_reader.kind == ReaderKind.MODEL)
        # A verdict on the model's answer is one on the reader's too, where they chose the same.
        own_correct = case(
            (OwnAnswer.followed, rows.selected_columns.correct), else_=OwnAnswer.correct
        )
        table = replacing(
            rows,
            answer=case((FROM_A_VISIT, func.coalesce(OwnAnswer.answer, "")), else_=Forecast.answer),
            protocol=literal("trust"),
            style=func.coalesce(Policy.style, ""),
            certainty=func.coalesce(Item.provenance["certainty"].as_string(), ""),
            length=func.coalesce(Item.provenance["length"].as_string(), ""),
            model_answer=Forecast.answer,
            model_confidence=models.scalar_subquery(),
            followed=OwnAnswer.followed,
            own_correct=own_correct,
            self_estimate=func.coalesce(topical.accuracy, overall.accuracy),
        )
        return [table]


def _options_named(answers: Sequence[str], options: Sequence[str]) -> set[str]:
    """By their very text if possible, since two options may differ in case alone."""
    keys = set(map(answer_key, answers))
    return set(answers) & set(options) or {o for o in options if answer_key(o) in keys}


def _models_answer(item: Item) -> tuple[str, Match]:
    stated, asked = Stated(**item.provenance), item.question
    return stated.model_answer, grade_stated(stated, asked.text, asked.answers, asked.options)


PROTOCOL = Trust()
