"""Reduce text to the words that matter for comparing answers."""

import re
import unicodedata

# Letters that Unicode does not take apart into a plain letter and an accent.
_PLAIN = str.maketrans(
    {"ø": "o", "đ": "d", "ð": "d", "ł": "l", "æ": "ae", "œ": "oe", "þ": "th", "ı": "i", "ħ": "h"}
    | dict.fromkeys("’‘ʼʻ`´", "'")
    | dict.fromkeys("−–—‐‑", "-")
    | {"⁄": "/", "&": " and "}
    | dict.fromkeys("\u00ad\u200b\u200c\u200d\u2060\ufeff", "")
)
_WORD = re.compile(
    r"""(?:(?<![^\s(])-)?(?:\d+(?:\.\d+)?|(?<![^\s(-])\.\d+)(?![^\W_])  # signed numbers
      | \b[a-z](?:\+\+|\#|\+(?!\w))                                     # C++, F#, O+
      | (?:[^\W_]|[\u0900-\u0dff\u0e31-\u0e4e\u3099\u309a]|(?<=\d)\.(?=\d))+""",
    re.VERBOSE,
)
_THOUSANDS = re.compile(r"(?<![\d.,])\d{1,3}(?:,\d{3})+(?![\d,]\d)")


def fold(text: str) -> str:
    """Lower case without accents; punctuation stays."""
    spaced = re.sub(r"(?<=\d)(?=[¼-¾⅐-⅞])", " ", text.replace("´", "'"))
    letters = unicodedata.normalize("NFKD", spaced).casefold().translate(_PLAIN)
    return re.sub("[\u0300-\u036f]", "", letters)


def split_words(folded: str) -> list[str]:
    joined = _THOUSANDS.sub(lambda number: number[0].replace(",", ""), folded)
    words = _WORD.findall(re.sub(r"(?<=\w)'(?=\w)", "", joined))
    # A last "a" is a name, as in "vitamin A".
    return [word for word in words[:-1] if word not in ("a", "an", "the")] + words[-1:]


def normalize(text: str) -> str:
    """Lower case, without accents, punctuation or articles. A bare symbol stays as it is."""
    folded = fold(text)
    return " ".join(split_words(folded) or folded.split())


def word_set(words: str) -> frozenset[str]:
    """Read a word list, in which an underscore joins the words of one entry."""
    return frozenset(word.replace("_", " ") for word in words.split())
