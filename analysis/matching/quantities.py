"""Compare numbers, with their units."""

import math
import re
from dataclasses import dataclass

from analysis.matching.outcome import Match, right, wrong
from analysis.matching.spelling import alike
from analysis.matching.terms import is_number, terms
from analysis.matching.vocabulary import FILLERS, FUNCTION_WORDS

# What each unit measures, and its size in that measure's base unit.
_SIZES: dict[str, dict[str, float]] = {
    "length": {
        "nm nanometre nanometer": 1e-9,
        "mm millimetre millimeter": 1e-3,
        "cm centimetre centimeter": 0.01,
        "m metre meter": 1,
        "km kilometre kilometer": 1e3,
        "inch inches": 0.0254,
        "ft foot feet": 0.3048,
        "yd yard": 0.9144,
        "mi mile": 1609.344,
    },
    "mass": {
        "mg milligram": 1e-6,
        "g gram": 1e-3,
        "kg kilo kilogram": 1,
        "tonne ton": 1e3,
        "oz ounce": 0.028349523125,
        "lb pound": 0.45359237,
    },
    "volume": {"ml millilitre milliliter cc": 1e-3, "l litre liter": 1},
    "time": {"sec second": 1, "min minute": 60, "h hr hour": 3600, "day": 86400, "week": 604800},
    "calendar": {"month": 1, "yr year": 12, "decade": 120, "centuries": 1200},
    "speed": {"kph kmh": 1, "mph": 1.609344},
    **{names: {names: 1} for names in ("percent", "dollar usd", "euro", "gallon", "pint")},
    **{names: {names: 1} for names in ("c celsius centigrade", "f fahrenheit", "kelvin")},
}
UNITS = {
    spelling: (measure, size)
    for measure, sizes in _SIZES.items()
    for names, size in sizes.items()
    for name in names.split()
    for spelling in (name, name + "s")
    if spelling != "ms"
}
_ABOUT = {"about", "around", "approximately", "approx", "roughly", "nearly", "almost", "circa"}
_BOUND = re.compile(r"\b(?:(?:more|less|fewer|greater) than|over|under|above|below|at least) \d")
_IDLE = FUNCTION_WORDS | FILLERS | {"degree", "degrees", "up", "over", "total", "times", "old"}
_TOLERANCE = 0.025


@dataclass(frozen=True)
class Quantity:
    value: float
    measure: str | None = None
    size: float = 1


def _quantities(words: tuple[str, ...]) -> list[Quantity]:
    found = []
    for at, word in enumerate(words):
        if is_number(word):
            # Both ends of "20 to 50 mg" are in milligrams.
            after = [
                later
                for later in words[at + 1 : at + 5]
                if not is_number(later) and later not in ("to", "degrees", "degree")
            ]
            unit = UNITS.get(after[0]) if after else None
            found.append(Quantity(float(word), *unit) if unit else Quantity(float(word)))
    return found


def compare_quantities(answer: str, alias: str, question: str) -> Match | None:
    """None unless the accepted answer is one amount, or a range, and the answer has a number."""
    alias_words, words, asked = terms(alias), terms(answer), terms(question)
    wanted, given = _quantities(alias_words), _quantities(words)
    things = _things(alias_words, asked)
    if not given or len(wanted) not in (1, 2) or any(re.match(r"0\d", w) for w in alias_words):
        return None
    counted = next((word for word in alias_words if word not in _IDLE), "")
    label = counted in asked and not things  # "season 4", when asked for a season
    if len(things) > 1 or not (is_number(counted) or label):  # "Apollo 11" is a name
        return None
    if len(wanted) == 2:
        is_range = re.search(r"\d\s*(?:-|–|to)\s*\d", alias) and wanted[0].measure
        return _in_range(given, wanted[0], wanted[1]) if is_range else None

    echoed = {quantity.value for quantity in _quantities(asked)} - {wanted[0].value}
    given = [quantity for quantity in given if quantity.value not in echoed] or given
    rough = not _ABOUT.isdisjoint(alias_words)
    verdicts = [_compare(quantity, wanted[0], rough) for quantity in given]
    best = max(verdicts, key=lambda verdict: (verdict.correct, verdict.doubtful))
    if not best.correct:
        return best
    if _BOUND.search(" ".join(words)) and not _BOUND.search(" ".join(alias_words)):
        return wrong("bound", doubtful=True)
    others = _things(words, asked)
    if not all(verdict.correct for verdict in verdicts):
        # "7 seasons and 163 episodes" counts two things; "7 or 163" guesses twice.
        labelled = rf"(?<!\S){wanted[0].value:g} (\S+)"
        noun = re.search(labelled, " ".join(words))
        if others and "or" not in words and noun and noun[1] in set(asked) - _IDLE:
            return right("number", doubtful=True)
        return wrong("guesses", doubtful=True)
    if things and not any(alike(word, things[0]) for word in words):
        counts = {"many", "much", "number", "long", "old"} & set(asked)
        return right("number", doubtful=True) if counts and not others else None
    return right(best.rule, doubtful=best.doubtful or len(others) > len(things) + 2)


def _things(words: tuple[str, ...], asked: tuple[str, ...]) -> list[str]:
    return [w for w in words if not (is_number(w) or w in _IDLE or w in UNITS or w in asked)]


def _compare(given: Quantity, wanted: Quantity, rough: bool) -> Match:
    mine, theirs = given.value, wanted.value
    if given.measure and wanted.measure:
        if given.measure != wanted.measure:
            return wrong("unit", doubtful=mine != theirs)
        mine *= given.size / wanted.size
    if math.isclose(mine, theirs, rel_tol=1e-12):
        return right("number")
    converted = mine != given.value
    if math.isclose(mine, theirs, rel_tol=_TOLERANCE):
        rounded = not theirs.is_integer() and f"{mine:g}" == f"{theirs:.{_decimals(mine)}f}"
        if rough or converted or (rounded and not mine.is_integer()):
            return right("near number", doubtful=True)
        return wrong("number", doubtful=bool(wanted.measure) or not theirs.is_integer())
    return wrong("number")


def _decimals(value: float) -> int:
    return len(f"{value:g}".partition(".")[2])


def _in_range(given: list[Quantity], low: Quantity, high: Quantity) -> Match:
    values = [q.value * (q.size / low.size if q.measure else 1) for q in given]
    comparable = all(quantity.measure in (None, low.measure) for quantity in given)
    if comparable and all(low.value <= value <= high.value for value in values):
        return right("range", doubtful=values != [low.value, high.value])
    return wrong("range")
