from dataclasses import replace

import pytest
from questionnaire_kit import AFTER, TRUST

from protocol_kit import biographies, explanations, rate, study_of
from server.reading.expiry import release_expired
from server.studies.design import Design
from study_kit import Site, on_sqlite, paragraphs


def corrections(reader):
    assert reader.heading == "About this study"
    return " ".join(reader.page.text.get("corrections", "").split())


def test_it_corrects_only_what_this_reader_was_shown_and_comes_before_the_code(database):
    site = Site(database, paragraphs(8, 1), tasks_per_reader=4, debrief="We **misled** you.")
    reader, read = site.begin("ann"), []
    form = reader.page.forms[0]
    reader.client.post(f"{site.path}/debrief", data=form.fields)  # too soon
    assert reader.get(f"{site.path}/debrief").on_task
    while reader.on_task:
        assert "Zanzibar" not in reader.html
        read.append(int(reader.page.text["question"].split()[3]))
        reader.answer()
    wrong = [f"Where was fair {n} held? The right answer: Zanzibar" for n in read if n % 2]
    assert corrections(reader) == " ".join(wrong)
    assert "<strong>misled</strong>" in reader.html
    elsewhere = site.arrive("ann")
    assert (corrections(elsewhere), "in the browser in which" in elsewhere.html) == ("", True)
    assert site.code not in reader.html + elsewhere.html
    assert site.code in reader.send().html
    assert corrections(reader.get(f"{site.path}/debrief")) == " ".join(wrong)
    assert "misled" in reader.get(f"{site.path}/contact").press("/withdraw", sure="1").html


@on_sqlite
def test_a_wrong_paragraph_is_corrected_though_skipped_or_answered_from_knowledge(database):
    wrong = paragraphs(4, 1)[1::2]
    site = Site(database, wrong, debrief=True, simulated_readers=[], own_knowledge=True)
    reader = site.begin("ann").press("/skip").answer(answer="Zanzibar")
    assert corrections(reader).count("The right answer: Zanzibar") == 2


def test_under_trust_it_follows_every_question_and_heeds_a_verdict(database):
    asked = {"questionnaires": {"after": [TRUST]}, "debrief": True, "simulated_readers": []}
    site = study_of(database, "trust", explanations(2, options=False), **asked)
    reader = site.begin("ann").send(confidence="70").send(confidence="70")
    assert "get my code" not in reader.html
    assert "Zanzibar" not in rate(reader, 40).html
    assert corrections(reader.send(**AFTER)) == (
        "Where was fair 1 held? The right answer: Zanzibar The program wrongly said: Lisbon"
    )
    [wrong] = [row for row in site.get("/answers")["rows"] if "fair 1" in row["question"]]
    site.post("/verdicts", forecast=wrong["forecast"], correct=True)
    assert "We have no corrections" in reader.get(f"{site.path}/next").html


@on_sqlite
def test_under_reliance_it_corrects_the_wrong_advice(database):
    rows = explanations(2, options=False)[::3]
    site = study_of(database, "reliance", rows, debrief=True, simulated_readers=[])
    assert corrections(site.begin("ann").answer(4)) == (
        "Where was fair 1 held? The right answer: Zanzibar The program wrongly said: Lisbon"
    )


def test_under_claims_it_lists_those_that_are_not_supported(database):
    site = study_of(database, "claims", biographies(1), debrief=True)
    assert corrections(rate(site.begin("ann"), 90, 30, 60)) == (
        "Painter 0 Our sources do not support this: They were born in Oslo."
    )


def test_an_answer_is_held_back_while_a_later_visit_could_ask_for_it(database):
    wrong = paragraphs(2, 1)[1]
    twin = replace(wrong, question=replace(wrong.question, id="again"))
    site = Site(database, [wrong, twin], debrief=True, tasks_per_reader=1, visits_per_reader=2)
    reader = site.begin("ann").answer()
    assert (corrections(reader), site.arrive("ann").heading) == ("", "About this study")
    reader.send().get(site.path).go_to_task().answer()
    assert "Zanzibar" in corrections(reader)


@on_sqlite
def test_someone_who_cannot_finish_can_read_it_for_the_tasks_that_are_over(database):
    site = Site(database, paragraphs(6, 1)[1::2], debrief=True)
    reader = site.begin("ann").answer()
    site.post("/readers/1/exclude", reason="careless")
    site.expire_holds()
    release_expired(database)
    assert f"{site.path}/debrief" in reader.get(f"{site.path}/next").html
    # The second task was shown too, and its form could still come in.
    assert corrections(reader.get(f"{site.path}/debrief")).count("Zanzibar") == 1
    assert site.code not in reader.send().html


@on_sqlite
def test_one_added_later_leaves_earlier_readers_their_code(database):
    site = Site(database, paragraphs(2, 1), readers_per_item=2)
    assert site.code in site.begin("ann").answer(2).html
    staff = site.sign_in().get(f"/staff/studies/{site.id}/questionnaires")
    staff.press("/debrief", text="Thank you.", corrections="false")
    assert site.code in site.arrive("ann").html
    bob = site.begin("bob").answer(2)
    assert (corrections(bob), "Thank you." in bob.html) == ("", True)


@pytest.mark.parametrize(
    ("given", "stored"),
    [
        ("Yes", {"text": None, "corrections": True}),
        ("false", None),
        ("No harm was meant.", {"text": "No harm was meant.", "corrections": True}),
        ({"corrections": "no"}, {"text": None, "corrections": False}),
    ],
)
def test_the_setting_is_a_switch_a_text_or_both(given, stored):
    assert Design(debrief=given).model_dump()["debrief"] == stored
