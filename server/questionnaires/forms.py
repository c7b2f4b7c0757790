"""A questionnaire as a form, and the check of what a reader sent in it."""

from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any, NamedTuple

from server.core.translation import _, parse_number
from server.readers.forms import FormError
from server.studies.questionnaires import FormQuestion

LONGEST_TEXT = 2000


class Control(NamedTuple):
    """One numbered thing to answer. It is sent under its number, since a name could be a hint."""

    number: int
    label: str

    @property
    def name(self) -> str:
        return f"q{self.number}"


class Answers(NamedTuple):
    answers: dict[str, list[Any]]
    free_text: dict[str, str] | None


def numbered(questions: Sequence[FormQuestion]) -> list[tuple[FormQuestion, list[Control]]]:
    numbers = count(1)
    return [(q, [Control(next(numbers), rated.text) for rated in q.rated]) for q in questions]


def parse_answers(questions: Sequence[FormQuestion], sent: Mapping[str, str]) -> Answers:
    """Raises FormError."""
    answers: dict[str, list[Any]] = {}
    free_text, problems = {}, {}
    for question, controls in numbered(questions):
        values = []
        for control in controls:
            try:
                values.append(value := _parse(question, control, sent))
                if value in (None, []) and not question.optional:
                    raise ValueError(_("Answer question {number}.", number=control.number))
            except ValueError as error:
                problems[control.name] = str(error)
        if question.type != "text":
            answers[question.name] = values[0] if question.type == "multiple" else values
        elif any(values):
            free_text[question.name] = values[0]
    if problems:
        raise FormError(problems)
    return Answers(answers, free_text or None)


def number_wanted(question: FormQuestion) -> str:
    if question.min is not None and question.max is not None:
        return _("Give a number from {low} to {high}.", low=question.min, high=question.max)
    if question.min is not None:
        return _("Give a number, {low} or more.", low=question.min)
    if question.max is not None:
        return _("Give a number, {high} or less.", high=question.max)
    return _("Give a number.")


def _parse(question: FormQuestion, control: Control, sent: Mapping[str, str]) -> Any:
    options = range(1, len(question.options) + 1)
    if question.type == "multiple":
        return [n for n in options if sent.get(f"{control.name}-{n}")]
    typed = sent.get(control.name, "").replace("\0", "").replace("\r\n", "\n").strip()
    if question.options or not typed:
        return next((n for n in options if typed == str(n)), None)
    if question.type == "text":
        if len(typed) <= LONGEST_TEXT:
            return typed
        problem = _("Shorten it to {most} characters or fewer.", most=LONGEST_TEXT)
    else:
        number = parse_number(typed)
        if number is not None and question.allows(float(number)):
            return float(number)
        problem = number_wanted(question)
    raise ValueError(_("Question {number}: {problem}", number=control.number, problem=problem))
