"""What a person does in a browser."""

from playwright.sync_api import expect

from server.staff.service import sign_in_path


def heading(page):
    return expect(page.get_by_role("heading", level=1))


def press(page, name):
    page.get_by_role("button", name=name).click()
    page.wait_for_load_state()


def middle_of(control):
    control.hover()  # Waits until that spot is clear of the guard against the last double press.
    box = control.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def press_twice(page, name, gap=150, role="button"):
    """As a hand does: the second click lands on whatever is under the pointer by then."""
    spot = middle_of(page.get_by_role(role, name=name).first)
    with page.expect_event("load"):
        page.mouse.dblclick(*spot, delay=gap / 2)


def with_time_stopped(page):
    """So that a second tap is within a double tap's time, however busy the machine is."""
    page.clock.install(time=0)
    page.clock.pause_at(3600)
    return page


def tap_twice(page, name, *, slow_reply):
    """With time stopped. The second tap lands on the next page, unless that is slow to come.

    It is not left to chance, since Chromium may never report on a tap between two pages.
    """
    spot = middle_of(page.get_by_role("button", name=name))
    with page.expect_event("load"):
        if slow_reply:
            devtools = page.context.new_cdp_session(page)
            devtools.send("Fetch.enable", {"patterns": [{"requestStage": "Response"}]})
            page.touchscreen.tap(*spot)
            page.touchscreen.tap(*spot)
            devtools.send("Fetch.disable")
        else:
            page.touchscreen.tap(*spot)
    if slow_reply:
        devtools.detach()
    else:
        page.touchscreen.tap(*spot)
    page.clock.run_for(1000)


def follow(page, name):
    page.get_by_role("link", name=name).first.click()
    page.wait_for_load_state()


def open_tab(page, name):
    page.get_by_role("navigation", name="Study").get_by_role("link", name=name).click()
    page.wait_for_load_state()


def unfold(page, summary):
    page.locator("summary").get_by_text(summary, exact=True).first.click()


def shows(page, text):
    """Long enough for the worker to do something, and for the page to refresh itself."""
    expect(page.get_by_role("main")).to_contain_text(text, timeout=120_000)


def as_coordinator(page, site):
    with site.database.write() as session:
        link = sign_in_path(session, site.member(session, "coordinator"))
    page.goto(link)
    press(page, "Sign in")
    return page


def at_first_task(page, site):
    """By the forms alone, which is quicker than by the pages."""
    reader = site.begin("ann")
    cookies = [{"name": name, "value": value} for name, value in reader.client.cookies.items()]
    page.context.add_cookies([c | {"domain": "127.0.0.1", "path": site.path} for c in cookies])
    page.goto(f"{site.path}/next")
    return page
