"""Readers' text in their study's language.

A string's key is its English text, and `{name}` marks a placeholder. Each request starts in
English, and stays so unless it calls `speak`, which staff pages never do.
"""

import re
import unicodedata
from collections.abc import Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cache, lru_cache
from gettext import GNUTranslations, NullTranslations
from io import BytesIO
from pathlib import Path

from babel import Locale, numbers
from babel.messages import Catalog, mofile, pofile
from markupsafe import Markup

from server.core.money import with_currency

CATALOGUES = Path(__file__).parents[1] / "locales"
TRANSLATED = ("de", "es", "zh")  # by a model
PLACEHOLDER = re.compile(r"\{([^{}]*)\}")
NUMBER = re.compile(r"[-+]?\d[\d.,’ ]{0,24}")
# No language groups digits in this way, so the mark is a decimal one whoever typed it.
PLAINLY_DECIMAL = re.compile(r"[-+]?(?:\d+[.,](?:\d\d?|\d{4,})|0[.,]\d+)")
_SIGNS = str.maketrans("٫٬٪−。", ".,%-.")

Override = str | Mapping[str, str]  # one text, or one for each plural form: one, few, other…


@cache
def read_catalogue(name: str) -> Catalog:
    with (CATALOGUES / f"{name}.po").open("rb") as file:
        return pofile.read_po(file, abort_invalid=True)


@cache
def _compiled(name: str | None) -> NullTranslations:
    """In memory, so that there is no build step."""
    if name is None:
        return NullTranslations()
    mofile.write_mo(compiled := BytesIO(), read_catalogue(name))
    return GNUTranslations(BytesIO(compiled.getvalue()))


@lru_cache(maxsize=64)
def locale_of(language: str) -> Locale:
    return Locale.parse(language, sep="-")


@dataclass(frozen=True)
class Translation:
    language: str = "en"
    overrides: Mapping[str, Override] = field(default_factory=dict)

    @property
    def locale(self) -> Locale:
        return locale_of(self.language)

    @property
    def english(self) -> bool:
        return self.locale.language == "en"

    @property
    def catalogue(self) -> str | None:
        """Ours for this language. Our Chinese is in simplified characters."""
        locale = self.locale
        return (
            locale.language if locale.language in TRANSLATED and locale.script != "Hant" else None
        )

    @property
    def shipped(self) -> bool:
        return self.english or self.catalogue is not None

    def text(self, key: str, plural: str | None = None, count: int = 1) -> str:
        """With its placeholders unfilled. It is English where there is nothing else."""
        if isinstance(own := self.overrides.get(key), str):
            return own
        if own:
            return own.get(self.locale.plural_form(count), own["other"])
        ours = _compiled(self.catalogue)
        return ours.ngettext(key, plural, count) if plural else ours.gettext(key)

    def fill(self, key: str, text: str, values: Mapping[str, object]) -> str:
        """Markup among the values stays markup. The string itself never is."""
        if self.locale.text_direction == "rtl" and key not in self.overrides:
            text = f"\u200e{text}\u200e"  # or English would have its full stop on the left
        if not values:
            return text
        parts = PLACEHOLDER.split(text)
        for at in range(1, len(parts), 2):
            value = values[parts[at]]
            parts[at] = value if isinstance(value, str) else self.number(value)
        return Markup().join(parts) if any(isinstance(p, Markup) for p in parts) else "".join(parts)

    def number(self, value: object) -> str:
        return numbers.format_decimal(str(value), locale=self.locale, decimal_quantization=False)

    def parse_number(self, typed: str) -> Decimal | None:
        """7,5 is 7.5 anywhere. Whether 1.500 is over a thousand is up to the language."""
        text = plain_digits(typed)
        if PLAINLY_DECIMAL.fullmatch(text):
            return Decimal(text.replace(",", "."))
        if not NUMBER.fullmatch(text):
            return None
        space = numbers.get_group_symbol(self.locale)
        text = text.removeprefix("+").replace(" ", space if space.isspace() else " ")
        try:
            return numbers.parse_decimal(text, self.locale, strict=True)
        except numbers.NumberFormatError:
            return None

    def with_english_numbers(self, text: str) -> str:
        """For the graders: a German 1.500,5 is 1500.5, and ٧ is 7."""

        def rewrite(found: re.Match[str]) -> str:
            if numbers.get_decimal_symbol(self.locale) == ".":
                return plain_digits(found[0])
            return str(self.parse_number(found[0]) or found[0])

        return text if self.english else re.sub(r"\d(?:[.,٫٬]?\d)*", rewrite, text)


ENGLISH = Translation()
_spoken: ContextVar[Translation] = ContextVar("translation", default=ENGLISH)
spoken = _spoken.get


def speak(translation: Translation) -> None:
    """For the rest of this call from the thread pool, which gives each a context of its own."""
    _spoken.set(translation)


def _(key: str, /, **values: object) -> str:
    """Numbers among the values are written in the language's way."""
    translation = spoken()
    return translation.fill(key, translation.text(key), values)


def ngettext(key: str, plural: str, count: int, /, **values: object) -> str:
    """`{count}` is filled too."""
    translation = spoken()
    return translation.fill(key, translation.text(key, plural, count), {"count": count} | values)


def N_(key: str) -> str:  # noqa: N802
    """Marks a constant for the catalogues. Pass it to `_` where it is shown."""
    return key


def percent(value: float) -> str:
    """From 0 to 100."""
    share = Decimal(f"{value:g}") / 100
    return numbers.format_percent(share, locale=spoken().locale, decimal_quantization=False)


def money(amount: int, currency: str) -> str:
    if spoken().english:  # which is read in too many countries for "$" to be clear
        return with_currency(amount, currency)
    return numbers.format_currency(Decimal(amount) / 100, currency, locale=spoken().locale)


def plain_digits(typed: str) -> str:
    """７５％ and ٧٥٪ are 75%."""
    text = unicodedata.normalize("NFKC", typed).translate(_SIGNS).strip()
    return re.sub(r"\d", lambda digit: str(int(digit[0])), text)


def parse_number(typed: str) -> Decimal | None:
    return spoken().parse_number(typed)
