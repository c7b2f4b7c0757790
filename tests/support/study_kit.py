"""Small studies, and readers who go through their pages."""

import json
import re
from datetime import timedelta

import pytest
from fastapi.testclient import TestClient
from sqlalchemy import func, select, update

from pipeline.paragraphs import Paragraph
from pipeline.questions.question import Question
from server.app import create_app
from server.columns import now
from server.reading.models import Visit
from server.rehearsal.pages import Page
from server.reports.service import forecast_table
from server.staff.service import sign_in_path
from server.studies.batches import change_batch
from server.studies.design import Design
from server.studies.service import create_study, get_batch, get_study_by_name
from server.studies.sources import Material, add_batch

POLICIES = ("policy-alpha", "policy-beta", "policy-gamma")

on_sqlite = pytest.mark.parametrize("database", ["sqlite"], indirect=True)
on_postgres = pytest.mark.parametrize("database", ["postgres"], indirect=True)


def paragraphs(questions, policies=2, first=0):
    """Each paragraph names Lisbon, which is right for even questions."""
    return [
        Paragraph(
            POLICIES[p],
            Question(f"q{n}", f"Where was fair {n} held?", ("Zanzibar" if n % 2 else "Lisbon",)),
            f"I am {90 - 20 * p}% sure that fair {n} was held in Lisbon.",
        )
        for n in range(first, first + questions)
        for p in range(policies)
    ]


def write_study(folder, rows, **keys):
    lines = [json.dumps(row.to_row()) for row in rows]
    (folder / "paragraphs.jsonl").write_text("\n".join(lines))
    keys = {"name": "pilot", "paragraphs": "paragraphs.jsonl"} | keys
    (folder / "study.yaml").write_text("".join(f"{k}: {json.dumps(v)}\n" for k, v in keys.items()))
    return folder / "study.yaml"


class Site:
    """One study, on an app that is called without a network."""

    def __init__(self, database, rows, *, name="pilot", open_it=True, **design):
        self.database, self.name = database, name
        self.app = create_app(database)
        material = rows if isinstance(rows, Material) else Material(paragraphs=rows)
        with database.write() as session:
            study = create_study(session, name, Design(**design))
            add_batch(session, study, material, open_it=open_it)
        self.id, self.path, self.code = study.id, study.path, study.design.completion_code

    def arrive(self, participant):
        return Visitor(TestClient(self.app)).get(self.path, participant=participant)

    def begin(self, participant):
        """A reader on their first task, or on whatever page turned them away."""
        return self.arrive(participant).go_to_task()

    def sign_in(self):
        with self.database.write() as session:
            path = sign_in_path(session, "coordinator")
        client = TestClient(self.app)
        return Visitor(client, client.post(path))

    def add(self, rows):
        with self.database.write() as session:
            study = get_study_by_name(session, self.name)
            add_batch(session, study, Material(paragraphs=rows), open_it=True)

    def change(self, action, number=1):
        with self.database.write() as session:
            change_batch(session, get_batch(get_study_by_name(session, self.name), number), action)

    def expire_holds(self):
        with self.database.write() as session:
            session.execute(update(Visit).values(expires_at=now() - timedelta(seconds=1)))

    def table(self):
        with self.database.read() as session:
            return forecast_table(session, get_study_by_name(session, self.name))

    def count(self, model, *conditions):
        with self.database.read() as session:
            return session.scalar(select(func.count()).select_from(model).where(*conditions))


class Visitor:
    """Someone with a browser that runs no JavaScript."""

    def __init__(self, client, response=None):
        self.client, self.response = client, response

    @property
    def html(self):
        return self.response.text

    @property
    def page(self):
        return Page(self.html)

    @property
    def heading(self):
        return re.search(r"<h1[^>]*>(.*?)</h1>", self.html)[1]

    @property
    def on_task(self):
        return any("confidence" in form.fields for form in self.page.forms)

    def get(self, path, **parameters):
        self.response = self.client.get(path, params=parameters or None)
        return self

    def send(self, form=None, **fields):
        form = form or self.page.forms[0]
        self.response = self.client.post(form.action, data=form.fields | fields)
        return self

    def press(self, action):
        return self.send(next(form for form in self.page.forms if form.action.endswith(action)))

    def go_to_task(self):
        while self.page.forms and not self.on_task:
            assert self.send().response.status_code == 200
        return self

    def answer(self, times=1, answer="Lisbon", confidence="70"):
        for _ in range(times):
            assert self.on_task, self.heading
            self.send(answer=answer, confidence=confidence)
        return self

    def finish(self):
        """Answer every task, and return how many there were."""
        answered = 0
        while self.on_task:
            assert self.answer().response.status_code == 200
            answered += 1
        return answered
