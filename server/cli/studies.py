import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from analysis.errors import InputError

if TYPE_CHECKING:
    from server.batches.service import Action
    from server.batches.sources import Material
    from server.studies.design import Design
    from server.studies.models import Batch

app = typer.Typer()
study_app = typer.Typer(name="study", help="Create studies and watch them.", no_args_is_help=True)
batch_app = typer.Typer(name="batch", help="Add, open and pause batches.", no_args_is_help=True)

StudyName = Annotated[str, typer.Argument(metavar="STUDY", help="The study's name.")]
BatchNumber = Annotated[int, typer.Argument(metavar="BATCH", help="The batch's number.")]
OpenFlag = Annotated[bool, typer.Option("--open", help="Open it to readers once it is written.")]


@study_app.command()
def create(
    file: Annotated[Path, typer.Argument(help="A study file (YAML).")], open_it: OpenFlag = False
) -> None:
    """Create a study and its first batch, and print the readers' link."""
    from server.analysis_plan.service import freeze
    from server.assembly import open_database
    from server.batches.sources import add_batch, load_material
    from server.core.settings import load_settings
    from server.staff.audit import COMMAND_LINE, record
    from server.studies.files import read_study_file
    from server.studies.service import create_study

    stated = read_study_file(file)
    material = load_material(stated, stated, file.parent, load_settings().home)
    database = open_database()
    with database.write() as session:
        study = create_study(session, stated.name, stated.design())
        batch = add_batch(session, study, material, open_it=open_it)
        record(session, COMMAND_LINE, f"Created the study; batch 1 is {batch.state}", study.id)
        if stated.analysis_plan:
            try:
                done = freeze(session, study, stated.analysis_plan, COMMAND_LINE)
            except InputError as error:
                raise InputError(f"{file}: {error}") from None
            command = f"hedgerow study analysis-plan {shlex.quote(study.name)}"
            print(f"{done}. Print it with: {command}", file=sys.stderr)
    _advise(batch, material, stated, open_it)
    print(f"Reader link: {database.settings.base_url}{study.path}")


@study_app.command("list")
def list_() -> None:
    """Print each study's name and readers' link."""
    from server.assembly import open_database
    from server.studies.service import list_studies

    database = open_database()
    with database.read() as session:
        for study in list_studies(session):
            print(f"{study.name}\t{database.settings.base_url}{study.path}")


@study_app.command()
def status(
    name: StudyName, as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False
) -> None:
    """Show a study's readers, coverage and jobs."""
    from server.assembly import open_database
    from server.console.status import status_text, study_status
    from server.studies.service import get_study_by_name

    database = open_database()
    with database.read() as session:
        found = study_status(session, get_study_by_name(session, name), database.settings.base_url)
    print(found.model_dump_json(indent=2) if as_json else status_text(found))


@study_app.command()
def analysis_plan(
    name: StudyName,
    version: Annotated[int | None, typer.Option(min=1, help="By default, the latest.")] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print every version and later change.")
    ] = False,
) -> None:
    """Print the text of a study's frozen analysis plan, for a registry."""
    from server.analysis_plan.history import record_json
    from server.analysis_plan.service import get_text
    from server.assembly import open_database
    from server.studies.service import get_study_by_name

    with open_database().read() as session:
        study = get_study_by_name(session, name)
        text = record_json(session, study) if as_json else get_text(session, study, version).text
    sys.stdout.buffer.write(text.encode())  # the very bytes that were hashed


@app.command()
def export(
    name: StudyName,
    questionnaires: Annotated[
        bool, typer.Option("--questionnaires", help="Print each reader's answers to them instead.")
    ] = False,
    private: Annotated[
        bool, typer.Option("--private", help="The same, with free text that is not released.")
    ] = False,
) -> None:
    """Print a study's graded forecasts as CSV, under pseudonyms."""
    from server.assembly import open_database
    from server.questionnaires.tables import as_csv, reply_rows
    from server.reports.table import export_lines
    from server.studies.service import get_study_by_name

    database = open_database()
    with database.read() as session:
        study = get_study_by_name(session, name)
        if questionnaires or private:
            sys.stdout.buffer.write(as_csv(reply_rows(session, study, private=private)).encode())
            return
    sys.stdout.buffer.writelines(map(str.encode, export_lines(database.settings, study.id)))


@batch_app.command()
def add(
    name: StudyName,
    paragraphs: Annotated[str | None, typer.Option(help="A file of paragraph rows.")] = None,
    questions: Annotated[str | None, typer.Option(help="A question set to write about.")] = None,
    policy: Annotated[list[str] | None, typer.Option(help="A policy to write; repeat it.")] = None,
    split: Annotated[str | None, typer.Option(help="Only questions of this split.")] = None,
    sample: Annotated[int | None, typer.Option(help="Only this many, drawn by seed.")] = None,
    open_it: OpenFlag = False,
    correct: Annotated[
        bool, typer.Option("--correct", help="Paragraphs that differ replace those in use.")
    ] = False,
) -> None:
    """Add a batch: paragraphs written elsewhere, or questions for the worker to write about."""
    from server.assembly import open_database
    from server.batches.sources import add_or_correct, load_material
    from server.core.fields import checked
    from server.policies.service import own_policies
    from server.staff.audit import COMMAND_LINE, record
    from server.studies.files import Source
    from server.studies.service import get_study_by_name

    files = {"paragraphs": paragraphs, "questions": questions}
    source = checked(Source, files | {"policies": policy or (), "split": split, "sample": sample})
    database = open_database()
    with database.read() as session:
        study = get_study_by_name(session, name)
        design, own = study.design, own_policies(session, study.id)
    material = load_material(source, design, Path(), database.settings.home, own)
    with database.write() as session:
        study = get_study_by_name(session, name)
        batch, done = add_or_correct(session, study, material, open_it=open_it, correct=correct)
        record(session, COMMAND_LINE, done, study.id)
    print(done, file=sys.stderr)
    if batch:
        _advise(batch, material, design, open_it)
        print(f"Batch: {batch.number}")


@batch_app.command("open")
def open_(name: StudyName, number: BatchNumber) -> None:
    """Offer a batch to readers, or reopen a closed one."""
    _change(name, number, "open")


@batch_app.command()
def pause(name: StudyName, number: BatchNumber) -> None:
    """Take no new readers for now; those at work can finish."""
    _change(name, number, "pause")


@batch_app.command()
def close(name: StudyName, number: BatchNumber) -> None:
    """Take no new readers and stop its model calls; those at work can finish."""
    _change(name, number, "close")


def _change(name: str, number: int, action: "Action") -> None:
    from server.assembly import open_database
    from server.batches.service import change_batch
    from server.staff.audit import COMMAND_LINE, record
    from server.studies.service import get_batch, get_study_by_name

    with open_database().write() as session:
        batch = get_batch(get_study_by_name(session, name), number)
        change_batch(session, batch, action)
        record(session, COMMAND_LINE, f"Batch {number} is now {batch.state}", batch.study_id)
    print(f"Batch {number} is {batch.state}.", file=sys.stderr)


def _advise(batch: "Batch", material: "Material", design: "Design", open_it: bool) -> None:
    from server.studies.strings import language_warning

    notes = [*material.notes, material.needs(design).text, language_warning(design)]
    print(*filter(None, notes), sep="\n", file=sys.stderr)
    name = shlex.quote(batch.study.name)
    if material.questions:
        advice = f"'hedgerow worker' writes them; follow it with: hedgerow study status {name}"
        print(advice, file=sys.stderr)
    if not open_it:
        print(f"Open it with: hedgerow batch open {name} {batch.number}", file=sys.stderr)
