"""Replies to questionnaires, for staff."""

from collections.abc import Iterable
from typing import Any

from fastapi import APIRouter, Response
from pydantic import Field

from server.core.fields import RowIdField, Section
from server.core.forms import Done
from server.core.lists import Listed, Paged
from server.questionnaires import service
from server.questionnaires.tables import as_csv, codebook_rows, reply_rows
from server.staff.access import Managing, StudyAccess, Viewing
from server.staff.pages import download, study_page

api = APIRouter(prefix="/studies/{study_id}", tags=["questionnaires"])
pages = APIRouter(prefix="/studies/{study_id}")


class Release(Section):
    release: list[RowIdField] = Field([], max_length=10_000)
    withhold: list[RowIdField] = Field([], max_length=10_000, description="Unless in `release`.")


@api.get("/questionnaires.csv", response_class=Response)
def replies_csv(access: Viewing) -> Response:
    """A row for each reader, under their pseudonym, with the free text that has been released."""
    with access.read() as (session, study):
        return _csv(access, "questionnaires", reply_rows(session, study, private=False))


@api.get("/questionnaires-private.csv", response_class=Response)
def private_replies_csv(access: Managing) -> Response:
    """The same, with all free text. Analysts cannot get it."""
    with access.read() as (session, study):
        return _csv(access, "questionnaires-private", reply_rows(session, study, private=True))


@api.get("/codebook.csv", response_class=Response)
def codebook_csv(access: Viewing) -> Response:
    """What each questionnaire column holds, in every wording that it has had."""
    with access.read() as (session, study):
        return _csv(access, "codebook", codebook_rows(session, study))


@api.get("/questionnaires/free-text")
def list_free_text(access: Managing, query: Listed) -> Paged[service.FreeText]:
    """Replies that hold free text, with those that are not released first."""
    with access.read() as (session, study):
        return service.list_free_text(session, study, query)


@api.post("/questionnaires/free-text")
def release_free_text(access: Managing, chosen: Release) -> Done:
    """Put these replies' free text in analysts' exports, or take it out again."""
    withhold = sorted(set(chosen.withhold) - set(chosen.release))
    with access.change() as (session, study):
        given = service.set_released(session, study, chosen.release, released=True)
        taken = service.set_released(session, study, withhold, released=False)
        return access.done(session, f"Free text: released {given}, withheld {taken}")


@pages.get("/questionnaires/free-text")
def free_text_page(access: Managing, query: Listed) -> Response:
    return study_page(access, "free_text", replies=list_free_text(access, query))


def _csv(access: StudyAccess, name: str, rows: Iterable[Iterable[Any]]) -> Response:
    content = as_csv(rows).encode("utf-8-sig")
    return download(content, f"{access.study_name}-{name}.csv", "text/csv")
