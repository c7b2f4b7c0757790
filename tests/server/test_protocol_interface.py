"""A protocol is one folder: nothing else compares its name, and a new one needs nothing else."""

import ast
import runpy
from pathlib import Path

import pytest
from jinja2 import Environment, nodes
from pydantic import ValidationError

from server import assembly
from server.core.web import template_loader
from server.grading.models import SideAnswer
from server.studies.design import Design
from server.studies.protocol_rules import PROTOCOLS
from study_kit import Site, on_sqlite, paragraphs

ROOT = Path(__file__).parents[2]


def python_decisions(source):
    """Each comparison, `match` and table: its line, the texts in it, and the words around them."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Compare):
            parts = ast.walk(node)
        elif isinstance(node, ast.MatchValue):
            parts = [node.value]
        elif isinstance(node, ast.Dict | ast.Set):
            parts = node.keys if isinstance(node, ast.Dict) else node.elts
        else:
            continue
        texts = {part.value for part in parts if isinstance(part, ast.Constant)}
        yield node.lineno, texts, node if isinstance(node, ast.Compare | ast.MatchValue) else None


def template_decisions(source):
    for node in Environment().parse(source).find_all((nodes.Compare, nodes.Dict)):
        texts = {constant.value for constant in node.find_all(nodes.Const)}
        yield node.lineno, texts, node if isinstance(node, nodes.Compare) else None


def lines_that_name_a_protocol(source, suffix):
    found = python_decisions(source) if suffix == ".py" else template_decisions(source)
    for line, texts, comparison in found:
        named = texts & PROTOCOLS.keys()
        words = ast.dump(comparison) if isinstance(comparison, ast.AST) else repr(comparison)
        certain = named if "protocol" in words else named - {"answer", "claims"}  # also columns
        if len(named) > 1 or (comparison and certain):
            yield line


@pytest.mark.parametrize(
    ("source", "suffix", "count"),
    [
        ('if design.protocol != "answer": pass', ".py", 1),
        ('own = kind in ("trust", "other")', ".py", 1),
        ('tabs = {"answer": 1, "claims": 2}', ".py", 1),
        ('match name:\n    case "trust": pass', ".py", 1),
        ('{% if design.protocol == "answer" %}{% endif %}', ".html", 1),
        ('{{ {"answer": 1, "trust": 2}[design.protocol] }}', ".html", 1),
        ('if column == "answer" and "claims" in row: pass', ".py", 0),
    ],
)
def test_the_search_finds_a_name_however_it_is_compared(source, suffix, count):
    assert len(list(lines_that_name_a_protocol(source, suffix))) == count


@pytest.mark.parametrize("package", ["server", "templates", "pipeline", "analysis"])
def test_no_protocols_name_is_compared_outside_its_own_folder(package):
    found = []
    for path in (ROOT / package).rglob("*"):
        place = path.relative_to(ROOT).with_suffix("")
        if path.suffix in (".py", ".html") and not set(place.parts) & PROTOCOLS.keys():
            source = path.read_text(encoding="utf-8")
            if any(f'"{name}"' in source or f"'{name}'" in source for name in PROTOCOLS):
                found += [f"{place}:{n}" for n in lines_that_name_a_protocol(source, path.suffix)]
    assert found == []


GUESS_FIRST = {
    "protocol.py": """
from dataclasses import replace

from sqlalchemy import select

from analysis.matching import match_answer
from server.core.fields import Section
from server.grading.models import SideAnswer
from server.protocol import Protocol
from server.readers.forms import parse_response


class Options(Section):
    guess: bool = True


class GuessFirst(Protocol):
    options = Options

    def faults(self, paragraph):
        return iter(())

    def show(self, session, task):
        shown = super().show(session, task)
        guessed = session.scalar(select(SideAnswer).filter_by(assignment_id=task.id))
        waits = task.design.protocol_options["guess"] and not guessed
        return replace(shown, paragraph="", stage="guess") if waits else shown

    def parse(self, sent, shown):
        return parse_response(sent["answer"], sent["confidence"], no_answer=False)

    def judge(self, session, task, response):
        return response, match_answer(response.answer, task.answers, task.question)
""",
    "templates/protocols/guess_first.html": """
{% macro activity(tasks) %}Guess, then read{% endmacro %}
{% macro start() %}Start{% endmacro %}
{% macro instructions(design) %}Guess, then read.{% endmacro %}
{% macro material(design, shown, following) %}{{ shown.paragraph }}{% endmacro %}
{% macro fields(design, shown, typed, errors) %}
  <input type="hidden" name="stage" value="{{ shown.stage }}">
  <input name="answer"><input name="confidence"><button>Submit</button>
{% endmacro %}
""",
}


@pytest.fixture
def guess_first(tmp_path, monkeypatch):
    """A protocol of two locked stages, in a folder outside the package."""
    folder = tmp_path / "guess_first"
    for name, text in GUESS_FIRST.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    protocol = runpy.run_path(str(folder / "protocol.py"))["GuessFirst"]()
    protocol.folder = folder
    monkeypatch.setattr(template_loader, "searchpath", list(template_loader.searchpath))
    assembly.add_protocol(protocol)
    yield protocol
    del PROTOCOLS[protocol.name]


def test_a_new_protocol_can_lock_a_stage_before_the_paragraph_is_sent(database, guess_first):
    site = Site(database, paragraphs(1, 1), protocol="guess_first")
    reader = site.begin("ann")
    first = reader.page.forms[0]
    assert "sure that" not in reader.html
    reader.send(first, stage="", answer="Skipping", confidence="1")
    assert "sure that" not in reader.html

    assert "90% sure that" in reader.send(first, answer="Porto", confidence="20").html
    assert "90% sure that" in reader.send(first, answer="Changed", confidence="99").html
    assert site.count(SideAnswer) == site.count(SideAnswer, SideAnswer.answer == "Porto") == 1

    assert reader.answer(answer="Lisbon", confidence="80").heading == "Thank you, you have finished"
    assert site.table()[["answer", "confidence", "correct"]].values.tolist() == [["Lisbon", 0.8, 1]]


@on_sqlite
def test_a_protocols_options_are_checked_and_written_out(database, guess_first):
    assert Design(protocol="guess_first").protocol_options == {"guess": True}
    with pytest.raises(ValidationError, match=r"protocol_options\.gess"):
        Design(protocol="guess_first", protocol_options={"gess": False})
    options = {"guess": "no"}
    site = Site(database, paragraphs(1, 1), protocol="guess_first", protocol_options=options)
    assert "90% sure that" in site.begin("ann").html
