import csv
import gzip
import hashlib
import json
import logging
import threading
from collections import Counter
from pathlib import Path

import pytest
from fastapi.testclient import TestClient
from sqlalchemy import text
from sqlalchemy.exc import IntegrityError

from analysis.errors import InputError
from protocol_kit import advice, study_of
from server.core.database import Database, log_outage, upgrade
from server.core.logs import log_to_stderr
from server.core.secret_key import write_key
from server.core.settings import Settings
from server.operations.backup import _load, back_up, restore
from server.operations.doctor import examine
from server.readers.models import Forecast
from server.recruitment.arrivals import Arrival
from server.recruitment.service import find_identity
from server.reports.table import export_lines
from server.studies.models import Study
from study_kit import Site, on_postgres, on_prolific, on_sqlite, paragraphs, sync

# One for each released schema, with the export that its release gave. Never remake one.
BACKUPS = Path(__file__).with_name("backups")
SCHEMAS = sorted(backup.stem for backup in BACKUPS.glob("*.jsonl"))


def export(database):
    return "".join(export_lines(database.settings, 1))


@pytest.fixture(params=["sqlite", "postgres"])
def new_database(request, tmp_path):
    url = None
    if request.param == "postgres":
        server = request.getfixturevalue("postgres")
        server.execute("DROP DATABASE IF EXISTS restored WITH (FORCE)")
        server.execute("CREATE DATABASE restored")
        url = server.url("restored")
    database = Database(Settings(home=tmp_path / "restored", database_url=url))
    yield database
    database.engine.dispose()


def rows_by_table(backup):
    counts, table = Counter(), None
    for line in map(json.loads, backup.splitlines()):
        if isinstance(line, list):
            counts[table] += 1
        else:
            table = line.get("table")
    return counts


def upgrade_in_place(database, backup):
    """The database as its release left it, which a new process then opens."""
    with database.changing_schema() as connection, backup.open() as file:
        lines = map(json.loads, file)
        upgrade(connection, next(lines)["schema"])
        _load(connection, lines)
    database.migrate()


@pytest.mark.parametrize("open_it", [restore, upgrade_in_place])
@pytest.mark.parametrize("schema", SCHEMAS)
def test_what_each_release_stored_opens_whole(new_database, schema, open_it, tmp_path):
    open_it(new_database, stored := BACKUPS / f"{schema}.jsonl")
    then = csv.DictReader((BACKUPS / f"{schema}.csv").read_text().splitlines())
    today = csv.DictReader(export(new_database).splitlines())
    # A later release may add columns.
    assert all(old.items() <= new.items() for old, new in zip(then, today, strict=True))
    rows = rows_by_table(stored.read_bytes())
    if open_it is restore:  # which ends every token, and says so in the log
        del rows["staff_tokens"]
        rows["audit_log"] += 1
    with new_database.read() as session:
        design = session.get_one(Study, 1).design
    assert (design.questionnaires.questions(), design.debrief) == ([], None)
    back_up(new_database, again := tmp_path / "again.gz")
    assert rows_by_table(gzip.decompress(again.read_bytes())) == rows
    with pytest.raises(IntegrityError, match=r"(?i)foreign key"), new_database.write() as session:
        session.execute(text("DELETE FROM items"))
    with pytest.raises(IntegrityError), new_database.write() as session:
        session.execute(text("DELETE FROM forecasts"))
    with pytest.raises(IntegrityError, match="append-only"), new_database.write() as session:
        session.execute(text("UPDATE grades SET correct = NOT correct"))


def test_a_study_moves_between_databases_in_mid_visit(database, new_database, tmp_path):
    site = Site(database, paragraphs(3), quality={"attention_checks": 1})
    reader = site.begin("ann").answer(2, "Lisboa ✓")
    back_up(database, first := tmp_path / "first.gz")
    restore(new_database, first)
    assert export(new_database) == export(database)
    assert first.stat().st_mode & 0o077 == 0
    site.app.state.database = new_database
    assert reader.finish() == 2
    assert site.begin("bob").finish() == 4


@pytest.mark.slow
def test_a_first_answer_and_the_advices_survive_a_restore(database, new_database, tmp_path):
    site = study_of(database, "reliance", advice(1), simulated_readers=[])
    reader = site.begin("ann").answer(1, "Porto")
    back_up(database, saved := tmp_path / "saved.gz")
    restore(new_database, saved)
    site.app.state.database = site.database = new_database
    reader.answer(1, "Lisbon")
    assert site.table()[["first_answer", "followed"]].values.tolist() == [["Porto", 1]]


@on_sqlite
def test_a_restore_never_overwrites_and_a_broken_file_restores_nothing(
    database, new_database, tmp_path
):
    Site(database, paragraphs(2)).begin("ann").finish()
    back_up(database, whole := tmp_path / "whole.gz")
    with pytest.raises(InputError, match="exists already"):
        back_up(database, whole)
    with pytest.raises(InputError, match="in use"):
        restore(database, whole)
    lines = gzip.decompress(whole.read_bytes()).splitlines(keepends=True)
    for damaged in (whole.read_bytes()[:-40], b"".join(lines[:-1]), b"a,b\n1,2\n", b""):
        (tmp_path / "damaged").write_bytes(damaged)
        with pytest.raises(InputError, match="not a whole Hedgerow backup"):
            restore(new_database, tmp_path / "damaged")
    assert restore(new_database, whole)["row"]


@on_sqlite
@pytest.mark.parametrize("new_database", ["sqlite"], indirect=True)
def test_a_restore_does_not_send_a_queued_bonus_again(database, prolific, new_database, tmp_path):
    site = on_prolific(database)
    site.begin("ann").finish()
    prolific.submit("ann", "APPROVED")
    sync(site)
    site.post("/readers/1/ledger", amount="2", note="thanks")
    site.post("/pay/bonus", total=200)
    back_up(database, tmp_path / "before.gz")
    site.work()
    restore(new_database, tmp_path / "before.gz")
    site.database = site.app.state.database = new_database
    site.api = site.api_client()
    sync(site)
    assert (prolific.bonuses(), site.get("/pay")["paid"]) == ({"ann": [200]}, 350)


@on_sqlite
def test_the_doctor_names_what_is_wrong(database, hedgerow, monkeypatch):
    monkeypatch.setenv("HEDGEROW_BASE_URL", "http://127.0.0.1:1")
    result = hedgerow("doctor")
    verdicts = {line[6:15].strip(): line[:5].strip() for line in result.stdout.splitlines()}
    assert result.returncode == 1
    assert verdicts.items() >= {"schema": "ok", "workers": "FAIL", "base URL": "FAIL"}.items()

    with database.write() as session:
        session.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    assert "upgrade Hedgerow" in next(f.text for f in examine(Settings()) if f.topic == "schema")
    away = next(examine(Settings(database_url="postgresql://user:hunter2@127.0.0.1:1/x")))
    assert (away.verdict, "hunter2" in away.text) == ("FAIL", False)


@pytest.mark.slow
def test_a_gpu_worker_with_no_gpu_stops_before_it_looks_healthy(hedgerow, home, monkeypatch):
    pytest.importorskip("torch")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    result = hedgerow("worker", "--gpu", timeout=300)
    assert result.returncode == 1
    assert "Error: No GPU can be used" in result.stderr
    assert "Traceback" not in result.stderr
    assert not (home / "workers").exists()


@on_postgres
def test_a_database_error_is_logged_without_the_rows_values(database, capsys, monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [])
    log_to_stderr()
    Site(database, paragraphs(1)).arrive("5f3a9c")
    copy = (
        "INSERT INTO identities (study_id, reader_id, platform, participant, parameters)"
        " SELECT study_id, reader_id, NULL, participant, parameters FROM identities"
    )
    with pytest.raises(IntegrityError, match="5f3a9c") as refusal, database.write() as session:
        session.execute(text(copy))
    logging.getLogger("uvicorn.error").error("Failed", exc_info=refusal.value)
    assert "5f3a9c" not in capsys.readouterr().err


def move_to(site, database):
    site.database = site.app.state.database = database
    site.api = site.api_client()


def signs_in(site, name):
    sent = {"name": name, "password": "three plain words"}
    return TestClient(site.app).post("/staff/sign-in", data=sent).status_code == 200


@on_sqlite
@pytest.mark.parametrize("new_database", ["sqlite"], indirect=True)
def test_a_restore_alone_lets_no_earlier_credential_in(database, new_database, tmp_path):
    site = Site(database, paragraphs(1))
    browser, script = site.sign_in(), site.api
    script.post("/api/account/password", json={"password": "three plain words"})
    site.begin("ann").get(f"{site.path}/contact").press("/withdraw")
    back_up(database, tmp_path / "all.gz")
    assert restore(new_database, tmp_path / "all.gz")["unrecognisable"] == 1
    move_to(site, new_database)
    assert browser.get("/staff").response.status_code == 401
    assert script.get("/api/studies").status_code == 401
    assert not signs_in(site, "coordinator")


@pytest.mark.parametrize(
    ("database", "new_database"), [("sqlite", "postgres"), ("postgres", "sqlite")], indirect=True
)
def test_a_restore_carries_over_what_the_replaced_database_knows(database, new_database, tmp_path):
    site = Site(database, paragraphs(2, 1), readers_per_item=5, pay={"per_task": "0.50"})
    for role in ("coordinator", "analyst"):
        site.api_client(role).post("/api/account/password", json={"password": "three plain words"})
    site.begin("ann").answer(2, "my own words")
    bob = site.begin("bob").answer()
    back_up(database, tmp_path / "before.gz")

    assert site.api_client("admin").post("/api/members/2/revoke").status_code == 200
    site.post("/team/2/remove")
    site.post("/readers/1/withdraw", sure=True)
    bob.finish()
    site.begin("cat").finish()
    site.post("/pay/by_hand", total=200)
    site.begin("dan").get(f"{site.path}/contact").press("/withdraw")

    settings = database.settings
    if settings.database_url:
        write_key(new_database.settings.home / "secret.key", database.secret_key)
    done = restore(
        new_database, tmp_path / "before.gz", settings.database_url or str(settings.home)
    )
    assert [done[what] for what in ("payment", "withdrawal", "unrecognisable")] == [2, 1, 0]
    move_to(site, new_database)
    assert (signs_in(site, "coordinator"), signs_in(site, "analyst")) == (True, False)
    assert [member["name"] for member in site.get("/team")["rows"]] == ["coordinator"]
    assert site.count(Forecast, Forecast.answer == "my own words") == 0
    assert {site.arrive(name).heading for name in ("ann", "dan")} == {"You have withdrawn"}
    assert site.arrive("bob").finish() == 1  # the answer that was lost, which earns nothing new
    pay = site.get("/pay")
    assert [pay[key] for key in ("earned", "paid", "overpaid")] == [300, 200, []]
    assert site.get("/bonuses.csv", job=pay["jobs"][0]["id"]) == "bob,1.00\ncat,1.00\n"


@pytest.mark.parametrize("new_database", ["sqlite"], indirect=True)
def test_a_replaced_database_that_cannot_be_read_restores_nothing(new_database, tmp_path):
    (tmp_path / "notes.txt").write_text("These are not the rows that you want. " * 50)
    for wrong in (tmp_path, tmp_path / "notes.txt"):
        with pytest.raises(InputError, match="Nothing was restored"):
            restore(new_database, BACKUPS / "0002.jsonl", str(wrong))
    assert restore(new_database, BACKUPS / "0002.jsonl")["row"]


def test_a_run_of_like_errors_is_logged_once_and_then_counted(capsys, monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [])
    timers = []
    monkeypatch.setattr(threading.Timer, "start", lambda timer: timers.append(timer))
    log_to_stderr()
    for n in range(1601):
        log_outage(OSError(f"server process {n} was terminated" if n % 2 else "connection refused"))
    logging.getLogger("server").error("Something else")
    for timer in timers:
        timer.function(*timer.args)
    first, other, summary = capsys.readouterr().err.splitlines()
    assert first.endswith("The database cannot be used: connection refused")
    assert other.endswith("Something else")
    assert "1600 more times" in summary


def test_ids_that_release_one_left_readable_are_hidden_and_still_known(new_database, tmp_path):
    """Its first reader has withdrawn, and the second was excluded by their id."""
    plain = hashlib.sha256(b"pncdj6j6tw7r:41977").hexdigest()
    old = (BACKUPS / "0002.jsonl").read_text()
    for was, becomes in {
        '"scripted-1"': json.dumps(f"withdrawn\t{plain}"),
        '"reader-d7181e4404", null, null, null': '"reader-d7181e4404", null, null, "ask 41977"',
        '"reader-af2e79b76a", null, null': '"reader-af2e79b76a", null, "SCRIPTED-2 guessed"',
        "Ruled claim 3 true": "Excluded reader-af2e79b76a: SCRIPTED-2 guessed",
    }.items():
        assert was in old
        old = old.replace(was, becomes)
    (tmp_path / "old.jsonl").write_text(old)
    restore(new_database, tmp_path / "old.jsonl")
    back_up(new_database, tmp_path / "new.gz")
    new = gzip.decompress((tmp_path / "new.gz").read_bytes()).decode()
    assert (new.count("reader-af2e79b76a guessed"), "ask reader-d7181e4404" in new) == (2, True)
    assert plain not in new
    with new_database.write() as session:
        found = find_identity(session, session.get(Study, 1), Arrival("link", "41977"))
        assert found.reader.name == "reader-d7181e4404"
    with pytest.raises(IntegrityError), new_database.write() as session:
        session.execute(text("UPDATE audit_log SET action = 'nothing'"))
