import pytest
from questionnaire_kit import QUESTIONNAIRES

from browsing import as_coordinator, follow, heading, open_tab, press, shows
from study_kit import Site, on_sqlite, paragraphs


@on_sqlite
@pytest.mark.slow
def test_written_in_the_console_and_answered_by_keyboard(database, new_page, inspect):
    asked = QUESTIONNAIRES | {"after": QUESTIONNAIRES["after"][1:]}
    site = Site(database, paragraphs(2, 1), questionnaires=asked, simulated_readers=[])
    staff = as_coordinator(new_page(), site)
    follow(staff, "pilot")
    open_tab(staff, "Questionnaires")
    follow(staff, "Likert scale after")
    staff.get_by_label("Question", exact=True).fill("How far do you agree?")
    staff.get_by_label("Statements").fill("I can rely on the program.\nI am wary of it. (R)")
    staff.get_by_label("Name in exports").fill("Trust")
    inspect(staff, "question")
    press(staff, "Save question")
    press(staff, "Move up trust")
    staff.get_by_label("Show a debrief").check()
    press(staff, "Save debrief")
    shows(staff, "The design is saved")
    inspect(staff, "questionnaires")

    page = new_page()
    page.goto(f"{site.path}?participant=ann")
    press(page, "I agree")
    heading(page).to_have_text("Before you start")
    for key in ("Tab", "1", "2", "Tab", "ArrowDown", "Tab", "Space", "Enter"):
        page.keyboard.press(key)
    shows(page, "Question 1: Give a number from 18 to 120.")
    inspect(page, "questionnaire-before")
    page.get_by_label("How old").fill("21")
    press(page, "Continue")
    press(page, "Start")
    for number in (1, 2):
        heading(page).to_have_text(f"Task {number} of 2")
        page.keyboard.type("Lisbon\n80\n")
    heading(page).to_have_text("A few last questions")
    for key in ("Tab", "ArrowDown", "Tab", "Space", "Tab", *"Fine"):
        page.keyboard.press(key)
    inspect(page, "questionnaire-after")
    press(page, "Continue")
    shows(page, "The right answer: Zanzibar")
    inspect(page, "debrief")
    press(page, "Show my completion code")
    shows(page, site.code)

    follow(staff, "Read and release free text")
    inspect(staff, "free-text")
    press(staff, "Release all on this page")
    shows(staff, "released 1")
    assert site.get("/questionnaires.csv").endswith(",21,'=Yes,Ada,1,0,0,3.5,2,1,5,Fine\n")
