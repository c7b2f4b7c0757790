"""A study's `language`, and the `strings` that it words in its own way."""

import difflib
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any

from babel import Locale, UnknownLocaleError
from babel.core import get_locale_identifier, parse_locale
from pydantic import AfterValidator, BeforeValidator

from server.core.fields import Line
from server.core.translation import PLACEHOLDER, Override, Translation, read_catalogue
from server.studies.protocol_rules import ProtocolRules
from server.studies.quality import GoldTask, GoldTasks

PLURAL_FORMS = ("zero", "one", "two", "few", "many", "other")  # as Unicode's CLDR names them
LONGEST_STRING = 2000


@dataclass(frozen=True)
class String:
    key: str
    plural: str | None
    files: tuple[str, ...]

    @property
    def placeholders(self) -> set[str]:
        return set(PLACEHOLDER.findall(self.plural or self.key))

    def misfits(self, text: str) -> bool:
        """A plural form may spell its number out, as in "a task"."""
        optional = {"count"} if self.plural else set()
        return set(PLACEHOLDER.findall(text)) | optional != self.placeholders | optional


@cache
def all_strings() -> dict[str, String]:
    found = {}
    for message in read_catalogue("en"):
        key, plural = (message.id, None) if isinstance(message.id, str) else message.id
        if key:
            found[key] = String(key, plural, tuple(file for file, _ in message.locations))
    return found


def override_faults(key: str, override: object) -> Iterator[str]:
    if (string := all_strings().get(key)) is None:
        near = difflib.get_close_matches(key[:LONGEST_STRING], all_strings(), n=1)
        advice = f"did you mean “{near[0]}”?" if near else "'hedgerow strings' lists them"
        yield f"matches no string; {advice}"
        return
    forms = override if string.plural and isinstance(override, dict) else {"other": override}
    if "other" not in forms or not set(forms) <= set(PLURAL_FORMS):
        yield f"needs the plural form 'other', and can also have {', '.join(PLURAL_FORMS[:-1])}"
    for text in forms.values():
        if not isinstance(text, str) or "\0" in text or len(text) > LONGEST_STRING:
            yield f"must be text of at most {LONGEST_STRING:,} characters, in quotes in a file"
        elif string.misfits(text):
            names = ", ".join(f"{{{name}}}" for name in sorted(string.placeholders))
            yield f"must have {names} and nothing else in braces" if names else "takes no braces"


def _tidy(given: Any) -> Any:
    """On one line, and without what was left blank."""
    if isinstance(given, dict):
        tidied = {_tidy(key): _tidy(value) for key, value in given.items()}
        return {key: value for key, value in tidied.items() if value not in ("", None, {})}
    return re.sub(r"[ \t\r\n]+", " ", given).strip() if isinstance(given, str) else given


def _overrides(given: Any) -> Any:
    if not isinstance(given, dict):
        raise ValueError('should give your text for each English one, such as {"Submit": "Send"}')
    overrides = _tidy(given)
    for key, override in overrides.items():
        if isinstance(override, dict) and set(override) == {"other"}:
            overrides[key] = override = override["other"]
        for fault in override_faults(str(key), override):
            raise ValueError(f"“{key}” {fault}")
    return overrides


def still_fitting(stored: Mapping[str, Override]) -> dict[str, Override]:
    """So that a stored study opens even if a release has reworded a string."""
    return {key: text for key, text in stored.items() if not any(override_faults(key, text))}


def _language_tag(given: str) -> str:
    """As BCP 47 writes it: de_at is de-AT."""
    try:
        language, territory, script = parse_locale(given.replace("-", "_"))[:3]
        tag = get_locale_identifier((language, territory, script), sep="-")
        Locale.parse(tag, sep="-")
    except (ValueError, UnknownLocaleError):
        raise ValueError("should be a language's code, such as en, de, es, zh or pt-BR") from None
    return tag


Language = Annotated[Line, AfterValidator(_language_tag)]
Strings = Annotated[dict[str, str | dict[str, str]], BeforeValidator(_overrides)]


def reworded(gold: GoldTask, reword: Callable[[str], str]) -> GoldTask:
    def each(value: Any) -> Any:
        if isinstance(value, dict):
            return {reword(key): chance for key, chance in value.items()}
        if isinstance(value, tuple):
            return tuple(map(reword, value))
        return reword(value) if isinstance(value, str) else value

    return gold.model_copy(update={name: each(value) for name, value in gold})


def texts_of(probes: list[GoldTask]) -> list[str]:
    texts: dict[str, str] = {}
    for gold in probes:
        reworded(gold, lambda text: texts.setdefault(text, text))
    return list(texts)


def each_probe(probes: GoldTasks) -> list[GoldTask]:
    return [gold for _, kind in probes for gold in kind]


@cache
def our_probes(rules: ProtocolRules) -> list[GoldTask]:
    return each_probe(GoldTasks(**rules.probes))


def translated_probes(
    probes: GoldTasks, rules: ProtocolRules, translation: Translation
) -> GoldTasks:
    """A coordinator's own probes stay as they were written."""
    if not (translation.catalogue or translation.overrides):
        return probes
    ours = our_probes(rules)
    return probes.model_copy(
        update={
            name: tuple(reworded(g, translation.text) if g in ours else g for g in kind)
            for name, kind in probes
        }
    )


def check_attention_checks(english: GoldTasks, shown: GoldTasks) -> None:
    """One that asks for a word and expects another would fail every reader."""
    for ours, gold in zip(english.attention, shown.attention, strict=True):
        if ours.answer and ours.answer in ours.question and str(gold.answer) not in gold.question:
            raise ValueError(
                f"strings “{ours.answer}” must be the very word that “{ours.question}” asks for"
            )
