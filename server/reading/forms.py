"""Checks what a reader typed into a task's form."""

import re
from dataclasses import dataclass, replace
from decimal import Decimal

LONGEST_ANSWER = 500
PERCENTAGE = re.compile(r"([0-9]{1,3}(?:[.,][0-9]{1,20})?)\s*%?")
UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f]+")


@dataclass(frozen=True)
class Response:
    answer: str
    confidence: float | None  # None: the paragraph gives no answer
    pasted: bool = False
    seconds_away: float = 0


class FormError(Exception):
    def __init__(self, problems: dict[str, str]) -> None:
        super().__init__(problems)
        self.problems = problems


def parse_response(answer: str, confidence: str, *, no_answer: bool) -> Response:
    answer = UNPRINTABLE.sub(" ", answer).strip()
    if no_answer:
        # The two buttons are neighbours on a phone, and a forecast cannot be changed.
        if answer:
            problem = "You typed an answer. Submit it, or clear it if the paragraph gives none."
            raise FormError({"answer": problem})
        return Response("", None)

    problems = {}
    if not answer:
        problems["answer"] = "Type an answer, or choose “The paragraph gives no answer”."
    elif len(answer) > LONGEST_ANSWER:
        problems["answer"] = f"Shorten your answer to {LONGEST_ANSWER} characters or fewer."
    number = PERCENTAGE.fullmatch(confidence.strip())
    percent = Decimal(number[1].replace(",", ".")) if number else None
    if percent is None or percent > 100:
        problems["confidence"] = "Give a chance from 0 to 100."
    elif 0 < percent < 1:
        problems["confidence"] = "Give the chance out of 100: for an even chance, type 50."
    if problems or percent is None:
        raise FormError(problems)
    # Divided as a decimal, so that 57 is stored as 0.57 and falls in the right bin.
    return Response(answer, float(percent / 100))


def with_signals(response: Response, pasted: str, seconds_away: str) -> Response:
    """Add what the page's script noticed. Rubbish there is no reason to refuse a forecast."""
    seconds = int(seconds_away) if re.fullmatch(r"[0-9]{1,6}", seconds_away) else 0
    return replace(response, pasted=bool(pasted), seconds_away=seconds)
