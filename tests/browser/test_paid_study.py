"""The paper's design in small, from an empty server to paid readers, through the pages alone.

Every button is pressed twice: staff double-click, and readers double-tap on a phone.
"""

import csv
import json
import re
from collections import Counter
from itertools import cycle

import pytest
from playwright.sync_api import expect
from sqlalchemy import select

from browsing import (
    follow,
    heading,
    open_tab,
    press_twice,
    shows,
    tap_twice,
    unfold,
    with_time_stopped,
)
from server.grading.models import Grade, Verdict
from server.ledger.models import Entry
from server.payments.models import Payment
from server.readers.models import Forecast, Visit
from server.reading.models import GoldResult
from server.staff.models import AuditEntry, Member
from server.studies.models import Batch, Study
from services import free_port, running, serving
from study_kit import on_postgres, paragraphs

# Two questions under three policies. One question is in the overlap, with two readers an item,
# so there are 3 + 6 = 9 places, and the overlap takes six different people.
DESIGN = {
    "Tasks in a visit": "2",
    "Overlap, % of questions": "50",
    "Readers for each overlap item": "2",
    "Attention checks in a visit": "1",
    "Known-answer tasks in a visit": "0",
    "Too fast, in seconds": "0",
    "Contact": "lab@example.org",
}
QUALIFICATION = [("Edith Carrow", "70%"), ("barley", "55%"), ("The paragraph gives no answer",)]
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
SLOW_REPLIES = cycle([True, False, False])  # three, so that each button meets both kinds


@pytest.fixture
def address(prolific, database, monkeypatch):
    port = free_port()
    monkeypatch.setenv("HEDGEROW_BASE_URL", f"http://127.0.0.1:{port}")
    with serving(port=port) as site, running("worker"):
        yield site


def tap(page, name):
    tap_twice(page, name, slow_reply=next(SLOW_REPLIES))
    assert page.evaluate("[innerWidth, document.documentElement.scrollWidth]") == [360, 360]
    assert "too_late" not in page.url


def respond(page, response):
    if page.get_by_role("radio").count():
        for choice in response:
            page.get_by_role("radio", name=choice).tap()
    else:
        page.locator("#answer").fill(response[0])
        page.locator("#confidence").fill(response[1])
    tap(page, "Submit")


def arrive(new_page, prolific, participant):
    page = with_time_stopped(new_page(**PHONE))
    link = prolific.study["external_study_url"].replace("{{%PROLIFIC_PID%}}", participant)
    page.goto(re.sub(r"\{\{%\w+%\}\}", "1", link))
    prolific.submit(participant, "ACTIVE")
    tap(page, "I agree")
    tap(page, "Start")
    return page


def qualify(page):
    for response in QUALIFICATION:
        respond(page, response)
    tap(page, "Start the tasks")


def read_all(page, answer="Lisbon", *, careful=True):
    """Return the answer and the confidence given to each paragraph that was no check."""
    given = []
    while page.locator("#forecast").count():
        question, paragraph = page.inner_text("#question"), page.inner_text("#paragraph")
        check = re.search(r"type the word (\w+).* (\d+)", question)
        if not careful:
            response = ("asdf", "50")
        else:
            response = check.groups() if check else (answer, re.search(r"\d+", paragraph)[0])
        respond(page, response)
        if not check:
            given.append((response[0], int(response[1]) / 100))
        same = careful and (answer == "Olisipo" or page.inner_text("#accepted") != "Zanzibar")
        tap(page, "Yes, the same" if same else "No, different")
    heading(page).to_contain_text("finished")
    return given


def set_up(staff, inspect, tmp_path):
    press_twice(staff, "New study", role="link")
    staff.get_by_label("Name", exact=True).fill("Replication")
    staff.get_by_label("Band et al.").check()
    staff.get_by_label("Readers come from").select_option("Prolific")
    inspect(staff, "new-study")
    press_twice(staff, "Create study")
    inspect(staff, "overview-empty")

    open_tab(staff, "Design")
    for label, value in DESIGN.items():
        staff.get_by_label(label, exact=True).fill(value)
    staff.get_by_label("Practice with feedback").uncheck()
    staff.get_by_label("Pay for each task").fill("0.8.5")
    press_twice(staff, "Save design")
    inspect(staff, "design-refused")
    staff.get_by_label("Pay for each task").fill("0.85")
    press_twice(staff, "Save design")
    shows(staff, "The design is saved")

    rows = [json.dumps(row.to_row()) for row in paragraphs(2, 3)]
    open_tab(staff, "Upload")
    for lines, name in (([*rows, "{}"], "upload-refused"), (rows, "upload-preview")):
        (tmp_path / "paragraphs.jsonl").write_text("\n".join(lines))
        staff.get_by_label("Already written").check()
        staff.get_by_label("CSV, Excel").set_input_files(tmp_path / "paragraphs.jsonl")
        press_twice(staff, "Check the file")
        inspect(staff, name)
    press_twice(staff, "Make the batch")
    press_twice(staff, "Open to readers")

    open_tab(staff, "Recruit")
    expect(staff.get_by_label("Places")).to_have_value("6")
    inspect(staff, "recruit")
    press_twice(staff, "Make a draft")
    press_twice(staff, "Publish", role="link")
    inspect(staff, "confirm-publishing")
    press_twice(staff, "Publish for 20.40 USD")  # 6 places x 3 tasks x 0.85, and a third in fees


def sync(staff):
    open_tab(staff, "Recruit")
    press_twice(staff, "Sync now")
    shows(staff, "done")


def assert_nothing_happened_twice(database, prolific, given):
    with database.read() as session:

        def rows(*columns, where=True):
            return Counter(map(tuple, session.execute(select(*columns).where(where))))

        of_people = Forecast.assignment_id.is_not(None)
        assert rows(Forecast.answer, Forecast.confidence, where=of_people) == Counter(given)
        assert set(rows(Grade.forecast_id, Grade.source, Grade.grader).values()) == {1}
        # Two tries by one who failed, three answers from each of eight who passed, seven checks.
        once = {Study: 1, Batch: 1, Member: 2, Visit: 9, Verdict: 2, GoldResult: 2 + 24 + 7}
        assert {table: len(rows(table.id)) for table in once} == once
        assert rows(Entry.amount, where=Entry.kind == "manual") == {(50,): 1}
        assert rows(Payment.method, Payment.amount, Payment.state) == {
            ("reward", 255, "paid"): 7,
            ("bonus", 50, "paid"): 1,
        }
        repeated = {action: n for (action,), n in rows(AuditEntry.action).items() if n > 1}
        assert repeated == {"Asked for a sync with the platform": 3}
    sent = {"create": 1, "transition": 1, "approve": 7, "prepare": 1, "pay": 1}
    assert {call: prolific.calls.count(call) for call in sent} == sent
    assert prolific.bonuses() == {"p0": [50]}


@on_postgres
@pytest.mark.slow
def test_a_paid_study_from_start_to_export(
    hedgerow, tmp_path, database, prolific, new_page, inspect
):
    staff, given = new_page(), []
    staff.goto(hedgerow("staff", "link", "lead").stdout.split()[-1])
    press_twice(staff, "Sign in")
    set_up(staff, inspect, tmp_path)

    open_tab(staff, "Overview")
    unfold(staff, "Top up")
    staff.get_by_label("More readers").fill("7")
    reader = arrive(new_page, prolific, "unqualified")
    expect(staff.locator(".figures dd").first).to_have_text("1")
    expect(staff.get_by_label("More readers")).to_have_value("7")
    expect(staff.get_by_label("More readers")).to_be_focused()
    respond(reader, ("Simon Vale", "70"))
    tap(reader, "Try again")
    reader.clock.resume()  # for axe
    inspect(reader, "qualification")
    reader.clock.pause_at(7200)
    respond(reader, ("Simon Vale", "15"))
    reader.clock.resume()
    inspect(reader, "not-qualified")
    qualify(arrive(new_page, prolific, "dropout"))
    prolific.submit("dropout", "TIMED-OUT")
    sync(staff)
    inspect(staff, "recruiting")

    def take_part(participant, *how, **care):
        reader = arrive(new_page, prolific, participant)
        qualify(reader)
        given.extend(read_all(reader, *how, **care))
        reader.close()
        prolific.submit(participant)

    take_part("careless", careful=False)
    open_tab(staff, "Overview")
    follow(staff, "Flagged readers")
    follow(staff, "reader-")
    shows(staff, "skipped 1 of 1 attention checks")
    unfold(staff, "Exclude")
    staff.get_by_label("Reason for excluding").fill("Typed nonsense")
    inspect(staff, "reader")
    press_twice(staff, "Exclude reader")

    take_part("p0", "Olisipo")  # Lisbon's Latin name, which the automatic grader does not know
    for n in range(1, 6):
        take_part(f"p{n}")
    sync(staff)
    open_tab(staff, "Overview")
    assert staff.locator(".figures dd").all_inner_texts()[:4] == ["9", "9", "8", "7"]
    expect(staff.get_by_role("cell", name="3 of 3")).to_have_count(3)
    inspect(staff, "overview")

    follow(staff, "Answers waiting for a verdict")
    inspect(staff, "grading")
    press_twice(staff, "Right" if "fair 0" in staff.inner_text("#question") else "Wrong", gap=400)
    staff.get_by_role("button", name="Right").click(trial=True)  # until the page has settled
    expect(staff.locator("#answer")).to_have_text("Olisipo")
    with staff.expect_event("load"):
        key = "y" if "fair 0" in staff.inner_text("#question") else "n"
        staff.keyboard.type(2 * key, delay=75)
    shows(staff, "Nothing is waiting")
    follow(staff, "All answers")
    inspect(staff, "answers")

    open_tab(staff, "Readers")
    inspect(staff, "readers")
    staff.get_by_role("searchbox").fill("p0")
    press_twice(staff, "Search")
    follow(staff, "reader-")
    unfold(staff, "Add to the ledger")
    staff.get_by_label("Amount").fill("-100")
    staff.get_by_label("What for").fill("Found a typo")
    press_twice(staff, "Add entry")
    inspect(staff, "entry-refused")
    staff.get_by_label("Amount").fill("0.50")
    press_twice(staff, "Add entry")
    open_tab(staff, "Pay")
    inspect(staff, "pay")
    press_twice(staff, "Approve", role="link")
    inspect(staff, "confirm-payment")
    press_twice(staff, "Pay 17.85 USD")  # all seven who finished: exclusion does not touch pay
    shows(staff, "7 of 7")
    prolific.spoil("pay", "lost")
    press_twice(staff, "Send bonuses", role="link")
    press_twice(staff, "Pay 0.50 USD")
    shows(staff, "Payments with no reply")
    inspect(staff, "pay-unknown")
    sync(staff)
    open_tab(staff, "Pay")
    assert staff.locator(".figures dd").all_inner_texts()[1:3] == ["18.35 USD", "0.00 USD"]
    assert Counter(row["status"] for row in prolific.submissions.values())["APPROVED"] == 7

    open_tab(staff, "Team")
    staff.get_by_label("Someone new").fill("statistician")
    inspect(staff, "team")
    press_twice(staff, "Invite")
    inspect(staff, "secret")
    analyst = new_page()
    analyst.goto(staff.inner_text("#secret"))
    press_twice(analyst, "Sign in")
    with analyst.expect_download() as download:
        analyst.get_by_role("link", name="Forecasts").click()
    export = download.value.path().read_text("utf-8-sig")
    people = [row for row in csv.DictReader(export.splitlines()) if row["reader_kind"] == "human"]
    kept = [row for row in people if not row["excluded"]]
    assert (len(people), set(Counter(row["policy"] for row in kept).values())) == (11, {3})
    adjudicated = {r["question_id"]: r["correct"] for r in kept if r["grade_source"] == "staff"}
    assert adjudicated == {"q0": "1", "q1": "0"}
    assert "careless" not in export
    follow(analyst, "Replication")
    shows(analyst, "policy-gamma")
    inspect(analyst, "report-with-exclusions")
    assert_nothing_happened_twice(database, prolific, given)
