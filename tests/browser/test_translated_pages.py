import pytest
from playwright.sync_api import expect

from browsing import at_first_task
from study_kit import Site, on_sqlite, paragraphs

pytestmark = [on_sqlite, pytest.mark.slow]

ARABIC = {
    "Task {number} of {total}": "المهمة {number} من {total}",
    "Best answer, going by the paragraph": "أفضل إجابة بحسب الفقرة",
    "Chance that it is right": "احتمال أن تكون صحيحة",
    "(0 to 100%)": "(من 0 إلى 100٪)",
    "Surely wrong": "خاطئة بالتأكيد",
    "Surely right": "صحيحة بالتأكيد",
    "not set": "غير محدد",
    "Submit": "إرسال",
    "The paragraph gives no answer": "الفقرة لا تقدم إجابة",
    "Read the instructions again": "اقرأ التعليمات مرة أخرى",
}


@pytest.mark.parametrize(("language", "typed"), [("de", "7,5\xa0%"), ("zh", "7.5%")])
def test_a_translated_task_fits_a_phone(database, new_page, inspect, language, typed):
    pay = {"base": "1.50", "currency": "EUR", "scoring_bonus": "2"}
    design = {"quality": {"practice": True}, "pay": pay, "own_knowledge": True}
    page = at_first_task(new_page(), Site(database, paragraphs(1), language=language, **design))
    page.locator("#confidence").fill("７,５")
    assert page.locator("#slider").get_attribute("aria-valuetext").split() == typed.split()
    page.locator("summary").click()
    inspect(page, f"task-{language}")


def test_right_to_left_the_slider_starts_on_the_right(database, new_page, inspect):
    site = Site(database, paragraphs(1), language="ar", strings=ARABIC)
    page = at_first_task(new_page(has_touch=True, viewport={"width": 360, "height": 740}), site)
    slider = page.locator("#slider")
    expect(slider).to_have_attribute("aria-valuetext", ARABIC["not set"])
    low = page.get_by_text(ARABIC["Surely wrong"]).bounding_box()
    assert low["x"] > slider.bounding_box()["x"] + slider.bounding_box()["width"] / 2
    slider.tap(position={"x": 3, "y": 15})
    expect(page.locator("#confidence")).to_have_value("100")
    page.locator("#confidence").fill("٧٥")
    expect(slider).to_have_value("75")
    page.locator("summary").first.click()
    inspect(page, "task-ar")


def test_the_page_of_strings(database, new_page, inspect):
    site, page = Site(database, paragraphs(1), language="de"), new_page()
    cookies = site.sign_in().client.cookies.items()
    page.context.add_cookies(
        [{"name": k, "value": v, "domain": "127.0.0.1", "path": "/"} for k, v in cookies]
    )
    page.goto(f"/staff/studies/{site.id}/design/strings")
    page.locator("summary").get_by_text("Instructions and tasks").click()
    page.get_by_label("Submit", exact=True).fill("Abschicken")
    inspect(page, "strings")
    page.get_by_role("button", name="Save strings").click()
    expect(page.get_by_role("main")).to_contain_text("(1 of")
