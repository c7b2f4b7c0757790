import json
import signal
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from sqlalchemy import select

from pipeline.questions.question import Question
from server.batches.sources import Material
from server.core.errors import ConflictError
from server.jobs.handlers import HANDLERS, Handler
from server.jobs.models import Job, JobKind
from server.jobs.service import change_job
from server.jobs.steps import run_step
from server.readers.models import Forecast, Place
from server.studies.models import Item
from services import running, wait_for
from study_kit import Site, on_postgres, on_sqlite, paragraphs

QUESTIONS = [
    Question(f"q{n}", f"Where was fair {n} held?", ("Lisbon",), f"Write about fair {n}.")
    for n in range(20)
]
TO_WRITE = Material(questions=QUESTIONS, policies=("remote",))


@pytest.fixture
def provider(database, home):
    """Stands in for a hosted model. `on_request` sees each request's text before the reply."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.on_request(body["messages"][-1]["content"])
            choice = {"index": 0, "message": {"content": "The fair was held in Lisbon."}}
            reply = {"model": "hosted-1", "choices": [choice | {"finish_reason": "stop"}]}
            self.send_response(server.status)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(server.rubbish or json.dumps(reply).encode())

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.status, server.rubbish, server.on_request = 200, None, lambda text: None
    server.handle_error = lambda *_: None  # a killed worker hangs up
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}/v1"
    (home / "models.yaml").write_text(
        f"models: {{hosted: {{backend: openai, model: hosted, base_url: '{url}'}}}}\n"
        "policies: {remote: {method: icl, model: hosted, opening: false}}\n"
    )
    yield server
    server.shutdown()
    server.server_close()


def job(database, number=1):
    with database.read() as session:
        return session.get(Job, number)


def act(database, action, number=1):
    with database.write() as session:
        change_job(session, session.get(Job, number), action)


def run(database, number=1):
    attempt = job(database, number).attempt
    while run_step(database, number, attempt):
        pass
    return job(database, number)


def test_a_batch_is_written_then_opened_then_read(database, provider):
    site = Site(database, TO_WRITE)
    assert site.arrive("ann").heading == "This study has not opened yet"
    assert run_step(database, 1, 1)
    assert (job(database).state, job(database).done, job(database).total) == ("running", 8, 20)
    assert run(database).state == "done"
    assert site.begin("ann").page.text["paragraph"] == "The fair was held in Lisbon."
    assert run(database, 2).done == 20
    assert set(site.table()["correct"]) == {1}
    with database.read() as session:
        provenance = session.scalars(select(Item.provenance)).first()
    assert {"model", "prompt", "decoding", "seed"} <= provenance.keys()


def test_cancelling_keeps_what_is_done_and_resuming_does_the_rest(database, provider):
    site = Site(database, TO_WRITE)
    run_step(database, 1, 1)
    act(database, "cancel")
    assert not run_step(database, 1, 1)
    assert site.count(Item) == 8
    act(database, "resume")
    assert not run_step(database, 1, 1), "the cancelled run must not come back to life"
    assert (run(database).done, site.count(Item)) == (20, 20)


def test_a_step_that_outlives_a_cancel_stores_nothing(database, provider):
    site = Site(database, TO_WRITE)
    provider.on_request = lambda text: "fair 0." in text and act(database, "cancel")
    assert not run_step(database, 1, 1)
    assert (job(database).state, site.count(Item)) == ("cancelled", 0)


@on_sqlite
def test_a_partly_written_batch_can_open_and_is_then_fixed(database, provider):
    site = Site(database, TO_WRITE)
    run_step(database, 1, 1)
    with pytest.raises(ConflictError, match="still being written"):
        site.change("open")
    act(database, "cancel")
    site.change("open")
    assert site.count(Place) == 8
    act(database, "resume")
    assert (run(database).done, site.count(Place)) == (12, 8)


def test_a_failed_job_says_why_and_can_be_resumed(database, provider):
    Site(database, TO_WRITE)
    provider.status = 401
    failed = run(database)
    assert (failed.state, failed.done) == ("failed", 0)
    assert "401" in failed.error
    provider.status = 200
    act(database, "resume")
    resumed = run(database)
    assert (resumed.state, resumed.done, resumed.error) == ("done", 20, None)


def test_the_simulated_reader_uses_up_no_places(database):
    site = Site(database, paragraphs(3))
    run(database)
    table = site.table()
    assert set(zip(table["reader"], table["reader_kind"], strict=True)) == {
        ("offline", "simulated")
    }
    assert table.groupby("policy")["confidence"].agg(set).to_dict() == {
        "policy-alpha": {0.9},
        "policy-beta": {0.7},
    }
    assert table["correct"].sum() == 4
    assert site.count(Place, Place.assignment_id.is_(None)) == 6


@on_sqlite
def test_readings_that_fail_are_counted_and_not_stored(database, provider):
    site = Site(database, paragraphs(2), simulated_readers=["hosted"])
    finished = run(database)
    assert (finished.done, len(finished.failures), finished.resumable) == (0, 4, True)
    assert site.count(Forecast) == 0


@on_sqlite
@pytest.mark.slow
def test_a_worker_killed_in_mid_job_carries_on_when_restarted(database, provider):
    site = Site(database, TO_WRITE)
    reached, released = threading.Event(), threading.Event()
    provider.on_request = lambda text: "fair 12." in text and (reached.set(), released.wait(120))
    with running("worker") as worker:
        wait_for(reached.is_set)
        worker.kill()
        worker.wait()
    released.set()
    assert site.count(Item) == 8
    with running("worker") as worker:
        wait_for(lambda: site.count(Job, Job.state == "done") == 2)
        worker.send_signal(signal.SIGTERM)
        assert worker.wait(30) == 0
    assert (site.count(Item), site.count(Forecast)) == (20, 20)


@on_postgres
@pytest.mark.slow
def test_another_worker_takes_over_from_one_that_never_returns(database, provider, monkeypatch):
    monkeypatch.setenv("HEDGEROW_WORKER_TIMEOUT", "3")
    site = Site(database, TO_WRITE)
    assert run_step(database, 1, 1, "lost")
    with running("worker", "--name", "spare"):
        wait_for(lambda: job(database).state == "done")
    assert (job(database).worker, job(database).done, site.count(Item)) == ("spare", 20, 20)
    assert not run_step(database, 1, 1, "lost")


@on_sqlite
@pytest.mark.parametrize("fault", ["hangs", "rubbish"])
@pytest.mark.slow
def test_a_bad_endpoint_fails_the_job_and_resuming_mends_it(database, provider, home, fault):
    settings = (home / "models.yaml").read_text()
    (home / "models.yaml").write_text(settings.replace("backend:", "timeout: 0.2, backend:"))
    site, mended = (
        Site(database, Material(questions=QUESTIONS[:1], policies=("remote",))),
        threading.Event(),
    )
    if fault == "hangs":
        provider.on_request = lambda _: mended.wait(60)
    else:
        provider.rubbish = b"<html>Welcome to the hotel's network</html>"
    assert "hosted" in run(database).error
    assert site.get()["concerns"][0]["text"].startswith("A job failed")
    mended.set()
    provider.rubbish = None
    (home / "models.yaml").write_text(settings)
    act(database, "resume")
    assert run(database).done == 1


@on_sqlite
def test_running_out_of_memory_fails_the_job_and_says_what_to_do(database, monkeypatch):
    Site(database, paragraphs(1))
    with monkeypatch.context() as patch:
        patch.setitem(HANDLERS, JobKind.READ, Handler(lambda *_: bytearray(2**62)))
        assert "smaller model or batch_size" in run(database).error
    act(database, "resume")
    assert run(database).done == 2
