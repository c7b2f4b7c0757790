import pytest

from browsing import as_coordinator, open_tab, press, shows, unfold
from study_kit import Site, on_sqlite, paragraphs


@on_sqlite
@pytest.mark.slow
def test_a_coordinator_corrects_a_paragraph_then_deletes_the_study(database, new_page, inspect):
    site = Site(database, paragraphs(2), readers_per_item=2)
    page = as_coordinator(new_page(), site)
    page.goto(f"/staff/studies/{site.id}/paragraphs")
    unfold(page, "Correct")
    page.get_by_role("textbox", name="Paragraph", exact=True).fill(
        "Surely **Lisbon**.\n\nOr Porto."
    )
    page.get_by_role("textbox", name="What was wrong?").fill("It was cut off")
    press(page, "Save as version 2")
    unfold(page, "Version 1")
    unfold(page, "Correct")
    shows(page, "Withdrawn: replaced by a later version (It was cut off)")
    inspect(page, "corrected")
    open_tab(page, "Overview")
    for fold in ("Lower", "Rename the study", "Delete the study"):
        unfold(page, fold)
    inspect(page, "overview-folds")
    press(page, "Delete pilot")
    shows(page, "The study 'pilot' is deleted.")
