"""Scripted readers, on a private copy of the site that nobody else can reach."""

import random
from functools import lru_cache

import httpx2
from fastapi.testclient import TestClient

from analysis.errors import HedgerowError
from pipeline.catalog import OFFLINE
from pipeline.readers.loading import load_reader
from server.app import create_app
from server.database import Database
from server.jobs.models import Job
from server.jobs.results import Results
from server.quality.rules import Probe
from server.reading.forms import LONGEST_ANSWER
from server.rehearsal.pages import Page
from server.studies.models import Study

# How scripted readers differ from the offline reader, in points out of 100. These only make
# a report look lived in: they say nothing about people.
READER_BIAS = 6
READING_NOISE = 8
MISREADING_RATE = 0.04


def rehearse_step(database: Database, job: Job) -> Results | None:
    """Send one reader. The job's cursor counts readers, and its progress their forecasts."""
    if job.cursor == job.parameters["readers"]:
        return None
    generator = random.Random(f"{job.parameters['seed']}:{job.cursor}")
    given = _take_part(_client(database), job.study, generator)
    return Results(job.cursor + 1, [], lambda *_: given) if given else None


@lru_cache(maxsize=1)
def _client(database: Database) -> TestClient:
    # https, so that cookies come back whether or not they are marked secure.
    return TestClient(create_app(database, scripted=True), base_url="https://rehearsal.invalid")


def _take_part(client: TestClient, study: Study, generator: random.Random) -> int:
    # They know the probes' answers, so that no qualification keeps them out.
    key = {
        (p.question, p.paragraph): p for _, probes in study.design.quality.probes for p in probes
    }
    bias, given = generator.gauss(0, READER_BIAS), 0
    client.cookies.clear()
    page = _parse(client.get(study.path))
    while page.forms:
        form = page.forms[0]
        if "confidence" in form.fields:
            task = page.text["question"], page.text["paragraph"]
            form.fields |= (
                _expected(key[task]) if task in key else _forecast(*task, bias, generator)
            )
            given += task not in key
        page = _parse(client.post(form.action, data=form.fields))
    return given


def _expected(probe: Probe) -> dict[str, str]:
    if probe.answer is None:
        return {"no_answer": "1"}
    return {"answer": probe.answer, "confidence": str(probe.chance)}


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
