from sqlalchemy import ScalarSelect, case, select
from sqlalchemy.orm import Session, aliased

from analysis.matching import Match
from server.grading.models import Grade, GradeSource
from server.reading.models import Forecast


def add_graded(session: Session, forecast: Forecast, match: Match) -> None:
    """Store a forecast and its automatic grade together, so that none is ever ungraded."""
    session.add(forecast)
    session.add(
        Grade(
            forecast=forecast,
            correct=match.correct,
            doubtful=match.doubtful,
            source=GradeSource.AUTO,
            reason=match.rule,
        )
    )


def standing_grade_id() -> ScalarSelect[int]:
    """For each forecast of the enclosing query, the latest grade from the strongest source."""
    grade = aliased(Grade)
    strength = case({source.value: n for n, source in enumerate(GradeSource)}, value=grade.source)
    return (
        select(grade.id)
        .where(grade.forecast_id == Forecast.id)
        .order_by(strength.desc(), grade.id.desc())
        .limit(1)
        .correlate(Forecast)
        .scalar_subquery()
    )
