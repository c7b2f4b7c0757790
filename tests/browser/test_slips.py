"""A slip of a finger, a key or the wheel never becomes a forecast. Touches are real ones."""

from dataclasses import replace

import pytest
from playwright.sync_api import expect

from browsing import at_first_task, heading, press, with_time_stopped
from protocol_kit import biographies, explanations, study_of
from server.reading.models import GoldResult
from study_kit import Site, on_sqlite, paragraphs

pytestmark = on_sqlite

PHONE = {"viewport": {"width": 360, "height": 500}, "has_touch": True, "is_mobile": True}


class Finger:
    def __init__(self, page):
        self.page, self.devtools = page, page.context.new_cdp_session(page)

    def trace(self, *points):
        for kind, touching in [
            ("touchStart", points[:1]),
            *(("touchMove", [point]) for point in points[1:]),
            ("touchEnd", []),
        ]:
            touches = [{"x": x, "y": y} for x, y in touching]
            self.devtools.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": touches})

    def swipe(self, start, across, down):
        x, y = start
        self.trace(*((x + across * step / 6, y + down * step / 6) for step in range(7)))


def spot(control, along=0.5):
    """A point on a control, once any fling has ended."""
    control.scroll_into_view_if_needed()
    control.evaluate("control => control.scrollIntoView({block: 'center', behavior: 'instant'})")
    box = control.bounding_box()
    return box["x"] + along * box["width"], box["y"] + box["height"] / 2


def studies(database):
    yield Site(database, paragraphs(2, 1))
    yield study_of(database, "trust", explanations(2), name="trust")
    yield study_of(database, "claims", biographies(2), name="claims")


def test_only_a_tap_or_a_drag_along_a_slider_sets_a_chance(database, new_page):
    page = new_page(**PHONE)
    finger = Finger(page)
    for site in studies(database):
        at_first_task(page, site)
        slider, box = page.get_by_role("slider").first, page.locator(".percent input").first
        finger.swipe(spot(slider, 0.2), 0, 90)
        expect(box).to_have_value("")
        box.fill("90")
        start, top = spot(slider, 0.2), page.evaluate("scrollY")
        finger.swipe(start, 0, 90)
        assert page.evaluate("scrollY") < top
        finger.swipe(spot(slider, 0.9), -40, 90)  # from the thumb, and aslant
        x, y = spot(slider, 0.2)
        finger.trace((x, y), (x + 20, y + 2), (x + 30, y + 40), (x + 35, y + 120))  # in an arc
        expect(box).to_have_value("90")
        expect(slider).to_have_value("90")

        finger.swipe(spot(slider, 0.5), -130, 10)
        expect(box).to_have_value("0")
        finger.trace(spot(slider, 0.5))
        expect(box).to_have_value("50")


def test_a_double_tap_answers_one_task_and_a_later_tap_the_next(database, new_page):
    site = Site(database, paragraphs(4, 1))
    page = at_first_task(with_time_stopped(new_page(**PHONE | {"viewport": None})), site)
    finger, no_answer = Finger(page), spot(page.get_by_role("button", name="gives no answer"))
    with page.expect_navigation():
        finger.trace(no_answer)
    page.clock.run_for(450)
    finger.trace(no_answer)

    # Typing shows that the page has been read, so no time need pass.
    page.get_by_label("Best answer").fill("Lisbon")
    page.get_by_label("Chance that").fill("70")
    heading(page).to_have_text("Task 2 of 4")
    with page.expect_navigation():
        finger.trace(spot(page.get_by_role("button", name="Submit")))
    page.clock.run_for(600)
    with page.expect_navigation():
        finger.trace(no_answer)
    assert site.table()["answer"].tolist() == ["", "Lisbon", ""]


def test_someone_who_keeps_tapping_is_held_up_only_for_a_moment(database, new_page):
    site = Site(database, paragraphs(3, 1))
    page = at_first_task(with_time_stopped(new_page(**PHONE | {"viewport": None})), site)
    finger, no_answer = Finger(page), spot(page.get_by_role("button", name="gives no answer"))
    with page.expect_navigation():
        finger.trace(no_answer)
    for _ in range(3):
        page.clock.run_for(400)
        finger.trace(no_answer)
    assert len(site.table()) == 1
    page.clock.run_for(400)
    finger.trace(no_answer)
    heading(page).to_have_text("Task 3 of 3")


def test_a_double_click_uses_one_try_at_the_qualification(database, new_page):
    site = Site(database, paragraphs(1), quality={"qualification": True})
    page = at_first_task(with_time_stopped(new_page()), site)
    no_answer = spot(page.get_by_role("button", name="gives no answer"))
    with page.expect_navigation():
        page.mouse.click(*no_answer)
    page.clock.run_for(450)
    assert page.evaluate("spot => !document.elementFromPoint(...spot).closest('body')", no_answer)
    page.mouse.click(*no_answer)
    page.reload()
    assert site.count(GoldResult) == 1


def test_without_scripts_a_button_waits_a_moment_and_then_works(database, new_page):
    site = Site(database, paragraphs(2, 1))
    page = new_page(java_script_enabled=False, reduced_motion="reduce")
    animations = page.context.new_cdp_session(page)
    animations.send("Animation.setPlaybackRate", {"playbackRate": 0})
    no_answer = at_first_task(page, site).get_by_role("button", name="gives no answer")
    page.mouse.click(*spot(no_answer))
    animations.send("Animation.setPlaybackRate", {"playbackRate": 1})
    heading(page).to_have_text("Task 1 of 2")
    no_answer.click()
    heading(page).to_have_text("Task 2 of 2")
    assert len(site.table()) == 1


def test_keys_and_the_wheel_scroll_and_write_no_chance(database, new_page):
    page = new_page(viewport={"width": 900, "height": 400})
    for site in studies(database):
        at_first_task(page, site)
        slider, box = page.get_by_role("slider").first, page.locator(".percent input").first
        box.focus()
        top = page.evaluate("scrollY")
        page.keyboard.press("ArrowDown")
        assert page.evaluate("scrollY") > top
        expect(box).to_have_value("")
        page.mouse.click(*spot(slider))
        for key in ("ArrowDown", "PageDown", "End", "ArrowUp", "PageUp", "Home"):
            page.keyboard.press(key)
            assert box.input_value() == "50", key
        page.keyboard.press("ArrowRight")
        page.mouse.move(*spot(slider))
        page.mouse.wheel(0, 100)
        expect(box).to_have_value("51")


def test_a_click_on_a_choice_leaves_the_arrows_to_scroll(database, new_page, inspect):
    quality = {"qualification": True, "multiple_choice": True}
    page = at_first_task(new_page(), Site(database, paragraphs(1), quality=quality))
    page.get_by_text("Edith Carrow", exact=True).click()
    page.keyboard.press("ArrowDown")
    press(page, "Submit")
    expect(page.get_by_label("Edith Carrow")).to_be_checked()
    inspect(page, "multiple-choice")


@pytest.mark.parametrize("scripts", [True, False])
def test_reload_and_back_work_after_a_refusal(database, new_page, scripts):
    page = at_first_task(new_page(java_script_enabled=scripts), Site(database, paragraphs(2, 1)))
    page.get_by_label("Best answer").fill("Lisbon")
    press(page, "Submit")
    page.reload()
    expect(page.get_by_label("Best answer")).to_have_value("Lisbon")
    press(page, "Submit")
    page.get_by_label("Chance that").fill("70")
    press(page, "Submit")
    heading(page).to_have_text("Task 2 of 2")
    page.go_back()
    heading(page).to_contain_text("Task")


@pytest.mark.parametrize("protocol", ["answer", "claims"])
def test_enter_sends_only_where_it_is_labelled_send(database, new_page, protocol):
    rows = [replace(row, text=row.text * 80) for row in paragraphs(1, 1)]
    answering = protocol == "answer"
    site = Site(database, rows) if answering else study_of(database, protocol, biographies(1))
    page = at_first_task(new_page(), site)
    *earlier, last = page.locator("#forecast [type=text]").all()
    if answering:  # below a long paragraph, so that Space scrolls
        expect(earlier[0]).not_to_be_focused()
    for box in (*earlier, last):
        box.fill("40")
    for box in earlier:
        expect(box).to_have_attribute("enterkeyhint", "next")
        box.press("Enter")
        expect(last).to_be_focused()
    expect(last).to_have_attribute("enterkeyhint", "send")
    last.fill("60")
    last.press("Enter")
    heading(page).to_contain_text("finished")
    assert site.table().query("reader_kind == 'human'")["confidence"].iloc[-1] == 0.6


def test_enter_struck_twice_does_not_pass_the_feedback(database, new_page):
    site = Site(database, paragraphs(1), quality={"practice": True})
    page = at_first_task(with_time_stopped(new_page()), site)
    page.get_by_label("Best answer").fill("Nobody")
    page.get_by_label("Chance that").fill("5")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Continue")).to_be_focused()
    page.evaluate("addEventListener('submit', () => (window.sent = true))")
    page.clock.run_for(450)
    page.keyboard.press("Enter")
    assert page.evaluate("[window.sent, !!document.querySelector('#feedback')]") == [None, True]
    page.clock.run_for(200)
    page.keyboard.press("Enter")
    heading(page).to_contain_text("Practice 2")
