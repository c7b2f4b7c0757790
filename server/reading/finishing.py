"""Who has finished, who is at work, and who has left part-way."""

from sqlalchemy import Integer, case, literal, null, select

from server.readers.models import Reader, ReaderKind, Visit, VisitState
from server.reading.places import RUN_OUT

_VISITORS = select(Visit.reader_id).correlate(None)

LEFT_VISITS = select(Visit.id).where((Visit.state == VisitState.WAITING) | RUN_OUT).correlate(None)
FINISHED = case(
    (Reader.kind.in_([ReaderKind.SIMULATED, ReaderKind.MODEL]), null()),
    (Reader.id.in_(_VISITORS.where(Visit.finished_at.is_not(None))), 1),
    (Reader.id.in_(_VISITORS.where(Visit.state == VisitState.HOLDING, ~RUN_OUT)), null()),
    else_=literal(0, Integer),
)
"""Of a Reader: 1 if they have finished a visit, null if they are at work or a model, else 0."""
