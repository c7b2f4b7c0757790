"""The readers' strings, which a study can word in its own way."""

import hashlib
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response
from pydantic import BaseModel, Field

from server.console.redesign import save_design
from server.core.forms import form_values, show
from server.staff.access import Managing
from server.staff.pages import study_page
from server.studies.language import String, all_strings
from server.studies.strings import by_page, language_warning, our_texts, strings_in_use

api = APIRouter(prefix="/studies", tags=["studies"])
pages = APIRouter()


class StringRow(BaseModel):
    key: str = Field(description="Its English text, and its key under the design's `strings`.")
    plural: str | None
    ours: dict[str, str] = Field(description="By plural form. A plain string has `other` alone.")
    own: dict[str, str] = Field(description="The study's wording, if it has one.")


@api.get("/{study_id}/strings")
def list_strings(access: Managing) -> dict[str, list[StringRow]]:
    """Every string that this study's readers can see, by where they see it."""
    with access.read() as (_, study):
        design = study.design

    def row(string: String) -> StringRow:
        key, own = string.key, design.strings.get(string.key, {})
        return StringRow(
            key=key,
            plural=string.plural,
            ours=our_texts(string, design.language),
            own={"other": own} if isinstance(own, str) else own,
        )

    return {page: list(map(row, on)) for page, on in by_page(strings_in_use(design)).items()}


def _field(key: str) -> str:
    """A key is a sentence, and a full stop in a field's name would nest it."""
    return "s" + hashlib.sha256(key.encode()).hexdigest()[:10]


@pages.get("/studies/{study_id}/design/strings")
def strings_page(access: Managing) -> Response:
    listed = list_strings(access)
    return study_page(access, "strings", pages=listed, field=_field, warning=language_warning)


async def _typed(request: Request, _access: Managing) -> dict[str, Any]:
    return form_values(await request.form())


@pages.post("/studies/{study_id}/design/strings")
def strings_form(access: Managing, typed: Annotated[dict[str, Any], Depends(_typed)]) -> Response:
    strings = {key: typed[name] for key in all_strings() if (name := _field(key)) in typed}
    with access.change() as (session, study):
        done = save_design(access, session, study, study.design.changed({"strings": strings}))
    return show(done.model_copy(update={"page": None}), access.actor.request)
