"""Lists the strings that a study's readers can see, for a coordinator to reword or translate."""

import json
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import PurePosixPath

from babel import localedata

from server.core.translation import ENGLISH, TRANSLATED, Translation, locale_of
from server.studies.design import Design
from server.studies.language import PLURAL_FORMS, String, all_strings, each_probe, texts_of

PROBES = "probes.yaml"


@cache
def language_names(chosen: str) -> dict[str, str]:
    """By code, with the study's own and those that we ship first."""

    def name(code: str) -> str:
        note = " (model-translated)" if Translation(code).catalogue else ""
        return f"{locale_of(code).english_name}{note}"

    ours = {code: name(code) for code in (chosen, "en", *TRANSLATED)}
    known = sorted(ENGLISH.locale.languages.items(), key=lambda pair: pair[1])
    plain = (pair for pair in known if "_" not in pair[0] and pair[0] not in ours)
    return ours | {code: title for code, title in plain if localedata.exists(code)}


def strings_of(protocol: str) -> list[String]:
    """All but those of other protocols alone."""

    def applies(file: str) -> bool:
        return file.startswith(f"server/protocols/{protocol}/") or "/protocols/" not in file

    return [string for string in all_strings().values() if any(map(applies, string.files))]


def strings_in_use(design: Design) -> list[String]:
    """Without the probes that this study does not have."""
    probes = texts_of(each_probe(design.quality.probes))
    return [
        string
        for string in strings_of(design.protocol)
        if string.key in probes or not string.files[0].endswith(PROBES)
    ]


def language_warning(design: Design) -> str:
    if design.translation.shipped:
        return ""
    left = sum(string.key not in design.strings for string in strings_in_use(design))
    return f"Strings with no translation, which readers see in English: {left}" if left else ""


def page_of(string: String) -> str:
    file = PurePosixPath(string.files[0])
    if file.name == PROBES:
        return "Practice, qualification and checks"
    if file.suffix == ".py" or file.name == "forms.html":
        return "Messages and errors"
    return "Instructions and tasks" if "protocols" in file.parts else "Pages"


def by_page(strings: Sequence[String]) -> dict[str, list[String]]:
    pages: dict[str, list[String]] = {"Pages": []}
    for string in strings:
        pages.setdefault(page_of(string), []).append(string)
    return pages


def our_texts(string: String, language: str) -> dict[str, str]:
    """By plural form, and blank in a language that we do not ship."""
    ours, counts = Translation(language), {"other": 2}
    if string.plural:
        counts |= {ours.locale.plural_form(count): count for count in range(200)}
    return {
        form: ours.text(string.key, string.plural, counts[form]) if ours.shipped else ""
        for form in PLURAL_FORMS
        if form in counts
    }


def strings_yaml(protocol: str, language: str) -> Iterator[str]:
    """Lines for a study file."""
    yield "strings:"
    for page, strings in by_page(strings_of(protocol)).items():
        yield f"  # {page}"
        for string in strings:
            forms = our_texts(string, language)
            pair = (string.key, forms if string.plural else forms["other"])
            line = ": ".join(json.dumps(part, ensure_ascii=False) for part in pair)
            yield f"  {line}  # {string.plural}" if string.plural else f"  {line}"
