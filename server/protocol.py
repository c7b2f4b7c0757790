"""What a protocol decides. Each folder of `server.protocols` fulfils this."""

import random
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, cast

from sqlalchemy import ColumnElement, Select, String, false, func, literal, null, select
from sqlalchemy.orm import Session

from analysis.matching import Match
from pipeline.paragraphs import Paragraph
from pipeline.readers.reading import Reading
from server.core.columns import Base
from server.core.database import Database
from server.readers.forms import Response
from server.readers.models import Assignment, Forecast, ReaderKind, Visit
from server.readers.tasks import Task, shown_options
from server.studies.design import Design
from server.studies.models import Batch, Item, Policy, Question, Study
from server.studies.protocol_rules import ProtocolRules
from server.studies.quality import GoldTask

if TYPE_CHECKING:  # the web process does without these
    import pandas as pd

    from analysis.output.table import Table

Sent = Mapping[str, str]
Rows = Select[*tuple[Any, ...]]
WITHDRAWN_ITEM = "paragraph withdrawn: " + Item.withdrawn_reason  # the reason to exclude, or null
_OWNERS = {"forecast_id": Forecast, "assignment_id": Assignment, "visit_id": Visit}


@dataclass(frozen=True)
class Shown:
    """All that a task's page is told: plain text, which cannot give a policy or a check away."""

    paragraph: str
    question: str
    options: Sequence[str] = ()
    stage: str = ""
    """Names a step that is locked before the forecast. Its form sends this back as `stage`.

    The reply is judged like a forecast, and stored as a `SideAnswer` whose origin is this name.
    """
    earlier: Response | None = None
    """The reader's own reply at such a step."""


@dataclass(frozen=True)
class Correction:
    """Something false that a reader was shown, as their debrief puts it right."""

    question: str
    said: str  # empty where it is not known what the paragraph said
    right: str = ""  # empty where there is no right answer to give


class Protocol(ProtocolRules, ABC):
    made_by: ClassVar[str | None] = None
    """The command that writes its paragraphs, if the worker cannot."""
    graded: ClassVar[bool] = True
    """Whether a task as a whole is right or wrong, as the Grading and Plan pages suppose."""
    answer_heading: ClassVar[str] = "Answer"
    """What staff pages call a forecast's answer."""
    tabs: ClassVar[Mapping[str, str]] = {}
    """The titles of its own staff pages, by path."""
    reader_tables: ClassVar[Sequence[type[Base]]] = ()
    """Its tables of what readers send, each keyed by a forecast, an assignment or a visit."""
    column_types: ClassVar[Mapping[str, str]] = {}
    """The pandas types of the numeric columns that `export` adds."""

    # Making items

    @abstractmethod
    def faults(self, paragraph: Paragraph) -> Iterator[str]:
        """Why a paragraph row cannot be one of its items."""

    def select(self, paragraphs: Sequence[Paragraph]) -> tuple[list[Paragraph], list[str]]:
        """The paragraphs that become items, and notes on any that do not. No lock is held."""
        return list(paragraphs), []

    def store(self, session: Session, study: Study, items: Mapping[int, Paragraph]) -> None:
        """Add the rows that go with new items, which are keyed by id."""
        return

    def align_drafts(self, session: Session, study: Study) -> None:
        """Bring whatever it adds to a draft into line with a changed design, or a discard."""
        return

    # A reader's task

    def show(self, session: Session, task: Task) -> Shown:
        """What the page may hold now. Checks come here too, and must look like items."""
        return Shown(task.paragraph, task.question, shown_options(session, task))

    @abstractmethod
    def parse(self, sent: Sent, shown: Shown) -> Response:
        """Raises FormError."""

    def for_marking(self, response: Response, gold: GoldTask) -> Response:
        """The answer and chance to compare with a gold task's."""
        return response

    @abstractmethod
    def judge(self, session: Session, task: Task, response: Response) -> tuple[Response, Match]:
        """The response to an item as it is stored, and its automatic grade. No lock is held."""

    def keep(self, session: Session, task: Task, forecast_id: int, response: Response) -> None:
        """Store whatever of a response its forecast has no column for."""
        return

    def has_follow_up(self, design: Design, shown: Shown, response: Response) -> bool:
        """Whether another page follows a task, once its forecast is locked."""
        return False

    def follow_up(self, session: Session, task: Task) -> dict[str, Any]:
        """What more the template is told for that page."""
        return {}

    def keep_follow_up(self, session: Session, task: Task, sent: Sent) -> None:
        """Store the reply to an item's follow-up, if it is one."""
        return

    def closing_topics(self, session: Session, visit: Visit) -> list[str]:
        """What a finished visit has still to be asked about, before its completion code."""
        return []

    def keep_closing(self, session: Session, visit: Visit, sent: Sent) -> None:
        """Raises FormError."""
        return

    def corrections(self, session: Session, tasks: Select[int]) -> list[Correction]:
        """What was false in these assignments: one reader's items, each answered or skipped."""
        return []

    def rehearse(self, session: Session, task: Task, generator: random.Random) -> Sent | None:
        """What a scripted reader sends, where the page alone is too little to go by."""
        return None

    # Results

    def simulate(self, item: Item, reading: Reading) -> tuple[Reading, Match | None]:
        """A simulated reader's forecast, and its grade if that is not the grader's to give."""
        return reading, None

    def keep_readings(self, session: Session, answers: Mapping[Item, str]) -> None:
        """Take note of the answers that the study's first simulated reader has just found."""
        return

    def export(self, study: Study, rows: Rows) -> list[Rows]:
        """The forecast table's rows, given one row a forecast with the usual columns."""
        return [rows]

    def complete(
        self, session: Session, study: Study, columns: Sequence[str], rows: Iterable[Sequence[Any]]
    ) -> Iterable[Sequence[Any]]:
        """The rows of `export`, with any cells filled in that SQL cannot work out."""
        return rows

    def report_tables(
        self, database: Database, study: Study, forecasts: "pd.DataFrame"
    ) -> "list[Table]":
        """What a study's report adds to the analysis of its forecast table."""
        return []

    def backlog(self, session: Session, study: Study) -> list[tuple[int, str, str]]:
        """For the overview: how many of what wait for a coordinator, and on which page."""
        return []

    def rows_from(
        self, readers: Select[int] | list[int]
    ) -> Iterator[tuple[type[Base], ColumnElement[bool]]]:
        """Each of `reader_tables`, with the condition that picks these readers' rows."""
        for table in self.reader_tables:
            key = next(key for key in _OWNERS if hasattr(table, key))
            owner: Any = _OWNERS[key]
            yield (
                table,
                getattr(table, key).in_(select(owner.id).where(owner.reader_id.in_(readers))),
            )


def protocol_of(design: Design) -> Protocol:
    return cast(Protocol, design.rules)


def replacing(rows: Rows, **columns: Any) -> Rows:
    """`rows` with these columns in place of those of the same name, or else at the end."""
    kept = {column.key: column for column in rows.selected_columns} | {
        name: column.label(name) for name, column in columns.items()
    }
    return rows.with_only_columns(*kept.values())


def simulated_like(rows: Rows, study: Study, **columns: Any) -> Rows:
    """Rows for `rows`' table that stand on no forecast: one an item, until more is joined.

    They keep the columns that depend on the item alone. The others are empty unless given.
    """
    of_the_item = {table.__tablename__ for table in (Item, Batch, Policy, Question)}

    def kept(column: ColumnElement[Any]) -> Any:
        if {table.description for table in select(column).columns_clause_froms} <= of_the_item:
            return column
        return literal("") if isinstance(column.type, String) else null()

    usual: dict[str, Any] = {name: kept(column) for name, column in rows.selected_columns.items()}
    usual |= dict.fromkeys(["no_answer", "doubtful", "surplus"], false())
    usual |= {
        "reader_kind": literal(ReaderKind.SIMULATED.value),
        "item_id": Item.id,
        "excluded": func.coalesce(WITHDRAWN_ITEM, ""),
        "design_weight": literal(1),
        "design_version": literal(1),
        "fitted_on": false(),
    }
    return (
        select(*(column.label(name) for name, column in (usual | columns).items()))
        .select_from(Item)
        .join(Batch, Batch.id == Item.batch_id)
        .join(Policy, Policy.id == Item.policy_id)
        .join(Question, Question.id == Item.question_id)
        .where(Item.batch_id.in_([batch.id for batch in study.batches_in_play]))
    )
