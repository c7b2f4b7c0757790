"""Brings the catalogues up to date with the source: `python -m server.studies.catalogues`."""

from collections.abc import Iterator
from pathlib import Path

from babel.messages import Catalog, pofile
from babel.messages.extract import extract_from_file

from pipeline.core.yaml_files import read_yaml
from server.core.translation import CATALOGUES, TRANSLATED, read_catalogue
from server.studies.language import each_probe, texts_of
from server.studies.quality import GoldTasks

ROOT = Path(__file__).parents[2]
SOURCES = ("templates/**/*.html", "server/**/*.html", "server/**/*.py", "server/**/probes.yaml")

Key = str | tuple[str, ...]  # a string that has a plural is both its forms


def source_strings() -> dict[Key, list[str]]:
    """Each readers' string, with the files that it stands in."""
    found: dict[Key, list[str]] = {}
    for path in (path for pattern in SOURCES for path in sorted(ROOT.glob(pattern))):
        for key in dict.fromkeys(_strings_in(path)):
            found.setdefault(key, []).append(path.relative_to(ROOT).as_posix())
    return found


def _strings_in(path: Path) -> Iterator[Key]:
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".yaml":
        yield from texts_of(each_probe(GoldTasks(**read_yaml(path).content)))
    elif "gettext(" in text or ("_(" in text and (path.suffix == ".html" or "translation" in text)):
        method = "python" if path.suffix == ".py" else "jinja2"
        for _, key, *_ in extract_from_file(method, path, options={"silent": "false"}):
            yield key


def update_catalogues() -> None:
    """Translations are kept. A new string's is left empty, for you to write."""
    strings = source_strings()
    for name in ("en", *TRANSLATED):
        old = read_catalogue(name)
        new = Catalog(name, header_comment=old.header_comment, fuzzy=False)
        new.mime_headers = old.mime_headers
        for key, files in strings.items():
            kept = old.get(key)
            places = [(file, 0) for file in files if name == "en"]
            # Babel would take "70% sure" for a format.
            new.add(key, kept.string if kept and kept.id == key else None, places).flags.clear()
        with (CATALOGUES / f"{name}.po").open("wb") as file:
            pofile.write_po(file, new, width=0, include_lineno=False)


if __name__ == "__main__":
    update_catalogues()
