"""Publishing on Prolific and keeping in step with it, against the stand-in."""

import pytest

from study_kit import on_prolific, on_sqlite, paragraphs, sync


def status(site):
    return site.get("/recruitment")["prolific"]["status"]


@on_sqlite
def test_the_draft_has_a_code_for_each_outcome_and_none_rejects(database, prolific):
    site = on_prolific(database, publish=False, quality={"qualification": True})
    draft = prolific.study
    assert draft["reward"] == 150
    assert draft["external_study_url"] == (
        f"http://testserver{site.path}?PROLIFIC_PID={{{{%PROLIFIC_PID%}}}}"
        "&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
    )
    actions = {code["code"]: code["actions"][0]["action"] for code in draft["completion_codes"]}
    assert actions.pop(site.code) == "MANUALLY_REVIEW"
    assert list(actions.values()) == ["REQUEST_RETURN"] * 4
    failed = site.get("/design")["recruitment"]["exits"]["not_qualified"]["code"]
    assert f"/submissions/complete?cc={failed}" in site.begin("ann").answer(2).html


def test_publishing_needs_the_true_total_and_happens_once(database, prolific):
    site = on_prolific(database, publish=False)
    assert "8.00" in site.post("/prolific/publish", total=600, status=409)["detail"]
    prolific.study["reward"] = 15_000
    site.post("/prolific/publish", total=800, status=409)
    site.post("/prolific/draft", places=4)
    site.post("/prolific/publish", total=800)
    site.post("/prolific/publish", total=800, status=409)
    assert (status(site), prolific.calls.count("transition")) == ("ACTIVE", 1)

    site.post("/prolific/places", places=6, total=400)
    site.post("/prolific/places", places=6, total=400, status=409)
    assert prolific.study["total_available_places"] == 6
    site.post("/prolific/pause")
    assert status(site) == "PAUSED"


@on_sqlite
@pytest.mark.parametrize(
    ("fault", "at_once", "later"),
    [("lost", "UNKNOWN", "ACTIVE"), (503, "UNKNOWN", "UNPUBLISHED"), (400, *["UNPUBLISHED"] * 2)],
)
def test_an_unconfirmed_publication_is_settled_by_a_sync(database, prolific, fault, at_once, later):
    site = on_prolific(database, publish=False)
    prolific.spoil("transition", fault)
    site.post("/prolific/publish", total=800, status=502)
    assert status(site) == at_once
    sync(site)
    assert (status(site), prolific.calls.count("transition")) == (later, 1)


@on_sqlite
@pytest.mark.parametrize(
    ("count", "names_next_page"), [(21, True), (100, True), (100, False), (250, True)]
)
def test_every_page_of_submissions_is_read(database, prolific, count, names_next_page):
    site = on_prolific(database)
    prolific.names_next_page = names_next_page
    for n in range(count):
        prolific.submit(f"p{n}", "ACTIVE")
    prolific.spoil("list", 429, "lost")
    sync(site)
    assert [job["state"] for job in site.get()["jobs"]] == ["done"]
    assert site.get("/readers")["total"] == count


@pytest.mark.parametrize("gone", ["RETURNED", "TIMED-OUT"])
def test_a_reader_who_has_gone_frees_their_places_at_the_next_sync(database, prolific, gone):
    site = on_prolific(database, paragraphs(2, 1), readers_per_item=1)
    site.begin("ann").answer()
    assert not site.begin("bob").on_task
    prolific.submit("ann", gone)
    sync(site)
    assert site.begin("bob").finish() == 1


def test_only_those_who_finished_here_and_submitted_there_are_approved(database, prolific):
    site = on_prolific(database)
    for participant, there in (("ann", "AWAITING REVIEW"), ("bob", "ACTIVE"), ("cat", "RETURNED")):
        site.begin(participant).finish()
        prolific.submit(participant, there)
    prolific.submit("borrowed-the-code")
    sync(site)
    prolific.spoil("approve", 429, "lost")
    site.post("/pay/reward", total=150)
    site.work()
    approved = [key for key, row in prolific.submissions.items() if row["status"] == "APPROVED"]
    assert (approved, site.get("/pay")["paid"]) == (["sub-ann"], 150)
    differing = site.get("/readers", show="mismatch")["rows"]
    assert {row["participant"]: row["mismatch"] for row in differing} == {
        "cat": "finished here, unpaid there",
        "borrowed-the-code": "submitted there, not finished here",
    }
    site.post(f"/readers/{differing[1]['id']}/request-return", reason="We have no answers")
    assert prolific.submit("borrowed-the-code")["return_requested"] == ["We have no answers"]


@on_sqlite
def test_an_approval_made_on_prolific_itself_is_not_paid_again(database, prolific):
    site = on_prolific(database)
    site.begin("ann").finish()
    prolific.submit("ann", "APPROVED")
    sync(site)
    pay = site.get("/pay")
    assert (pay["earned"], pay["paid"], pay["owed"]) == (150, 150, 0)
    assert not any(due["lines"] for due in pay["due"].values())


@on_sqlite
def test_someone_who_came_after_the_last_sync_is_not_yet_missing_there(database, prolific):
    site = on_prolific(database)
    sync(site)
    site.begin("ann").finish()
    ann = site.person("ann")
    assert ann["mismatch"] is None
    site.post("/pay/by_hand", total=150, reader=ann["id"], status=409)
    sync(site)
    assert site.person("ann")["mismatch"] == "finished here, unpaid there"
    site.post("/pay/by_hand", total=150, reader=ann["id"])
