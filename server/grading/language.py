"""Lets the built-in graders, which know English alone, serve a study in another language."""

from collections.abc import Sequence
from dataclasses import replace

from analysis.matching import Match, match_answer
from server.core.translation import Translation


def as_graded(
    answer: str, accepted: Sequence[str], translation: Translation
) -> tuple[str, tuple[str, ...]]:
    """The answer with its numbers in English. Accepted ones may be written in either way."""
    rewritten = (translation.with_english_numbers(text) for text in accepted)
    more = [text for text in rewritten if text not in accepted]
    return translation.with_english_numbers(answer), (*accepted, *more)


def doubted(match: Match, translation: Translation) -> Match:
    """To English rules "nicht Lissabon" names Lisbon, so a person checks all but certainties."""
    return match if translation.english or match.sure else replace(match, doubtful=True)


def match_typed(
    answer: str, accepted: Sequence[str], question: str, translation: Translation
) -> Match:
    return doubted(match_answer(*as_graded(answer, accepted, translation), question), translation)
