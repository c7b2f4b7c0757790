"""The column of the forecast table that only an analysis plan's rules read."""

from sqlalchemy import case, func, select
from sqlalchemy.orm import Session

from server.analysis_plan.service import list_versions
from server.protocol import Rows, replacing
from server.readers.models import CHECKS, FROM_A_VISIT, Assignment, Forecast, Reader
from server.reading.models import GoldResult
from server.studies.models import Study


def with_failed_checks(session: Session, study: Study, rows: Rows) -> Rows:
    if not list_versions(session, study):
        return rows
    failed = (
        select(Assignment.reader_id, func.count().label("checks"))
        .join_from(Assignment, GoldResult)
        .join(Reader, Reader.id == Assignment.reader_id)
        .where(Reader.study_id == study.id, Assignment.kind.in_(CHECKS), ~GoldResult.passed)
        .group_by(Assignment.reader_id)
        .subquery()
    )
    rows = rows.outerjoin(failed, failed.c.reader_id == Forecast.reader_id)
    return replacing(rows, failed_checks=case((FROM_A_VISIT, func.coalesce(failed.c.checks, 0))))
