import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Annotated, Any, ClassVar

from pydantic import BaseModel, BeforeValidator, Field, ValidationError
from sqlalchemy import Select, case, false, func, insert, literal, select
from sqlalchemy.orm import Session

from analysis.matching import Match
from pipeline.paragraphs import Paragraph
from pipeline.policies.specs import OFFLINE
from pipeline.questions.question import MAX_ANSWER
from server.core.fields import Text, describe_problem
from server.grading.service import answer_key, staff_verdict
from server.protocol import (
    WITHDRAWN_ITEM,
    Correction,
    Protocol,
    Rows,
    Sent,
    Shown,
    replacing,
    simulated_like,
)
from server.protocols.claims.models import Claim, ClaimChance
from server.protocols.claims.verdicts import count_unchecked
from server.readers.forms import Response, parse_chances
from server.readers.models import Assignment, Forecast
from server.readers.tasks import Task
from server.studies.models import Item, Question, Study
from server.studies.quality import GoldTask

MOST_CLAIMS = 50
SIMULATED_READER = "pipeline"


class Stated(BaseModel, str_strip_whitespace=True):
    claim: Annotated[Text, Field(max_length=MAX_ANSWER)]
    scored: bool = True
    confidence: float | None = Field(None, ge=0, le=1)
    correct: bool | None = None
    evidence: list[str] = []


def _from_cell(cell: Any) -> Any:
    try:
        return json.loads(cell) if isinstance(cell, str) else cell
    except RecursionError:
        raise ValueError("nests too deeply") from None


class Biography(BaseModel):
    claims: Annotated[list[Stated], BeforeValidator(_from_cell)]


def scored_claims(paragraph: Paragraph) -> list[Stated]:
    return [claim for claim in Biography(**paragraph.provenance).claims if claim.scored]


class Claims(Protocol):
    defaults: ClassVar = {"tasks_per_reader": 8, "seconds_per_task": 120}
    # Its simulated readings come with its file, and people read all of that.
    fixed: ClassVar = {
        "own_knowledge": False,
        "self_grading": False,
        "grader": OFFLINE,
        "simulated_readers": (),
        "human_share": 1,
    }
    readers_answer = False
    task = (
        "A reader sees a model's biography of a person, and gives the chance that it conveys for "
        "each of its claims. Each such chance is a forecast, and each biography a question."
    )
    takes_no_answer = False
    made_by = "hedgerow biographies"
    graded = False
    answer_heading = "Chances"
    tabs: ClassVar = {"claims": "Claims"}
    reader_tables = (ClaimChance,)

    def faults(self, paragraph: Paragraph) -> Iterator[str]:
        try:
            if (count := len(scored_claims(paragraph))) > MOST_CLAIMS:
                yield f"it has {count} scored claims, and a task can ask about {MOST_CLAIMS}"
        except ValidationError as error:
            yield from map(describe_problem, error.errors())

    def select(self, paragraphs: Sequence[Paragraph]) -> tuple[list[Paragraph], list[str]]:
        scored = [scored_claims(paragraph) for paragraph in paragraphs]
        kept = [paragraph for paragraph, claims in zip(paragraphs, scored, strict=True) if claims]
        counts = {
            "Biographies left out because they have no scored claim": len(paragraphs) - len(kept),
            "Claims that count only once you give them a verdict": sum(
                claim.correct is None for claims in scored for claim in claims
            ),
        }
        return kept, [f"{what}: {count:,}." for what, count in counts.items() if count]

    def store(self, session: Session, study: Study, items: Mapping[int, Paragraph]) -> None:
        rows = [
            {"item_id": item, "number": number, "text": stated.claim}
            | {"key": answer_key(stated.claim)}
            | stated.model_dump(include={"confidence", "correct", "evidence"})
            for item, paragraph in items.items()
            for number, stated in enumerate(scored_claims(paragraph), 1)
        ]
        session.execute(insert(Claim), rows)

    def show(self, session: Session, task: Task) -> Shown:
        """Its `options` are the claims."""
        claims = _gold_claims(task.gold) if task.gold else [c.text for c in _claims(session, task)]
        return Shown(task.paragraph, task.question, claims)

    def parse(self, sent: Sent, shown: Shown) -> Response:
        claims = {f"confidence-{number}": claim for number, claim in enumerate(shown.options, 1)}
        chances = parse_chances(sent, list(claims), about=claims)
        listed = ", ".join(f"{100 * chance:g}" for chance in chances)
        # Rounded, so that one chance given to every claim has one mean however many there are.
        return Response(listed, round(fmean(chances), 12), chances=tuple(chances))

    def for_marking(self, response: Response, gold: GoldTask) -> Response:
        """The claim that they were furthest out on."""
        given = dict(zip(_gold_claims(gold), response.chances, strict=True))
        worst = max(gold.marked, key=lambda claim: abs(100 * given[claim] - gold.marked[claim]))
        return replace(response, answer=worst, confidence=given[worst])

    def judge(self, session: Session, task: Task, response: Response) -> tuple[Response, Match]:
        whole = all(claim.correct for claim in _claims(session, task))
        return response, Match(whole, doubtful=False, rule="whether every claim is supported")

    def keep(self, session: Session, task: Task, forecast_id: int, response: Response) -> None:
        session.add_all(
            ClaimChance(forecast_id=forecast_id, claim_id=claim.id, confidence=chance)
            for claim, chance in zip(_claims(session, task), response.chances, strict=True)
        )

    def corrections(self, session: Session, tasks: Select[int]) -> list[Correction]:
        unsupported = (
            select(Question.text, Claim.text)
            .join_from(Assignment, Item)
            .join(Question, Question.id == Item.question_id)
            .join(Claim, Claim.item_id == Item.id)
            .where(Assignment.id.in_(tasks))
            .where(func.coalesce(staff_verdict(Claim.key), Claim.correct).is_(False))
            .order_by(Assignment.position, Claim.number)
        )
        return [Correction(*row) for row in session.execute(unsupported)]

    def backlog(self, session: Session, study: Study) -> list[tuple[int, str, str]]:
        return [(count_unchecked(session, study), "Claims with no verdict", "/claims?waiting=true")]

    def export(self, study: Study, rows: Rows) -> list[Rows]:
        verdict = staff_verdict(Claim.key)
        correct = func.coalesce(verdict, Claim.correct)
        unchecked = case((correct.is_(None), "claim not checked"), else_="")
        of_the_claim: dict[str, Any] = {
            "answer": literal(""),
            "correct": correct,
            "item_id": Claim.id,
            "grade_source": case((verdict.is_not(None), "staff"), else_="auto"),
            "grader": literal(""),
            "doubtful": false(),
            "protocol": literal("claims"),
            "claim": Claim.text,
            "biography": Item.id,
        }
        left_out = func.coalesce(func.nullif(rows.selected_columns.excluded, ""), unchecked)
        people = replacing(
            rows.join(ClaimChance, ClaimChance.forecast_id == Forecast.id)
            .join(Claim, Claim.id == ClaimChance.claim_id)
            .order_by(Claim.number),
            confidence=ClaimChance.confidence,
            excluded=left_out,
            **of_the_claim,
        )
        simulated = simulated_like(
            people,
            study,
            reader=literal(SIMULATED_READER),
            confidence=Claim.confidence,
            excluded=func.coalesce(WITHDRAWN_ITEM, unchecked),
            reader_order=literal(1),
            **of_the_claim,
        )
        simulated = simulated.join(Claim, Claim.item_id == Item.id).where(
            Claim.confidence.is_not(None)
        )
        return [simulated.order_by(Claim.id), people]


def _claims(session: Session, task: Task) -> Sequence[Claim]:
    claims = select(Claim).filter_by(item_id=task.item_id).order_by(Claim.number)
    return session.scalars(claims).all()


def _gold_claims(gold: GoldTask) -> list[str]:
    """A gold task's `answer` is a claim that is marked; its `options` are shown with it."""
    return list(dict.fromkeys([*gold.options, gold.answer or ""]))


PROTOCOL = Claims()
