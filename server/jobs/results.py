from collections.abc import Callable
from dataclasses import dataclass

from sqlalchemy.orm import Session

from server.jobs.models import Job


@dataclass(frozen=True)
class Results:
    """What one step of a job made, to be stored along with the job's new position."""

    cursor: int
    failures: list[str]
    store: Callable[[Session, Job], int]  # returns how many it stored
