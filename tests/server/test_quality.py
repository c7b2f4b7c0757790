import pytest

from pipeline.paragraphs import Paragraph
from pipeline.questions.question import Question
from server.grading.models import Grade
from server.readers.models import Forecast
from server.reading.models import Note
from server.recruitment.models import Identity
from study_kit import Site, on_sqlite, paragraphs

QUALIFYING = {"qualification": True}


def qualify(reader):
    reader.answer(1, "Edith Carrow", "69").answer(1, "Barley", "55").send(no_answer="1")
    return reader.go_to_task()


def flags(site, participant):
    return {flag["name"] for flag in site.person(participant)["flags"]}


@on_sqlite
def test_practice_gives_feedback_and_keeps_no_one_out(database):
    site = Site(database, paragraphs(1), quality={"practice": True})
    reader = site.begin("ann").answer(1, "Paris", "10")
    assert "names Korvath" in reader.html
    for _ in range(2):
        reader.send().answer()
    assert reader.go_to_task().heading == "Task 1 of 1"
    assert site.table().empty


def test_a_qualification_allows_one_slip_and_a_near_miss(database):
    site = Site(database, paragraphs(1), quality=QUALIFYING)
    reader = site.begin("ann").answer(1, "Simon Vale", "15")
    assert reader.heading == "Qualification 1 of 3"
    assert "Look for the likeliest answer" in reader.page.text["feedback"]
    assert "Edith Carrow" not in reader.page.text["feedback"]
    assert reader.send().heading == "Qualification 1 of 3"
    assert qualify(reader).heading == "Task 1 of 1"


def test_two_slips_end_the_visit_and_neither_resend_nor_reload_changes_the_count(database):
    site = Site(database, paragraphs(1), quality=QUALIFYING)
    reader = site.begin("ann")
    first_try = reader.page.forms[0]
    for _ in range(2):
        assert "one more try" in reader.send(first_try, answer="Edith Carrow", confidence="76").html
    assert not site.begin("ann").answer(1, "Simon Vale", "70").on_task
    assert site.person("ann")["state"] == "not qualified"
    assert site.code not in site.begin("ann").html
    assert site.get()["batches"][0]["policies"][0]["held"] == 0


@on_sqlite
def test_the_qualified_carry_over_unless_excluded_or_the_test_differs(database):
    first = Site(database, paragraphs(1), quality=QUALIFYING)
    for participant in ("ann", "bob"):
        qualify(first.begin(participant))
    first.post(f"/readers/{first.person('bob')['id']}/exclude", reason="careless")
    later = Site(database, paragraphs(1), name="later", quality=QUALIFYING)
    assert later.begin("ann").heading == "Task 1 of 1"
    assert later.begin("bob").heading == "Qualification 1 of 3"
    stricter = Site(database, paragraphs(1), name="strict", quality=QUALIFYING | {"tolerance": 0})
    assert stricter.begin("ann").heading == "Qualification 1 of 3"


def test_checks_pass_for_tasks_and_stay_out_of_the_statistics(database):
    quality = {"attention_checks": 2, "known_answers": 1, "fast_seconds": 0}
    site = Site(database, paragraphs(2), quality=quality, own_knowledge=True)
    reader, headings, shapes = site.begin("ann"), [], set()
    while reader.on_task:
        headings.append(reader.heading)
        shapes.add(tuple(tuple(form.fields) for form in reader.page.forms))
        reader.answer()
    assert headings == [f"Task {n} of 5" for n in range(1, 6)]
    assert len(shapes) == 1
    assert len(site.table()) == 2
    assert flags(site, "ann") == {"attention", "known answer"}


@pytest.mark.parametrize(
    ("flag", "limit", "sent"),
    [
        (None, 0, {}),
        ("speed", 600, {}),
        ("constant", 0, {"confidence": "50"}),
        ("pasted", 0, {"pasted": "1", "answer": "Quito"}),
        (None, 0, {"pasted": "1"}),
        ("away", 0, {"away": "45"}),
        ("looked up", 0, {"answer": "Zanzibar"}),
    ],
)
def test_each_habit_raises_its_own_flag_and_changes_nothing(database, flag, limit, sent):
    site = Site(database, paragraphs(6, 1), quality={"fast_seconds": limit})
    reader = site.begin("ann")
    for n in range(6):
        usual = {"answer": "Lisbon" if n else "Porto", "confidence": str(80 + n)}
        reader.send(**usual | (sent if n or flag == "constant" else {}))
    assert flags(site, "ann") == {flag} - {None}
    assert set(site.table()["excluded"]) == {""}


def test_low_agreement_is_flagged_with_a_warning_about_the_simulated_reader(database):
    site = Site(database, paragraphs(5, 1), readers_per_item=4)
    site.work()
    for participant, chance in (("ann", "90"), ("bob", "85"), ("cat", "80"), ("dan", "10")):
        site.begin(participant).answer(5, confidence=chance)
    assert flags(site, "dan") - flags(site, "ann") == {"disagrees", "unlike simulated"}
    page = site.sign_in().get(f"/staff/studies/{site.id}/readers/{site.person('dan')['id']}")
    assert "inflates the agreement" in page.html


def test_excluding_a_paid_reader_reopens_their_places_and_can_be_undone(database):
    site = Site(database, paragraphs(2, 1), pay={"base": "1"})
    site.begin("ann").finish()
    site.post("/pay/by_hand", total=100)
    ann = f"/readers/{site.person('ann')['id']}"
    site.post(f"{ann}/exclude", reason="careless")
    assert site.table()["excluded"].tolist() == ["careless"] * 2
    site.post(f"{ann}/reinstate")
    assert not site.begin("bob").on_task

    site.post(f"{ann}/exclude", reason="careless")
    assert site.begin("bob").finish() == 2
    site.post(f"{ann}/reinstate")
    assert site.table()["surplus"].tolist() == [1, 1, 0, 0]
    assert site.person("ann")["paid"] == 100


@on_sqlite
def test_reports_and_comments_reach_the_coordinator_as_text(database):
    site = Site(database, paragraphs(2, 1))
    reader = site.begin("ann").press("/skip", text="It is cut off")
    reader.get(f"{site.path}/contact").press("/comment", text="<script>hello</script>")
    assert [m["kind"] for m in site.get("/messages")["rows"]] == ["comment", "broken"]
    assert "&lt;script&gt;hello" in site.sign_in().get(f"/staff/studies/{site.id}/messages").html
    assert {"text": "Unread messages from readers: 2", "page": "/messages"} in site.get()[
        "concerns"
    ]
    site.post("/messages/read")
    assert not any(message["unread"] for message in site.get("/messages")["rows"])


def test_withdrawal_erases_identity_and_answers_and_keeps_what_is_owed(database):
    site = Site(database, paragraphs(3, 1), readers_per_item=2, pay={"per_task": "0.10"})
    site.begin("bob").finish()
    reader = site.begin("ann-5f3a").answer(2, "my own words")
    site.post("/verdicts", forecast=4, correct=False)
    reader.get(f"{site.path}/contact").press("/comment", text="from ann")
    assert reader.press("/withdraw", sure="").response.status_code == 400
    reader.get(f"{site.path}/contact").press("/withdraw", sure="1")

    assert (site.count(Forecast), site.count(Grade), site.count(Note)) == (3, 3, 0)
    assert site.count(Identity, Identity.participant.contains("ann-5f3a")) == 0
    [gone] = [row for row in site.get("/readers")["rows"] if row["state"] == "withdrawn"]
    assert (gone["participant"], gone["owed"]) == (None, 20)
    assert gone["name"] in reader.html
    assert site.get("/pay/due/by_hand", reader=gone["id"])["total"] == 20
    assert not site.begin("ann-5f3a").on_task
    assert site.begin("cat").finish() == 3


@on_sqlite
def test_a_check_has_options_among_options_and_skipping_it_is_replaced_and_flagged(database):
    question = Question("q", "Which hold?", ("I and II only",), options=("I only", "I and II only"))
    site = Site(database, [Paragraph("a", question, "Both.")], quality={"attention_checks": 1})
    reader, skipped = site.begin("ann"), False
    while reader.on_task:
        assert 'class="options"' in reader.html
        assert reader.heading.endswith("of 2")
        if "To show that" in reader.html and not skipped:
            skipped = bool(reader.press("/skip"))
        else:
            reader.answer(1, "I only")
    assert site.person("ann")["flags"][0]["detail"] == "Failed or skipped 2 of 2 attention checks"
    assert site.table()["correct"].tolist() == [0]
