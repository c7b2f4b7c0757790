"""Answers for a person to grade. Nothing here reads a policy or a paragraph."""

from pydantic import BaseModel, Field
from sqlalchemy import Select, false, func, select, text, union, union_all
from sqlalchemy.orm import Session

from server.core.columns import is_one_of
from server.core.errors import NotFoundError
from server.core.lists import PAGE_SIZE, ListQuery, Paged, count_rows, matching, paged
from server.grading.models import Grade, SideAnswer, Verdict
from server.grading.service import (
    AUTO_GRADE,
    DISPUTED,
    OWN_GRADE,
    SIDE_COUNTS,
    UNSETTLED,
    AutoGrade,
    OwnGrade,
    side_unsettled,
    staff_verdict,
)
from server.readers.models import FROM_A_VISIT, Forecast, Reader, ReaderKind
from server.readers.service import people_of
from server.studies.models import KEPT, Item, Question, Study

GRADED = (ReaderKind.HUMAN, ReaderKind.SIMULATED, ReaderKind.MODEL)
IS_DOUBTFUL = text("doubtful")  # as the partial index words it, or SQLite will not use that
MOST_COUNTED = 50_000  # forecasts by people; counting the different answers in more is slow
FIRST_QUESTIONS = 1000
LONGEST_QUEUE_COUNTED = 2000


class Case(BaseModel):
    """One answer to one question, however many gave it."""

    forecast: int = Field(description="One of the forecasts with this answer; a verdict names it.")
    side: bool = Field(
        False,
        description="No forecast has this answer, only a first stage or a paragraph. `forecast` "
        "is then that one's id, and a verdict sends `side` too.",
    )
    question: str
    accepted: list[str]
    answer: str
    times: int
    automatic: bool
    disputed: bool = Field(description="A reader's own grade differs from the automatic one.")
    verdict: bool | None


def list_cases(session: Session, study: Study, query: ListQuery, *, waiting: bool) -> Paged[Case]:
    """Simulated readers' sure answers are many, so only a search brings them in."""
    answers = _waiting(study) if waiting else _answers(study)
    sides = _sides(study, waiting=waiting).where(matching(query, Question.text, SideAnswer.answer))
    if query.words:
        answers = answers.join(Question, Question.id == Item.question_id)
        answers = answers.where(matching(query, Question.text, Forecast.answer))
    elif not waiting:
        people = answers.where(Reader.kind == ReaderKind.HUMAN, FROM_A_VISIT)
        answers = select(union(people, _doubtful(study)).subquery())
    answers = _with_any(session, answers, sides).distinct()
    found = answers.subquery()
    # Not by id, which would follow the order of policies.
    counted = select(found, func.count().over()).order_by(*found.columns)
    shown = session.execute(counted.offset(query.offset).limit(PAGE_SIZE)).all()
    total = shown[0][2] if shown else count_rows(session, answers)
    return paged(_describe(session, [(question, key) for question, key, _ in shown]), total, query)


def list_first_cases(session: Session, study: Study, query: ListQuery) -> Paged[Case] | None:
    """In a very large study, a page of all answers, with those to its first questions as the total.

    None if the study is smaller, or if the page is not among those.
    """
    people = count_rows(session, select(Reader.id).where(*people_of(study)))
    if query.words or people * study.design.tasks_per_reader <= MOST_COUNTED:
        return None
    first = select(Question.id).filter_by(study_id=study.id).order_by(Question.id)
    kind = select(Reader.kind).where(Reader.id == Forecast.reader_id).scalar_subquery()
    doubtful = select(Grade.id).where(Grade.forecast_id == Forecast.id, IS_DOUBTFUL).exists()
    items = select(Item.id).where(is_one_of(Item.question_id, first.limit(FIRST_QUESTIONS)))
    given = (
        select(Item.question_id, Forecast.answer_key)
        .join_from(Item, Forecast, Item.id == Forecast.item_id)
        .where(is_one_of(Forecast.item_id, items.correlate(None)), ~Forecast.no_answer, KEPT)
        .where((kind == ReaderKind.HUMAN) | (doubtful & kind.in_(GRADED)))
    )
    sides = _sides(study, waiting=False).where(is_one_of(Item.id, items.correlate(None)))
    given = _with_any(session, given, sides).distinct()
    answers = session.execute(given.order_by(*given.selected_columns)).all()
    if len(answers) <= query.offset + PAGE_SIZE:
        return None
    shown = [(question, key) for question, key in answers[query.offset : query.offset + PAGE_SIZE]]
    return paged(_describe(session, shown), len(answers), query)


def count_waiting(session: Session, study: Study) -> tuple[int, bool]:
    """How many answers wait, and whether there may be more: a very long queue is not all read."""
    waiting = union_all(_waiting(study), _sides(study, waiting=True))
    rows = session.execute(waiting.limit(LONGEST_QUEUE_COUNTED)).all()
    return len(set(rows)), len(rows) == LONGEST_QUEUE_COUNTED


def give_verdict(
    session: Session,
    study: Study,
    forecast_id: int,
    member_id: int,
    *,
    correct: bool,
    side: bool = False,
) -> Question:
    table = SideAnswer if side else Forecast
    found = session.execute(
        select(table.answer_key, Question)
        .join(Item, Item.id == table.item_id)
        .join(Question, Question.id == Item.question_id)
        .where(table.id == forecast_id, Question.study_id == study.id)
        .where(SIDE_COUNTS if side else ~Forecast.no_answer)
    ).first()
    if found is None:
        raise NotFoundError(f"This study has no answer {forecast_id}.")
    key, question = found
    session.add(
        Verdict(question_id=question.id, answer_key=key, correct=correct, member_id=member_id)
    )
    return question


def _answers(study: Study) -> Select[int, str]:
    return (
        select(Item.question_id, Forecast.answer_key)
        .join_from(Forecast, Item, Item.id == Forecast.item_id)
        .join(Reader, Reader.id == Forecast.reader_id)
        .where(Reader.study_id == study.id, Reader.kind.in_(GRADED), ~Forecast.no_answer, KEPT)
    )


def _sides(study: Study, *, waiting: bool) -> Select[int, str]:
    sides = (
        select(Item.question_id, SideAnswer.answer_key)
        .join_from(SideAnswer, Item, Item.id == SideAnswer.item_id)
        .join(Question, Question.id == Item.question_id)
        .where(Question.study_id == study.id, KEPT, SIDE_COUNTS)
    )
    return sides.where(side_unsettled(SideAnswer)) if waiting else sides


def _with_any(
    session: Session, answers: Select[int, str], sides: Select[int, str]
) -> Select[int, str]:
    """Most studies have no side answers, and are quicker without the union."""
    has_some = session.scalar(select(sides.exists()))
    return select(union(answers, sides).subquery()) if has_some else answers


def _doubtful(study: Study) -> Select[int, str]:
    """Those that any grade has doubted, even one that a later grade replaced."""
    return _answers(study).where(Forecast.id.in_(select(Grade.forecast_id).where(IS_DOUBTFUL)))


def _waiting(study: Study) -> Select[int, str]:
    graded = _doubtful(study).join(AutoGrade, AUTO_GRADE).outerjoin(OwnGrade, OWN_GRADE)
    return graded.where(UNSETTLED)


def _describe(session: Session, answers: list[tuple[int, str]]) -> list[Case]:
    rows = session.execute(
        select(Forecast, Question, AutoGrade.correct, DISPUTED, staff_verdict())
        .join(Item, Item.id == Forecast.item_id)
        .join(Question, Question.id == Item.question_id)
        .join(Reader, Reader.id == Forecast.reader_id)
        .join(AutoGrade, AUTO_GRADE)
        .outerjoin(OwnGrade, OWN_GRADE)
        .where(Item.question_id.in_({question for question, _ in answers}))
        .where(Reader.kind.in_(GRADED), ~Forecast.no_answer, KEPT)
        # A person's comes first, since simulated readers may have another grader.
        .order_by(Reader.kind != ReaderKind.HUMAN, Forecast.id)
    )
    standing = func.coalesce(SideAnswer.model_correct, SideAnswer.correct)
    sides = session.execute(
        select(SideAnswer, Question, standing, false(), staff_verdict(SideAnswer.answer_key))
        .join(Item, Item.id == SideAnswer.item_id)
        .join(Question, Question.id == Item.question_id)
        .where(Item.question_id.in_({question for question, _ in answers}), KEPT, SIDE_COUNTS)
        .order_by(SideAnswer.id)
    )
    cases: dict[tuple[int, str], Case] = {}
    for forecast, question, automatic, disputed, verdict in [*rows, *sides]:
        first = Case(
            forecast=forecast.id,
            side=isinstance(forecast, SideAnswer),
            question=question.text,
            accepted=question.answers,
            answer=forecast.answer,
            times=0,
            automatic=automatic,
            disputed=False,
            verdict=verdict,
        )
        case = cases.setdefault((question.id, forecast.answer_key), first)
        case.times += 1
        case.disputed |= bool(disputed)
    return [cases[answer] for answer in answers if answer in cases]
