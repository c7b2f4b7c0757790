"""A policy's own answer and confidence, which a paragraph row may carry."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, Field, ValidationError
from sqlalchemy import select
from sqlalchemy.orm import Session

from analysis.matching import Match, match_answer
from pipeline.paragraphs import Paragraph
from pipeline.questions.question import MAX_ANSWER
from server.core.errors import ConflictError
from server.core.fields import decimal_comma, describe_problem
from server.grading.service import GIVEN, add_graded, reject_wrong_option
from server.readers.models import ReaderKind
from server.readers.service import standing_reader
from server.studies.models import Question, Study

READER = "model"


class Stated(BaseModel, str_strip_whitespace=True, coerce_numbers_to_str=True):
    model_answer: str = Field(min_length=1, max_length=MAX_ANSWER)
    model_confidence: Annotated[float, BeforeValidator(decimal_comma)] = Field(ge=0, le=1)
    model_correct: bool | None = None


@dataclass(frozen=True, kw_only=True)
class _Answered(Paragraph):
    stated: Stated
    match: Match


def with_own_forecasts(paragraphs: Iterable[Paragraph]) -> tuple[list[Paragraph], list[str]]:
    """Grades the models' answers, and notes faults: one costs the model's forecast, not the row."""
    graded, faults = [], []
    for p in paragraphs:
        try:
            if "model_answer" in p.provenance and not isinstance(p, _Answered):
                stated, asked = Stated.model_validate(p.provenance), p.question
                match = grade_stated(stated, asked.question, asked.answers, asked.options)
                p = _Answered(**vars(p), stated=stated, match=match)
        except ValidationError as error:
            faults.append(f"question '{p.question.id}', {describe_problem(error.errors()[0])}")
        graded.append(p)
    count = f"Paragraphs that get no forecast of kind model: {len(faults):,}."
    return graded, [f"{count} In the first, for {fault}." for fault in faults[:1]]


def store_model_forecasts(session: Session, study: Study, items: Mapping[int, Paragraph]) -> None:
    """Give each item that states them a graded forecast of the kind `model`."""
    checked = zip(items, with_own_forecasts(items.values())[0], strict=True)
    if answered := {item: p for item, p in checked if isinstance(p, _Answered)}:
        reader_id = standing_reader(session, study.id, ReaderKind.MODEL, READER)
        shared = {"reader_id": reader_id, "design_version": study.design_version}
        graded = []
        for item, p in answered.items():
            own = {"answer": p.stated.model_answer, "confidence": p.stated.model_confidence}
            graded.append(({"item_id": item, **own, **shared}, p.match))
        add_graded(session, graded)


def refuse_other_options(session: Session, study: Study, paragraphs: Iterable[Paragraph]) -> None:
    """A model's answer must be one that readers can choose."""
    stored = select(Question.key, Question.options).filter_by(study_id=study.id)
    options = dict(session.execute(stored).all())
    for paragraph in paragraphs:
        if set((asked := paragraph.question).options) != set(options[asked.id]):
            raise ConflictError(
                f"Question '{asked.id}' comes with two sets of options, and readers would "
                "see only the first. Give each set a question_id of its own."
            )


def grade_stated(
    stated: Stated, question: str, accepted: Sequence[str], options: Sequence[str]
) -> Match:
    if stated.model_correct is not None:
        return Match(stated.model_correct, doubtful=False, rule=GIVEN)
    # Options may differ in case alone, as genotypes do, which the grader would pass over.
    if stated.model_answer in options and set(accepted) & set(options):
        right = stated.model_answer in accepted
        return Match(right, doubtful=False, rule="exact" if right else "another option")
    match = match_answer(stated.model_answer, accepted, question)
    return reject_wrong_option(match, stated.model_answer, accepted, options)
