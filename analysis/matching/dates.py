"""Compare dates, however they are written and however much of them is given."""

import re
from dataclasses import astuple, dataclass

from analysis.matching.kinds import MONTHS, WEEKDAYS
from analysis.matching.outcome import Match, right, wrong
from analysis.matching.terms import terms
from analysis.matching.vocabulary import FUNCTION_WORDS

_MONTH_NUMBERS = {
    name: number for number, month in enumerate(MONTHS, 1) for name in (month, month[:3])
} | {"sept": 9}
_MONTH = "|".join(_MONTH_NUMBERS)
_DAY = r"[12]\d|3[01]|[1-9]"
_DATE = re.compile(
    rf"""(?<!\S)(?:
        (?:(?P<day>{_DAY})\ (?:of\ )?)?(?P<month>{_MONTH})
        (?(day)|(?:\ (?P<day_after>{_DAY}))?)(?:\ (?:of\ )?(?P<year>\d{{3,4}}))?
      | (?P<bare>[12]\d{{3}}|\d{{1,4}}(?=\ (?:bc|ad)\b)|(?<=\bad\ )\d{{1,4}})
    )(?:\ (?P<era>bc|ad))?(?!\S)""",
    re.VERBOSE,
)
_NUMERIC = re.compile(r"(?<![\d./-])(\d{4}|\d\d?)([./-])(\d\d?)\2(\d{4}|\d\d?)(?![\d/-])")
_AROUND_A_DATE = FUNCTION_WORDS | WEEKDAYS | {"ad", "year", "early", "mid", "late", "c"}


@dataclass(frozen=True)
class Date:
    year: int | None
    month: int | None = None
    day: int | None = None


def readings(text: str) -> list[str]:
    """The text with its all-digit dates in words: two ways where day and month could be swapped."""

    def spelled(found: re.Match[str], day_first: bool) -> str:
        first, second, third = int(found[1]), int(found[3]), int(found[4])
        if len(found[1]) == 4:
            year, month, day = first, second, third
        elif len(found[4]) < 4:
            return found[0]
        elif first > 12 or (day_first and second <= 12):
            day, month, year = first, second, third
        else:
            month, day, year = first, second, third
        return f"{day} {MONTHS[month - 1]} {year}" if 1 <= month <= 12 else found[0]

    both = _NUMERIC.sub(lambda m: spelled(m, True), text)
    return list(dict.fromkeys([both, _NUMERIC.sub(lambda m: spelled(m, False), text)]))


def _dates(text: str) -> list[Date]:
    found = []
    for part in _DATE.finditer(" ".join(terms(text))):
        year, day = part["year"] or part["bare"], part["day"] or part["day_after"]
        if year or day:
            sign = -1 if part["era"] == "bc" else 1
            month = _MONTH_NUMBERS.get(part["month"])
            found.append(Date(sign * int(year) if year else None, month, int(day) if day else None))
    return found


def compare_dates(answer: str, alias: str, question: str) -> Match | None:
    """None unless the accepted answer is one date and the answer gives a date."""
    wanted = _dates(alias)
    rest = _DATE.sub("", " ".join(terms(alias))).split()
    if len(wanted) != 1 or not _AROUND_A_DATE.issuperset(rest):
        return None
    if {"many", "much"} & set(terms(question)):
        return None
    asked = _dates(question)
    given = [date for date in _dates(answer) if date not in asked or date == wanted[0]]
    if not given:
        return None
    verdicts = [_compare(date, wanted[0], question) for date in given]
    best = max(verdicts, key=lambda verdict: (verdict.correct, verdict.doubtful))
    if best.correct and re.search(r"\b(before|after|until|by) \d", " ".join(terms(answer))):
        return wrong("bound", doubtful=True)
    if best.correct and not all(verdict.correct for verdict in verdicts):
        return wrong("guesses", doubtful=True)
    return best


def _compare(given: Date, wanted: Date, question: str) -> Match:
    if given.year and wanted.year and given.year == -wanted.year:
        return wrong("date", doubtful=True)
    pairs = list(zip(astuple(given), astuple(wanted), strict=True))
    shared = [mine == theirs for mine, theirs in pairs if mine and theirs]
    if not shared or not all(shared):
        return wrong("date")
    missing = [
        part
        for part, (mine, theirs) in zip(("year", "month", "day"), pairs, strict=True)
        if theirs and not mine
    ]
    if not missing:
        return right("date")
    asked = set(terms(question))
    asked |= {"month", "day"} if "date" in asked else set()
    if asked.intersection(missing):
        return wrong("vaguer date", doubtful=True)
    return right("vaguer date", doubtful=not asked & {"year", "month", "day"})
