"""The manual's examples run, its links lead somewhere, and what it shows matches the code."""

import re
import shlex
from pathlib import Path

import pandas as pd
import pytest
import typer
import yaml
from markdown_it import MarkdownIt

from pipeline.catalog.models import load_catalog
from pipeline.catalog.readers import load_reader
from pipeline.methods.biographies.recipe import BiographiesRecipe
from pipeline.methods.doubt.recipe import DoubtRecipe
from pipeline.methods.explanations.recipe import ExplanationsRecipe
from pipeline.methods.linguistic.recipe import LinguisticRecipe
from pipeline.policies.prompts import prompt_for
from pipeline.runs.recipe import load_recipe
from server.cli import app
from server.studies.design import Design
from server.studies.files import read_study_file

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
MANUAL = sorted(DOCS.glob("*.md"))
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *MANUAL]
COMMAND = typer.main.get_command(app)


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def text_of(page):
    return page.read_text(encoding="utf-8")


def tokens(page):
    for token in MarkdownIt().enable("table").parse(text_of(page)):
        yield token
        yield from token.children or ()


def examples(page, language):
    return [t.content for t in tokens(page) if t.type == "fence" and t.info == language]


def anchors(page):
    """As GitHub makes them from headings."""
    found = list(tokens(page))
    headings = [found[n + 1].content for n, t in enumerate(found) if t.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """Each link within the repository, as a file and an anchor."""
    for token in tokens(page):
        address = token.attrs.get("href") or token.attrs.get("src")
        if address and ":" not in address:
            path, _, anchor = address.partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


def command_lines(page):
    """The words after `hedgerow`, wherever the page shows it as code."""
    for token in tokens(page):
        if token.type in ("code_inline", "code_block", "fence") and token.info != "python":
            for line in re.findall(r"(?:^|\s)hedgerow +(.*)", token.content.replace("\\\n", "")):
                yield shlex.split(re.sub(r"[\[\]]", "", re.split(r" [|&]+ ", line)[0]), True)


def faults_in(words):
    command, rest = COMMAND, list(words)
    while hasattr(command, "commands") and rest and re.fullmatch("[a-z][a-z-]*", rest[0]):
        if (command := command.commands.get(name := rest.pop(0))) is None:
            return [name]
    known = {"--help", *(flag for option in command.params for flag in option.opts)}
    if "COMMAND" in rest:
        return []
    return [word for word in rest if re.match("--?[a-z]", word) and word.split("=")[0] not in known]


@each(PAGES)
def test_links_and_anchors_resolve(page):
    broken = [
        f"{target.name}#{anchor}"
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_the_readme_lists_every_page():
    assert set(MANUAL) - {target for target, _ in links(ROOT / "README.md")} == set()


@each(PAGES)
def test_commands_and_their_flags_exist(page):
    assert [(words, faults) for words in command_lines(page) if (faults := faults_in(words))] == []


def test_a_wrong_command_or_flag_would_be_noticed(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("`hedgerow batch shut S`\n\n    $ hedgerow read F [--reeder X] --sheet A # -z")
    assert [faults_in(words) for words in command_lines(page)] == [["shut"], ["--reeder"]]


def test_the_reference_has_every_command_and_no_flag_that_is_gone():
    def leaves(command, path):
        yield path, command
        for name, inner in getattr(command, "commands", {}).items():
            yield from leaves(inner, f"{path} {name}")

    text, commands = text_of(DOCS / "commands.md"), dict(leaves(COMMAND, "hedgerow"))
    flags = {flag for c in commands.values() for option in c.params for flag in option.opts}
    assert [name for name in commands if f"`{name}" not in text] == []
    assert set(re.findall(r"--[a-z][a-z-]*", text)) - flags == {"--help"}


@each([page for page in PAGES if examples(page, "python")])
def test_python_examples_run(page, tmp_path, monkeypatch):
    """In order, as in a notebook, in a folder that holds a forecast table."""
    monkeypatch.chdir(tmp_path)
    rows = [
        (policy, f"q{n}", f"r{n % 5}", "rivers", (n % 10 + 0.5) / 10, int(n % 10 > n % 7))
        for policy in ("plain", "modest")
        for n in range(30)
    ]
    columns = ["policy", "question_id", "reader", "topic", "confidence", "correct"]
    pd.DataFrame(rows, columns=columns).to_csv("forecasts.csv", index=False)
    names = {}
    for number, example in enumerate(examples(page, "python"), 1):
        exec(compile(example, f"{page.name}, example {number}", "exec"), names)


@each([page for page in PAGES if examples(page, "yaml")])
def test_yaml_examples_load_and_listed_defaults_are_the_real_ones(page, home):
    home.mkdir()
    path = home / "models.yaml"
    for example in examples(page, "yaml"):
        path.write_text(example, encoding="utf-8")
        given = yaml.safe_load(example)
        if "method" in given:
            schemas = (LinguisticRecipe, DoubtRecipe, ExplanationsRecipe, BiographiesRecipe)
            recipe = load_recipe(str(path), *schemas)
            assert recipe == type(recipe)(**{key: given[key] for key in given.keys() & {"model"}})
        elif "name" in given:
            assert read_study_file(path).name == given["name"]
        elif given.keys() <= {"models", "policies"}:
            assert given.get("policies", {}).keys() <= load_catalog(home).policies.keys()
        else:
            sections = set(given)
            assert Design(**given).model_dump(include=sections) == Design().model_dump(
                include=sections
            )


@pytest.mark.parametrize("method", ["icl", "summary-icl", "just-ask", "trained"])
def test_the_prompts_shown_are_the_ones_sent(method):
    assert f"`{prompt_for(method, 'Write about Peru.').system}`" in text_of(DOCS / "models.md")


def test_the_readings_shown_are_the_offline_readers():
    shown = re.findall(r"^\| (.+) \| (Lima) \| ([\d.]+) \|$", text_of(DOCS / "readers.md"), re.M)
    readings = load_reader("offline").read([("What is the capital of Peru?", r[0]) for r in shown])
    assert len(shown) > 5
    assert [(r.answer, f"{r.confidence:.2f}") for r in readings] == [row[1:] for row in shown]
