"""Readers and graders by name: `local`, `offline`, a model of the catalog, or a fitted reader."""

import os
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec

from analysis.errors import InputError
from analysis.matching import Match, match_answer
from pipeline.backends.base import Backend
from pipeline.catalog.fitted import fitted_names, load_fitting
from pipeline.catalog.models import Catalog, load_catalog, models_extra
from pipeline.policies.specs import OFFLINE
from pipeline.readers.fitted.reader import FittedReader
from pipeline.readers.prompted import PromptedGrader, PromptedReader
from pipeline.readers.reading import LOCAL, Grader, Reader
from pipeline.readers.rules.reader import OfflineReader

__all__ = ["LOCAL", "OFFLINE", "Grader", "Reader", "default_reader", "load_grader", "load_reader"]


class OfflineGrader:
    def grade(self, cases: Sequence[tuple[str, Sequence[str], str]]) -> list[Match]:
        return [match_answer(answer, accepted, question) for question, accepted, answer in cases]


def default_reader(catalog: Catalog | None = None) -> str:
    """The reader and grader to use where none is named. `HEDGEROW_READER` overrides it."""
    if chosen := os.environ.get("HEDGEROW_READER"):
        return chosen
    if not (find_spec("torch") and find_spec("transformers")):
        return OFFLINE
    # A user's own `local` keeps its name, but may cost money, so it is never called unasked.
    catalog = catalog or load_catalog()
    return OFFLINE if LOCAL in (*catalog.models, *fitted_names(catalog.home)) else LOCAL


def load_reader(name: str = OFFLINE, catalog: Catalog | None = None) -> Reader:
    if name == OFFLINE:
        return OfflineReader()
    catalog = catalog or load_catalog()
    if fitting := load_fitting(name, catalog):
        return FittedReader(_unfitted(fitting.base, catalog), fitting)
    return _unfitted(name, catalog)


def load_grader(name: str = OFFLINE, catalog: Catalog | None = None) -> Grader:
    if name == OFFLINE:
        return OfflineGrader()
    catalog = catalog or load_catalog()
    if name == LOCAL and name not in catalog.models:
        return _local()[1]
    return PromptedGrader(_backend("grader", name, catalog))


def _unfitted(name: str, catalog: Catalog) -> Reader:
    if name == OFFLINE:
        return OfflineReader()
    if name == LOCAL and name not in catalog.models:
        return _local()[0]
    return PromptedReader(_backend("reader", name, catalog))


@cache
def _local() -> tuple[Reader, Grader]:
    """One of each a process. Each loads its model when it first needs it."""
    with models_extra():
        from pipeline.readers.local.entailment import LocalGrader
        from pipeline.readers.local.extraction import LocalReader
    return LocalReader(), LocalGrader()


def _backend(role: str, name: str, catalog: Catalog) -> Backend:
    if name not in catalog.models:
        fitted = fitted_names(catalog.home) if role == "reader" else []
        known = ", ".join([LOCAL, OFFLINE, *catalog.plain_models(), *fitted])
        raise InputError(f"there is no {role} named {name!r}; choose from {known}")
    return catalog.backend(name)
