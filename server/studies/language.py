"""A study's `language`, and the `strings` that it words in its own way."""

from collections.abc import Callable
from typing import Annotated, Any

from babel import Locale, UnknownLocaleError
from babel.core import get_locale_identifier, parse_locale
from pydantic import AfterValidator

from server.core.fields import Line, Text
from server.core.translation import Translation
from server.studies.protocol_rules import ProtocolRules
from server.studies.quality import GoldTask, GoldTasks


def _language_tag(given: str) -> str:
    """As BCP 47 writes it: de_at is de-AT."""
    try:
        parts = parse_locale(given.replace("-", "_"))
        language, territory, script = parts[:3]
        tag = get_locale_identifier((language, territory, script), sep="-")
        Locale.parse(tag, sep="-")
    except (ValueError, UnknownLocaleError):
        raise ValueError("should be a language's code, such as en, de, es, zh or pt-BR") from None
    return tag


Language = Annotated[Line, AfterValidator(_language_tag)]
Strings = dict[str, Text | dict[str, Text]]


def reworded(gold: GoldTask, reword: Callable[[str], str]) -> GoldTask:
    def each(value: Any) -> Any:
        if isinstance(value, dict):
            return {reword(key): chance for key, chance in value.items()}
        if isinstance(value, tuple):
            return tuple(map(reword, value))
        return reword(value) if isinstance(value, str) else value

    return gold.model_copy(update={name: each(value) for name, value in gold})


def translated_probes(
    probes: GoldTasks, rules: ProtocolRules, translation: Translation
) -> GoldTasks:
    """A coordinator's own probes stay as they were written."""
    if not (translation.catalogue or translation.overrides):
        return probes
    ours = [gold for _, kind in GoldTasks(**rules.probes) for gold in kind]
    return probes.model_copy(
        update={
            name: tuple(reworded(g, translation.text) if g in ours else g for g in kind)
            for name, kind in probes
        }
    )
