"""Scripted readers, on a private copy of the site that nobody else can reach."""

import random
from functools import lru_cache

import httpx2
from fastapi import FastAPI
from fastapi.testclient import TestClient
from sqlalchemy import select

from analysis.english.hedges import combine, verbal_cues
from analysis.english.probabilities import stated_cues
from analysis.english.sentences import split_sentences
from analysis.errors import HedgerowError
from analysis.matching import normalize
from pipeline.catalog.readers import load_reader
from pipeline.policies.specs import OFFLINE
from server.core.database import Database
from server.core.fields import LONGEST_ANSWER
from server.core.markup import reply_html
from server.jobs.handlers import Handler, Results
from server.jobs.models import Job, JobKind
from server.protocol import Sent, protocol_of
from server.questionnaires.scripted import scripted_answers
from server.readers.models import Assignment, Visit
from server.readers.tasks import current_task
from server.reading.routes import pages as reader_pages
from server.rehearsal.pages import Form, Page
from server.studies.design import Design
from server.studies.models import Study
from server.studies.quality import GoldTask
from server.studies.questionnaires import PARTS

# How scripted readers differ from the offline reader, in points out of 100. These only make
# a report look lived in: they say nothing about people.
READER_BIAS = 6
READING_NOISE = 8
MISREADING_RATE = 0.04
FOLLOWING_RATE = 0.8


def rehearse_step(database: Database, job: Job) -> Results | None:
    """Send one reader. The job's cursor counts readers, and its progress their forecasts."""
    if job.cursor == job.parameters["readers"]:
        return None
    generator = random.Random(f"{job.parameters['seed']}:{job.cursor}")
    given = _take_part(database, job.study, generator)
    return Results(job.cursor + 1, [], lambda *_: given) if given else None


@lru_cache(maxsize=1)
def _client(database: Database) -> TestClient:
    site = FastAPI()
    site.state.database, site.state.scripted = database, True
    site.include_router(reader_pages)
    # https, so that cookies come back whether or not they are marked secure.
    return TestClient(site, base_url="https://rehearsal.invalid")


def _take_part(database: Database, study: Study, generator: random.Random) -> int:
    # They know the gold tasks' answers, so that no qualification keeps them out.
    key = {
        (gold.question, _as_shown(gold.paragraph, study.design)): gold
        for _, probes in study.design.probes
        for gold in probes
    }
    bias, given = generator.gauss(0, READER_BIAS), 0
    (client := _client(database)).cookies.clear()
    page = _parse(client.get(study.path))
    while page.forms:
        form = page.forms[0]
        chances = [name for name in form.fields if name.startswith("confidence")]
        task = page.text.get("question", ""), page.text.get("paragraph", "")
        stored, own = _protocols_reply(database, study, form, generator)
        if own:
            form.fields |= own
        elif (part := form.fields.get("questionnaire")) in PARTS:
            form.fields |= scripted_answers(study.design, part, generator)
        elif form.options:
            form.fields["option"] = _choice(page, form.options, generator)
        elif chances and task in key:
            form.fields |= _expected(key[task], chances)
        elif "answer" in form.fields:
            form.fields |= _forecast(*task, bias, generator)
        else:
            for name in chances:
                words = _words_about(page.text.get(f"{name}-label", ""), task[1], len(chances))
                form.fields[name] = _noisy(_sureness(words), bias, generator)
        given += stored
        page = _parse(client.post(form.action, data=form.fields))
    return given


def _protocols_reply(
    database: Database, study: Study, form: Form, generator: random.Random
) -> tuple[bool, Sent | None]:
    """Whether a form gives an item its forecast, and the protocol's own reply to it, if any."""
    if not form.action.endswith("/answer"):
        return False, None
    with database.read() as session:
        its_visit = select(Visit.token).join(Assignment)
        its_visit = its_visit.where(Assignment.token == form.fields["task"])
        task = current_task(session, study.slug, session.scalars(its_visit).one())
        if task is None:
            return False, None
        own = protocol_of(study.design).rehearse(session, task, generator)
    return bool(task.item_id and not form.fields.get("stage")), own


def _as_shown(paragraph: str, design: Design) -> str:
    if not design.markdown:
        return paragraph
    return Page(f'<div id="shown">{reply_html(paragraph, 2)}</div>').text.get("shown", "")


def _expected(gold: GoldTask, chances: list[str]) -> dict[str, str]:
    if gold.answer is None:
        return {"no_answer": "1"}
    several = zip(chances, gold.options, strict=False) if len(chances) > 1 else ()
    each = {name: str(gold.marked[option]) for name, option in several if option in gold.marked}
    return {"answer": gold.answer} | dict.fromkeys(chances, str(gold.chance)) | each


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
    percent = _noisy(reading.confidence, bias, generator)
    return {"answer": answer[:LONGEST_ANSWER], "confidence": percent}


def _words_about(claim: str, paragraph: str, claims: int) -> str:
    """The sentence that a claim came from, where the page asks about several."""
    if claims == 1:
        return paragraph
    own = set(normalize(claim).split())
    sentences = split_sentences(paragraph) or [paragraph]
    return max(sentences, key=lambda sentence: len(own & set(normalize(sentence).split())))


def _sureness(words: str) -> float:
    return combine([*stated_cues(words), *verbal_cues(words.lower())])


def _noisy(chance: float, bias: float, generator: random.Random) -> str:
    return str(min(100, max(0, round(100 * chance + generator.gauss(bias, READING_NOISE)))))


def _choice(page: Page, options: list[str], generator: random.Random) -> str:
    """Mostly an option that the paragraph names."""
    said = normalize(page.text["paragraph"])
    named = [n for n in options if normalize(page.text[f"option-{n}"][3:]) in said]
    return generator.choice(named if named and generator.random() < FOLLOWING_RATE else options)


def _parse(response: httpx2.Response) -> Page:
    if response.status_code != 200:
        raise HedgerowError(f"A scripted reader got {response.status_code} at {response.url.path}")
    return Page(response.text)


JOBS = {JobKind.REHEARSE: Handler(rehearse_step)}
