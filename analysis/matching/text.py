"""Reduce text to the words that matter for comparing answers."""

import re
import unicodedata


def normalize(text: str) -> str:
    """Lower case, without accents, punctuation or articles."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    words = re.findall(r"[^\W_]+", "".join(c for c in letters if not unicodedata.combining(c)))
    return " ".join([word for word in words if word not in ("a", "an", "the")] or words)
