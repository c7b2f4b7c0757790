"""Runs a rehearsal on a private copy of the site, which only scripted readers can reach."""

import random
import secrets

import httpx2
from fastapi.testclient import TestClient
from rich.console import Console

from analysis.errors import HedgerowError
from pipeline.catalog import OFFLINE
from pipeline.readers.loading import load_reader
from server.app import create_app
from server.database import Database
from server.errors import ConflictError
from server.jobs.service import list_jobs
from server.jobs.steps import run_step
from server.reading.forms import LONGEST_ANSWER
from server.rehearsal.pages import Page
from server.studies.batches import make_rehearsal_places
from server.studies.service import get_study_by_name

# How scripted readers differ from the offline reader, in points out of 100. These only make
# a report look lived in: they say nothing about people.
READER_BIAS = 6
READING_NOISE = 8
MISREADING_RATE = 0.04


def run_rehearsal(database: Database, name: str, readers: int | None, seed: int) -> tuple[int, int]:
    """Return how many scripted readers finished, and how many forecasts they gave."""
    with database.write() as session:
        study = get_study_by_name(session, name)
        if not make_rehearsal_places(session, study):
            raise ConflictError(f"Study '{name}' has no written batch that is not closed.")
        # The offline reader costs nothing, and so the report is whole without a worker.
        offline = [j for j in list_jobs(session, study.id) if j.parameters.get("reader") == OFFLINE]
    for job in offline:
        while run_step(database, job.id, job.attempt):
            pass

    generator = random.Random(seed)
    app = create_app(database, rehearsal=True)
    sent = forecasts = 0
    # https, so that cookies come back whether or not they are marked secure.
    with (
        TestClient(app, base_url="https://rehearsal.invalid") as client,
        Console(stderr=True).status("Rehearsing") as spinner,
    ):
        while sent != readers and (given := _take_part(client, study.path, generator)):
            sent, forecasts = sent + 1, forecasts + given
            spinner.update(f"Rehearsing: {sent} readers, {forecasts} forecasts")
    return sent, forecasts


def _take_part(client: TestClient, path: str, generator: random.Random) -> int:
    client.cookies.clear()
    bias = generator.gauss(0, READER_BIAS)
    page = _parse(client.get(path, params={"participant": secrets.token_hex(8)}))
    given = 0
    while page.forms:
        form = page.forms[0]
        if "confidence" in form.fields:
            form.fields |= _forecast(page.text["question"], page.text["paragraph"], bias, generator)
            given += 1
        page = _parse(client.post(form.action, data=form.fields))
    return given


def _forecast(
    question: str, paragraph: str, bias: float, generator: random.Random
) -> dict[str, str]:
    """Go by the page alone, as a person is asked to."""
    [reading] = load_reader(OFFLINE).read([(question, paragraph)])
    answer = (reading.answer or "").strip()
    if not answer or reading.confidence is None:
        return {"no_answer": "1"}
    if generator.random() < MISREADING_RATE:
        answer = generator.choice(paragraph.split())
    percent = round(100 * reading.confidence + generator.gauss(bias, READING_NOISE))
    return {"answer": answer[:LONGEST_ANSWER], "confidence": str(min(100, max(0, percent)))}


def _parse(response: httpx2.Response) -> Page:
    if response.status_code != 200:
        raise HedgerowError(f"A scripted reader got {response.status_code} at {response.url.path}")
    return Page(response.text)
