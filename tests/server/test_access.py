"""Every route, tried by every role. A new route is covered as soon as it exists."""

import pickle
import re

import pytest
from fastapi.testclient import TestClient

from analysis.errors import InputError
from server.app import STAFF_PAGES
from server.core import subprocesses
from study_kit import Site, on_sqlite, paragraphs

# Written out here, apart from the code. Any other route is for those who manage the study.
FOR_ADMINS = r"/members.*|/audit"
FOR_ALL_STAFF = r"|/account.*|GET /studies"
FOR_ALL_COORDINATORS = r"/new|POST /studies"
FOR_THE_TEAM = (
    r"/studies/\{study_id\}/"
    r"(report|report/back|report\.(json|xlsx|zip)|charts\.zip|latex\.zip|forecasts\.csv"
    r"|analysis-plan\.(txt|json)|questionnaires\.csv|codebook\.csv)"
)

PEOPLE = [("admin", False), *((r, g) for r in ("coordinator", "analyst") for g in (True, False))]


def may(role, granted, method, path):
    def among(pattern):
        return re.fullmatch(pattern, path) or re.fullmatch(pattern, f"{method} {path}")

    if role == "admin" or among(FOR_ALL_STAFF):
        return True
    if among(FOR_ADMINS):
        return False
    if among(FOR_ALL_COORDINATORS):
        return role == "coordinator"
    return granted and (role == "coordinator" or bool(among(FOR_THE_TEAM)))


@pytest.fixture
def no_heavy_work(monkeypatch, tmp_path, real_children):
    """Who gets in is the question here, so each child process refuses at once."""
    (tmp_path / "refusal").write_bytes(pickle.dumps(InputError("not now")))
    script = 'cat > /dev/null; cat "$0"'
    monkeypatch.setattr(subprocesses, "COMMAND", ["sh", "-c", script, tmp_path / "refusal"])


def fill(path):
    """The study exists and nothing else does, so that no call changes another's result."""
    return re.sub(r"\{\w+\}", "999", path.replace("{study_id}", "1"))


def api_routes(site):
    paths = site.app.openapi()["paths"]
    assert [path for path in paths if not path.startswith("/api/")] == ["/livez", "/healthz"]
    return [(m.upper(), p.removeprefix("/api")) for p in paths if "/api/" in p for m in paths[p]]


def page_routes():
    return [(m, r.path) for router in STAFF_PAGES for r in router.routes for m in r.methods]


@on_sqlite
def test_each_role_reaches_exactly_its_api_routes(database, no_heavy_work):
    site = Site(database, paragraphs(1))
    for role, granted in PEOPLE:
        client = site.api_client(role, granted)
        for method, path in api_routes(site):
            status = client.request(method, "/api" + fill(path)).status_code
            assert status != 401, (role, method, path)
            assert (status != 403) == may(role, granted, method, path), (role, granted, path)


@on_sqlite
def test_each_role_reaches_exactly_its_pages_and_forms(database, no_heavy_work):
    site = Site(database, paragraphs(1))
    for role, granted in PEOPLE:
        staff = site.sign_in(role, granted)
        form = {"csrf": staff.page.forms[0].fields["csrf"]}
        for method, path in page_routes():
            data = form if method == "POST" else None
            status = staff.client.request(method, "/staff" + fill(path), data=data).status_code
            assert status != 401, (role, method, path)
            assert (status != 403) == may(role, granted, method, path), (role, granted, path)


@on_sqlite
def test_nothing_opens_without_the_right_kind_of_credential(database):
    site = Site(database, paragraphs(2))
    admin, reader = site.sign_in("admin").client, site.begin("ann").client
    session = {"Authorization": f"Bearer {admin.cookies['hedgerow_staff']}"}
    for method, path in api_routes(site):
        for client in (admin, TestClient(site.app, headers=session)):
            assert client.request(method, "/api" + fill(path)).status_code == 401, path
    for method, path in page_routes():
        for client in (reader, site.api):
            assert client.request(method, "/staff" + fill(path)).status_code == 401, path
        if method == "POST":
            assert admin.post("/staff" + fill(path)).status_code == 403, f"{path} needs no token"


@on_sqlite
def test_one_studys_address_does_not_reach_anothers_rows(database):
    theirs, ours = Site(database, paragraphs(1), name="theirs"), Site(database, paragraphs(1))
    theirs.begin("ann").finish()
    assert ours.api.get(f"/api/studies/{ours.id}/readers/1").status_code == 404
    ours.post("/readers/1/exclude", reason="x", status=404)
    ours.post("/readers/1/ledger", amount="1", note="x", status=404)
    ours.post("/paragraphs/1/withdraw", reason="x", status=404)
    ours.post("/verdicts", forecast=1, correct=True, status=404)
    ours.post("/jobs/1/cancel", status=404)


@on_sqlite
def test_what_an_analyst_gets_holds_no_platform_id(database):
    site = Site(database, paragraphs(2))
    site.begin("5f3a9c0d").finish()
    analyst = site.sign_in("analyst")
    for path in ("report", "report.json", "forecasts.csv"):
        assert "policy-alpha" in analyst.get(f"/staff/studies/{site.id}/{path}").html
        assert "5f3a9c0d" not in analyst.html
