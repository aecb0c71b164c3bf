"""The schedules of a project's DSAs."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime, timezone

from .v1 import schedule_service_pb2


@dataclass(frozen=True)
class Schedule:
    """A DSA's schedule, as it was when the server was asked."""

    dsa: str
    cron: str
    timezone: str
    is_paused: bool
    next_time: datetime | None
    """The first plan time that has neither run nor been passed over; `None` once its validity has ended."""
    last_job_id: int | None
    """The job of its latest plan time."""


def read_schedule(schedule: schedule_service_pb2.Schedule) -> Schedule:
    return Schedule(
        dsa=schedule.dsa,
        cron=schedule.cron,
        timezone=schedule.timezone,
        is_paused=schedule.paused,
        next_time=schedule.next_time.ToDatetime(timezone.utc) if schedule.HasField("next_time") else None,
        last_job_id=schedule.last_job_id or None,
    )
