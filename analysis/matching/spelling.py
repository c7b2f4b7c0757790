"""Tell a slip of the thumb from a different word."""

import re
from functools import cache, lru_cache

from rapidfuzz.distance import OSA
from spellchecker import SpellChecker

from analysis.matching.kinds import COUNTRIES, same_kind

_ENDINGS = (
    *(("", "s"), ("", "es"), ("y", "ies"), ("f", "ves"), ("fe", "ves"), ("us", "i")),
    *(("um", "a"), ("on", "a"), ("a", "ae"), ("is", "es"), ("man", "men"), ("ex", "ices")),
)
_IRREGULAR = (
    *({"mouse", "mice"}, {"foot", "feet"}, {"tooth", "teeth"}),
    *({"goose", "geese"}, {"child", "children"}, {"person", "people"}),
)
_RESPELLINGS = (
    *((r"(?<=[bdgk])h(?=[aeiou])", ""), (r"(?<=o)y(?=e)", "")),
    *((r"(?<=ste)ph", "v"), ("ph", "f"), ("y", "i"), ("z", "s"), (r"ck|c(?![eih])", "k")),
    *((r"our(?=s?$)", "or"), (r"(?<=[tb])re(?=s?$)", "er"), (r"(?<=.)[ao]e", "e")),
    (r"([^aeiou])\1", r"\1"),
)


@cache
def _dictionary() -> SpellChecker:
    """Loaded at the first near miss, in about a third of a second."""
    return SpellChecker()


def is_english(word: str) -> bool:
    return word in _dictionary()


def same_word(first: str, second: str) -> bool:
    """Equal but for the plural."""
    if first == second:
        return True
    if first[:1] != second[:1] or min(len(first), len(second)) < 3 or first[-1].isdigit():
        return {first, second} in _IRREGULAR
    if second[-1].isdigit():  # the 1960s are not 1960
        return False
    return {first, second} in _IRREGULAR or any(
        one.endswith(singular)
        and other == one.removesuffix(singular) + plural
        and (len(one) > 5 or plural.endswith("s") or one == "man")
        for one, other in ((first, second), (second, first))
        for singular, plural in _ENDINGS
    )


@lru_cache(maxsize=65536)
def is_typo(typed: str, meant: str) -> bool:
    """Whether `typed` is a misspelling of `meant`, and not a word in its own right."""
    if min(len(typed), len(meant)) < 4 or len(typed) > 40 or not (typed + meant).isalpha():
        return False
    distance = OSA.distance(typed, meant, score_cutoff=3)
    if distance > 3:
        return False
    if len(meant) > 4 and _sound(typed) == _sound(meant):
        return True
    if distance > (2 if len(meant) > 6 else 1) or same_kind(typed, meant):
        return False
    if is_english(typed):
        # Phones turn slips into real words: "Pairs", "Chili".
        slip = sorted(typed) == sorted(meant) or (meant in COUNTRIES and typed[0] == meant[0])
        return distance == 1 and len(meant) > 4 and slip
    if not is_english(meant) and (len(meant) < 5 * distance or typed[0] != meant[0]):
        return False  # two rare names or codes, such as NADH and NADP
    if distance == 1 or typed[0] != meant[0]:
        return distance == 1
    nearer = _dictionary().known(_dictionary().edit_distance_1(typed))
    return all(same_word(word, meant) or _sound(word) == _sound(meant) for word in nearer)


def alike(typed: str, meant: str) -> bool:
    return same_word(typed, meant) or is_typo(typed, meant)


def _sound(word: str) -> str:
    for pattern, replacement in _RESPELLINGS:
        word = re.sub(pattern, replacement, word)
    return word
