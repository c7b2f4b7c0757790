import pytest

from server.studies.models import Study
from study_kit import Site, on_sqlite, paragraphs


@on_sqlite
@pytest.mark.parametrize("platform", ["link", "prolific"])
@pytest.mark.parametrize(
    ("preset", "protocol"),
    [
        ("pilot", "answer"),
        ("paper", "answer"),
        ("trust", "trust"),
        ("doubt", "answer"),
        ("claims", "claims"),
        ("reliance", "reliance"),
        ("hedged-advice", "reliance"),
        ("plain", "answer"),
    ],
)
def test_a_preset_makes_a_study_of_its_protocol(database, preset, protocol, platform):
    site = Site(database, paragraphs(1))
    new = {"name": "second", "preset": preset, "platform": platform}
    made = site.api.post("/api/studies", json=new).json()
    assert site.sign_in().get(made["page"]).response.status_code == 200
    with database.read() as session:
        design = session.get(Study, made["id"]).design
    assert design.protocol == protocol
    assert design.debrief or protocol != "reliance"
