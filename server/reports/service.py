"""Keeps each study's latest report, and decides who builds the next."""

import shutil
import tempfile
from dataclasses import dataclass
from datetime import timedelta
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from analysis.analysis_plan.record import Record
from server.analysis_plan.history import get_record
from server.core.columns import now
from server.core.database import Database
from server.core.errors import ConflictError
from server.core.lists import count_rows
from server.core.settings import Settings
from server.core.subprocesses import run_in_subprocess
from server.grading.models import Grade, SideAnswer
from server.jobs.handlers import Handler, Results
from server.jobs.models import Job, JobKind, JobState
from server.jobs.service import list_jobs, queue_job
from server.protocol import protocol_of
from server.questionnaires.models import Reply
from server.readers.models import FailedReading, Forecast, Reader, ReaderKind
from server.readers.service import people_have_answered
from server.reports import questionnaires
from server.reports.drop_out import count_finished
from server.reports.table import export_lines, forecast_table, in_play, reported_readers
from server.staff.models import AuditEntry
from server.studies.models import Batch, Item, StoredReport
from server.studies.service import get_study, lock_study

if TYPE_CHECKING:
    from analysis.output.table import Table
    from analysis.report import Report

# Each file to download: its label, and the part of `analyze --out`'s folder that it holds.
DOWNLOADS = {
    "report.xlsx": ("Workbook (Excel)", "report.xlsx"),
    "charts.zip": ("Charts (PDF, SVG)", "figures"),
    "latex.zip": ("Tables (LaTeX)", "latex"),
    "report.zip": ("Everything (zip)", "."),
}
LARGEST_AT_ONCE = 20_000  # forecasts; beyond this the worker builds the report
# While readers keep answering, a large report is out of date as soon as it is built.
GOOD_FOR = timedelta(minutes=1)


class NoForecastsError(ConflictError):
    pass


@dataclass(frozen=True)
class Sources:
    forecasts: int
    decisions: str  # changes with every exclusion, verdict, withdrawal, opening or upgrade
    readings: str  # changes with every forecast and all that readers add to one


def get_report(database: Database, study_id: int, *, include_excluded: bool) -> StoredReport | None:
    """None while the worker is building it."""
    with database.read() as session:
        sources = _sources(session, study_id)
        stored = session.get(StoredReport, (study_id, include_excluded))
    if not sources.forecasts:
        raise NoForecastsError("The study has no forecasts yet.")
    large = sources.forecasts > LARGEST_AT_ONCE
    if stored and stored.decisions == sources.decisions:
        recent = stored.created_at > now() - GOOD_FOR
        if stored.readings == sources.readings or (large and recent):
            return stored
    if large:
        _queue_report(database, study_id, include_excluded)
        return None
    built = run_in_subprocess(_build, database.settings, study_id, include_excluded)
    with database.write() as session:
        return _store(session, built)


def get_download(database: Database, study_id: int, name: str, *, include_excluded: bool) -> bytes:
    """One of `DOWNLOADS`, made when it is asked for."""
    with database.read() as session:
        if not _sources(session, study_id).forecasts:
            raise NoForecastsError("The study has no forecasts yet.")
    return run_in_subprocess(_make_download, database.settings, study_id, name, include_excluded)


def report_step(database: Database, job: Job) -> Results | None:
    if job.cursor:
        return None
    built = _build(database.settings, job.study_id, job.parameters["include_excluded"])
    return Results(1, [], lambda session, _: int(bool(_store(session, built))))


def _queue_report(database: Database, study_id: int, include_excluded: bool) -> None:
    wanted = {"include_excluded": include_excluded}
    with database.write() as session:
        lock_study(session, study_id)
        for job in list_jobs(session, study_id):
            if (job.kind, job.parameters) != (JobKind.REPORT, wanted):
                continue
            if job.active:
                return
            if job.state == JobState.FAILED and job.updated_at > now() - GOOD_FOR:
                raise ConflictError(f"The report failed; try again in a minute. {job.error}")
            session.delete(job)
        study = get_study(session, study_id)
        queue_job(session, study, JobKind.REPORT, total=1, include_excluded=include_excluded)


def _sources(session: Session, study_id: int) -> Sources:
    study = get_study(session, study_id)
    ours = reported_readers(session, study)
    every = (
        select(func.count())
        .select_from(Forecast)
        .join(Reader)
        .where(*ours, in_play(session, study))
    )
    forecasts = every.where(Reader.kind != ReaderKind.MODEL)  # its rows come with its readers'
    people = every.where(Reader.kind != ReaderKind.SIMULATED)
    failed = select(func.count()).select_from(FailedReading).join(Reader).where(*ours)
    logged = select(func.count()).select_from(AuditEntry).filter_by(study_id=study_id)
    count = session.scalar(forecasts) or 0
    grades = session.scalar(people.join(Grade, Grade.forecast_id == Forecast.id))
    readers = select(Reader.id).where(*ours)
    added = protocol_of(study.design).rows_from(readers)
    replies = sum(count_rows(session, select(table).where(rows)) for table, rows in added)
    replies += count_rows(session, select(Reply.id).where(Reply.reader_id.in_(readers)))
    sides = select(func.count(SideAnswer.grader)).join(Item).join(Batch)
    replies += session.scalar(sides.where(Batch.study_id == study_id)) or 0
    readings = (
        f"{count}:{grades}:{replies}:{session.scalar(failed)}:{count_finished(session, *ours)}"
    )
    stage = len(study.batches_in_play), people_have_answered(session, study)
    return Sources(count, f"{version('hedgerow')}:{session.scalar(logged)}:{stage}", readings)


def _store(session: Session, built: StoredReport) -> StoredReport:
    lock_study(session, built.study_id)
    built.created_at = now()
    # A reader may have withdrawn meanwhile, and their answers must not come back.
    if _sources(session, built.study_id).decisions == built.decisions:
        session.merge(built)
    return built


class _Analysis(NamedTuple):
    report: "Report"
    title: str
    more: "list[Table]"
    sources: Sources
    leaves_out: bool
    record: Record | None  # of its analysis plan
    files: dict[str, str]  # the questionnaires' answers and codebook, if the study has any


def _analyze(settings: Settings, study_id: int, include_excluded: bool) -> _Analysis:
    from analysis import report

    database = Database(settings)
    with database.read() as session:
        study, sources = get_study(session, study_id), _sources(session, study_id)
        table, record = forecast_table(session, study), get_record(session, study)
        reworded = questionnaires.reworded_table(session, study)
        files = questionnaires.files(session, study)
    # These always apply the exclusions.
    more = (
        [] if include_excluded else protocol_of(study.design).report_tables(database, study, table)
    )
    database.engine.dispose()
    title = study.name + (", with nothing left out" if include_excluded else "")
    assisted = study.design.human_share < 1
    chosen = report.Settings(include_excluded=include_excluded, assisted=assisted)
    found = report.analyze(table, chosen, record)
    leaves_out = bool((table["excluded"] != "").any() or table["surplus"].any())
    leaves_out |= bool(found.with_excluded)
    return _Analysis(found, title, more + reworded, sources, leaves_out, record, files)


def _build(settings: Settings, study_id: int, include_excluded: bool) -> StoredReport:
    from analysis.html import render_html

    found, here = _analyze(settings, study_id, include_excluded), f"/staff/studies/{study_id}"
    query = "?include_excluded=true" if include_excluded else ""
    links = [
        ("Back", f"{here}/report/back"),
        ("Forecasts (CSV)", f"{here}/forecasts.csv"),
        *((f"{name.capitalize()} (CSV)", f"{here}/{name}.csv") for name in found.files),
        ("Report (JSON)", f"{here}/report.json{query}"),
        *((label, f"{here}/{name}{query}") for name, (label, _) in DOWNLOADS.items()),
    ]
    if planned := found.report.analysis_plan:
        number = planned.primary.version.number
        links.append(("Analysis plan", f"{here}/analysis-plan.txt?version={number}"))
    if include_excluded:
        links.append(("Apply the exclusions", f"{here}/report"))
    elif found.leaves_out:
        links.append(("Full report with nothing left out", f"{here}/report?include_excluded=true"))
    return StoredReport(
        study_id=study_id,
        include_excluded=include_excluded,
        decisions=found.sources.decisions,
        readings=found.sources.readings,
        html=render_html(found.report, title=found.title, links=links, more=found.more),
        json=found.report.to_json(),
    )


def _make_download(settings: Settings, study_id: int, name: str, include_excluded: bool) -> bytes:
    from analysis.output.folder import write_folder

    found = _analyze(settings, study_id, include_excluded)
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary, "report")
        write_folder(found.report, folder, title=found.title, more=found.more)
        if (part := folder / DOWNLOADS[name][1]).is_file():
            return part.read_bytes()
        if part == folder:
            with (folder / "forecasts.csv").open("w", encoding="utf-8-sig", newline="") as file:
                file.writelines(export_lines(settings, study_id))
            if found.record:
                (folder / "analysis-plan.json").write_bytes(found.record.to_json().encode())
                for number, text in enumerate(found.record.texts, 1):
                    (folder / f"analysis-plan-{number}.txt").write_bytes(text.encode())
            for stem, text in found.files.items():
                (folder / f"{stem}.csv").write_bytes(text.encode("utf-8-sig"))
        return Path(shutil.make_archive(f"{temporary}/archive", "zip", part)).read_bytes()


JOBS = {JobKind.REPORT: Handler(report_step)}
