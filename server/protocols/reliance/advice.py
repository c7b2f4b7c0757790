"""Which answer a paragraph advises, and whether it is right.

The file may say. Otherwise the rules read it at once, and the study's first simulated reader
when the worker gets to it. What a coordinator enters stands over all of these.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from string import ascii_uppercase
from typing import NamedTuple

from pydantic import AliasChoices, BaseModel, Field, ValidationInfo, field_validator
from sqlalchemy import ColumnElement, select, update
from sqlalchemy.orm import Session

from analysis.matching import Match, normalize, same_answer
from pipeline.catalog.readers import load_reader
from pipeline.paragraphs import Paragraph
from pipeline.policies.specs import OFFLINE
from pipeline.questions.question import MAX_ANSWER, Question
from pipeline.readers.labels import with_options, without_letter
from server.batches.items import as_source
from server.core.translation import ENGLISH, Translation
from server.grading.language import match_typed
from server.grading.models import SideAnswer
from server.grading.service import CHOSEN, GIVEN, add_side_answers, answer_key, side_correct
from server.studies.models import KEPT, Batch, Item, Study


class Origin(StrEnum):
    FILE = "file"
    RULES = "rules"
    READER = "simulated reader"
    STAFF = "staff"


# Conditions on SideAnswer. The last also needs its Item.
IS_ADVICE = SideAnswer.assignment_id.is_(None) & ~SideAnswer.replaced
IS_MISSING = (SideAnswer.answer == "") & (SideAnswer.origin != Origin.STAFF)
IS_WRONG = (SideAnswer.answer != "") & ~side_correct(SideAnswer)


_MISSING = ("NA", "N/A", "#N/A", "NaN", "nan")  # as R, Excel and pandas write an empty cell


class Stated(BaseModel, str_strip_whitespace=True, coerce_numbers_to_str=True):
    answer: str | None = Field(
        None, max_length=MAX_ANSWER, validation_alias=AliasChoices("advice_answer", "model_answer")
    )
    correct: bool | None = Field(
        None, validation_alias=AliasChoices("advice_correct", "model_correct")
    )

    @field_validator("answer", "correct", mode="before")
    @classmethod
    def _as_saved(cls, cell: object, info: ValidationInfo) -> object:
        if cell in _MISSING:
            return None
        is_outcome = info.field_name == "correct" and isinstance(cell, str)
        return str(cell).strip().removesuffix(".0") if is_outcome else cell


class Advice(NamedTuple):
    answer: str  # empty: none was found
    match: Match
    origin: Origin


@dataclass(frozen=True, kw_only=True)
class Advised(Paragraph):
    advice: Advice


def advised(paragraph: Paragraph) -> Advised:
    if isinstance(paragraph, Advised):
        return paragraph
    asked, stated = paragraph.question, _stated(paragraph.text, paragraph.provenance)
    if stated.answer:
        advice = _graded(asked, stated.answer, Origin.FILE, stated.correct)
    else:
        question = with_options(asked.question, asked.options)
        [reading] = load_reader(OFFLINE).read([(question, paragraph.text)])
        advice = _graded(asked, reading.answer or "", Origin.RULES, stated.correct)
    return Advised(**vars(paragraph), advice=advice)


def store_advice(session: Session, advice: Mapping[int, Advice]) -> None:
    """By item id."""
    rows = [
        ({"item_id": item, "answer": own.answer, "origin": own.origin}, own.match)
        for item, own in advice.items()
    ]
    add_side_answers(session, rows)


def regrade(session: Session, study: Study, *among: ColumnElement[bool]) -> None:
    """Advice is first graded as English, since a file is read before the language is chosen."""
    if (translation := study.design.translation).english:
        return
    typed = select(Item, SideAnswer).join(SideAnswer).where(IS_ADVICE, SideAnswer.reason != CHOSEN)
    typed = typed.where(Item.batch_id.in_(batch.id for batch in study.batches), KEPT, *among)
    for item, side in session.execute(typed.where(SideAnswer.answer != "")).all():
        due = _read_as(item, side.answer, Origin(side.origin), translation)
        if (due.match.correct, due.match.doubtful) != (side.correct, side.doubtful):
            _replace(session, item, due)


def keep_readings(session: Session, answers: Mapping[Item, str]) -> None:
    """A simulated reader's answers replace the rules'."""
    by_rules = select(SideAnswer.item_id).where(IS_ADVICE, SideAnswer.origin == Origin.RULES)
    due = set(session.scalars(by_rules.where(SideAnswer.item_id.in_(i.id for i in answers))))
    for item, answer in answers.items():
        if item.id in due:
            replace_advice(session, item, answer, Origin.READER)


def replace_advice(session: Session, item: Item, answer: str, origin: Origin) -> None:
    translation = session.get_one(Batch, item.batch_id).study.design.translation
    _replace(session, item, _read_as(item, answer, origin, translation))


def _read_as(item: Item, answer: str, origin: Origin, translation: Translation) -> Advice:
    known = None if origin == Origin.STAFF else _stated(item.paragraph, item.provenance).correct
    return _graded(as_source(item.question), answer, origin, known, translation)


def _replace(session: Session, item: Item, advice: Advice) -> None:
    earlier = update(SideAnswer).where(IS_ADVICE, SideAnswer.item_id == item.id)
    session.execute(earlier.values(replaced=True))
    store_advice(session, {item.id: advice})


def option_named(answer: str, options: Sequence[str]) -> str | None:
    """By its very text if possible, since two options may differ in case alone."""
    for found in (
        [option for option in options if option.split() == answer.split()],
        [option for option in options if answer_key(option) == answer_key(answer)],
    ):
        if len(set(found)) == 1:
            return found[0]
    return None


def option_meant(answer: str, options: Sequence[str]) -> str | None:
    """By its text, or else by its letter."""
    lettered = dict(zip(ascii_uppercase, options, strict=False))
    meant = lettered.get(answer.upper()) or without_letter(answer, lettered)
    return option_named(answer, options) or option_named(meant, options)


def grade(
    answer: str,
    question: str,
    accepted: Sequence[str],
    options: Sequence[str],
    translation: Translation,
) -> Match:
    if answer not in options:
        return match_typed(answer, accepted, question, translation)
    right = answer in {option_named(text, options) for text in accepted}
    return Match(right, doubtful=False, rule=CHOSEN)


def _stated(text: str, provenance: Mapping[str, object]) -> Stated:
    """After a correction, the file is believed only while the text still names its answer."""
    stated = Stated.model_validate(provenance)
    named = stated.answer and normalize(stated.answer) in normalize(text)
    return stated if named or not provenance.get("corrected") else Stated.model_validate({})


def _graded(
    asked: Question,
    answer: str,
    origin: Origin,
    known: bool | None,
    translation: Translation = ENGLISH,
) -> Advice:
    """`known` is the file's word on whether the advice is right."""
    if answer and asked.options:
        alike = [option for option in asked.options if same_answer(answer, option, asked.question)]
        answer = option_meant(answer, asked.options) or (alike[0] if len(alike) == 1 else "")
    match = grade(answer, asked.question, asked.answers, asked.options, translation)
    if known is None or (answer and match.correct == known):
        return Advice(answer, match if known is None else Match(known, False, GIVEN), origin)
    if origin == Origin.FILE:  # Readers who give this answer would be graded otherwise.
        return Advice(answer, Match(known, doubtful=True, rule=GIVEN), origin)
    if known:
        return _graded(asked, right_answer(asked.answers, asked.options), Origin.FILE, known)
    return Advice("", Match(False, doubtful=False, rule=GIVEN), origin)  # it was misread


def right_answer(accepted: Sequence[str], options: Sequence[str]) -> str:
    return next(filter(None, (option_named(text, options) for text in accepted)), accepted[0])
