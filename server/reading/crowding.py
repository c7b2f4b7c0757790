"""Stops one address from holding the whole pool, without ever refusing an address.

While places are free, anyone gets them. When none is, a newcomer takes over the idle holds of the
address that has far more than theirs. A classroom is therefore never counted against.
"""

import hashlib
import ipaddress
from datetime import timedelta

from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from server.core.columns import now
from server.readers.models import Assignment, Forecast, Reader, Visit, VisitState

FAR_MORE = 3
FLOOD = 10  # with this many holds, having only just begun does not count as being at work
LARGEST_ROOM = 100  # with more holds than this, an address yields even to its own newcomers
IDLE = timedelta(minutes=2)


def address_key(slug: str, host: str) -> str:
    """Kept only while a visit holds places. One IPv6 customer has a whole /64."""
    try:
        address = ipaddress.ip_address(host)
        if isinstance(address, ipaddress.IPv6Address):
            host = str(address.ipv4_mapped or int(address) >> 64)
    except ValueError:
        pass
    return hashlib.sha256(f"{slug}:{host}".encode()).hexdigest()[:16]


def crowding_visits(session: Session, reader: Reader, address: str | None) -> Select[Visit] | None:
    """The visits that must yield to this reader, oldest first."""
    if address is None:
        return None
    holding = (
        Visit.state == VisitState.HOLDING,
        Visit.address.is_not(None),
        Visit.reader.has(Reader.study_id == reader.study_id),
    )
    by_address = select(Visit.address, func.count()).where(*holding).group_by(Visit.address)
    holds = dict(session.execute(by_address).all())
    crowded = max(holds, key=holds.__getitem__, default=None)
    if crowded is None or holds[crowded] < min(holds.get(address, 0) + FAR_MORE, LARGEST_ROOM + 1):
        return None
    idle_since = now() - max(IDLE, timedelta(seconds=3 * reader.study.design.seconds_per_task))
    at_work = select(Forecast.id).join(Assignment).where(Assignment.visit_id == Visit.id)
    idle = select(Visit).where(
        *holding,
        Visit.address == crowded,
        Visit.reader_id != reader.id,
        ~at_work.where(Forecast.created_at > idle_since).exists(),
    )
    if reader.arm:  # another arm's places would be no use to them
        idle = idle.where(Visit.reader.has(Reader.arm == reader.arm))
    if holds[crowded] < FLOOD:
        idle = idle.where(Visit.qualified_at < idle_since)
    return idle.order_by(Visit.id)
