import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from fastapi.testclient import TestClient
from sqlalchemy import select

from server.readers.models import Assignment, Forecast, Reader
from server.recruitment.models import Identity
from server.studies.models import Study
from study_kit import POLICIES, Site, Visitor, on_sqlite, paragraphs


def test_the_code_appears_only_after_the_last_forecast(database):
    site = Site(database, paragraphs(2))
    reader, headings = site.arrive("ann"), []
    while reader.page.forms:
        assert site.code not in reader.html
        headings.append(reader.heading)
        reader.answer() if reader.on_task else reader.send()
    assert headings == ["Before you take part", "How it works", "Task 1 of 2", "Task 2 of 2"]
    assert reader.page.text["completion-code"] == site.code
    assert site.table().set_index("question_id")["correct"].to_dict() == {"q0": 1, "q1": 0}


@on_sqlite
def test_no_page_names_the_policy_the_answer_or_the_study(database):
    site = Site(database, paragraphs(4, 3), name="calibrated-versus-baseline")
    reader = site.arrive("ann")
    while True:
        sent = reader.html + str(reader.response.headers) + str(reader.response.url)
        assert not [word for word in (*POLICIES, "Zanzibar", site.name) if word in sent]
        if not reader.page.forms:
            break
        reader.answer() if reader.on_task else reader.send()
    assert site.count(Forecast) == 4


def test_the_same_link_resumes_in_another_browser(database):
    site = Site(database, paragraphs(10), tasks_per_reader=10)
    site.begin("ann").answer(3, answer="my private words")
    back = site.arrive("ann")
    assert back.heading == "Task 4 of 10"
    assert "my private words" not in back.html


def test_a_resent_form_changes_nothing(database):
    site = Site(database, paragraphs(3))
    reader = site.begin("ann")
    stale = reader.page.forms[0]
    reader.answer(answer="first")
    reader.send(stale, answer="second", confidence="10")
    assert reader.heading == "Task 2 of 3"
    assert list(site.table()["answer"]) == ["first"]


def test_a_form_sent_many_times_at_once_is_stored_once(database):
    site = Site(database, paragraphs(3))
    reader = site.begin("ann")
    form = reader.page.forms[0]
    data = form.fields | {"answer": "Lisbon", "confidence": "70"}
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda _: reader.client.post(form.action, data=data), range(8)))
    assert {reply.status_code for reply in replies} == {200}
    assert site.count(Forecast) == 1


def test_arriving_many_times_at_once_makes_one_reader(database):
    site = Site(database, paragraphs(3))
    with ThreadPoolExecutor(8) as pool:
        headings = {reader.heading for reader in pool.map(site.arrive, ["ann"] * 8)}
    assert headings == {"Before you take part"}
    assert site.count(Reader) == 1


@on_sqlite
def test_another_readers_form_is_refused(database):
    site = Site(database, paragraphs(3), readers_per_item=2)
    ann, bob = site.begin("ann"), site.begin("bob")
    anns, bobs = ann.page.forms[0], bob.page.forms[0]
    assert bob.send(anns, answer="x", confidence="1").response.status_code == 403
    bob.send(bobs, task=anns.fields["task"], answer="x", confidence="1")
    assert bob.response.status_code == 400
    assert site.count(Forecast) == 0


@on_sqlite
@pytest.mark.parametrize("typed", ["", "101", "-1", "nan", "inf", "1e1", "likely", "0.7", "½"])
def test_a_bad_chance_is_refused_and_the_answer_kept(database, typed):
    site = Site(database, paragraphs(1))
    reader = site.begin("ann").answer(answer='"Lisbon" <b>', confidence=typed)
    assert reader.response.status_code == 422
    assert reader.page.forms[0].fields["answer"] == '"Lisbon" <b>'
    assert site.count(Forecast) == 0
    reader.send(confidence="70")
    assert list(site.table()["answer"]) == ['"Lisbon" <b>']


@on_sqlite
@pytest.mark.parametrize(
    ("typed", "stored"), [("0", 0), ("57", 0.57), (" 70 % ", 0.7), ("12,5", 0.125), ("100", 1)]
)
def test_a_chance_is_stored_exactly(database, typed, stored):
    site = Site(database, paragraphs(1))
    site.begin("ann").answer(confidence=typed)
    assert list(site.table()["confidence"]) == [stored]


def test_no_answer_is_wrong_and_has_no_confidence(database):
    site = Site(database, paragraphs(1))
    reader = site.begin("ann").send(answer="Lisbon", no_answer="1")
    assert "You typed an answer" in reader.html
    reader.send(answer="", confidence="40", no_answer="1")
    [row] = site.table().itertuples()
    assert (row.no_answer, row.correct, row.answer) == (1, 0, "")
    assert site.table()["confidence"].isna().all()


def test_odd_characters_and_long_answers_lose_nothing(database):
    site = Site(database, paragraphs(1))
    reader = site.begin("ann").answer(answer="x" * 501)
    assert reader.page.forms[0].fields["answer"] == "x" * 501
    form = reader.page.forms[0]
    assert reader.send(form, answer="x" * 300_000).response.status_code == 413
    reader.send(form, answer="Lis\0boa 🙂'; --")
    assert list(site.table()["answer"]) == ["Lis boa 🙂'; --"]


@on_sqlite
def test_markup_in_a_paragraph_is_shown_as_typed(database):
    text = "</form><script>alert(1)</script> &amp; {{ 7 * 7 }}"
    reader = Site(database, [replace(paragraphs(1)[0], text=text)]).begin("ann")
    assert reader.page.text["paragraph"] == text
    assert reader.finish() == 1


@on_sqlite
def test_a_new_study_renders_replies_for_readers_and_staff_and_an_older_one_does_not(database):
    site = Site(database, [replace(paragraphs(1)[0], text="It is **Lisbon**.")])
    reader, staff = site.begin("ann"), site.sign_in()

    def pages():
        yield reader.get(f"{site.path}/next").html
        yield staff.get(f"/staff/studies/{site.id}/paragraphs").html

    assert all("It is <strong>Lisbon</strong>." in html for html in pages())
    with database.write() as session:
        study = session.get(Study, site.id)
        stored = json.loads(study.stored_design)
        del stored["markdown"]
        study.stored_design = json.dumps(stored)
    site.post("/design", title="New")
    assert all("It is **Lisbon**." in html for html in pages())


@on_sqlite
def test_a_coordinators_markdown_is_rendered_and_cleaned(database):
    consent = "**Bold** <script>x</script> [a](javascript:x) <b onclick=x>b</b> ![i](//far/i.png)"
    html = Site(database, paragraphs(1), consent=consent).arrive("ann").html
    assert "<strong>Bold</strong>" in html
    assert not [bad for bad in ("<script>", 'href="javascript', "onclick", "<img") if bad in html]


def test_declining_reserves_nothing_and_can_be_taken_back(database):
    site = Site(database, paragraphs(1))
    reader = site.arrive("ann").send(decline="1")
    assert reader.heading == "You have chosen not to take part"
    assert site.count(Assignment) == 0
    assert reader.get(site.path).go_to_task().finish() == 1


@on_sqlite
def test_a_browser_without_cookies_is_told_why(database):
    site = Site(database, paragraphs(1))
    response = TestClient(site.app).get(f"{site.path}/next")
    assert response.status_code == 400
    assert "Allow cookies" in response.text


def test_platform_ids_stay_in_their_own_table(database):
    site = Site(database, paragraphs(1))
    ids = {"PROLIFIC_PID": "5f3a9c", "STUDY_ID": "study77", "SESSION_ID": "session88"}
    Visitor(TestClient(site.app)).get(site.path, **ids).go_to_task().finish()
    with database.read() as session:
        identity = session.scalars(select(Identity)).one()
    assert (identity.platform, identity.participant) == ("prolific", "5f3a9c")
    assert identity.parameters == {"STUDY_ID": "study77", "SESSION_ID": "session88"}
    assert not [value for value in ids.values() if value in site.table().to_csv()]


@pytest.mark.parametrize("participant", ["{{%PROLIFIC_PID%}}", "%SURVEY_CODE%", "a\0b", "x" * 201])
def test_a_placeholder_or_a_broken_id_is_no_participant(database, participant):
    site = Site(database, paragraphs(1))
    assert site.arrive(participant).response.status_code == 400
    assert site.count(Reader) == 0


@on_sqlite
def test_a_link_without_an_id_asks_for_one_unless_the_study_is_anonymous(database):
    site = Site(database, paragraphs(1))
    reader = Visitor(TestClient(site.app)).get(site.path)
    assert reader.send().response.status_code == 422
    assert reader.send(participant="ann").heading == "Before you take part"
    anonymous = Site(database, paragraphs(2), name="other", anonymous=True)
    reader.get(anonymous.path).go_to_task().answer()
    assert reader.get(anonymous.path).heading == "Task 2 of 2"


def test_an_unknown_study_is_a_plain_404(database):
    client = TestClient(Site(database, paragraphs(1)).app)
    assert {client.get(path).status_code for path in ("/s/no", "/s/%00", "/s/no/next")} == {404}
