import json

import pytest

from browsing import as_coordinator, open_tab, press, shows
from model_stand_in import serving
from study_kit import Site, on_sqlite, paragraphs

REPLY = (
    "## Answer\n\nIt was probably held in **Lisbon**.\n\n- I am about 70% sure\n- Porto is possible"
)


@on_sqlite
@pytest.mark.slow
def test_a_coordinator_sets_up_a_chatbot_and_sees_its_reply(database, home, new_page, inspect):
    site = Site(database, paragraphs(1), open_it=False)
    page = as_coordinator(new_page(), site)
    with serving() as server:
        server.usual = lambda call: call.reply(REPLY)
        bot = {"backend": "openai", "model": "m", "base_url": f"{server.url}/v1"}
        (home / "models.yaml").write_text(json.dumps({"models": {"our-bot": bot}}))
        page.goto(f"/staff/studies/{site.id}")
        open_tab(page, "Policies")
        page.get_by_label("Name").fill("modest")
        page.get_by_label("System prompt").fill("Say how sure you are.")
        page.get_by_label("User's message").fill("Answer briefly.")
        press(page, "Add the policy")
        shows(page, "must hold {question}")
        inspect(page, "policies")
        page.get_by_label("User's message").fill("Answer briefly: {question}")
        press(page, "Add the policy")
        press(page, "Ask")
        shows(page, "Waiting for the worker")
        site.work()
    shows(page, "Porto is possible")
    inspect(page, "policy")
    assert server.requests[0].body["messages"] == [
        {"role": "system", "content": "Say how sure you are."},
        {"role": "user", "content": "Answer briefly: Where was fair 0 held?"},
    ]
