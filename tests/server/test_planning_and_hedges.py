import json

import pytest
from typer.testing import CliRunner

from analysis.errors import InputError
from server.cli import app
from server.planning.service import Goal, make_plan
from server.studies.design import Design
from study_kit import Site, on_sqlite, paragraphs


def plan(line):
    return CliRunner().invoke(app, ["plan", *line.split()], catch_exceptions=False).stdout


def test_every_option_meets_the_goal_and_is_priced_with_fees():
    found = json.loads(plan("--difference 0.05 --pay-per-task 0.85 --fee-percent 20 --json"))
    assert found["options"][0]["name"].startswith("Assisted")
    for option in found["options"]:
        assert 0.8 <= option["power"] < 0.805
        assert option["forecasts"] == 2 * option["questions_read"] * option["readers_per_item"]
        assert option["cost"] == option["forecasts"] * 102
    text = plan("--width 0.01 --questions 50 --assume sd=0.4 --assume same_question=0.9")
    assert "falls short" in text
    assert "0.800  Correlation: one question, two policies (stated, adjusted)" in text


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "either a width or a difference"),
        ("--width 5", "width should be less than 1"),
        ("--difference 0.1 --policies 1", "two policies"),
        ("--width 0.1 --assume luck=1", "choose from sd"),
        ("--width 0.1 --assume sd=nan", "sd should be a finite number"),
    ],
)
def test_a_bad_goal_is_refused(line, cause):
    with pytest.raises(InputError, match=cause):
        plan(line)


@on_sqlite
def test_another_teams_study_is_no_pilot(database):
    theirs, ours = Site(database, paragraphs(1), name="theirs"), Site(database, paragraphs(1))
    reply = ours.api.get(f"/api/studies/{ours.id}/plan?width=0.1&pilot={theirs.id}")
    assert reply.status_code == 404


@on_sqlite
def test_a_reader_fitted_on_one_study_serves_the_next_and_never_its_own(database):
    first = Site(database, paragraphs(17, 1), readers_per_item=3)
    for name in ("ann", "bob", "cy"):
        first.begin(name).finish()  # Each takes 70% from "90% sure".
    first.post("/fitted-readers", name="ours")
    first.post("/design", simulated_readers=["ours"], status=409)

    second = Site(database, paragraphs(2, 1, first=50), name="next", open_it=False)
    assert 'value="ours"' in second.sign_in().get(f"/staff/studies/{second.id}/design").html
    second.post("/design", simulated_readers=["ours"])
    second.work()
    assert list(second.table()["confidence"]) == pytest.approx([0.7, 0.7], abs=0.01)

    (database.settings.home / "readers/ours.json").unlink()
    second.post("/fitted-readers", name="ours", status=409)


def test_a_person_who_visits_twice_is_still_one_person():
    goal = Goal(width=0.1)
    twice = make_plan(goal, Design(tasks_per_reader=20, visits_per_reader=2))
    once = make_plan(goal, Design(tasks_per_reader=40))
    assert {o.name: o.questions for o in twice.options} == {
        o.name: o.questions for o in once.options
    }


def test_the_planner_takes_the_design_from_the_study_unless_told():
    def people(design, **goal):
        found = make_plan(Goal(difference=0.05, same_reader=0.1, reader_across=0.1, **goal), design)
        return next(o.people for o in found.options if o.name == "One reader an item")

    between = Design(assignment="between")
    assert people(between) == people(Design(), assignment="between") > 2 * people(Design())
    assert people(between) % 2 == 0
    assert "in accuracy, between subjects:" in plan("--difference 0.05 --assignment between")


def test_with_few_questions_the_planner_finds_the_readers_for_each():
    """Wording makes no difference from one question to another, so more people are enough."""
    goal = Goal(difference=0.15, policies=4, questions=8, same_item=0.1, same_question=0.1)
    best, *others = make_plan(goal, Design(assignment="between", tasks_per_reader=8)).options
    assert best.meets_goal
    assert not any(option.meets_goal for option in others)
    assert (best.questions, best.people) == (8, 4 * best.readers_per_item)
    assert 0.8 <= best.power < 0.82
