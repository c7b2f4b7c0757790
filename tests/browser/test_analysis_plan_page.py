import hashlib

import pytest

from browsing import as_coordinator, follow, open_tab, press, shows, unfold
from study_kit import Site, on_sqlite, paragraphs


@on_sqlite
@pytest.mark.slow
def test_a_coordinator_freezes_downloads_and_amends_it_and_reads_the_report(
    database, new_page, inspect
):
    site = Site(database, paragraphs(6), readers_per_item=2, simulated_readers=[])
    page = as_coordinator(new_page(), site)
    follow(page, "pilot")
    open_tab(page, "Preregister")
    inspect(page, "analysis-plan-new")
    page.get_by_label("Hypothesis").fill("Surer words leave readers more confident.")
    page.get_by_label("Primary measure").select_option("Mean confidence")
    page.get_by_label("Prediction").select_option("higher")
    page.get_by_label("Those who did not finish").check()
    press(page, "Show the text")
    inspect(page, "analysis-plan-text")
    press(page, "Freeze the analysis plan")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download version 1").click()
    shows(page, hashlib.sha256(download.value.path().read_bytes()).hexdigest())

    for name in ("ann", "bob", "cat"):
        reader = site.begin(name)
        while reader.on_task:
            reader.answer(confidence="90" if "90% sure" in reader.html else "35")
    site.post("/readers/2/exclude", reason="Wrote that they were distracted")
    unfold(page, "Amend the analysis plan")
    page.get_by_label("Primary measure").select_option("The Brier score")
    page.get_by_label("Reason for the amendment").fill("A reviewer asked for a proper score")
    press(page, "Show the text")
    press(page, "Freeze the amendment")
    inspect(page, "analysis-plan-amended")
    open_tab(page, "Report")
    shows(page, "Primary test, with 3 of the 4 readers planned: under “policy-alpha”, mean conf")
    inspect(page, "analysis-plan-report")
