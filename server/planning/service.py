"""From a goal to designs that meet it, each with its price."""

from bisect import bisect_left
from dataclasses import asdict
from typing import TYPE_CHECKING, Literal, Self

from pydantic import BaseModel, Field, model_validator

from analysis.planning.assumptions import Measure, Size, with_defaults
from server.core.fields import Section
from server.studies.design import Design, Overlap
from server.studies.needs import planned_needs

if TYPE_CHECKING:
    import pandas as pd

MOST_QUESTIONS = 1_000_000
MANY_READERS = range(4, 1001)  # an item
USUAL_SHARE = 0.1  # that people read, where nobody has said how many questions there are
MEASURE_NAMES: dict[Measure, str] = {"accuracy": "accuracy", "ece": "ECE", "brier": "Brier score"}
ASSUMPTION_NAMES = {
    "sd": "Standard deviation of one forecast's score",
    "same_item": "Correlation: two people, one item",
    "same_question": "Correlation: one question, two policies",
    "same_reader": "Correlation: one person, one policy",
    "reader_across": "Correlation: one person, two policies",
    "simulated": "Correlation: a person and the simulated reader",
    "ece": "ECE of the best policy",
}


class Goal(Section):
    """An interval's width or a difference to detect, and any assumptions that you state."""

    measure: Measure = "accuracy"
    width: float | None = Field(None, gt=0, lt=1, description="Of a 95% interval, end to end.")
    difference: float | None = Field(None, gt=0, lt=1, description="Between two policies.")
    power: float = Field(0.8, ge=0.5, le=0.99)
    policies: int = Field(2, ge=1, le=100)
    assignment: Literal["within", "between"] | None = Field(None, description="Or the study's.")
    questions: int | None = Field(None, ge=1, le=MOST_QUESTIONS, description="That you have.")
    sd: float | None = Field(None, ge=0.001, le=1)
    same_item: float | None = Field(None, ge=0, le=1)
    same_question: float | None = Field(None, ge=0, le=1)
    same_reader: float | None = Field(None, ge=0, le=1)
    reader_across: float | None = Field(None, ge=0, le=1)
    simulated: float | None = Field(None, ge=0, le=1)
    ece: float | None = Field(None, ge=0, le=1)

    @model_validator(mode="after")
    def _one_aim(self) -> Self:
        if (self.width is None) == (self.difference is None):
            raise ValueError("give either a width or a difference")
        if self.difference and self.policies < 2:
            raise ValueError("a difference needs at least two policies")
        return self


class Option(BaseModel):
    """One design. If it cannot meet the goal, its figures are for all the questions there are."""

    name: str
    meets_goal: bool
    questions: int
    questions_read: int
    readers_per_item: int
    human_share: float
    forecasts: int
    people: int
    width: float
    power: float | None
    cost: int = Field(description="In minor units, with fees.")


class Assumed(BaseModel):
    value: float
    source: Literal["stated", "people", "simulated run", "default"]
    adjusted: bool = Field(description="Moved into the range that the others allow.")


class Plan(BaseModel):
    aim: str
    assignment: str
    options: list[Option] = Field(description="Those that meet the goal first, cheapest first.")
    assumptions: dict[str, Assumed]
    currency: str
    fee_percent: float


def make_plan(goal: Goal, design: Design, pilot: "pd.DataFrame | None" = None) -> Plan:
    """`design` gives the assignment, the visit's length, the overlap and the pay."""
    from analysis.planning.pilot import measured
    from analysis.planning.power import fewest_questions, predict

    design = design.model_copy(update={"assignment": goal.assignment or design.assignment})
    source, found = ("default", {}) if pilot is None else measured(pilot, goal.measure)
    stated = goal.model_dump(include=set(ASSUMPTION_NAMES), exclude_none=True)
    # Where the outcome is the model's, all who read an item share it.
    shared = goal.measure == "accuracy" and not design.rules.readers_answer
    given = with_defaults(goal.measure, ({"same_item": 1.0} if shared else {}) | found | stated)
    assumed, most = given.possible(), goal.questions or MOST_QUESTIONS

    def overlap_for(each: int) -> Overlap | None:
        return design.overlap if design.overlap and design.overlap.readers > each else None

    def size(read: float, each: int, assisted: bool) -> Size:
        overlap = overlap_for(each)
        extra: tuple[float, int] = (overlap.share, overlap.readers) if overlap else (0, 0)
        share = (read / most if goal.questions else USUAL_SHARE) if assisted else 1
        a_person = design.tasks_per_reader * design.visits_per_reader
        return Size(read, goal.policies, a_person, each, *extra, share, design.between_subjects)

    def surplus(read: float, each: int, assisted: bool = False) -> float:
        expected = predict(size(read, each, assisted), assumed, goal.measure, goal.difference)
        return goal.width - expected.width if goal.width else (expected.power or 0) - goal.power

    def option(name: str, each: int, assisted: bool) -> Option:
        if not (overlap := overlap_for(each)) and design.overlap:
            name += ", without the overlap"
        enough = fewest_questions(lambda read: surplus(read, each, assisted), most)
        chosen = size(read := enough or most, each, assisted)
        questions = round(read / chosen.human_share)
        share = -(-read * 10_000 // questions) / 10_000  # rounded up
        changes = {"readers_per_item": each, "human_share": read / questions, "overlap": overlap}
        planned = design.model_copy(update=changes)
        needs = planned_needs(questions, goal.policies, planned)
        return Option(
            name=name,
            meets_goal=enough is not None,
            questions=questions,
            questions_read=read,
            readers_per_item=each,
            human_share=share,
            **needs.model_dump(include={"forecasts", "people", "cost"}),
            **asdict(predict(chosen, assumed, goal.measure, goal.difference)),
        )

    options = [
        option("One reader an item", 1, False),
        option("Two readers an item", 2, False),
        option("Three readers an item", 3, False),
    ]
    if (helped := option("Assisted, one reader an item", 1, True)).human_share < 1:
        options.append(helped)
    # An experiment often has a few questions, and needs many people to read each.
    if goal.questions and surplus(most, 3) < 0 <= surplus(most, MANY_READERS[-1]):
        each = MANY_READERS[bisect_left(MANY_READERS, True, key=lambda n: surplus(most, n) >= 0)]
        options.append(option(f"{each} readers an item", each, False))
    unused = {"ece": goal.measure != "ece", "reader_across": design.between_subjects}
    return Plan(
        aim=_aim(goal) + ", between subjects" * design.between_subjects,
        assignment=design.assignment,
        options=sorted(options, key=lambda o: (not o.meets_goal, o.cost, o.forecasts)),
        assumptions={
            name: Assumed(
                value=value,
                source="stated" if name in stated else source if name in found else "default",
                adjusted=value != getattr(given, name),
            )
            for name, value in asdict(assumed).items()
            if not unused.get(name)
        },
        currency=design.pay.currency,
        fee_percent=design.pay.fee_percent,
    )


def _aim(goal: Goal) -> str:
    measure = MEASURE_NAMES[goal.measure]
    if goal.width:
        return f"A 95% interval {goal.width:g} wide (±{goal.width / 2:g}) on a policy's {measure}"
    return f"{goal.power:.0%} power to detect a difference of {goal.difference:g} in {measure}"
