"""The console's short cuts for a large study give what the long way would."""

import re
from datetime import timedelta

from sqlalchemy import event, select, update

from server.core.columns import now
from server.grading import queue
from server.readers.models import Reader, Visit
from server.reading.models import Habits
from study_kit import Site, on_sqlite, paragraphs


def concerns(site):
    return [concern["text"] for concern in site.get()["concerns"]]


def flags(site, participant):
    return [flag["detail"] for flag in site.person(participant)["flags"]]


@on_sqlite
def test_pages_load_only_the_readers_that_they_show(database):
    site = Site(database, paragraphs(1))
    staff, loaded = site.sign_in(), []
    for n in range(27):
        site.api.get(site.path, params={"participant": f"p{n}"})

    def note(reader, _context):
        loaded.append(reader.id)

    event.listen(Reader, "load", note)
    try:
        for page, shown in {"": 0, "/pay": 0, "/readers": 25, "/readers?page=2": 2}.items():
            loaded.clear()
            assert staff.get(f"/staff/studies/{site.id}{page}").response.status_code == 200
            assert len(loaded) == shown, page
    finally:
        event.remove(Reader, "load", note)


def test_people_who_are_counted_together_are_each_paid(database):
    pay = {"base": "1", "per_task": "0.25", "minimum_hourly": "36"}
    site = Site(database, paragraphs(1, 1), readers_per_item=4, pay=pay)
    for participant in ("ann", "bob", "cy", "dee"):
        site.begin(participant).finish()
    site.post(f"/readers/{site.person('cy')['id']}/ledger", amount="0.10", note="thanks")
    site.post(f"/readers/{site.person('dee')['id']}/refuse-pay", reason="a test account")
    began = now().replace(microsecond=999_999)
    with database.write() as session:  # a millisecond's rounding would make this 202 seconds
        ended = began + timedelta(seconds=201, microseconds=499_999)
        session.execute(update(Visit).values(consented_at=began, finished_at=ended))
    status = site.get("/pay")
    assert (status["earned"], status["owed"]) == (4 * 125 + 10, 3 * 125 + 10)
    assert [line["amount"] for line in status["due"]["by_hand"]["lines"]] == [125, 125, 135]
    assert status["top_up"] == 3 * (201 - 125)  # 36.00 an hour is a cent a second
    page = site.sign_in().get(f"/staff/studies/{site.id}/pay").html
    assert "3.85 USD to 3 readers" in page
    assert "Top-ups of 2.28 USD" in page


def test_kept_habits_give_way_to_later_forecasts_and_go_with_a_withdrawal(database):
    design = {"tasks_per_reader": 5, "visits_per_reader": 2, "quality": {"fast_seconds": 0}}
    site = Site(database, paragraphs(10, 1), simulated_readers=[], **design)
    flagged = "Flagged readers, disagreement aside, who are still counted: 1"
    site.begin("ann").finish()
    with database.read() as session:
        assert session.execute(select(Habits.forecasts, Habits.answers)).all() == [(5, 1)]
    assert flags(site, "ann") == ["Gave one answer for all 5 tasks"]
    assert flagged in concerns(site)

    again = site.begin("ann").answer(1, "Porto")
    assert flags(site, "ann") == ["Gave one chance for all 6 tasks"]
    again.answer(1, "Porto", "20")
    assert flagged not in concerns(site)
    again.finish()
    assert site.count(Habits, Habits.forecasts == 10) == site.count(Habits) == 1
    site.post(f"/readers/{site.person('ann')['id']}/withdraw", sure=True)
    assert site.count(Habits) == 0


def test_a_forecast_sent_after_the_finish_is_counted_too(database):
    site = Site(database, paragraphs(2, 1), simulated_readers=[])
    reader = site.begin("ann").answer()
    late = reader.page.forms[0]
    site.expire_holds()
    site.begin("bob").finish()
    reader.get(f"{site.path}/next")
    assert site.count(Habits) == 2
    reader.send(late, answer="Quito", confidence="70", pasted="1")
    assert flags(site, "ann") == ["Pasted text that is not in the paragraph on 1 of 2 tasks"]


def test_a_search_counts_each_question_once_and_takes_no_wildcard(database):
    site = Site(database, paragraphs(30))
    Site(database, paragraphs(2), name="another")
    totals = {"WHERE was": 30, "FAIR 1": 11, "70% sure": 30, "q29": 1, "7%sure": 0, "q_": 0, "/": 0}
    assert {words: site.get("/paragraphs", q=words)["total"] for words in totals} == totals
    second, beyond = (site.get("/paragraphs", q="lisbon", page=page) for page in (2, 3))
    assert [row["question_id"] for row in second["rows"]] == [f"q{n}" for n in range(25, 30)]
    assert (beyond["rows"], beyond["total"]) == ([], 30)


def test_very_long_lists_of_answers_are_counted_in_part(database, monkeypatch):
    site = Site(database, paragraphs(4, 1), readers_per_item=2, self_grading=True)
    for answer in ("Porto", "Faro"):
        reader = site.begin(answer)
        while reader.on_task:
            reader.answer(1, answer).send(same="yes")
    staff, path = site.sign_in(), f"/staff/studies/{site.id}/grading/answers"
    monkeypatch.setattr(queue, "PAGE_SIZE", 3)
    monkeypatch.setattr("server.core.lists.PAGE_SIZE", 3)

    def without_form_keys():
        return [re.sub('"csrf".*?>', "", staff.get(path, page=page).html) for page in (1, 2)]

    whole = without_form_keys()
    assert "Answers waiting for a verdict: 8" in concerns(site)

    monkeypatch.setattr(queue, "MOST_COUNTED", 0)
    monkeypatch.setattr(queue, "FIRST_QUESTIONS", 2)
    monkeypatch.setattr(queue, "LONGEST_QUEUE_COUNTED", 5)
    first = whole[0].replace("of 3, 8 in all", "of at least 2, at least 4 in all")
    assert without_form_keys() == [first, whole[1]]
    assert first != whole[0]
    assert site.get("/answers")["total"] == 8
    assert "Answers waiting for a verdict, at least: 5" in concerns(site)
