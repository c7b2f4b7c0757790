import csv
import io
import json
from datetime import timedelta
from zipfile import ZipFile

import pytest
from questionnaire_kit import AFTER, BEFORE, POINTS, QUESTIONNAIRES, TRUST, through_tasks
from sqlalchemy import select, update
from typer.testing import CliRunner

import hedgerow
from analysis.errors import InputError
from server.cli import app
from server.core.columns import now
from server.core.database import Database
from server.core.settings import Settings
from server.operations.backup import back_up, restore
from server.questionnaires.models import Reply
from server.readers.models import Visit
from server.studies.design import Design
from server.studies.files import read_study_file, study_yaml
from server.studies.questionnaires import Statement
from study_kit import Site, on_sqlite, paragraphs


def study(database, rows=None, **design):
    design = {"questionnaires": QUESTIONNAIRES, "readers_per_item": 5} | design
    return Site(database, rows or paragraphs(2, 1), simulated_readers=[], **design)


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"))))


def test_a_reader_answers_before_and_after_and_only_then_gets_the_code(database):
    site = study(database)
    reader = site.arrive("ann").send()
    assert reader.heading == "Before you start"
    before = reader.page.forms[0]
    reader.client.post(f"{site.path}/start", data=before.fields)
    assert reader.get(site.path, participant="ann").heading == "Before you start"
    assert reader.send(**BEFORE).heading == "How it works"
    assert "already answered" not in reader.send(before, **BEFORE).html
    assert "already answered" in reader.send(before, **BEFORE | {"q1": "99"}).html
    reader.send(before, questionnaire="after", **AFTER)  # too soon
    assert site.count(Reply) == 1

    reader.go_to_task().finish()
    assert site.arrive("ann").heading == reader.heading == "A few last questions"
    assert not any(secret in reader.html for secret in (site.code, "(R)", "trust", "reversed"))
    assert site.code in reader.send(**AFTER).html

    [row] = rows_of(site.get("/questionnaires.csv"))
    answers = {
        "before_age": "34",
        "before_use": "'=Yes",
        "before_tools": "Ada; Cy",
        "before_tools_1": "1",
        "before_tools_2": "0",
        "before_tools_3": "1",
        "after_trust_score": "4",
        "after_trust_1": "4",
        "after_trust_2": "1",
        "after_trust_2_r": "5",
        "after_trust_3": "3",
    }
    about = {"reader": site.person("ann")["name"], "reader_kind": "human", "policy": "policy-alpha"}
    versions = {"excluded": "", "version_before": "1", "version_after": "1"}
    assert row == about | versions | answers | {"after_why": ""}
    forecasts = rows_of(site.get("/forecasts.csv"))
    assert [{key: row[key] for key in answers} for row in forecasts] == [answers] * 2
    assert [row["column"] for row in rows_of(site.get("/codebook.csv"))] == [*answers, "after_why"]


@on_sqlite
def test_a_refused_form_names_each_fault_and_keeps_what_was_typed(database):
    site = study(database)
    reader = site.arrive("ann").send()
    for age in ("17", "old", "nan", "1e2", "9" * 400 + ".5"):
        reader.send(**BEFORE | {"q1": age, "q2": "7", "q3-1": ""})
        text = reader.page.text
        assert (reader.response.status_code, reader.page.forms[0].fields["q1"]) == (422, age)
        assert text["q1-error"] == "Question 1: Give a number from 18 to 120."
        assert (text["q2-error"], "q3-error" in text) == ("Answer question 2.", False)
    assert 'name="q3-3" value="1" checked' in reader.html
    assert reader.get(f"{site.path}/questionnaire").heading == "Before you start"
    reader.send(**BEFORE | {"q1": " 34,5 "}).go_to_task().finish()
    reader.send(q1="4", q3="3", q4="<b>" + "x" * 2000)
    assert {"q2-error", "q4-error"} == {key for key in reader.page.text if "error" in key}
    assert (reader.page.forms[0].fields["q1"], reader.page.text["q4"][:4]) == ("4", "<b>x")
    assert rows_of(site.get("/questionnaires.csv"))[0]["before_age"] == "34.5"


@on_sqlite
def test_a_scale_with_a_gap_has_no_score_and_a_second_visit_is_not_asked_again(database):
    asked = {"after": [TRUST | {"optional": True}]}
    site = study(database, questionnaires=asked, tasks_per_reader=1, visits_per_reader=2)
    site.begin("ann").finish()
    reader = site.arrive("ann")  # gets no second visit while the first has a page left
    assert site.code in reader.send(q1="4", q2="", q3="3").html
    assert site.code in site.begin("ann").answer().html
    [row] = rows_of(site.get("/questionnaires.csv"))
    assert [row[f"after_trust_{key}"] for key in ("score", 1, 2, "2_r")] == ["", "4", "", ""]


def test_free_text_reaches_analysts_only_once_released_and_a_withdrawal_erases_it(database):
    site = study(database)
    ann = through_tasks(site, "5f3a9c0d").send(**AFTER, q4="=Dull.\r\nMy id is 5F3A9C0D")
    through_tasks(site, "bob").send(**AFTER, q4="I live at 4 Elm Row")
    analyst, here = site.sign_in("analyst"), f"/staff/studies/{site.id}"

    def seen():
        return [row["after_why"] for row in rows_of(analyst.get(f"{here}/questionnaires.csv").html)]

    assert seen() == ["[not released]"] * 2
    assert "Elm Row" not in analyst.get(f"{here}/forecasts.csv").html
    assert "Elm Row" in site.get("/questionnaires-private.csv")
    staff = site.sign_in().get(f"{here}/questionnaires/free-text")
    staff.press("/free-text", **{"release[]": "2", "withhold[]": ["2", "4"]})
    assert seen() == [f"'=Dull.\nMy id is {site.person('5f3a9c0d')['name']}", "[not released]"]
    for flag, shown in (("--questionnaires", False), ("--private", True)):
        printed = CliRunner().invoke(app, ["export", "pilot", flag]).stdout
        assert ("Dull" in printed, "Elm Row" in printed) == (True, shown)
    site.post("/questionnaires/free-text", withhold=[2])
    assert seen() == ["[not released]"] * 2

    ann.get(f"{site.path}/contact").press("/withdraw", sure="1")
    assert (site.count(Reply), len(seen())) == (2, 1)
    assert "Dull" not in site.get("/questionnaires-private.csv")


@on_sqlite
@pytest.mark.slow
def test_the_report_follows_replies_and_the_export_splits_by_an_answer(database, tmp_path):
    site = study(database)
    through_tasks(site, "ann").send(**AFTER)
    bob = through_tasks(site, "bob", q2="1")

    def trust():
        return json.loads(site.get("/report.json"))["scales"]["after_trust_score"]["overall"]

    assert trust()["n"] == 1
    bob.send(q1="1", q2="4", q3="3")
    assert (trust()["n"], trust()["mean"]["value"]) == (2, 3)
    (path := tmp_path / "forecasts.csv").write_text(site.get("/forecasts.csv"))
    report = hedgerow.analyze(path, by=["before_use"], resamples=20)
    assert set(report.splits["before_use"]) == {"No", "=Yes"}
    assert report.document()["scales"]["after_trust_score"]["overall"] == trust()


@on_sqlite
@pytest.mark.slow
def test_once_people_have_come_only_wording_changes_and_each_keeps_what_they_saw(database):
    site = study(database, questionnaires={"after": [TRUST]})
    longer = TRUST | {"options": [*POINTS, "Without fail"]}
    site.post("/design", questionnaires={"after": [longer]})  # open, but nobody has come
    ann = site.begin("ann")
    for change in (
        {"options": longer["options"][::-1]},
        {"name": "faith"},
        {"statements": TRUST["statements"][:2]},
        {"statements": ["I can rely on it. (R)", "I am wary of it.", "It knows its limits."]},
    ):
        refusal = site.post("/design", 409, questionnaires={"after": [longer | change]})
        assert "only the text" in refusal["detail"]
    site.post("/design/questions/remove", 409, part="after", name="trust")

    staff, here = site.sign_in(), f"/staff/studies/{site.id}"
    staff.get(f"{here}/questionnaires/question", part="after", name="trust")
    boxes = {f"question.{k}": staff.page.text[f"question.{k}"] for k in ("text", "options")}
    boxes["question.statements"] = staff.page.text["question.statements"].replace("rely", "lean")
    assert "saved as version 3" in staff.press("/questions", **boxes).html
    bob = site.begin("bob")
    for reader, word in ((ann, "rely"), (bob, "lean")):
        reader.finish()
        assert f"I can {word} on it." in reader.html
        reader.send(**AFTER)
    assert [row["version_after"] for row in rows_of(site.get("/questionnaires.csv"))] == ["2", "3"]
    book = [row for row in rows_of(site.get("/codebook.csv")) if row["column"] == "after_trust_1"]
    assert [(row["from_version"], row["holds"][6:10]) for row in book] == [
        ("2", "rely"),
        ("3", "lean"),
    ]
    report = staff.get(f"{here}/report").html
    assert all(text in report for text in ("Reworded", "I can rely", "I can lean"))
    assert "wary" not in report


@on_sqlite
def test_a_coordinator_writes_a_questionnaire_in_the_console(database):
    site = study(database, questionnaires={}, open_it=False)
    staff, here = site.sign_in(), f"/staff/studies/{site.id}/questionnaires"

    def add(kind, **boxes):
        staff.get(f"{here}/question", part="after", type=kind)
        return staff.press("/questions", **{f"question.{k}": v for k, v in boxes.items()})

    add("single", name="Chatbot use", text="Do you\u00a0use them?", options="Yes\r\nYes")
    assert "question.options has &#39;Yes&#39; twice" in staff.html
    assert staff.page.text["question.options"] == "Yes\r\nYes"
    add("single", name="Chatbot use", text="Do you\u00a0use them?", options="Yes\r\n\r\n No \r\n")
    add("number", name="age", text="Age?", min="0,5")
    add("likert", name="trust", text="Well?", options="No\nYes", statements="Good\nBad (r)")
    assert add("text", name="Age", text="Again?").response.status_code == 400
    assert "uses the name &#39;age&#39; twice" in staff.html
    staff.get(here).press("/move")
    staff.get(f"{here}/question", name="age").press("/remove")
    use, trust = site.get("/design")["questionnaires"]["after"]
    assert (use["name"], use["text"]) == ("chatbot_use", "Do you use them?")
    assert use["options"] == ["Yes", "No"]
    assert trust["statements"][1] == {"text": "Bad", "reversed": True}
    move = next(form for form in staff.get(here).page.forms if form.action.endswith("/move"))
    staff.send(move).send(move)  # a double click moves it once
    assert site.get("/design")["questionnaires"]["after"] == [trust, use]


@on_sqlite
@pytest.mark.slow
def test_previews_and_rehearsals_cover_every_page(database):
    site = study(database, open_it=False, debrief=True, readers_per_item=2)
    staff = site.sign_in().get(f"/staff/studies/{site.id}/questionnaires").press("/preview")
    staff.send().send(**BEFORE).go_to_task().finish()
    assert site.code in staff.send(**AFTER).send().html
    site.post("/rehearsal")
    site.work()
    rows = rows_of(site.get("/questionnaires.csv"))
    assert [row["reader_kind"] for row in rows] == ["scripted"] * 2
    assert all(1 <= float(row["after_trust_score"]) <= 5 for row in rows)
    site.post("/design", questionnaires={"after": [TRUST | {"statements": ["One"]}]})
    assert (site.count(Reply), len(site.table())) == (0, 4)


@on_sqlite
def test_their_time_counts_in_the_estimate_and_in_the_time_taken(database):
    plain = Design(tasks_per_reader=4, seconds_per_task=60)
    # 10 + 10 + 15 seconds before, 3 x 8 + 60 after, and 60 for the debrief: 179 more.
    assert plain.changed({"questionnaires": QUESTIONNAIRES, "debrief": True}).minutes == 6 + 3
    site = study(database)
    reader = through_tasks(site, "ann")
    with database.write() as session:
        earlier = now() - timedelta(minutes=5)
        session.execute(update(Visit).values(consented_at=earlier, finished_at=earlier))
    reader.send(**AFTER)
    assert round(site.person("ann")["minutes"]) == 5


@on_sqlite
@pytest.mark.slow
def test_a_backup_carries_replies(database, tmp_path):
    through_tasks(study(database), "ann").send(**AFTER, q4="Fine.")
    back_up(database, tmp_path / "backup")
    restore(restored := Database(Settings(home=tmp_path / "new")), tmp_path / "backup")
    with restored.read() as session:
        reply = session.scalars(select(Reply).filter_by(part="after")).one()
    restored.engine.dispose()
    assert (reply.answers, reply.free_text) == ({"trust": [4, 1, 3]}, {"why": "Fine."})


@on_sqlite
@pytest.mark.slow
def test_between_subjects_the_report_compares_a_scale_by_arm(database):
    site = study(database, paragraphs(2, 2), assignment="between", readers_per_item=2)
    points = {"90%": ["5", "3"], "70%": ["2", "1"]}
    for participant in "abcd":
        reader = site.arrive(participant).send().send(**BEFORE).go_to_task()
        point = int(points[reader.page.text["paragraph"].split()[2]].pop())
        reader.finish()
        reader.send(q1=point, q2=6 - point, q3=point)
    [pair] = json.loads(site.get("/report.json"))["scales"]["after_trust_score"]["differences"]
    assert (pair["policy"], pair["difference"]["value"]) == ("policy-beta", 1.5 - 4)
    analyst, here = site.sign_in("analyst"), f"/staff/studies/{site.id}"
    html = analyst.get(f"{here}/report").html
    assert all(text in html for text in ("Differences in scales", f"{here}/codebook.csv"))
    with ZipFile(io.BytesIO(analyst.get(f"{here}/report.zip").response.content)) as files:
        assert {"csv/scales.csv", "latex/scales.tex", "codebook.csv"} <= set(files.namelist())
        assert len(rows_of(files.read("questionnaires.csv").decode())) == 4


@pytest.mark.parametrize(
    ("line", "text", "is_reversed"),
    [
        ("I am wary.(R)", "I am wary.", True),
        ("[Reverse-coded] I am wary.", "I am wary.", True),
        ("我不信任它\uff08R\uff09", "我不信任它", True),
        ("I trust Acme(R) tools.", "I trust Acme(R) tools.", False),
    ],
)
def test_a_reversed_statement_is_marked_as_papers_mark_it(line, text, is_reversed):
    assert Statement.model_validate(line) == Statement(text=text, reversed=is_reversed)


def test_a_study_file_gives_the_same_design_back(tmp_path):
    design = Design(questionnaires=QUESTIONNAIRES, debrief="We misled you.")
    (path := tmp_path / "study.yaml").write_text(study_yaml("pilot", design))
    assert read_study_file(path).design() == design


@pytest.mark.parametrize(
    ("question", "message"),
    [
        ("{name: a, type: slider, text: T}", "after.0.type should be 'likert', 'single'"),
        ("{name: a, type: Likert, text: T}", "after.0 needs two options"),
        ("{name: a, type: text, text: T, min: 1}", "after.0 cannot have min"),
        ("{name: a, type: text, text: T, required: no}", "unknown key 'questionnaires.after.0.req"),
        ("{name: a, type: likert, text: T (R), options: [1, 2]}", "after.0 can mark only its"),
        ("{name: 1ü, type: text, text: T}", "after.0.name must be"),
        ("{name: a_score, type: number, text: T}", "after cannot have the name 'a_score'"),
        ("{name: a, type: number, text: T, min: 5, max: 1}", "after.0 needs a min that is below"),
        ("{name: a, type: number, text: T, max: '1,000'}", "after.0.max could be read in two"),
        ("{name: a, type: single, text: T, options: No}", "after.0.options must be a list"),
        (
            "{name: a, type: likert, text: T, options: [1, 2]}, {name: a_1, type: text, text: T}",
            "after uses the name 'a_1' twice",
        ),
    ],
)
def test_a_bad_question_is_named_by_its_key_and_line(tmp_path, question, message):
    text = f"name: pilot\nparagraphs: p.jsonl\nquestionnaires:\n  after: [{question}]"
    (path := tmp_path / "study.yaml").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=f"line 4: .*{message}"):
        read_study_file(path)
