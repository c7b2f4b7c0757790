from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import select

from server.readers.models import Assignment, Forecast, Place, Visit
from server.reading.places import release_visit
from server.studies.models import Item
from study_kit import Site, on_sqlite, paragraphs

TAKEN = Place.assignment_id.is_not(None)


def test_nothing_is_reserved_before_consent(database):
    site = Site(database, paragraphs(4))
    reader = site.arrive("ann")
    assert site.count(Assignment) == 0
    reader.send()
    assert site.count(Place, TAKEN) == 4


def test_a_dropout_gives_their_place_to_the_next_reader(database):
    site = Site(database, paragraphs(1, 1), readers_per_item=3)
    site.begin("ann").finish()
    site.begin("bob").finish()
    site.begin("dropout")
    assert site.arrive("early").heading == "Other people are working on the remaining tasks"
    site.expire_holds()
    assert site.begin("late").finish() == 1
    assert site.arrive("last").heading == "This study is full"
    assert list(site.table()["surplus"]) == [0, 0, 0]


def test_twenty_readers_at_once_take_exactly_three_places(database):
    site = Site(database, paragraphs(1, 1), readers_per_item=3)
    readers = [site.arrive(f"p{n}") for n in range(20)]
    with ThreadPoolExecutor(20) as pool:
        headings = [reader.heading for reader in pool.map(lambda r: r.send(), readers)]
    assert headings.count("How it works") == 3
    assert site.count(Assignment) == 3
    assert {reader.response.status_code for reader in readers} == {200}


def test_releasing_a_visit_with_40_of_100_done_returns_60_places(database):
    site = Site(database, paragraphs(100, 1), tasks_per_reader=100)
    site.begin("ann").answer(40)
    with database.write() as session:
        release_visit(session, session.scalars(select(Visit)).one())
    assert site.count(Place, ~TAKEN) == 60


def test_three_readers_under_three_policies_takes_nine_people(database):
    site = Site(database, paragraphs(6, 3), readers_per_item=3, tasks_per_reader=6)
    assert [site.begin(f"p{n}").finish() for n in range(10)] == [6] * 9 + [0]
    table = site.table()
    assert set(table.groupby(["policy", "question_id"]).size()) == {3}
    assert set(table.groupby(["reader", "question_id"]).size()) == {1}
    assert set(table.groupby(["reader", "policy"]).size()) == {2}


def test_each_reader_gets_their_own_recorded_order(database):
    site = Site(database, paragraphs(12, 1), readers_per_item=2, tasks_per_reader=12)
    site.begin("ann").finish()
    site.begin("bob").finish()
    first, second = (rows for _, rows in site.table().groupby("reader"))
    assert list(first["position"]) == list(range(1, 13))
    assert list(first["question_id"]) != list(second["question_id"])


def test_overlap_questions_get_more_readers_under_every_policy(database):
    Site(database, paragraphs(40), overlap={"share": 0.05, "readers": 3})
    with database.read() as session:
        items = session.scalars(select(Item)).all()
    overlapping = [item for item in items if item.target == 3]
    assert len(overlapping) == 4
    assert len({item.question_id for item in overlapping}) == 2
    assert {item.target for item in items} == {1, 3}
    assert {item.inclusion_probability for item in items} == {1}


def test_a_late_forecast_takes_a_free_place(database):
    site = Site(database, paragraphs(1, 1), readers_per_item=2)
    slow = site.begin("slow")
    site.expire_holds()
    site.begin("quick").finish()
    slow.answer()
    assert site.code in slow.html
    assert list(site.table()["surplus"]) == [0, 0]
    assert site.count(Place, TAKEN) == 2


def test_a_late_forecast_with_no_place_is_kept_as_surplus_and_earns_the_code(database):
    site = Site(database, paragraphs(1, 1))
    slow = site.begin("slow")
    site.expire_holds()
    site.begin("quick").finish()
    slow.answer(answer="late")
    assert site.code in slow.html
    assert site.table().set_index("answer")["surplus"].to_dict() == {"Lisbon": 0, "late": 1}


@pytest.mark.parametrize("freed_by", ["exclusion", "withdrawal", "expiry", "skip", "top-up"])
def test_a_surplus_forecast_takes_a_place_that_comes_free(database, freed_by):
    site = Site(database, paragraphs(1, 1))
    slow = site.begin("slow")
    site.expire_holds()
    quick = site.begin("quick")
    slow.answer(answer="late")
    assert list(site.table()["surplus"]) == [1]
    if freed_by == "exclusion":
        quick.finish()
        site.post(f"/readers/{site.person('quick')['id']}/exclude", reason="careless")
    elif freed_by == "withdrawal":
        quick.finish()
        site.post(f"/readers/{site.person('quick')['id']}/withdraw", sure=True)
    elif freed_by == "expiry":
        site.expire_holds()
    elif freed_by == "skip":
        quick.press("/skip")
    else:
        site.post("/batches/1/top-up", readers=1)
    assert not site.begin("next").on_task
    assert site.table().set_index("answer")["surplus"]["late"] == 0


def test_a_late_forecast_takes_the_place_of_a_hold_that_has_run_out_too(database):
    site = Site(database, paragraphs(1, 1))
    slow = site.begin("slow")
    site.expire_holds()
    site.begin("slower")
    site.expire_holds()
    assert site.code in slow.answer().html
    assert list(site.table()["surplus"]) == [0]


def test_a_reader_whose_hold_ran_out_carries_on_from_the_same_task(database):
    site = Site(database, paragraphs(10), readers_per_item=2, tasks_per_reader=10)
    question = site.begin("ann").answer(3).page.text["question"]
    site.expire_holds()
    site.begin("bob").finish()
    back = site.arrive("ann")
    assert (back.heading, back.page.text["question"]) == ("Task 4 of 10", question)
    assert back.finish() == 7
    assert set(site.table().groupby(["reader", "policy"]).size()) == {5}


def test_a_skip_is_no_answer_and_never_comes_back(database):
    site = Site(database, paragraphs(3, 1), tasks_per_reader=2, skips_per_visit=1)
    reader = site.begin("ann")
    skipped = reader.page.text["question"]
    reader.press("/skip")
    assert reader.heading == "Task 1 of 2"
    assert "Skip this task" not in reader.html
    assert reader.finish() == 2
    other = site.begin("bob")
    assert (other.heading, other.page.text["question"]) == ("Task 1 of 1", skipped)


def test_skipping_everything_earns_no_code(database):
    site = Site(database, paragraphs(1, 1))
    reader = site.begin("ann").press("/skip")
    assert reader.heading == "There are no tasks left for you"
    assert site.code not in reader.html
    assert site.count(Forecast) == 0


@pytest.mark.parametrize(
    ("visits", "heading"), [(1, "You have already taken part"), (2, "Before you take part")]
)
def test_a_later_batch_is_offered_if_the_study_allows_a_second_visit(database, visits, heading):
    site = Site(database, paragraphs(2), visits_per_reader=visits)
    site.begin("ann").finish()
    assert site.arrive("ann").heading == "You have already taken part"
    site.add(paragraphs(2, first=2))
    back = site.arrive("ann")
    assert back.heading == heading
    assert back.go_to_task().finish() == 2 * (visits - 1)


def test_pausing_turns_newcomers_away_and_lets_others_finish(database):
    site = Site(database, paragraphs(2), open_it=False)
    assert site.arrive("bob").heading == "This study has not opened yet"
    site.change("open")
    reader = site.begin("ann")
    site.change("pause")
    assert site.arrive("bob").heading == "This study is paused"
    assert reader.finish() == 2
    site.change("open")
    assert site.begin("bob").finish() == 2


@on_sqlite
def test_a_short_visit_says_so_from_the_start(database):
    site = Site(database, paragraphs(3), tasks_per_reader=20)
    reader = site.arrive("ann").send()
    assert "You have 3 tasks." in reader.html
    reader.go_to_task().finish()
    assert "All 3 of your answers are saved" in reader.html
    assert "There were no more tasks" in reader.html
