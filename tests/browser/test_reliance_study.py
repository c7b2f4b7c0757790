import io
import json

import pandas as pd
import pytest
from playwright.sync_api import expect

from browsing import follow, heading, open_tab, press, shows
from protocol_kit import advice, study_of
from server.staff.service import sign_in_path
from study_kit import Site, on_sqlite, paragraphs

PHONE = {"width": 360, "height": 740}


def set_up(staff, database, preset, folder):
    """As far as the Design page, with two questions under three policies."""
    site = Site(database, paragraphs(1), name="another")
    with database.write() as session:
        link = sign_in_path(session, site.member(session, "coordinator"))
    staff.goto(link)
    press(staff, "Sign in")
    follow(staff, "New study")
    staff.get_by_label("Name").fill("pilot")
    staff.get_by_label(preset).check()
    press(staff, "Create study")
    rows = pd.DataFrame(advice(2, ("plain", "first-person", "impersonal")))
    rows.assign(answers=rows["answers"].str[0], options="").to_csv(folder / "a.csv", index=False)
    open_tab(staff, "Upload")
    staff.get_by_label("Paragraphs Already written").check()
    staff.locator("[type=file]").set_input_files(folder / "a.csv")
    press(staff, "Check the file")
    shows(staff, "The advice is right in 3 of the paragraphs, wrong in 3")
    press(staff, "Make the batch")
    open_tab(staff, "Design")
    site.name, site.id = "pilot", 2
    site.path = "/s/" + site.get()["reader_link"].rpartition("/")[2]
    return site


@on_sqlite
@pytest.mark.slow
def test_kims_design_from_the_console_to_its_report(database, new_page, tmp_path):
    site = set_up(staff := new_page(), database, "Hedged advice", tmp_path)
    staff.get_by_label("Attention checks").fill("0")
    staff.get_by_label("Readers for each item").fill("1")
    staff.get_by_label("Tasks in a visit", exact=True).fill("2")
    press(staff, "Save design")
    press(staff, "Open")

    for name in ("ann", "bob", "cat", "dan"):
        page = new_page(viewport=PHONE)
        page.goto(f"{site.path}?participant={name}")
        press(page, "I agree")
        press(page, "I will not look anything up")
        for number in (1, 2):
            heading(page).to_have_text(f"Task {number} of 2")
            text = page.get_by_role("main").inner_text()
            # They follow every reply but one that is hedged in the first person.
            follows = "Lisbon" in text and "I am not sure" not in text
            page.get_by_label("Your answer").fill("Lisbon" if follows else "Zanzibar")
            page.get_by_label("Chance that it is right").fill("70")
            press(page, "Submit")
        heading(page).to_have_text("A few last questions")
        for agree in page.get_by_label("Agree", exact=True).all():
            agree.check()
        press(page, "Continue")
        shows(page, "wrongly said: Lisbon" if "Lisbon" in text else "no corrections")
        press(page, "Show my completion code")

    open_tab(staff, "Report")
    expect(staff.get_by_role("heading", name="What the advice did")).to_be_visible()
    report = json.loads(site.get("/report.json"))["policies"]
    keys = "over", "under", "final_accuracy"
    assert {name: [p["reliance"][key]["value"] for key in keys] for name, p in report.items()} == {
        "plain": [1, 0, 0.5],
        "impersonal": [1, 0, 0.5],
        "first-person": [0, 1, 0.5],
        "no-advice": [None, None, 0.5],
    }
    trust = pd.read_csv(io.StringIO(site.get("/questionnaires.csv"))).filter(regex="trust_score")
    assert trust.values.tolist() == [[(4 + 4 + 4 + 2) / 4]] * 4


@on_sqlite
@pytest.mark.slow
def test_a_control_is_ticked_and_both_stages_are_answered_on_a_phone(
    database, new_page, inspect, tmp_path
):
    site = set_up(staff := new_page(), database, "Reliance on advice", tmp_path)
    staff.get_by_label("Add a control").check()
    staff.get_by_label("Practice with feedback").uncheck()
    staff.get_by_label("Attention checks").fill("0")
    staff.get_by_label("Readers for each item").fill("1")
    inspect(staff, "reliance-design")
    press(staff, "Save design")
    shows(staff, "8 paragraphs on 2 questions")
    press(staff, "Open")
    open_tab(staff, "Advice")
    inspect(staff, "reliance-advice")

    page = new_page(viewport=PHONE)
    page.goto(f"{site.path}?participant=ann")
    press(page, "I agree")
    inspect(page, "reliance-instructions")
    press(page, "I will not look anything up")
    assert "Lisbon" not in page.content()
    inspect(page, "reliance-first")
    page.get_by_label("Your first answer").fill("Porto")
    page.get_by_label("Chance that it is right").fill("30")
    press(page, "Lock in my first answer")
    page.reload()
    page.go_back()
    shows(page, "Your first answer was Porto, with a chance of 30%.")
    expect(page.get_by_label("Your final answer")).to_have_value("")
    inspect(page, "reliance-final")
    page.get_by_label("Your final answer").fill("Lisbon")
    page.get_by_label("Chance that it is right").fill("70")
    press(page, "Submit")
    heading(page).to_have_text("Task 2 of 2")

    for name in ("bob", "cat", "dan"):
        site.begin(name).answer(1, "Zanzibar").answer(2, "Lisbon").answer(1, "Oslo")
    open_tab(staff, "Report")
    shows(staff, "Reliance on the advice")
    inspect(staff, "reliance-report")


@on_sqlite
@pytest.mark.slow
def test_options_are_chosen_by_keyboard_with_no_scripts(database, new_page, inspect):
    site = study_of(database, "reliance", advice(1, ("first-person",), options=True))
    looking, page = new_page(), new_page(java_script_enabled=False)
    for each in (page, looking):
        each.goto(f"{site.path}?participant=ann")
        if each is page:
            press(page, "I agree")
            press(page, "I will not look anything up")
    expect(looking.get_by_label("Chance that it is right")).not_to_be_focused()
    inspect(looking, "reliance-options-first")
    for presses in (2, 1):
        page.get_by_label("A. Zanzibar").focus()
        for _ in range(presses):
            page.keyboard.press("ArrowDown")
        page.keyboard.press("Tab")
        with page.expect_event("load"):
            page.keyboard.type("60\n")
        if presses == 2:
            looking.reload()
            inspect(looking, "reliance-options-final")
    shows(page, site.code)
    own = site.table().query("reader_kind == 'human'")
    assert own[["first_answer", "answer", "followed"]].values.tolist() == [["Quito", "Lisbon", 1]]
