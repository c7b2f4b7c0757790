"""Every staff form acts once, and a stale one does not act. A new route is covered at once."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import product

from fastapi import APIRouter
from fastapi.testclient import TestClient
from sqlalchemy import select, update

from server.app import STAFF_PAGES, create_app
from server.core.forms import Done, for_browsers
from server.jobs.models import Job, JobKind, JobState
from server.staff.access import Staff, _staff
from server.staff.models import AuditEntry, FormPost
from server.staff.service import sign_in_path
from study_kit import Site, Visitor, on_prolific, on_sqlite, paragraphs, sync

STAY = {"follow_redirects": False}


def form(visitor, action):
    return next(form for form in visitor.page.forms if form.action.endswith(action))


def notice(visitor):
    return re.search(r'role="(?:status|alert)">(.*?)</p>', visitor.html, re.DOTALL)[1]


def test_no_post_route_escapes_the_mechanism():
    def needs(dependant):
        return {dependant.call}.union(*map(needs, dependant.dependencies))

    posts = [r for router in STAFF_PAGES for r in router.routes if r.methods != {"GET"}]
    assert len(posts) > 40
    assert [route.path for route in posts if _staff not in needs(route.dependant)] == []


@on_sqlite
def test_every_form_sent_twice_acts_once_and_answers_alike(database, prolific):
    site = on_prolific(database, paragraphs(3, 1))
    site.begin("ann").finish()
    site.begin("bob").answer(answer="Porto")
    prolific.submit("ann")
    prolific.submit("bob", "ACTIVE")
    sync(site)
    site.api_client("analyst")
    staff, here = site.sign_in("admin"), f"/staff/studies/{site.id}"
    for page, action, fields in [
        ("/readers/1", "/ledger", {"amount": "0.40", "note": "thanks"}),
        ("/readers/2", "/request-return", {"reason": "No answers"}),
        ("/readers/2", "/exclude", {"reason": "careless"}),
        ("/readers/2", "/reinstate", {}),
        ("/readers/2", "/refuse-pay", {"reason": "careless"}),
        ("/readers/2", "/allow-pay", {}),
        ("/pay/confirm/reward", "/pay/reward", {}),
        ("/grading/answers", "/verdicts", {"correct": "true"}),
        ("/recruit/confirm?add=2", "/places", {}),
        ("/recruit", "/pause", {}),
        ("/recruit", "/start", {}),
        ("/recruit", "/stop", {}),
        ("", "/top-up", {}),
        ("", "/lower", {}),
        ("", "/rename", {"name": "main"}),
        ("/paragraphs", "/correct", {"paragraph": "It was Lisbon.", "reason": "typo"}),
        ("", "/pause", {}),
        ("", "/open", {}),
        ("", "/close", {}),
        ("/team", "/members", {"name": "dana", "role": "analyst"}),
        ("/team", "/remove", {}),
        ("/readers/2", "/withdraw", {}),
    ]:
        sent, before = form(staff.get(here + page), action), site.count(AuditEntry)
        replies, effects = [], []
        for _ in range(2):
            reply = staff.client.post(action := sent.action, data=sent.fields | fields, **STAY)
            replies.append((reply.status_code, reply.headers.raw, reply.text))
            effects.append((site.count(AuditEntry), len(prolific.calls)))
        assert replies[0][0] < 400, (action, replies[0])
        assert (replies[1], effects[1]) == (replies[0], effects[0]), action
        assert effects[0][0] > before, action


def test_a_second_click_waits_for_the_first_even_on_a_route_written_later(database):
    site, api, runs = Site(database, paragraphs(1)), APIRouter(), []
    both_sent = threading.Barrier(3)

    @api.post("/later")
    def later(me: Staff) -> Done:
        runs.append(me.name)
        return Done(message=f"Run {len(runs)}", secret="only-once")

    app = create_app(database)
    app.include_router(for_browsers(api), prefix="/staff")
    staff = site.sign_in()

    def click(_):
        client = TestClient(app, cookies=dict(staff.client.cookies))
        both_sent.wait()
        return client.post("/staff/later", data=staff.page.forms[0].fields).text

    with ThreadPoolExecutor(3) as pool:
        [shown] = set(pool.map(click, range(3)))
    assert (runs, "Run 1" in shown, "only-once" in shown) == (["coordinator"], True, True)
    with database.read() as session:
        assert b"only-once" not in session.scalar(select(FormPost.outcome))


def test_an_old_design_form_does_not_undo_a_colleagues_change(database):
    site = Site(database, paragraphs(1), open_it=False, consent="Old words")
    staff = site.sign_in().get(f"/staff/studies/{site.id}/design")
    site.post("/design", consent="New words", pay={"base": "2"})
    staff.press("/form", title="My new title")
    assert staff.response.status_code == 409
    assert "changed after you opened the page" in notice(staff)
    assert (staff.page.text["consent"], "My new title" in staff.html) == ("New words", True)
    design = site.get("/design")
    assert (design["consent"], design["pay"]["base"]) == ("New words", "2")


@on_sqlite
def test_a_form_goes_stale_only_with_its_own_subject(database):
    site = Site(database, paragraphs(2, 1), readers_per_item=2)
    site.begin("ann").finish()
    site.begin("bob").finish()
    staff, here = site.sign_in(), f"/staff/studies/{site.id}"
    anns, bobs = (form(staff.get(f"{here}/readers/{n}"), "/ledger") for n in (1, 2))
    first, second = staff.get(f"{here}/grading/answers").page.forms[1:3]
    site.post("/readers/1/ledger", amount="1", note="thanks")
    site.post("/verdicts", forecast=int(first.fields["forecast"]), correct=True)
    entry = {"amount": "1", "note": "thanks"}
    sent = [(anns, entry), (bobs, entry), *((f, {"correct": "false"}) for f in (first, second))]
    assert [staff.send(f, **fields).response.status_code for f, fields in sent] == [409, 200] * 2
    assert [site.person(name)["owed"] for name in ("ann", "bob")] == [100, 100]
    assert "sent already, with other entries" in notice(staff.send(bobs, amount="5", note="x"))


@on_sqlite
def test_a_refused_form_comes_back_filled_in_and_can_be_mended(database):
    site = Site(database, paragraphs(1))
    site.begin("ann").finish()
    staff = site.sign_in("admin").get(f"/staff/studies/{site.id}/readers/1")
    staff.press("/ledger", amount="1.505", note='Said "thanks" <b>')
    assert (staff.response.status_code, "such as 1.50" in notice(staff)) == (400, True)
    assert form(staff, "/ledger").fields["note"] == 'Said "thanks" <b>'
    assert "Added 1.50 USD" in notice(staff.press("/ledger", amount="1.50"))
    assert staff.response.url.path.endswith("/readers/1")

    staff.get("/staff/members").press("/members", name="admin", role="analyst")
    assert "<option selected>analyst" in staff.html
    staff.get("/staff/account").press("/password", password="my secret")
    assert "my secret" not in staff.html


@on_sqlite
def test_signing_in_survives_a_double_click_and_leads_to_the_page_asked_for(database):
    site = Site(database, paragraphs(1))
    with database.write() as session:
        link = sign_in_path(session, site.member(session, "coordinator"))
    wanted = f"/staff/studies/{site.id}/readers?show=owed"
    staff = Visitor(TestClient(site.app)).get(wanted).get(link)
    fields = staff.page.forms[0].fields
    TestClient(site.app).post(link, data=fields)  # a browser drops the reply to the first click
    assert str(staff.client.post(link, data=fields).url).endswith(wanted)
    assert TestClient(site.app).post(link, data={"key": "another"}).status_code == 401
    out = form(staff.get("/staff"), "/sign-out")
    assert [staff.send(out).response.status_code for _ in range(2)] == [200, 200]


@on_sqlite
def test_every_page_shows_every_state_of_job_and_submission(database, prolific):
    site = on_prolific(database)
    site.begin("ann").finish()
    staff, here = site.sign_in("admin"), f"/staff/studies/{site.id}"
    about = {"policies": ["icl"], "reader": "offline"}
    with database.write() as session:
        session.add_all(
            Job(study_id=site.id, kind=kind, state=state, total=2, parameters=about, **trouble)
            for kind, state, trouble in product(
                JobKind, JobState, [{}, {"failures": ["It broke."], "error": "It stopped."}]
            )
        )
    paths = {r.path for router in STAFF_PAGES for r in router.routes if r.methods == {"GET"}}
    heavy = r"\.|report|/plan|hedges|\{(?!study_id|reader_id)"
    pages = [re.sub(r"\{\w+\}", "1", path) for path in paths if not re.search(heavy, path)]
    assert {"/studies/1", "/studies/1/pay", "/studies/1/recruit"} <= set(pages)
    for path in pages:
        assert staff.get("/staff" + path).response.status_code < 500, path
    with database.write() as session:
        session.execute(update(Job).values(state=JobState.DONE))
    for status in (
        *("RESERVED", "ACTIVE", "TIMED-OUT", "AWAITING REVIEW", "RETURNED", "REJECTED"),
        *("SCREENED OUT", "UNKNOWN", "PARTIALLY APPROVED", "APPROVED"),
    ):
        prolific.submit("ann", status)
        sync(site)
        for path in ("", "/pay", "/readers", "/readers/1", "/pay/confirm/reward?reader=1"):
            assert staff.get(here + path).response.status_code == 200, (status, path)


@on_sqlite
def test_an_approval_that_prolific_refuses_is_listed_with_its_reader(database, prolific):
    site = on_prolific(database)
    site.begin("ann").finish()
    prolific.submit("ann")
    sync(site)
    prolific.submit("ann", "TIMED-OUT")
    site.post("/pay/reward", total=150)
    site.work()
    staff = site.sign_in()
    for path in ("", "/pay"):
        html = staff.get(f"/staff/studies/{site.id}{path}").html
        assert f"{site.person('ann')['name']}: Prolific refused (400)" in html
