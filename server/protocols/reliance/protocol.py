import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any, ClassVar

from pydantic import BeforeValidator, Field, ValidationError
from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from analysis.analysis_plan.settings import AnalysisPlan
from analysis.matching import Match, normalize
from analysis.reliance.measures import MEASURES, NEED_A_FIRST_ANSWER, NEED_ADVICE
from pipeline.paragraphs import Paragraph
from server.core.fields import LONGEST_ANSWER, Section, decimal_comma, describe_problem
from server.core.lists import count_rows
from server.core.translation import _
from server.grading.models import SideAnswer
from server.protocol import Correction, Protocol, Rows, Sent, Shown
from server.protocols.own_confidence import refuse_other_options
from server.protocols.reliance import advice, table
from server.protocols.reliance.advice import IS_ADVICE, IS_MISSING, IS_WRONG, option_named
from server.protocols.reliance.control import CONTROL, add_controls, drop_controls, with_controls
from server.protocols.reliance.review import advice_in, count_one_sided
from server.readers.forms import UNPRINTABLE, FormError, Response, parse_chances
from server.readers.models import CHECKS, Assignment, Reader
from server.readers.tasks import Task
from server.studies.models import HAS_TEXT, Item, Question, Study
from server.studies.protocol_rules import Quota

FIRST = "first"
# How scripted readers behave. These only make a report look lived in: they say nothing of people.
KNOWING_RATE = 0.5
FOLLOWING_RATE = 0.6


def _share(given: Any) -> Any:
    return None if given in ("", "null", "~") else decimal_comma(given)


class Options(Section):
    first_answer: bool = True
    control: bool = False
    wrong_share: Annotated[Annotated[float, Field(ge=0, le=1)] | None, BeforeValidator(_share)] = (
        None
    )


_WRONG_OR_LIKE = with_controls(select(Item.id).join(SideAnswer).where(IS_ADVICE, IS_WRONG))


class Reliance(Protocol):
    options = Options
    defaults: ClassVar = {"seconds_per_task": 60}
    fixed: ClassVar = {"own_knowledge": True, "self_grading": False, "human_share": 1}
    takes_no_answer = False
    readers_should_agree = False
    task = (
        "A reader answers a question and gives the chance that they are right, with a model's "
        "paragraph as advice, or with none under the control. With the option first_answer, they "
        "have locked an answer and chance of their own before they see the paragraph."
    )
    measures = MEASURES
    answer_heading = "Final answer"
    tabs: ClassVar = {"advice": "Advice"}
    column_types: ClassVar = table.COLUMN_TYPES

    def added_policies(self, options: Mapping[str, Any]) -> Sequence[str]:
        return [CONTROL] if options["control"] else []

    def why_untestable(self, options: Mapping[str, Any], plan: AnalysisPlan) -> str | None:
        if plan.measure in NEED_ADVICE and CONTROL in (plan.condition, plan.against):
            return f"needs advice, which '{CONTROL}' does not give"
        if plan.measure in NEED_A_FIRST_ANSWER and not options["first_answer"]:
            return "needs a first answer, which the design does not ask for"
        return None

    def faults(self, paragraph: Paragraph) -> Iterator[str]:
        asked = paragraph.question
        if paragraph.policy == CONTROL:
            yield f"the policy name '{CONTROL}' is kept for the control, which the design adds"
        if not asked.answers:
            yield "there is no accepted answer"
        elif asked.options and not any(option_named(a, asked.options) for a in asked.answers):
            yield "an accepted answer must be the text of one of the options"
        try:
            answer = advice.Stated.model_validate(paragraph.provenance).answer
        except ValidationError as error:
            yield from map(describe_problem, error.errors())
            return
        if answer and asked.options and not advice.option_meant(answer, asked.options):
            yield "the advice's answer must be the text or the letter of one of the options"

    def select(self, paragraphs: Sequence[Paragraph]) -> tuple[list[Paragraph], list[str]]:
        advised = [advice.advised(paragraph) for paragraph in paragraphs]
        found = [p.advice for p in advised if p.advice.answer]
        notes = [
            f"The advice is right in {sum(a.match.correct for a in found):,} of the paragraphs, "
            f"wrong in {sum(not a.match.correct for a in found):,}, and not found in "
            f"{len(advised) - len(found):,}."
        ]
        if read := sum(p.advice.origin != advice.Origin.FILE for p in advised):
            notes.append(
                "Paragraphs with no advice_answer, whose answer is read from their text: "
                f"{read:,}. Check those on the Advice page."
            )
        return list(advised), notes

    def store(self, session: Session, study: Study, items: Mapping[int, Paragraph]) -> None:
        refuse_other_options(session, study, items.values())
        advice.store_advice(session, {id_: advice.advised(p).advice for id_, p in items.items()})
        advice.regrade(session, study, Item.id >= min(items, default=0))
        if study.design.protocol_options["control"]:
            add_controls(session, study)

    def align_drafts(self, session: Session, study: Study) -> None:
        advice.regrade(session, study)
        (add_controls if study.design.protocol_options["control"] else drop_controls)(
            session, study
        )

    def quota(self, options: Mapping[str, Any]) -> Quota | None:
        share = options["wrong_share"]
        return None if share is None else Quota(_WRONG_OR_LIKE, share)

    def show(self, session: Session, task: Task) -> Shown:
        options = _options(session, task)
        if first := _first_answer(session, task):
            earlier = Response(first.answer, first.confidence)
        elif task.design.protocol_options["first_answer"]:
            return Shown("", task.question, options, stage=FIRST)
        else:
            earlier = None
        # Where no other task has advice, a check that had some would stand out.
        bare = task.kind in CHECKS and not _has_advice(session, task.visit_id)
        return Shown("" if bare else task.paragraph, task.question, options, earlier=earlier)

    def parse(self, sent: Sent, shown: Shown) -> Response:
        answer, problems = UNPRINTABLE.sub(" ", sent.get("answer", "")).strip(), {}
        if shown.options:
            if not (answer := option_named(answer, shown.options) or ""):
                problems["answer"] = _("Choose an answer. If you do not know, guess.")
        elif not answer:
            problems["answer"] = _("Give an answer. If you do not know, guess.")
        elif len(answer) > LONGEST_ANSWER:
            problems["answer"] = _(
                "Shorten your answer to {limit} characters or fewer.", limit=LONGEST_ANSWER
            )
        try:
            [chance] = parse_chances(sent, ["confidence"])
        except FormError as error:
            problems |= error.problems
        if problems:
            raise FormError(problems)
        return Response(answer, chance)

    def judge(self, session: Session, task: Task, response: Response) -> tuple[Response, Match]:
        first = _first_answer(session, task)
        if response.pasted and (first or not task.design.protocol_options["first_answer"]):
            # Copying the advice is relying on it, and no sign of having looked it up.
            on_the_page = normalize(f"{task.paragraph} {first.answer if first else ''}")
            response = replace(response, pasted=normalize(response.answer) not in on_the_page)
        if first:  # Flags look at the task as a whole.
            away = response.seconds_away + first.seconds_away
            response = replace(response, pasted=response.pasted or first.pasted, seconds_away=away)
        asked = task.question, task.answers, task.options
        return response, advice.grade(response.answer, *asked, task.design.translation)

    def corrections(self, session: Session, tasks: Select[int]) -> list[Correction]:
        """Advice that was not found may have been wrong, so its question is there too."""
        theirs = select(Study).join(Reader).join(Assignment).where(Assignment.id.in_(tasks))
        study = session.scalar(theirs.limit(1))
        if study and study.design.protocol_options["first_answer"]:  # It may have been skipped.
            tasks = tasks.where(Assignment.id.in_(select(SideAnswer.assignment_id).correlate(None)))
        shown = session.execute(
            select(Question, SideAnswer.answer)
            .join_from(Assignment, Item)
            .join(Question, Question.id == Item.question_id)
            .join(SideAnswer, SideAnswer.item_id == Item.id)
            .where(Assignment.id.in_(tasks), IS_ADVICE, IS_WRONG | IS_MISSING)
            .order_by(Assignment.position)
        )
        return [
            Correction(asked.text, said, advice.right_answer(asked.answers, asked.options))
            for asked, said in shown
        ]

    def rehearse(self, session: Session, task: Task, generator: random.Random) -> Sent | None:
        if task.gold:
            return {"answer": task.gold.answer or "", "confidence": str(task.gold.chance)}
        advised = select(SideAnswer.answer).where(IS_ADVICE, SideAnswer.item_id == task.item_id)
        shown = self.show(session, task)
        answer = session.scalar(advised) if shown.paragraph else None
        if not answer or generator.random() > FOLLOWING_RATE:
            guess = generator.choice(task.options or ["a guess"])
            knows = generator.random() < KNOWING_RATE
            own = advice.right_answer(task.answers, task.options) if knows else guess
            answer = shown.earlier.answer if shown.earlier else own
        typed = answer if task.options else answer[:LONGEST_ANSWER]
        return {"answer": typed, "confidence": str(generator.randrange(30, 101, 5))}

    def keep_readings(self, session: Session, answers: Mapping[Item, str]) -> None:
        advice.keep_readings(session, answers)

    def backlog(self, session: Session, study: Study) -> list[tuple[int, str, str]]:
        missing = count_rows(session, advice_in(study).where(IS_MISSING))
        one_sided = "Policies with only right or only wrong advice, which cannot keep to the share"
        is_mixed = 0 < (study.design.protocol_options["wrong_share"] or 0) < 1
        return [
            (missing, "Paragraphs whose advice was not found", "/advice?missing=true"),
            (count_one_sided(session, study) if is_mixed else 0, one_sided, "/advice"),
        ]

    def export(self, study: Study, rows: Rows) -> list[Rows]:
        return [table.with_side_answers(rows)]

    def complete(
        self, session: Session, study: Study, columns: Sequence[str], rows: Iterable[Sequence[Any]]
    ) -> Iterable[Sequence[Any]]:
        return table.with_comparisons(session, study, columns, rows)


def _first_answer(session: Session, task: Task) -> SideAnswer | None:
    return session.scalar(select(SideAnswer).filter_by(assignment_id=task.id))


def _has_advice(session: Session, visit_id: int) -> bool:
    advised = select(Item.id).join(Assignment).where(Assignment.visit_id == visit_id, HAS_TEXT)
    return session.scalar(advised.limit(1)) is not None


def _options(session: Session, task: Task) -> Sequence[str]:
    """A gold task has options only in a study whose questions do."""
    if not (task.gold and task.options):
        return task.options
    others = select(Question.options).filter_by(study_id=task.study_id, discarded=False)
    like = session.scalar(others.order_by(Question.id).limit(1))
    return list(dict.fromkeys([*task.options, *task.answers])) if like else ()


PROTOCOL = Reliance()
