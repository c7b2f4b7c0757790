"""Compare formulas, fractions and intervals by their value, however they are arranged."""

import cmath
import math
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

from analysis.english.words import FUNCTION_WORDS
from analysis.matching.outcome import Match, right, wrong
from analysis.matching.quantities import UNITS
from analysis.matching.text import fold, without_thousands

FUNCTIONS: dict[str, Callable[[complex], complex]] = {
    "√": cmath.sqrt,
    "sqrt": cmath.sqrt,
    "exp": cmath.exp,
    "ln": cmath.log,
    "log": cmath.log10,
    "sin": cmath.sin,
    "cos": cmath.cos,
    "tan": cmath.tan,
}
_CONSTANTS = {"pi": math.pi, "e": math.e, "i": 1j, "∞": 1e100, "infinity": 1e100, "inf": 1e100}
_NAMES = "|".join([*FUNCTIONS, "infinity", "inf", "pi", "alpha", "beta", "theta", "lambda"])
_NUMBER = r"(?:\d+(?:\.\d+)?|\.\d+)(?:e[-+]?\d+)?"
_TOKEN = re.compile(rf"{_NUMBER}|{_NAMES}|\S")
_LONGEST = 200
_SEPARATORS = frozenset(",=<>≤≥≠∪∩")
# Hyphens and slashes are also in names and scores: U-2, AC/DC, 3-1. These are not.
_ONLY_IN_FORMULAS = re.compile(
    r"[=<>≤≥≠^√∞|]|\b(?:pi|sqrt|sin|cos|tan|log|ln)\b|\w!|\d[ixyz]\b|[\[({].*\w.*,|[\d)] ?/ ?[-\d(]"
    r"|[a-z)] ?[+*±]|[+*±] ?\d*[a-z(]|^±"
)
_WITH_VARIABLES = re.compile(r"(?!.*(?:[A-Z]|[a-z]{2}))(?=.*[a-z]).*[-/(]")

_TERM = re.compile("[a-z0-9]+")

Value = complex | tuple["Value | str", ...]


@dataclass(frozen=True)
class Formula:
    tokens: tuple[str, ...]
    value: Value
    is_evident: bool
    """False for what parses but may be something else, such as "42", "K-9" or "3-1"."""

    @property
    def is_number(self) -> bool:
        return re.fullmatch(rf"-?{_NUMBER}%?", "".join(self.tokens)) is not None


def is_formula(text: str) -> bool:
    return (formula := _parse(text)) is not None and formula.is_evident


def compare_formulas(answer: str, alias: str, question: str) -> Match | None:
    """None unless both parse and one of the two is evidently a formula. Both are `plain` text."""
    wanted = _parse(alias)
    if wanted is None or not (wanted.is_evident or wanted.is_number or _TERM.fullmatch(alias)):
        return None
    found = _formulas_in(answer if "!" in alias else answer.rstrip("!"))
    asked = {formula.tokens for formula in _formulas_in(question)} - {wanted.tokens}
    is_alone = len(found) == 1 and len(fold(answer).split()) <= len(found[0].tokens)
    given = [formula for formula in found if formula.is_evident]
    if not given and wanted.is_evident:
        given = [f for f in found if f.is_number or (is_alone and "".join(f.tokens).isalnum())]
    if not given or (not wanted.is_evident and len(found) > 1):
        return None
    new = [formula for formula in given if formula.tokens not in asked]
    verdicts = [_compare(formula, wanted) for formula in new or given]
    if not new and verdicts[0].correct:  # "What is 2^5?" is not answered by "2^5"
        return wrong("echo", doubtful=True)
    if "time signature" in question.lower() and given[0].tokens != wanted.tokens:  # 6/8 is not 3/4
        return wrong("formula", sure=True)
    if len({verdict.correct for verdict in verdicts}) > 1:
        return wrong("guesses", doubtful=True)
    return verdicts[0]


def _compare(given: Formula, wanted: Formula) -> Match:
    if ("=" in given.tokens) != ("=" in wanted.tokens):  # "x = 5" and "5"
        given, wanted = _right_side(given), _right_side(wanted)
    if given.tokens == wanted.tokens or _close(given.value, wanted.value):  # It may have no value.
        # The form may be what was asked for: factorised, or in lowest terms.
        rearranged = bool(set(given.tokens).symmetric_difference(wanted.tokens) - set("()*+"))
        is_number = given.is_number or wanted.is_number
        return right("formula", doubtful=rearranged and not is_number, sure=True)
    for decimal, exact in ((given, wanted), (wanted, given)):
        digits = "".join(decimal.tokens)
        places = len(digits.rstrip("%").partition(".")[2]) + 2 * digits.endswith("%")
        if decimal.is_number and places > 1 and _close(decimal.value, exact.value, 10**-places / 2):
            return right("formula", doubtful=True)
    return wrong("formula", sure=True)


def _right_side(formula: Formula) -> Formula:
    left, _, last = " ".join(formula.tokens).rpartition("=")
    is_result = re.fullmatch(r"[a-z]+ (\( \w+ \) )?(= [^,]*)?|[^a-z,]*", left)  # not "x + y = 0"
    return (is_result and _parse(last)) or formula


def _close(first: Value | str, second: Value | str, margin: float = 0) -> bool:
    if isinstance(first, complex) and isinstance(second, complex):
        return cmath.isclose(first, second, rel_tol=1e-12, abs_tol=margin)
    if isinstance(first, tuple) and isinstance(second, tuple):
        return len(first) == len(second) and all(map(_close, first, second))
    return first == second


@lru_cache(maxsize=1024)
def _formulas_in(text: str) -> list[Formula]:
    """The stretches between words that parse."""

    def is_word(chunk: str) -> bool:
        word = fold(chunk).strip(".,:;?!\"'")
        is_long = re.fullmatch(rf"(?!(?:{_NAMES})$)[^\W\d](?:[^\W\d]|['-]){{2,}}", word)
        return word in FUNCTION_WORDS or bool(is_long and re.search(r"\w\w", word))

    if whole := _parse(text):
        return [whole]
    chunks = re.sub(r" ([-+*/=<>−]) ", r"\1", text).split()
    runs = (" ".join(run) for wordy, run in groupby(chunks, is_word) if not wordy)
    return [formula for run in runs if (formula := _parse(run))]


@lru_cache(maxsize=4096)
def _parse(text: str) -> Formula | None:
    folded = fold(text).rstrip(".,;:? ")
    words = re.findall(r"[^\W\d]{2,}", re.sub(_NAMES, " ", folded))
    is_prose = any(len(word) > 2 for word in words) or re.search(r"\b[a-z]{2} \w", folded)
    has_unit = any(unit in UNITS for unit in re.findall(r"\d(?: |(?=\w\w|m/s))([a-z]+)", folded))
    if not folded or len(folded) > _LONGEST or has_unit or (is_prose and words):
        return None
    if not re.search(r"[\[(]", folded):
        folded = without_thousands(folded)
    folded = re.sub(r"(?<![\w./^])(\d+) (\d+/\d+)", r"(\1+\2)", folded)  # a mixed number
    tokens = tuple(_TOKEN.findall(folded))
    with suppress(ArithmeticError, ValueError, RecursionError):
        is_evident = _ONLY_IN_FORMULAS.search(folded) or _WITH_VARIABLES.match(text)
        return Formula(tokens, _Parser(tokens).whole(), bool(is_evident))
    return None


class _Parser:
    """Evaluates tokens, with an arbitrary fixed number for each variable.

    Two formulas that agree there agree everywhere, short of a coincidence in twelve digits.
    Raises ValueError on anything that is not a formula.
    """

    def __init__(self, tokens: tuple[str, ...]) -> None:
        self._left = ["", *reversed(tokens)]

    def whole(self) -> Value:
        parts = self._sequence()
        if self._left[-1]:
            raise ValueError("something is left over")
        runs = [list(run) for comma, run in groupby(parts, lambda part: part == ",") if not comma]
        return _relation(runs[0]) if len(runs) == 1 else _unordered(map(_relation, runs))

    def _take(self, *tokens: str) -> str:
        return self._left.pop() if self._left[-1] in tokens else ""

    def _sequence(self) -> list[Value | str]:
        parts: list[Value | str] = [self._sum()]
        while separator := self._take(*_SEPARATORS):
            parts += [separator, self._sum()]
        return parts

    def _sum(self) -> Value:
        value = self._product()
        while self._left[-1] in ("+", "-", "±"):
            value = _scalar(value) + _scalar(self._product())
        return value

    def _product(self) -> Value:
        value = self._power()
        while True:
            following = self._left[-1]
            if self._take("/"):
                value = _scalar(value) / _scalar(self._power())
            elif self._take("*") or following.isalpha() or following in ("(", "√"):
                value = _scalar(value) * _scalar(self._power())
            else:
                return value

    def _power(self) -> Value:
        if sign := self._take("+", "-", "±"):
            # Adding 0j clears a negative zero, which would put a root on the other branch.
            return {"+": 1, "-": -1, "±": _variable("±")}[sign] * _scalar(self._power()) + 0j
        value = self._atom()
        if self._take("!"):
            value = complex(math.gamma(_scalar(value).real + 1))
        if self._take("%"):
            value = _scalar(value) / 100
        return _scalar(value) ** _scalar(self._power()) if self._take("^") else value

    def _atom(self) -> Value:
        token = self._left.pop()
        if token in FUNCTIONS:
            argument = self._atom() if self._left[-1] == "(" else self._power()
            return FUNCTIONS[token](_scalar(argument))
        if token in _CONSTANTS or (token.isascii() and token.isalpha()):
            return complex(_CONSTANTS.get(token) or _variable(token))
        if token not in ("(", "[", "{", "|"):
            return complex(float(token))
        parts = self._sequence()
        if not (closing := self._take(")", "]", "}", "|")):
            raise ValueError("a bracket is not closed")
        if len(parts) == 1:
            inner = _scalar(parts[0])
            return complex(abs(inner)) if token == "|" else inner
        return _unordered(parts[::2]) if token == "{" else (token, *parts, closing)


def _variable(name: str) -> complex:
    """Off the real line, so that |x| is not x."""
    seed = math.sqrt(sum(map(ord, name)) + 0.37)
    return complex(1 + seed * 7 % 1, seed * 11 % 1 / 4)


def _scalar(value: Value | str) -> complex:
    if not isinstance(value, complex):
        raise ValueError("arithmetic on a list")
    return value


def _relation(parts: list[Value | str]) -> Value:
    """An equation or inequality in a form that does not depend on which side a term is on."""
    match parts:
        case [complex() | tuple() as alone]:
            return alone
        case [complex() as left, "=" | "≠" as relation, complex() as other]:
            return (relation, (left - other) ** 2)
        case [complex() as left, "<" | "≤" as relation, complex() as other]:
            return (relation, left - other)
        case [complex() as left, ">" | "≥" as relation, complex() as other]:
            return ("<" if relation == ">" else "≤", other - left)
    return _unordered(parts[::2]) if set(parts[1::2]) == {"∪"} else tuple(parts)


def _unordered(members: Iterable[Value | str]) -> Value:
    return tuple(sorted(members, key=repr))
