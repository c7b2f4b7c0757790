import re
from datetime import timedelta

from fastapi.testclient import TestClient
from sqlalchemy import select, update

from server.columns import now
from server.staff.models import Token, TokenKind
from server.staff.service import ensure_member, issue_token, revoke_all, sign_in_path
from study_kit import Site, Visitor, on_sqlite, paragraphs

STAFF_PAGES = [
    ("GET", "/staff"),
    ("GET", "/staff/studies/1"),
    ("GET", "/staff/studies/1/report"),
    ("GET", "/staff/studies/1/report.json"),
    ("GET", "/staff/studies/1/forecasts.csv"),
    ("POST", "/staff/studies/1/batches/1/pause"),
    ("POST", "/staff/jobs/1/cancel"),
    ("POST", "/staff/sign-out"),
]


def api_client(site):
    with site.database.write() as session:
        token = issue_token(session, ensure_member(session, "script").id, TokenKind.API)
    return TestClient(site.app, headers={"Authorization": f"Bearer {token}"})


@on_sqlite
def test_staff_pages_need_a_sign_in_and_their_forms_a_token(database):
    site = Site(database, paragraphs(2))
    reader, staff = site.begin("ann").answer(), site.sign_in()
    for method, path in STAFF_PAGES:
        assert reader.client.request(method, path).status_code == 401, path
        assert staff.client.request(method, path).status_code == (200 if method == "GET" else 403)


@on_sqlite
def test_every_api_route_needs_an_api_token(database):
    site = Site(database, paragraphs(2))
    staff = site.sign_in().client
    session_as_token = {"Authorization": f"Bearer {staff.cookies['hedgerow_staff']}"}
    paths = staff.get("/openapi.json").json()["paths"]
    routes = [(method, path) for path in paths if path != "/healthz" for method in paths[path]]
    assert routes
    for method, path in routes:
        filled = re.sub(r"\{\w+\}", "1", path)
        assert staff.request(method, filled).status_code == 401, path
        assert staff.request(method, filled, headers=session_as_token).status_code == 401, path


def test_a_sign_in_link_survives_a_preview_and_works_once(database):
    site = Site(database, paragraphs(1))
    with database.write() as session:
        path = sign_in_path(session, "coordinator")
        assert path.split("/")[-1] not in session.scalars(select(Token.digest)).all()
    assert TestClient(site.app).get(path).status_code == 200
    assert Visitor(None, TestClient(site.app).post(path)).heading == "Studies"
    assert TestClient(site.app).post(path).status_code == 401


def test_a_session_ends_on_sign_out_expiry_or_revocation(database):
    site = Site(database, paragraphs(1))
    staff = site.sign_in()
    stolen = dict(staff.client.cookies)
    staff.press("/sign-out")
    assert TestClient(site.app, cookies=stolen).get("/staff").status_code == 401

    staff = site.sign_in()
    with database.write() as session:
        session.execute(update(Token).values(expires_at=now() - timedelta(seconds=1)))
    assert staff.get("/staff").response.status_code == 401

    staff = site.sign_in()
    with database.write() as session:
        revoke_all(session, "coordinator")
    assert staff.get("/staff").response.status_code == 401


def test_the_study_page_steers_batches_and_jobs(database):
    site = Site(database, paragraphs(2), name="<i>pilot</i>", open_it=False)
    staff = site.sign_in().get(f"/staff/studies/{site.id}")
    assert staff.heading == "&lt;i&gt;pilot&lt;/i&gt;"
    assert "No forecasts yet" in staff.client.get(f"/staff/studies/{site.id}/report").text
    staff.press("/open")
    assert site.arrive("ann").heading == "Before you take part"
    staff.press("/pause")
    assert site.arrive("ann").heading == "This study is paused"
    assert "cancelled" in staff.press("/cancel").html
    assert "queued" in staff.press("/resume").html


def test_the_api_reports_progress_and_refuses_clearly(database):
    site = Site(database, paragraphs(4, 1), readers_per_item=2)
    site.begin("ann").answer()
    site.arrive("bob")
    api = api_client(site)
    assert [study["name"] for study in api.get("/api/studies").json()] == ["pilot"]
    status = api.get("/api/studies/1").json()
    assert status["people"] == {"arrived": 2, "consented": 1, "finished": 0}
    assert status["batches"][0]["policies"] == [
        {"policy": "policy-alpha", "items": 4, "places": 8, "answered": 1, "held": 3}
    ]
    assert api.post("/api/studies/1/batches/1/close").status_code == 204
    refused = api.post("/api/studies/1/batches/1/open")
    assert (refused.status_code, "closed for good" in refused.json()["detail"]) == (409, True)
    assert api.get("/api/studies/2").status_code == 404
    assert api.get(f"/api/studies/{10**30}").status_code == 422
