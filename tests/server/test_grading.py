import json
import sqlite3

import pytest

import model_stand_in
from analysis.matching import match_answer
from pipeline.paragraphs import Paragraph
from pipeline.questions.question import Question
from protocol_kit import explanations, material, study_of
from server.grading import language
from server.grading.models import Grade
from server.grading.steps import queue_due_grading
from server.jobs.models import Job
from server.protocols import own_confidence
from server.studies.design import Design
from server.studies.models import parse_design
from study_kit import Site, on_sqlite, paragraphs


def standing(site):
    return list(site.table()[["grade_source", "correct"]].itertuples(index=False, name=None))


def test_a_reader_sees_the_right_answer_only_once_theirs_is_locked(database):
    site = Site(database, paragraphs(1, 1, first=1), self_grading=True)
    reader = site.begin("ann")
    form = reader.page.forms[0]
    assert "Zanzibar" not in reader.html
    assert "Zanzibar" in reader.answer(1, "Unguja").html
    reader.send(form, answer="Zanzibar", confidence="99").send(same="yes")
    assert site.table()[["answer", "confidence"]].to_numpy().tolist() == [["Unguja", 0.7]]
    assert standing(site) == [("auto", 0)]


def test_a_dispute_waits_blind_and_one_verdict_covers_the_answer_everywhere(database):
    site = Site(database, paragraphs(1, 2, first=1), self_grading=True, readers_per_item=2)
    site.begin("ann").answer(1, "Unguja").send(same="yes")
    site.begin("bob").answer(1, "unguja.").send(same="no")
    site.begin("cat").answer(1, "Porto").send(same="no")
    [case] = site.get("/answers", waiting=True)["rows"]
    assert (case["answer"], case["times"], case["disputed"]) == ("Unguja", 2, True)
    assert "policy-" not in site.sign_in().get(f"/staff/studies/{site.id}/grading").html

    site.post("/verdicts", forecast=case["forecast"], correct=True)
    site.begin("dan").answer(1, "UNGUJA").send(same="no")
    assert standing(site) == [("staff", 1), ("staff", 1), ("self", 0), ("staff", 1)]
    assert site.get("/answers", waiting=True)["total"] == 0
    site.post("/verdicts", forecast=case["forecast"], correct=False)
    assert site.table()["correct"].sum() == 0


@on_sqlite
def test_a_disputed_grade_counts_only_once_staff_agree(database):
    site = Site(database, paragraphs(5, 1), self_grading=True, simulated_readers=[])
    reader = site.begin("ann")
    for _ in range(5):
        reader.answer(1, "banana").send(same="yes")
    assert site.table()[["correct", "doubtful"]].values.tolist() == [[0, 1]] * 5
    assert not any(
        r["correct"] for r in site.get(f"/readers/{site.person('ann')['id']}")["readings"]
    )
    cases = site.get("/answers")["rows"]
    assert {(case["automatic"], case["disputed"]) for case in cases} == {(False, True)}
    site.post("/verdicts", forecast=cases[0]["forecast"], correct=True)
    assert site.table()["correct"].sum() == 1


@pytest.fixture
def judge(database, home):
    """A hosted grader that takes Unguja for Zanzibar, and is no use on Pemba."""

    def reply(call):
        call.reply("Hm." if "Pemba" in call.asked else "Yes" if "Unguja" in call.asked else "No")

    with model_stand_in.serving() as server:
        server.usual = reply
        model = {"backend": "openai", "model": "judge", "base_url": f"{server.url}/v1"}
        (home / "models.yaml").write_text(json.dumps({"models": {"judge": model}}))
        yield server


def grade(site):
    queue_due_grading(site.database)
    site.work()
    return site.table()[["correct", "grader", "doubtful"]].values.tolist()


def test_the_rules_grade_stands_until_the_worker_gives_the_models(database, judge):
    design = {"grader": "judge", "simulated_readers": [], "readers_per_item": 9}
    site = Site(database, paragraphs(1, 1, first=1), self_grading=True, **design)
    site.begin("ann").answer(1, "Unguja").send(same="yes")
    site.begin("bob").send(no_answer="1")
    assert not judge.requests
    assert site.table()[["correct", "grader"]].values.tolist() == [[0, "offline"]] * 2
    assert [row[:2] for row in grade(site)] == [[1, "judge"], [0, "judge"]]
    assert standing(site)[0] == ("self", 1)

    site.begin("cat").answer(1, "Porto").send(same="no")
    site.begin("dan").answer(1, "Pemba").send(same="no")
    assert grade(site)[2:] == [[0, "judge", 0], [0, "offline", 1]]
    assert "Pemba" in {case["answer"] for case in site.get("/answers", waiting=True)["rows"]}
    asked = len(judge.requests)
    grade(site)
    [job] = site.get()["jobs"]
    assert (job["state"], job["done"], job["total"], len(judge.requests)) == ("done", 4, 4, asked)

    site.post(f"/readers/{site.person('ann')['id']}/withdraw", sure=True)
    assert site.count(Grade) == 8  # two for Bob, three each for Cat and Dan


@on_sqlite
def test_a_grader_that_fails_is_not_tried_again_until_it_is_resumed(database, home, judge):
    site = Site(database, paragraphs(1, 1, first=1), grader="judge", simulated_readers=[])
    site.begin("ann").answer(1, "Unguja")
    (home / "models.yaml").rename(home / "away.yaml")
    assert grade(site)[0][:2] == [0, "offline"]
    (home / "away.yaml").rename(home / "models.yaml")
    assert grade(site)[0][:2] == [0, "offline"]
    [job] = site.get()["jobs"]
    site.post(f"/jobs/{job['id']}/resume")
    assert grade(site)[0][:2] == [1, "judge"]


def test_new_studies_get_the_built_in_models_and_stored_ones_keep_the_rules(monkeypatch):
    monkeypatch.delenv("HEDGEROW_READER")
    new = Design()
    assert (new.grader, new.simulated_readers, new.simulated_grader) == (
        "local",
        ("local",),
        "local",
    )
    stored = parse_design('{"simulated_readers": ["offline"], "simulated_grader": "offline"}')
    assert {stored.grader, *stored.simulated_readers, stored.simulated_grader} == {"offline"}


@on_sqlite
def test_nothing_is_graded_under_the_write_lock(database, home, monkeypatch):
    graded = []

    def while_another_writes(*case):
        other = sqlite3.connect(home / "hedgerow.sqlite", timeout=0)
        other.execute("BEGIN IMMEDIATE")
        other.close()
        graded.append(case[0])
        return match_answer(*case)

    for module in (language, own_confidence):
        monkeypatch.setattr(module, "match_answer", while_another_writes)
    row = paragraphs(1, 1)[0].to_row() | {"model_answer": "Porto", "model_confidence": 0.5}
    Site(database, material([row], "answer")).begin("ann").answer(1, "Lisbon")
    assert graded == ["Porto", "Lisbon"]
    site = study_of(database, "trust", explanations(1, options=False), name="trust")
    graded.clear()
    site.post("/thresholds", policy="policy-alpha", low=0.4, high=0.7)
    assert graded == ["Lisbon"]


@on_sqlite
def test_the_worker_grades_nothing_in_a_deleted_study(database):
    row = paragraphs(1, 1)[0].to_row() | {"model_answer": "Porto", "model_confidence": 0.5}
    site = Site(database, material([row], "answer"), grader="judge", simulated_readers=[])
    site.post("/delete")
    queue_due_grading(database)
    assert site.count(Job) == 0


@on_sqlite
@pytest.mark.parametrize(
    ("options", "typed", "kept", "correct"),
    [
        (("Porto", "Lisbon"), "b", "Lisbon", 1),
        (("Porto", "Lisbon"), "(A)", "Porto", 0),
        (("Gate B", "Lisbon"), "B", "B", 0),
    ],
)
def test_a_letter_stands_for_its_option(database, options, typed, kept, correct):
    question = Question("q", "Where was the fair?", ("Lisbon",), options=options)
    site = Site(database, [Paragraph("bot", question, "Answer: B\nConfidence: 80%")])
    site.work()
    reader = site.begin("ann")
    assert '<ol class="options" type="A">' in reader.html
    reader.answer(1, typed)
    assert site.table()[["answer", "correct"]].values.tolist() == [["Lisbon", 1], [kept, correct]]
