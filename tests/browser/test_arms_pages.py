import pytest

from browsing import as_coordinator, open_tab, press, shows
from study_kit import Site, on_sqlite, paragraphs


@on_sqlite
@pytest.mark.slow
def test_a_study_between_subjects_is_set_up_planned_and_watched(database, new_page, inspect):
    site = Site(database, paragraphs(2, 3), open_it=False, readers_per_item=4)
    page = as_coordinator(new_page(), site)
    page.goto(f"/staff/studies/{site.id}/design")
    page.get_by_label("Each reader sees").select_option("between")
    press(page, "Save design")
    shows(page, "so that is 4 in each of 3 arms")

    page.goto(f"/staff/studies/{site.id}/plan")
    page.get_by_label("Questions that you have").fill("")
    press(page, "Work it out")
    shows(page, "in accuracy, between subjects")
    inspect(page, "arms-plan")

    site.change("open")
    site.begin("leaver").answer()
    site.expire_holds()
    for name in ("ann", "bob", "cy"):
        site.begin(name).finish()
    open_tab(page, "Overview")
    shows(page, "People in each arm")
    inspect(page, "arms-overview")
    open_tab(page, "Report")
    shows(page, "Drop-out by arm")
    shows(page, "Of 4 readers who started, 3 finished")
    inspect(page, "arms-report")
