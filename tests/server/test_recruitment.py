"""Links in and redirects out."""

import csv
import html
import time

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import rsa
from fastapi.testclient import TestClient

from study_kit import Site, Visitor, on_prolific, on_sqlite, paragraphs

pytestmark = on_sqlite


def arrive(site, **parameters):
    return Visitor(TestClient(site.app)).get(site.path, **parameters)


def test_connect_sends_each_outcome_to_its_own_address(database):
    exits = {"no_consent": {"url": "https://connect.example/declined"}}
    site = Site(
        database,
        paragraphs(1),
        completion_url="https://connect.example/complete",
        recruitment={"platform": "connect", "exits": exits},
    )
    declined = arrive(site, participantId="A1").send(decline="1")
    assert "connect.example/declined" in declined.html
    assert "connect.example/complete" not in declined.html
    finished = arrive(site, participantId="B2", assignmentId="x").go_to_task().answer()
    assert "https://connect.example/complete" in finished.html


def test_sona_gets_its_survey_code_back(database):
    credit = "https://school.example/webstudy_credit.aspx?experiment_id=7&survey_code="
    site = Site(
        database, paragraphs(1), completion_url=credit + "XXXX", recruitment={"platform": "sona"}
    )
    assert site.get("/recruitment")["link"].endswith("?survey_code=%SURVEY_CODE%")
    assert arrive(site, survey_code="%SURVEY_CODE%").response.status_code == 400
    finished = arrive(site, survey_code="30417").go_to_task().answer()
    assert f'"{credit}30417"' in html.unescape(finished.html)


def test_an_invitation_admits_one_reader(database):
    site = Site(database, paragraphs(2), recruitment={"platform": "invitation"})
    site.post("/invitations", count=2)
    link = next(csv.DictReader(site.get("/invitations.csv").splitlines()))["link"]
    Visitor(TestClient(site.app)).get(link).go_to_task().answer()
    assert Visitor(TestClient(site.app)).get(link).heading == "Task 2 of 2"
    assert site.get("/recruitment")["invitations_used"] == 1
    for made_up in ({"participant": "ann"}, {"invitation": "0" * 32}):
        assert arrive(site, **made_up).response.status_code == 400


@pytest.fixture(scope="module")
def keys():
    return [rsa.generate_private_key(65537, 2048) for _ in range(2)]


def test_a_signed_link_is_believed_only_if_all_of_it_holds(database, prolific, keys):
    public = jwt.algorithms.RSAAlgorithm.to_jwk(keys[0].public_key(), as_dict=True)
    prolific.keys = [public | {"kid": "k1", "use": "sig"}]
    site = on_prolific(database, recruitment={"platform": "prolific", "signed": True})
    assert prolific.study["is_external_study_url_secure"]

    def token(key=keys[0], **changed):
        claims = {
            "iss": "https://www.prolific.com",
            "exp": time.time() + 120,
            "aud": f"http://testserver{site.path}?PROLIFIC_PID=ann",
            "prolific": {"PROLIFIC_PID": "ann", "STUDY_ID": "study-1", "SESSION_ID": "sub-ann"},
        }
        return jwt.encode(claims | changed, key, "RS256", {"kid": "k1"})

    expired = token(exp=time.time() - 60)
    for wrong in (
        expired,
        token(keys[1]),
        token(iss="https://elsewhere.example"),
        token(aud=f"https://elsewhere.example{site.path}"),
        token(prolific={"PROLIFIC_PID": "ann", "STUDY_ID": "study-2"}),
    ):
        assert arrive(site, prolific_token=wrong).response.status_code == 400
    assert arrive(site, PROLIFIC_PID="ann").response.status_code == 400

    reader = arrive(site, prolific_token=token(), PROLIFIC_PID="typed").go_to_task()
    assert [row["participant"] for row in site.get("/readers")["rows"]] == ["ann"]
    assert reader.get(site.path, prolific_token=expired).on_task
