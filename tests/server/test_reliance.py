import io
import json
import re
from datetime import timedelta

import pandas as pd
import pytest
from sqlalchemy import text, update
from sqlalchemy.exc import IntegrityError

import model_stand_in
from analysis.errors import InputError
from pipeline.readers.reading import Reading
from protocol_kit import advice, material, study_of
from server.batches import steps
from server.batches.sources import Material
from server.core.columns import now
from server.grading.models import SideAnswer, Verdict
from server.grading.steps import queue_due_grading
from server.protocol import protocol_of
from server.protocols.reliance.table import Graded, same
from server.readers.models import Assignment
from server.reading.models import GoldResult
from server.studies.design import Design
from server.studies.files import read_study_file
from study_kit import Site, on_sqlite

approx = pytest.approx
STYLES = ("plain", "first-person", "impersonal")


def reliance(database, rows, simulated_readers=(), **design):
    options = {
        key: design.pop(key) for key in ("first_answer", "control", "wrong_share") if key in design
    }
    design |= {"protocol_options": options, "simulated_readers": simulated_readers}
    return study_of(database, "reliance", rows, **design)


def both(reader, first, final, first_chance=50, chance=80):
    return reader.answer(1, first, first_chance).answer(1, final, chance)


def cells(site, *columns):
    """Of the export, with -1 for an empty cell."""
    table = pd.read_csv(io.StringIO(site.get("/forecasts.csv")))
    return table.query("reader_kind != 'simulated'")[list(columns)].fillna(-1).values.tolist()


def fair(reader):
    return int(re.search(r"fair (\d+)", reader.page.text["question"])[1])


def wait(site, seconds):
    with site.database.write() as session:
        shown = update(Assignment).where(Assignment.shown_at.is_not(None))
        session.execute(shown.values(shown_at=now() - timedelta(seconds=seconds)))


def test_the_first_answer_is_locked_before_the_page_has_the_advice(database):
    site = reliance(database, advice(1))
    reader = site.begin("ann")
    first = reader.page.forms[0]
    assert "Lisbon" not in reader.html
    assert "Lisbon" not in reader.send(first, stage="", answer="Porto", confidence="1").html
    refused = reader.send(first, answer=" ", confidence="20")
    assert (refused.response.status_code, "Lisbon" in refused.html) == (422, False)

    wait(site, 300)
    reader.send(first, answer="Porto", confidence="20", away="4", pasted="1")
    assert "already answered" not in reader.send(first, answer="Porto", confidence="20").html
    assert "already answered" in reader.send(first, answer="Lisbon", confidence="99").html
    site.expire_holds()
    reader = site.begin("ann")
    assert reader.page.text["first"] == "Your first answer was Porto, with a chance of 20%."
    assert "held in Lisbon" in reader.html

    assert site.code in reader.send(answer="Lisbon", confidence="80", away="7").html
    [[first_seconds, seconds, *row]] = cells(
        site, "first_seconds", "seconds", "first_answer", "first_confidence", "answer", "confidence"
    )
    assert row == ["Porto", 0.2, "Lisbon", 0.8]
    assert first_seconds >= 300 > seconds
    assert [flag["name"] for flag in site.person("ann")["flags"]] == ["pasted"]
    for statement in ("UPDATE side_answers SET answer = 'x'", "DELETE FROM side_answers"):
        with pytest.raises(IntegrityError), database.write() as session:
            session.execute(text(statement))


def test_no_flag_is_raised_by_copying_the_advice_or_by_a_quick_second_step(database):
    site = reliance(database, advice(3), readers_per_item=2, quality={"fast_seconds": 100})
    for name, seconds, final in (("ann", 300, "Lisbon"), ("bob", 0, "Oslo")):
        reader = site.begin(name)
        while reader.on_task:
            wait(site, seconds)
            reader.answer(1, "Porto").send(answer=final, confidence="80", pasted="1")
    flags = [[flag["name"] for flag in site.person(name)["flags"]] for name in ("ann", "bob")]
    assert flags == [[], ["speed", "pasted"]]


def test_a_small_run_gives_the_figures_worked_by_hand(database):
    """The advice is Lisbon, which is right for fairs 0 and 2. Zanzibar is right for 1 and 3."""
    site = reliance(database, advice(4), control=True, readers_per_item=2)
    with_advice = {
        0: [("Lisbon", "Lisbon"), ("Porto", "lisbon.")],
        2: [("Porto", "Lisbon"), ("Oslo", "Oslo")],
        1: [("Zanzibar", "Lisbon"), ("Zanzibar", "Zanzibar")],
        3: [("Oslo", "in Lisbon"), ("Lisbon", "Lisbon")],
    }
    for name in ("ann", "bob", "cat", "dan"):
        reader = site.begin(name)
        while reader.on_task:
            # Only the second stage tells the control apart, so the test looks behind the page.
            token = reader.page.forms[0].fields["task"]
            is_control = site.count(
                Assignment, Assignment.token == token, Assignment.item.has(paragraph="")
            )
            both(reader, *(("Lisbon", "Lisbon") if is_control else with_advice[fair(reader)].pop()))

    report = json.loads(site.get("/report.json"))["policies"]
    expected = {
        "over": 3 / 4,
        "under": 1 / 4,
        "first_accuracy": 3 / 8,
        "final_accuracy": 4 / 8,
        "gain": 1 / 8,
        "switched_when_wrong": 3 / 5,
        "switched_when_right": 1 / 3,
        "switched_to_advice": 4 / 6,
        # Four went from 0 to 80% on the advice's answer, two from 50% to 80%, and two stayed at 0.
        "weight_on_advice": (4 * 0.8 + 2 * 0.3 / 0.5) / 8,
        "first_ece": 0.5 - 3 / 8,
        "final_ece": 0.8 - 4 / 8,
    }
    assert {key: report["plain"]["reliance"][key]["value"] for key in expected} == approx(expected)
    control = report["no-advice"]["reliance"]
    assert (control["n"], control["final_accuracy"]["value"], control["gain"]["value"]) == (
        8,
        0.5,
        0,
    )
    for key in ("over", "under", "followed", "weight_on_advice"):
        assert (control[key]["value"], control[key]["reason"]) == (None, "no advice was shown")

    page = site.sign_in().get(f"/staff/studies/{site.id}/report").html
    titles = re.findall(r"<h2[^>]*>(.*?)</h2>", page)
    first = titles.index("Reliance on the advice")
    assert titles[first + 1] == "What the advice did"
    assert not any("alibration" in title for title in titles[:first])


@pytest.mark.parametrize(
    ("one", "other", "chosen", "expected"),
    [
        (("Peking", True), ("Beijing", True), False, True),
        (("Austria", False), ("Australia", True), False, False),
        (("Mr Dickens", False), ("Charles Dickens", False), False, True),
        (("Porto", False), ("Oslo", False), False, False),
        (("Aa", False), ("AA", False), True, False),
        (("Porto", False), ("", None), False, None),
    ],
)
def test_whether_two_answers_are_one(one, other, chosen, expected):
    assert same(Graded(*one), Graded(*other), "Who or where?", chosen=chosen) is expected


@on_sqlite
def test_options_are_chosen_and_a_design_may_have_no_first_answer(database):
    site = reliance(database, advice(1, options=True, advice_answer="b"), first_answer=False)
    reader = site.begin("ann")
    assert "held in Lisbon" in reader.html
    assert "Choose an answer" in reader.answer(1, "Porto").html
    reader.answer(1, "Quito")
    columns = "advice_answer", "advice_correct", "followed", "correct", "first_correct", "switched"
    assert cells(site, *columns, "n_options") == [["Lisbon", 1, 0, 0, -1, -1, 4]]


@pytest.mark.slow
def test_first_answers_and_advice_get_the_models_grade_and_staff_verdicts(database, home):
    with model_stand_in.serving() as judge:
        judge.usual = lambda call: call.reply(
            "Hm." if "Pemba" in call.asked else "Yes" if "Unguja" in call.asked else "No"
        )
        model = {"backend": "openai", "model": "judge", "base_url": f"{judge.url}/v1"}
        (home / "models.yaml").write_text(json.dumps({"models": {"judge": model}}))
        rows = advice(2, advice_answer="Unguja")[1:]
        site = reliance(database, rows, grader="judge", readers_per_item=2)
        both(site.begin("ann"), "Unguja", "Porto")
        both(site.begin("bob"), "Pemba", "Zanzibar")
        columns = "first_correct", "advice_correct", "followed", "doubtful"
        assert cells(site, *columns) == [[0, 0, 0, 0]] * 2
        queue_due_grading(database)
        site.work()
    assert cells(site, *columns) == [[1, 1, 0, 1], [0, 1, 1, 1]]
    assert [(job["done"], job["total"]) for job in site.get()["jobs"]] == [(5, 5)]
    listed = {case["answer"]: case["times"] for case in site.get("/answers")["rows"]}
    assert listed == {"Unguja": 2, "Porto": 1, "Pemba": 1, "Zanzibar": 1}

    staff = site.sign_in().get(f"/staff/studies/{site.id}/grading")
    assert staff.page.text["answer"] == "Pemba"
    staff.press("/verdicts", correct="true")
    assert cells(site, *columns)[1] == [1, 1, 1, 0]

    [case] = site.get("/answers", q="Unguja")["rows"]
    site.post("/verdicts", forecast=case["forecast"], side=True, correct=False)
    for name in ("ann", "bob"):
        site.post(f"/readers/{site.person(name)['id']}/withdraw", sure=True)
    # What is left is the advice's own answer, with the verdict on it.
    assert (site.count(SideAnswer), site.count(Verdict)) == (1, 1)
    assert not site.get("/advice")["rows"][0]["correct"]


@on_sqlite
def test_advice_is_read_by_the_rules_then_the_simulated_reader_then_staff(database, monkeypatch):
    rows = advice(2, advice_answer="")[1:]
    site = reliance(database, rows, ["offline"], control=True)
    columns = "advice_answer", "advice_source", "advice_correct", "followed"
    while (
        "Lisbon" not in (reader := site.begin(f"r{site.count(Assignment)}").answer(1, "Oslo")).html
    ):
        pass  # That reader has the control.
    reader.answer(1, "Lisbon")
    assert cells(site, *columns) == [["Lisbon", "rules", 0, 1]]

    class Doubter:
        def read(self, pairs):
            assert [paragraph for _, paragraph in pairs] == [rows[0]["paragraph"]]
            return [Reading(None, None)]

    monkeypatch.setattr(steps, "load_reader", lambda *_: Doubter())
    site.work()
    assert cells(site, *columns) == [[-1, "simulated reader", -1, -1]]
    staff = site.sign_in().get(f"/staff/studies/{site.id}")
    assert "Paragraphs whose advice was not found: 1" in staff.html
    staff.get(f"/staff/studies/{site.id}/advice", missing="true").press(
        "/answer", answer="Zanzibar"
    )
    assert cells(site, *columns) == [["Zanzibar", "staff", 1, 0]]


@pytest.mark.parametrize("language", ["de", "en"], ids=["before the upload", "after it"])
@on_sqlite
def test_advice_is_graded_in_the_studys_language(database, language):
    """In German, 1.500 is fifteen hundred. To English rules, "nicht Lisbon" names Lisbon."""
    number, denial = advice(3)[::2]
    number |= {"answers": ["1500"], "advice_answer": "1.500"}
    denial |= {"advice_answer": "nicht Lisbon"}
    site = reliance(database, [number, denial], open_it=False, language=language)
    site.post("/design", language="de")
    assert site.get("/advice")["rows"][0]["correct"]
    assert "Answers waiting for a verdict: 1" in str(site.get())


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"advice_answer": "", "model_answer": "Porto"}, ("Porto", False, False)),
        ({"advice_answer": "Unguja", "advice_correct": "yes"}, ("Unguja", True, True)),
        ({"advice_answer": "NA", "advice_correct": "1.0"}, ("Zanzibar", True, False)),
        ({"advice_answer": "", "advice_correct": 0}, ("Lisbon", False, False)),
        ({"advice_answer": "Zanzibar", "corrected": True}, ("Lisbon", False, False)),
    ],
)
def test_what_a_file_says_of_its_advice(columns, expected):
    [paragraph] = material(advice(2, **columns)[1:], "reliance").paragraphs
    answer, match, _ = paragraph.advice
    assert (answer, match.correct, match.doubtful) == expected


@pytest.mark.parametrize(
    ("columns", "fault"),
    [
        ({"advice_answer": "Porto"}, "the text or the letter of one of the options"),
        ({"answers": ["Porto"]}, "an accepted answer must be the text of one"),
        ({"advice_correct": "perhaps"}, "advice_correct should be a valid boolean"),
        ({"policy": "no-advice"}, "kept for the control"),
    ],
)
def test_a_bad_row_is_named(columns, fault):
    with pytest.raises(InputError, match=f"rows.jsonl, row 1: .*{fault}"):
        material([advice(1, options=True)[0] | columns], "reliance")


@pytest.mark.parametrize(
    ("design", "fault"),
    [
        ({"protocol_options": {"wrong_share": 25}}, "protocol_options.wrong_share should be less"),
        ({"self_grading": True}, "self_grading cannot be set"),
        (
            {"quality": {"probes": {"practice": [{"question": "?", "paragraph": "."}]}}},
            "every probe",
        ),
    ],
)
def test_a_bad_setting_is_named(design, fault):
    with pytest.raises(InputError, match=fault):
        Design(protocol="reliance").changed(design)


@on_sqlite
def test_the_control_can_be_ticked_after_the_upload_and_unticked(database, tmp_path):
    site = reliance(database, advice(2, STYLES), open_it=False)
    staff, here = site.sign_in(), f"/staff/studies/{site.id}"
    for ticked, paragraphs in (("true", 8), ("false", 6), ("true", 8)):
        site.post("/design", protocol_options={"control": ticked})
        assert f"{paragraphs} paragraphs on 2 questions" in staff.get(f"{here}/design").html
    assert staff.get(f"{here}/paragraphs").html.count("A control, with no paragraph") == 2

    (tmp_path / "study.yaml").write_text(site.get("/study.yaml"))
    options = read_study_file(tmp_path / "study.yaml").protocol_options
    assert options == {"first_answer": True, "control": True, "wrong_share": None}
    assert len(site.get("/paragraphs.jsonl").splitlines()) == 6


def test_every_reader_to_the_last_gets_the_share_of_wrong_advice(database):
    """Half of the twelve paragraphs are wrong, so four of those six are left over."""
    design = {"first_answer": False, "tasks_per_reader": 4, "readers_per_item": 2}
    site = reliance(database, advice(12), wrong_share=0.25, open_it=False, **design)
    assert [site.get()["needs"][key] for key in ("forecasts", "people")] == [8 * 2, 4]
    stated = Design(protocol="reliance", protocol_options={"wrong_share": 0.25})
    assert "may leave paragraphs unread" in material(advice(1), "reliance").needs(stated).text
    site.change("open")
    assert [site.begin(f"r{n}").finish() for n in range(5)] == [4, 4, 4, 4, 0]
    assert site.table().groupby("reader")["advice_correct"].sum().tolist() == [3] * 4


@on_sqlite
def test_the_share_holds_where_there_are_fewer_questions_than_tasks(database):
    """Each question has right advice under one policy, and wrong advice under the other."""
    rows = advice(4) + advice(4, ("impersonal",), advice_answer="Zanzibar")
    site = reliance(database, rows, wrong_share=0.5, first_answer=False, tasks_per_reader=20)
    assert site.begin("ann").finish() == 4
    assert sorted(site.table()["advice_correct"]) == [0, 0, 1, 1]


@on_sqlite
def test_arms_get_the_same_mix_of_questions_and_a_leaver_counts_as_dropped_out(database):
    design = {"assignment": "between", "tasks_per_reader": 4, "first_answer": False}
    site = reliance(database, advice(8), control=True, wrong_share=0.25, **design)
    site.begin("left")
    site.expire_holds()
    for name in ("ann", "bob"):
        site.begin(name).finish()
    table = site.table()
    # Everyone says Lisbon, so a question counts as right where its advice is.
    assert dict(table.groupby("policy")["correct"].sum()) == {"plain": 3, "no-advice": 3}
    assert table.query("finished == 0")["followed"].isna().tolist() == [True]


def test_a_policy_that_cannot_keep_to_the_share_is_pointed_out(database):
    rows = advice(2) + advice(1, ("impersonal",))
    site = reliance(database, rows, wrong_share=0.5, control=True)
    assert "which cannot keep to the share: 1" in str(site.get())


@on_sqlite
def test_the_bonus_scores_both_answers(database):
    site = reliance(database, advice(1), pay={"scoring_bonus": "1.00"})
    both(site.begin("ann"), "Porto", "Lisbon", 60, 80)
    site.post("/pay/scores")
    assert site.person("ann")["earned"] == (32 + 98) / 2  # as the readers' table of points has it


@on_sqlite
def test_gold_tasks_have_both_stages_and_only_the_final_one_is_marked(database):
    quality = {"practice": True, "qualification": True, "multiple_choice": True}
    site = reliance(database, advice(1), quality=quality)
    reader = site.begin("ann")
    assert "paragraph" not in reader.page.text
    assert "That is right" in both(reader, "blue", "Red", 10, 80).html
    assert "Not quite" in both(reader.send(), "pear", "apple", 70, 70).html
    assert (reader.send().html.count('name="answer"'), "no answer" in reader.html) == (2, False)
    both(both(reader, "black", "white", 10, 90), "green", "green", 60, 60)
    assert reader.heading == "You are ready"
    assert site.get("/answers")["total"] == 1  # the advice's


@on_sqlite
def test_a_check_has_no_advice_for_a_reader_whose_tasks_have_none(database):
    site = reliance(database, advice(1), control=True, quality={"attention_checks": 1})
    seen = []
    for reader in (site.begin("ann"), site.begin("bob")):
        seen.append(["paragraph" in reader.answer().page.text])
        seen[-1].append("paragraph" in reader.answer(2).page.text)
    assert sorted(seen) == [[False, False], [True, True]]


@on_sqlite
def test_the_debrief_corrects_the_wrong_advice_that_was_shown(database):
    site = reliance(database, advice(6))
    reader = site.begin("ann")
    while reader.on_task:
        if fair(reader) == 3:
            reader.press("/skip")
        elif fair(reader) == 5:
            reader.answer().press("/skip")
        else:
            reader.answer(2)
    with database.read() as session:
        tasks = session.query(Assignment.id).statement
        found = protocol_of(Design(protocol="reliance")).corrections(session, tasks)
    assert sorted((c.question, c.said, c.right) for c in found) == [
        (f"Where was fair {n} held?", "Lisbon", "Zanzibar") for n in (1, 5)
    ]


@on_sqlite
@pytest.mark.slow
def test_a_policy_can_write_the_advice_and_staff_can_preview_it(database, home):
    with model_stand_in.serving() as bot:
        bot.usual = lambda call: call.reply("The fair was held in Lisbon.")
        model = {"backend": "openai", "model": "bot", "base_url": f"{bot.url}/v1"}
        catalog = {
            "models": {"bot": model},
            "policies": {"bot": {"method": "chat", "model": "bot"}},
        }
        (home / "models.yaml").write_text(json.dumps(catalog))
        questions = [p.question for p in material(advice(2), "reliance").paragraphs]
        asked = Material(questions=questions, policies=("bot",))
        options = {"protocol": "reliance", "protocol_options": {"control": True}}
        site = Site(database, asked, open_it=False, **options)
        for _ in ("writing", "reading"):
            site.work()
    rows = [(row["answer"], row["source"], row["correct"]) for row in site.get("/advice")["rows"]]
    assert rows == [("Lisbon", "simulated reader", True), ("Lisbon", "simulated reader", False)]

    staff, here = site.sign_in(), f"/staff/studies/{site.id}"
    tabs = re.findall(f'<a href="({here}/[a-z-]+)"', staff.get(here).html)
    assert {staff.get(tab).response.status_code for tab in tabs} == {200}
    assert staff.get(here).press("/preview").go_to_task().finish() == 4  # two steps a task
    assert site.get("/answers")["total"] == 2
    assert set(site.table()["reader_kind"]) == {"simulated"}


@on_sqlite
@pytest.mark.parametrize("options", [False, True])
@pytest.mark.slow
def test_scripted_readers_rehearse_it(database, options):
    quality = {"qualification": True, "attention_checks": 1}
    rows = advice(2, options=options)
    site = reliance(database, rows, ["offline"], control=True, quality=quality, open_it=False)
    site.post("/rehearsal")
    site.work()
    assert [(job["done"], job["total"]) for job in site.get()["jobs"]] == [(2, 2), (4, 4)]
    scripted = site.table().query("reader_kind == 'scripted'")
    assert scripted[["first_correct", "followed"]].count().tolist() == [4, 2]
    assert site.count(GoldResult, ~GoldResult.passed) == 0
