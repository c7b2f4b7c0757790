"""Readers' pages in a study's language. A new string or template is covered at once."""

import re
from decimal import Decimal
from html.parser import HTMLParser
from pathlib import Path

import pytest
from jinja2 import nodes
from sqlalchemy import update
from sqlalchemy.exc import OperationalError
from typer.testing import CliRunner

from analysis.errors import InputError
from pipeline.paragraphs import Paragraph
from pipeline.questions.question import Question
from protocol_kit import biographies, explanations, study_of
from server.cli import app
from server.core.fields import checked
from server.core.translation import TRANSLATED, Translation, read_catalogue
from server.core.web import templates
from server.reading import forecasts
from server.studies.catalogues import source_strings
from server.studies.design import Design
from server.studies.files import read_study_file
from server.studies.language import all_strings, each_probe
from server.studies.models import Study
from server.studies.protocol_rules import PROTOCOLS
from study_kit import Site, on_sqlite, paragraphs

ADVICE = "Run python -m server.studies.catalogues, and translate what is new in server/locales."
ALL_CHECKS = {"practice": True, "qualification": True, "attention_checks": 3, "known_answers": 1}
NOT_FOR_READERS = (  # a notice for staff, and two that write attributes
    r'<p class="notice preview".*',
    r"{% block layout.*?endblock %}",
    r"(?s:{% macro described.*?endmacro %})",
)
TASKS = "You have {count} task."


def texts(message):
    return [message.string] if isinstance(message.string, str) else message.string


def words(text):
    return set(re.findall(r"\b[a-zäöüß]{2,}\b", text.lower()))


class Seen(HTMLParser):
    """What a page shows or reads aloud, apart from codes and the study's own material."""

    def __init__(self, html):
        super().__init__()
        self.text = ""
        self.feed(re.sub(r'<code .*?</code>|<p class="code".*?</p>', "", html))

    def handle_starttag(self, tag, attrs):
        spoken = ("aria-label", "aria-valuetext", "alt", "placeholder", "title")
        self.text += " ".join(["", *(value for name, value in attrs if name in spoken), ""])

    def handle_data(self, data):
        self.text += data


def test_the_catalogues_hold_the_strings_that_the_source_has():
    """With their folders, which say under which protocols a string is listed."""
    listed = {(m.id, Path(file).parent) for m in read_catalogue("en") for file, _ in m.locations}
    found = {(key, Path(file).parent) for key, files in source_strings().items() for file in files}
    assert listed == found, ADVICE


@pytest.mark.parametrize("language", TRANSLATED)
def test_every_string_is_translated_with_its_placeholders_and_figures(language):
    catalogue = read_catalogue(language)
    assert "Model-translated" in catalogue.header_comment
    faults = []
    for key, string in all_strings().items():
        message = catalogue.get(key)
        forms = texts(message) if message and not message.fuzzy else [""]
        figures = set(re.findall(r"\d+", key))
        if len(forms) != (catalogue.num_plurals if string.plural else 1) or any(
            not text
            or string.misfits(text)
            or not figures <= set(re.findall(r"\d+", text))
            or (text == key and key.endswith((".", "?")))
            for text in forms
        ):
            faults.append(key)
    assert faults == [], ADVICE


@pytest.mark.parametrize("language", TRANSLATED)
@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_translated_probe_still_names_its_answer(protocol, language):
    given = {"protocol": protocol, "quality": {"probes": PROTOCOLS[protocol].probes}}
    english, translated = (
        each_probe(Design(**given, language=code).probes) for code in ("en", language)
    )
    for ours, gold in zip(english, translated, strict=True):
        assert gold.paragraph != ours.paragraph
        assert len(set(gold.options)) == len(ours.options)
        if ours.answer and ours.answer in ours.paragraph + ours.question:
            assert gold.answer.lower() in (gold.paragraph + gold.question).lower()


def bare_text(node):
    """Words that a template would print without translating them."""
    if isinstance(node, nodes.TemplateData):
        yield node.data
    elif isinstance(node, nodes.Const):
        if isinstance(node.value, str) and re.match(r"[A-Z][a-z]+\b", node.value):
            yield f" {node.value} "
    elif not isinstance(node, nodes.Compare):
        marked = isinstance(node, nodes.Call) and getattr(node.node, "name", "") in (
            "_",
            "ngettext",
        )
        for child in node.iter_child_nodes(exclude=["args"] if marked else None):
            yield from bare_text(child)


def test_no_readers_template_holds_unmarked_text():
    found = {}
    for name in templates.list_templates():
        ours = name.startswith(("reader/", "protocols/", "forms.", "base."))
        if ours and not name.endswith("_design.html"):
            source = templates.loader.get_source(templates, name)[0]
            source = re.sub("|".join(NOT_FOR_READERS), "", source)
            if left := words(Seen("".join(bare_text(templates.parse(source)))).text):
                found[name] = left
    assert not found, str(found)
    assert words(Seen("".join(bare_text(templates.parse('<p>Hi {{ "All" }}')))).text) == {
        "hi",
        "all",
    }


class Proofreader:
    """Goes through a study, and notes each word that is neither German nor the study's own."""

    def __init__(self, own):
        german = " ".join(text for m in read_catalogue("de") if m.id for text in texts(m))
        self.known = words(re.sub(r"\{\w+\}", " ", german) + " " + own)
        self.strange, self.headings = {}, set()

    def read(self, reader):
        assert '<html lang="de" dir="ltr">' in reader.html, reader.heading
        self.headings.add(re.sub(r" \d.*", "", reader.heading))
        if left := words(Seen(reader.html).text) - self.known:
            self.strange[reader.heading] = left
        return reader

    def go_through(self, reader, site, design):
        """Each form is first sent empty, for its errors. A probe gets its right answer."""
        for _ in range(60):
            if site.code in self.read(reader).html or not reader.page.forms:
                return reader
            form, shown = reader.page.forms[0], reader.page.text.get("question")
            chances = [name for name in form.fields if name.startswith("confidence")]
            if reader.on_task:
                self.read(reader.send())
            fields = {"answer": "Lisbon", "option": "0"} | dict.fromkeys(chances, "7,5")
            for gold in each_probe(design.probes):
                if gold.question == shown:
                    fields = {"answer": gold.answer or "", "no_answer": "" if gold.answer else "1"}
                    fields |= dict.fromkeys(chances, str(gold.chance))
            reader.send(form, **fields)
        raise AssertionError(f"stuck at {reader.heading}")


@on_sqlite
def test_no_english_is_left_on_german_pages(database, monkeypatch):
    pay = {"base": "1234.50", "currency": "EUR", "scoring_bonus": "2"}
    design = {"language": "de", "quality": ALL_CHECKS, "pay": pay, "contact": "labor@uni.de"}
    design |= {"self_grading": True, "own_knowledge": True, "debrief": True}
    asked = {"text": "Frage", "optional": True}
    number = {"name": "n", "type": "number", "min": 0.5, "max": 2000} | asked
    single = {"name": "s", "type": "single", "options": ["Ja", "Nein"]} | asked
    design["questionnaires"] = {
        "before": [number, single, single | {"name": "m", "type": "multiple"}],
        "after": [{"name": "t", "type": "text"} | asked],
    }
    rows = paragraphs(2, 1)
    site = Site(database, rows, **design)
    proof = Proofreader(f"{rows[0].text} {rows[0].question.question} Zanzibar labor uni de")
    read = proof.read

    read(read(site.arrive("")).send())
    read(site.arrive("x" * 300))
    declining = read(site.arrive("bob"))
    assert "1.234,50\xa0€" in declining.html
    read(declining.send(decline="1"))
    failing = read(site.arrive("cat").send().send(q1="viel"))
    assert "Geben Sie eine Zahl von 0,5 bis 2.000 an." in failing.html
    failing.send(q1="1.500,5").go_to_task()
    while failing.page.forms:
        read(failing.send(answer="x", confidence="1"))

    ann = proof.go_through(site.arrive("ann"), site, Design(**design))
    assert "Ihre 6 Antworten sind alle gespeichert." in ann.html
    assert list(site.table().query("reader_kind == 'human'")["confidence"]) == [0.075] * 2
    read(site.arrive("dan"))
    read(read(ann.get(f"{site.path}/contact")).press("/comment", text="x" * 2001))
    read(ann.get(f"{site.path}/contact").press("/comment", csrf="old"))
    read(ann.get(f"{site.path}/contact").press("/withdraw", sure=""))
    read(ann.get(f"{site.path}/contact").press("/withdraw", sure="1"))
    read(ann.get(f"{site.path}/nowhere"))
    ann.client.cookies.clear()
    read(ann.get(f"{site.path}/next"))

    def fail(*_):
        raise OperationalError("", None, Exception())

    eve = site.begin("eve")
    monkeypatch.setattr(forecasts, "store", fail)
    read(eve.answer())

    assert proof.strange.pop("Das hat nicht geklappt") == {"participant"}  # the link's parameter
    assert not proof.strange, str(proof.strange)
    assert proof.headings >= {
        *("Willkommen", "Bevor Sie teilnehmen", "So funktioniert es", "Übung", "Eignungstest"),
        *("Sie sind bereit", "Aufgabe", "Diese Studie ist voll", "Noch nicht gespeichert"),
        *("Diese Studie endet hier für Sie", "Sie haben Ihre Teilnahme widerrufen"),
        *("Bevor Sie beginnen", "Ein paar letzte Fragen", "Über diese Studie"),
    }
    staff = site.sign_in().get(f"/staff/studies/{site.id}/design")
    assert '<html lang="en" dir="ltr">' in staff.html
    assert "German (model-translated)" in staff.html


@on_sqlite
@pytest.mark.parametrize(
    ("protocol", "rows"),
    [("trust", explanations), ("claims", biographies), ("reliance", lambda n: explanations(n)[:1])],
)
def test_nor_on_those_of_other_protocols(database, protocol, rows):
    design = {"language": "de", "quality": {"attention_checks": 1}, "simulated_readers": []}
    design["debrief"] = True
    site = study_of(database, protocol, rows(1), **design)
    proof = Proofreader(str(rows(1)).replace("_", " "))
    reader = proof.go_through(site.arrive("ann"), site, Design(protocol=protocol, **design))
    assert (proof.strange, site.code in reader.html) == ({}, True)


@pytest.mark.parametrize(
    ("language", "typed", "number"),
    [
        *(("de", "7,5", "7.5"), ("de", "7.5", "7.5"), ("en", "7,5", "7.5"), ("ar", "٧٫٥", "7.5")),
        *(("de", "1.500", "1500"), ("de", "1,500", "1.5"), ("en", "1,500", "1500")),
        *(("de", "1.500,25", "1500.25"), ("fr", "1 500", "1500"), ("zh", "－７５", "-75")),
        *(("en", "1.500,25", None), ("de", "1e3", None), ("de", "nan", None), ("de", "", None)),
    ],
)
def test_numbers_are_read_in_the_languages_way(language, typed, number):
    assert Translation(language).parse_number(typed) == (number and Decimal(number))


@on_sqlite
def test_english_rules_grade_german_numbers_and_leave_the_rest_to_staff(database):
    cases = {  # accepted: typed, whether that is right, and whether staff are asked
        "7.5": ("7,5", 1, False),
        "1500": ("1.500", 1, False),
        "2500": ("2,500", 0, False),
        "Köln": ("köln", 1, False),
        "München": ("Munich", 0, True),
    }
    rows = [Paragraph("p", Question(f"q{a}", f"Was {a}?", (a,)), "Text.") for a in cases]
    site = Site(database, rows, language="de", simulated_readers=[])
    reader = site.begin("ann")
    while reader.on_task:
        reader.answer(1, cases[reader.page.text["question"][4:-1]][0])
    graded = site.table()[["answer", "correct", "doubtful"]].itertuples(index=False)
    assert set(map(tuple, graded)) == set(cases.values())


@on_sqlite
def test_a_language_that_we_do_not_ship_runs_on_the_studys_own_strings(database):
    strings = {
        "Start": "<b>{{ 7*7 </b> %s ابدأ",
        TASKS: {"one": "مهمة واحدة", "two": "مهمتان", "other": "{count} مهمة"},
    }
    site = Site(database, paragraphs(2, 1), language="ar", strings=strings)
    reader = site.arrive("ann").send()
    assert '<html lang="ar" dir="rtl">' in reader.html
    assert "<button>&lt;b&gt;{{ 7*7 &lt;/b&gt; %s ابدأ</button>" in reader.html
    assert "<strong>مهمتان</strong>" in reader.html
    reader.send().answer(confidence="٧٥٪")
    assert list(site.table().query("reader_kind == 'human'")["confidence"]) == [0.75]
    assert "readers see in English" in str(site.get()["concerns"])


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"language": "German"}, "language should be a language's code"),
        ({"language": "../de"}, "language should be a language's code"),
        (
            {"strings": {"Sumbit": "Go"}},
            "strings “Sumbit” matches no string; did you mean “Submit”",
        ),
        ({"strings": {"Submit": "{design.title}"}}, "strings “Submit” takes no braces"),
        ({"strings": {"Submit": {"one": "Go"}}}, "strings “Submit” must be text"),
        ({"strings": {"You said: {response}": "{answer}"}}, "” must have {response} and nothing"),
        ({"strings": {TASKS: {"one": "One"}}}, f"“{TASKS}” needs the plural form 'other'"),
        ({"strings": ["Submit"]}, "strings should give your text for each English one"),
        (
            {"strings": {"lantern": "lamp"}, "quality": ALL_CHECKS},
            "“lantern” must be the very word",
        ),
    ],
)
def test_a_bad_setting_is_named(given, message):
    with pytest.raises(InputError, match=re.escape(message)):
        checked(Design, given)


def test_a_region_keeps_its_language_and_ones_own_probes_stay_as_written():
    own = {"paragraph": "P", "question": "Q", "answer": "iron", "chance": 5}
    design = Design(language="DE_at", quality={"practice": True, "probes": {"attention": [own]}})
    assert (design.language, design.shown_title) == ("de-AT", "Lesestudie")
    assert design.probes.practice[1].question == "Wer hat die Erntesuite komponiert?"
    assert design.probes.attention[0].answer == "iron"
    assert not Translation("zh-TW").shipped


@pytest.mark.parametrize("language", ["es", "ar"])
def test_the_list_of_strings_can_be_pasted_into_a_study_file(tmp_path, language):
    listed = CliRunner().invoke(app, ["strings", "--language", language]).stdout
    assert '"Submit"' in listed
    assert "biography" not in listed
    path = tmp_path / "study.yaml"
    path.write_text(f"name: a\nparagraphs: p.jsonl\nlanguage: {language}\n{listed}", "utf-8")
    wanted = {"es": {"one": "Tiene {count} tarea.", "other": "Tiene {count} tareas."}, "ar": None}
    assert read_study_file(path).strings.get(TASKS) == wanted[language]


@on_sqlite
def test_strings_are_reworded_in_the_console_even_after_opening(database):
    site = Site(database, paragraphs(1), language="de")
    page = f"/staff/studies/{site.id}/design/strings"
    staff = site.sign_in().get(page)
    assert "model-translated" in staff.html
    box = re.search(r'<label for="([^"]+)">I agree to take part<', staff.html)[1]

    staff.press("/strings", **{box: "Ja, {name}"})
    assert (staff.response.status_code, staff.page.text[box]) == (400, "Ja, {name}")
    assert "“I agree to take part” takes no braces" in staff.html
    form = next(form for form in staff.page.forms if form.action == page)
    staff.send(form, **{box: "Ich mache mit"}).send(form, **{box: "Ich mache mit"})
    assert "saved as version 2" in staff.html
    assert "<button>Ich mache mit</button>" in site.arrive("ann").html
    staff.get(page).press("/strings", **{box: ""})
    assert site.get("/design")["strings"] == {}
    assert "not language" in site.post("/design", 409, language="es")["detail"]


@on_sqlite
def test_a_study_opens_after_a_release_has_reworded_one_of_its_strings(database):
    site = Site(database, paragraphs(1), strings={"Start": "Go", "Submit": "Done"})
    with database.write() as session:
        older = session.get(Study, site.id).stored_design.replace('"Submit"', '"Hand in"')
        session.execute(update(Study).values(stored_design=older))
    assert site.get("/design")["strings"] == {"Start": "Go"}


@on_sqlite
def test_scripted_readers_pass_a_translated_qualification_and_ours_reads_no_german(database):
    text = "Ich bin mir ziemlich sicher, dass diese Messe damals in Lissabon abgehalten wurde."
    rows = [Paragraph("p", Question("q", "Wo war die Messe?", ("Lissabon",)), text)]
    site = Site(database, rows, language="zh", quality={"qualification": True})
    site.post("/rehearsal", readers=1)
    site.work()
    table = site.table().set_index("reader_kind")
    assert table["unreadable"].to_dict() == {"scripted": 0, "simulated": 1}
