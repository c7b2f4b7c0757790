"""Checks what a reader typed into a task's form."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from server.core.fields import LONGEST_ANSWER
from server.core.translation import N_, _, plain_digits

NO_ANSWER = N_("The paragraph gives no answer")
PERCENTAGE = re.compile(r"([0-9]{1,3}(?:[.,][0-9]{1,20})?)\s*%?")
UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f]+")


@dataclass(frozen=True)
class Response:
    answer: str
    confidence: float | None  # None: the paragraph gives no answer
    pasted: bool = False
    seconds_away: float = 0
    in_paragraph: bool = True
    chances: tuple[float, ...] = ()  # where a task asks for several


class FormError(Exception):
    def __init__(self, problems: dict[str, str]) -> None:
        super().__init__(problems)
        self.problems = problems


def parse_response(answer: str, confidence: str, *, no_answer: bool) -> Response:
    answer = UNPRINTABLE.sub(" ", answer).strip()
    if answer == _(NO_ANSWER):  # as one choice among others
        return Response("", None)
    if no_answer:
        # The two buttons are neighbours on a phone, and a forecast cannot be changed.
        if answer:
            problem = _("You typed an answer. Submit it, or clear it if the paragraph gives none.")
            raise FormError({"answer": problem})
        return Response("", None)

    problems = {}
    if not answer:
        problems["answer"] = _("Give an answer, or choose “{button}”.", button=_(NO_ANSWER))
    elif len(answer) > LONGEST_ANSWER:
        problems["answer"] = _(
            "Shorten your answer to {limit} characters or fewer.", limit=LONGEST_ANSWER
        )
    try:
        [chance] = parse_chances({"confidence": confidence}, ["confidence"])
    except FormError as error:
        problems |= error.problems
    if problems:
        raise FormError(problems)
    return Response(answer, chance)


def parse_chances(
    sent: Mapping[str, str], fields: Sequence[str], *, about: Mapping[str, str] | None = None
) -> list[float]:
    """The percentages in these fields, from 0 to 1. `about` lets an error name its field."""
    chances, problems = [], {}
    for field in fields:
        number = PERCENTAGE.fullmatch(plain_digits(sent.get(field, "")))
        percent = Decimal(number[1].replace(",", ".")) if number else None
        which = about[field].rstrip(".。") if about else ""
        if percent is None or percent > 100:
            problems[field] = (
                _("Give a chance from 0 to 100 for “{subject}”.", subject=which)
                if which
                else _("Give a chance from 0 to 100.")
            )
        elif 0 < percent < 1:
            problems[field] = (
                _(
                    "Give the chance for “{subject}” out of 100: for an even chance, type 50.",
                    subject=which,
                )
                if which
                else _("Give the chance out of 100: for an even chance, type 50.")
            )
        else:
            # Divided as a decimal, so that 57 is stored as 0.57 and falls in the right bin.
            chances.append(float(percent / 100))
    if problems:
        raise FormError(problems)
    return chances


def with_signals(response: Response, sent: Mapping[str, str]) -> Response:
    """Add what the page's script noticed. Rubbish there is no reason to refuse a forecast."""
    seconds = int(away) if re.fullmatch(r"[0-9]{1,6}", away := sent.get("away", "")) else 0
    return replace(response, pasted=bool(sent.get("pasted")), seconds_away=seconds)
