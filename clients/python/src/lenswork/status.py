"""A job, its steps, its deliveries and its log, as they were when the server was asked."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime, timedelta, timezone
from typing import Literal, Protocol, TypeVar

from google.protobuf.timestamp_pb2 import Timestamp

from ._enums import to_word
from .errors import LensworkError, error
from .v1 import job_pb2
from .v1.error_codes import ErrorCode

JobState = Literal["queued", "running", "waiting_for_review", "completed", "failed", "cancelled"]
StepState = Literal["pending", "running", "waiting", "completed", "failed", "cancelled", "skipped"]
DeliveryState = Literal["pending", "delivered", "failed", "skipped"]
Results = TypeVar("Results", covariant=True)


class _Server(Protocol[Results]):
    def get_results(self, job_id: int, step: str | None, wait: bool, *, again: bool) -> Results: ...


@dataclass(frozen=True)
class JobStep:
    """One step of a job."""

    job_id: int
    name: str
    kind: str
    """`map`, `filter`, `output` and so on."""
    state: StepState
    is_output_step: bool
    is_results_retrieved: bool
    rows_in: int
    rows_out: int
    rows_rejected: int
    duration: timedelta | None

    @property
    def is_completed(self) -> bool:
        return self.state == "completed"

    def get_results(self, server: _Server[Results], wait: bool = True, *, again: bool = False) -> Results:
        """Read this output step from `server`. With an asyncio server, await it."""
        return server.get_results(self.job_id, self.name, wait, again=again)


@dataclass(frozen=True)
class Delivery:
    """A mail, or an upload of files."""

    step: str
    """Empty for the job's own `email` or `ftp`, which sends all outputs."""
    state: DeliveryState
    email: tuple[str, ...]
    """The recipients, if it is a mail."""
    ftp: str
    """The place's name, if it is an upload."""
    files: tuple[str, ...]
    """Their names, once it has been tried."""
    attempts: int
    error: str
    """Why the last try failed."""
    next_attempt: datetime | None
    ended: datetime | None
    may_be_repeated: bool
    """Whether a try was cut off when it may have succeeded."""


@dataclass(frozen=True)
class JobStatus:
    """One run of a DSA."""

    id: int
    dsa: str
    state: JobState
    priority: Literal["low", "medium", "high"]
    description: str
    owner: str
    """The name of the token that started it."""
    locale: str
    params: dict[str, str]
    separator: str
    steps: tuple[JobStep, ...]
    deliveries: tuple[Delivery, ...]
    """They go on after the job has completed."""
    is_results_retrieved: bool
    error: LensworkError | None = field(compare=False)
    """Why the job failed or was cancelled."""
    plan_time: datetime
    """What `Job.planTime` gives in the DSA."""
    created: datetime
    started: datetime | None
    ended: datetime | None
    expires: datetime | None
    """When the job and its results will be deleted."""

    @property
    def is_done(self) -> bool:
        """Whether the job has ended: completed, failed or cancelled. One that waits for a review has not."""
        return self.ended is not None


@dataclass(frozen=True)
class LogEntry:
    time: datetime
    level: Literal["info", "warning", "error"]
    step: str
    """Empty if the entry is about the job as a whole."""
    message: str


def read_status(job: job_pb2.Job) -> JobStatus:
    return JobStatus(
        id=job.id,
        dsa=job.dsa,
        state=to_word(job_pb2.JobState, job.state),
        priority=to_word(job_pb2.Priority, job.priority),
        description=job.description,
        owner=job.owner,
        locale=job.locale,
        params=dict(job.params),
        separator=job.separator,
        steps=tuple(_read_step(job.id, step) for step in job.steps),
        deliveries=tuple(map(_read_delivery, job.deliveries)),
        is_results_retrieved=job.results_retrieved,
        error=_read_error(job),
        plan_time=_read_time(job.plan_time),
        created=_read_time(job.create_time),
        started=_read_time(job.start_time) if job.HasField("start_time") else None,
        ended=_read_time(job.end_time) if job.HasField("end_time") else None,
        expires=_read_time(job.expire_time) if job.HasField("expire_time") else None,
    )


def read_log_entry(entry: job_pb2.LogEntry) -> LogEntry:
    return LogEntry(_read_time(entry.time), to_word(job_pb2.LogLevel, entry.level), entry.step, entry.message)


def _read_step(job_id: int, step: job_pb2.JobStep) -> JobStep:
    return JobStep(
        job_id=job_id,
        name=step.name,
        kind=step.kind,
        state=to_word(job_pb2.StepState, step.state),
        is_output_step=step.is_output,
        is_results_retrieved=step.results_retrieved,
        rows_in=step.rows_in,
        rows_out=step.rows_out,
        rows_rejected=step.rows_rejected,
        duration=step.duration.ToTimedelta() if step.HasField("duration") else None,
    )


def _read_delivery(delivery: job_pb2.Delivery) -> Delivery:
    return Delivery(
        step=delivery.step,
        state=to_word(job_pb2.DeliveryState, delivery.state),
        email=tuple(delivery.email),
        ftp=delivery.ftp,
        files=tuple(delivery.files),
        attempts=delivery.attempts,
        error=delivery.error,
        next_attempt=_read_time(delivery.next_attempt_time) if delivery.HasField("next_attempt_time") else None,
        ended=_read_time(delivery.end_time) if delivery.HasField("end_time") else None,
        may_be_repeated=delivery.may_be_repeated,
    )


def _read_error(job: job_pb2.Job) -> LensworkError | None:
    """The error that a read of the job's results would give."""
    if job.state == job_pb2.JOB_STATE_FAILED:
        return error(ErrorCode.JOB_FAILED, f"job {job.id} failed: {job.error.message}", job.id)
    if job.state == job_pb2.JOB_STATE_CANCELLED:
        return error(ErrorCode.JOB_CANCELLED, f"job {job.id} was cancelled", job.id)
    return None


def _read_time(time: Timestamp) -> datetime:
    return time.ToDatetime(timezone.utc)
