"""The client for asyncio. The classes of the same names in `lenswork` are these made blocking.

Their methods run with the blocking object as `self` too. So each uses only what `_base` gives, and never calls
another public method.
"""

from __future__ import annotations

import contextlib
import math
from collections.abc import AsyncGenerator, Iterable, Mapping
from datetime import date

from typing_extensions import Self, Unpack

from . import _input, _read
from ._aio_reviews import Review, ReviewRow
from ._base import JobBase, ServerBase
from ._enums import from_word
from ._input import Data
from ._read import Output
from ._request import JobRequest, RunOptions, new_id, param_texts, query_texts, required_text, run_request
from ._retry import Patience
from ._run import Run
from ._transport import AsyncioTransport, Transport
from .catalog import Dsa, read_dsa
from .errors import LensworkError, UnavailableError
from .records import TransformedRecords
from .schedules import Schedule, read_schedule
from .status import Delivery, JobState, JobStatus, JobStep, LogEntry, read_log_entry, read_status
from .v1 import catalog_service_pb2 as catalog
from .v1 import job_pb2
from .v1 import job_service_pb2 as api
from .v1 import schedule_service_pb2 as schedules
from .v1 import variable_service_pb2 as variables
from .variables import Variable, read_variable

__all__ = ["Job", "Review", "ReviewRow", "TransformServer"]

_PING_TIMEOUT = 2
_LARGEST_PAGE = 1000


class TransformServer(ServerBase):
    """A connection to a Lenswork server, which any number of tasks may share."""

    __slots__ = ()
    _TRANSPORT = AsyncioTransport

    async def run(
        self, dsa: str, data: Data | None = None, *, step: str | None = None, **options: Unpack[RunOptions]
    ) -> TransformedRecords:
        """Run `dsa` on `data`, wait for it to complete, and return its only output or the output `step`.

        `data` is rows (sequences by position, mappings by name, or separated lines), a pandas, Polars or Arrow table,
        or a file (its path, its bytes, or open as binary). Interrupting the call cancels the job, unless it has a
        `request_id`.

        An output that goes out by mail or FTP does not count. If it is named, or the only one, this raises with
        `RESULTS_DELIVERED`, unless the delivery has failed.
        """
        return await _run(self._transport, dsa, data, step, options).only_result()

    async def run_all(
        self, dsa: str, data: Data | None = None, **options: Unpack[RunOptions]
    ) -> dict[str, TransformedRecords]:
        """Like `run`, but return every output by its name, except those that go out by mail or FTP."""
        return await _run(self._transport, dsa, data, None, options).results()

    async def stream(
        self, dsa: str, data: Data | None = None, *, step: str | None = None, **options: Unpack[RunOptions]
    ) -> AsyncGenerator[TransformedRecords, None]:
        """Like `run`, but give the output in batches and keep none. The job starts when the first is asked for."""
        if output := await _run(self._transport, dsa, data, step, options).only_output():
            async with contextlib.aclosing(_read.read_batches(self._transport, output)) as batches:
                async for batch in batches:
                    yield batch

    async def get_results(
        self, job_id: int, step: str | None = None, wait: bool = True, *, again: bool = False
    ) -> TransformedRecords:
        """Read a job's only output, or the output `step`. Results are retrieved once, unless `again` is set."""
        job = await _read.status(self._transport, job_id)
        return await _read.read_all(self._transport, Output(job.id, step, job.separator, new_id(), wait, again))

    async def get_job(self, job_id: int) -> Job:
        """The job with this id."""
        return Job._of(self, await _read.status(self._transport, job_id))

    async def list_jobs(
        self, *, dsa: str = "", state: JobState | None = None, limit: int | None = 100
    ) -> list[JobStatus]:
        """The caller's jobs, newest first; an admin's list has everyone's. `limit=None` gives all."""
        request = api.ListJobsRequest(dsa=dsa)
        if state:
            request.state = from_word(job_pb2.JobState, state, "job's state")
        jobs: list[JobStatus] = []
        while limit is None or len(jobs) < limit:
            request.page_size = _LARGEST_PAGE if limit is None else min(limit - len(jobs), _LARGEST_PAGE)
            page = await Patience(self._transport).call(self._transport.stubs.jobs.ListJobs, request)
            jobs += map(read_status, page.jobs)
            if not page.next_page_token:
                break
            request.page_token = page.next_page_token
        return jobs

    async def list_dsas(self) -> list[Dsa]:
        """Every DSA that the caller may run."""
        method = self._transport.stubs.catalog.ListDsas
        return list(map(read_dsa, (await Patience(self._transport).call(method, catalog.ListDsasRequest())).dsas))

    async def get_dsa(self, name: str) -> Dsa:
        """A DSA's fields, parameters and outputs."""
        method = self._transport.stubs.catalog.GetDsa
        return read_dsa((await Patience(self._transport).call(method, catalog.GetDsaRequest(name=name))).dsa)

    get_process_maps = list_dsas
    get_process_map = get_dsa

    async def get_variable(self, name: str, *, per: Mapping[str, object] | None = None) -> Variable:
        """A lasting variable. `per` has a value for each parameter in the variable's own `per`."""
        request = variables.GetVariableRequest(name=name, per=param_texts(per))
        answer = await Patience(self._transport).call(self._transport.stubs.variables.GetVariable, request)
        return read_variable(answer.variable)

    async def set_variable(self, name: str, value: object, *, per: Mapping[str, object] | None = None) -> Variable:
        """Set a lasting variable, once the jobs that write it have ended.

        The call is sent once, since a repeat could undo a job's change. After `UnavailableError` it may have been done.
        """
        text = required_text(f"the value of `{name}`", value)
        request = variables.SetVariableRequest(name=name, per=param_texts(per), value=text)
        answer = await Patience(self._transport).call_once(self._transport.stubs.variables.SetVariable, request)
        return read_variable(answer.variable)

    async def reset_variable(self, name: str, *, per: Mapping[str, object] | None = None) -> Variable:
        """Like `set_variable`, but give the variable its default again."""
        request = variables.ResetVariableRequest(name=name, per=param_texts(per))
        answer = await Patience(self._transport).call_once(self._transport.stubs.variables.ResetVariable, request)
        return read_variable(answer.variable)

    async def publish_event(self, name: str, data: str = "", *, request_id: str = "") -> list[int]:
        """Start a job of each DSA that has the event as its trigger, and return their ids."""
        request = schedules.PublishEventRequest(name=name, data=data, request_id=request_id or new_id())
        answer = await Patience(self._transport).call(self._transport.stubs.schedules.PublishEvent, request)
        return list(answer.job_ids)

    async def list_schedules(self) -> list[Schedule]:
        """Every schedule, for an admin."""
        request = schedules.ListSchedulesRequest()
        found: list[Schedule] = []
        while True:
            page = await Patience(self._transport).call(self._transport.stubs.schedules.ListSchedules, request)
            found += map(read_schedule, page.schedules)
            if not page.next_page_token:
                return found
            request.page_token = page.next_page_token

    async def pause_schedule(self, dsa: str) -> Schedule:
        """Let a DSA's schedule start no more jobs. One that is running goes on."""
        method, request = self._transport.stubs.schedules.PauseSchedule, schedules.PauseScheduleRequest(dsa=dsa)
        return read_schedule((await Patience(self._transport).call(method, request)).schedule)

    async def resume_schedule(self, dsa: str) -> Schedule:
        """End a pause. The schedule's `missed` says which of the plan times that have passed now run."""
        method, request = self._transport.stubs.schedules.ResumeSchedule, schedules.ResumeScheduleRequest(dsa=dsa)
        return read_schedule((await Patience(self._transport).call(method, request)).schedule)

    async def backfill(self, dsa: str, start: date | str, end: date | str) -> list[int]:
        """Queue a job for each plan time from `start` to `end`, which is included, and return their ids.

        A date, or a time without a zone, is in the schedule's. The call is sent once, since a repeat would double the
        jobs. After `UnavailableError` it may have been done.
        """
        first, last = (it.isoformat() if isinstance(it, date) else it for it in (start, end))
        method = self._transport.stubs.schedules.Backfill
        request = schedules.BackfillRequest(dsa=dsa, start=first, end=last)
        return list((await Patience(self._transport).call_once(method, request)).job_ids)

    async def list_reviews(self, *, all: bool = False, limit: int | None = 100, reviewer: str = "") -> list[Review]:
        """The open reviews that the caller may decide, or `all` of them, newest first. `limit=None` sets no limit."""
        return await Review._list(self._transport, all, limit, reviewer)

    async def get_review(self, job_id: int, step: str | None = None, *, reviewer: str = "") -> Review:
        """A job's review `step`, or else its only one or only open one. `reviewer` counts if there are no tokens."""
        return await Review._get(self._transport, job_id, step, reviewer)

    async def ping(self) -> bool:
        """Whether the server answers within two seconds, even if only to refuse the token."""
        patience = Patience(self._transport, min(self.timeout, _PING_TIMEOUT), is_quiet=True)
        try:
            await patience.call(self._transport.stubs.catalog.GetServerInfo, catalog.GetServerInfoRequest())
        except LensworkError as problem:
            return not isinstance(problem, UnavailableError)
        return True

    async def close(self) -> None:
        """Close the connection. Jobs go on, and results that were read stay usable."""
        await self._transport.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


class Job(JobBase[TransformServer]):
    """Starts jobs with the options that are set on it, follows the last one, and reads results."""

    __slots__ = ()

    async def start(
        self,
        priority: str,
        description: str,
        dsa: str,
        data: Data,
        locale: str = "",
        *,
        request_id: str = "",
        encoding: str = "",
        sheet: str = "",
    ) -> int:
        """Start a job on records, or on any other `data` that `TransformServer.run` takes. Return its id."""
        options = self._options(priority, description, dsa, locale, request_id)
        return await self._start(JobRequest(options, _input.of_data(data, bool(self.input_locale), encoding, sheet)))

    async def start_arr(
        self, priority: str, description: str, dsa: str, lines: Iterable[str], locale: str = "", *, request_id: str = ""
    ) -> int:
        """Start a job on lines, which are split at `separator_char` with no quoting. Return its id."""
        options = self._options(priority, description, dsa, locale, request_id)
        return await self._start(JobRequest(options, _input.of_lines(lines)))

    async def start_db(
        self,
        priority: str,
        description: str,
        dsa: str,
        query_params: Iterable[object] = (),
        locale: str = "",
        *,
        request_id: str = "",
    ) -> int:
        """Start a job on the DSA's query, with a value for each of its question marks. Return its id."""
        options = self._options(priority, description, dsa, locale, request_id)
        return await self._start(JobRequest(options, query_params=query_texts(query_params)))

    async def get_result_data(self, job_id: int, wait: bool = True, *, again: bool = False) -> TransformedRecords:
        """Read a job's only output. Without `wait`, raise `JobNotCompletedError` if it is too early.

        Results are retrieved once, unless `again` is set.
        """
        return await self._results(job_id, None, wait, again)

    async def get_result_step_data(
        self, job_id: int, step: str, wait: bool = True, *, again: bool = False
    ) -> TransformedRecords:
        """Like `get_result_data` for the output `step`, which can be read while other steps still run."""
        return await self._results(job_id, step, wait, again)

    async def stream_results(
        self, job_id: int, step: str | None = None, wait: bool = True, *, again: bool = False
    ) -> AsyncGenerator[TransformedRecords, None]:
        """Give the only output, or the output `step`, in batches and keep none. An empty one is one empty batch."""
        output = await self._output(job_id, step, wait, again)
        async with contextlib.aclosing(_read.read_batches(self._transport, output)) as batches:
            async for batch in batches:
                yield batch
        self._read_id = new_id()

    async def status(self) -> JobStatus:
        """All that the server knows of the job now."""
        return await _read.status(self._transport, self._id)

    async def wait(self, timeout: float | None = None) -> JobStatus:
        """The job's status once it has ended in any way, or after `timeout` seconds."""
        return await _read.status(self._transport, self._id, math.inf if timeout is None else timeout)

    async def cancel(self) -> None:
        """Stop the job, or give up its pending deliveries. Raises with `JOB_ALREADY_ENDED` if it is too late."""
        request = api.CancelJobRequest(job_id=_read.checked_id(self._id))
        await Patience(self._transport).call(self._transport.stubs.jobs.CancelJob, request)

    async def retry(self) -> None:
        """Let the job go on from the step at which it failed or was cancelled, or try its failed deliveries again.

        The call is sent once, since a repeat could run that step twice. After `UnavailableError` it may have been done.
        """
        request = api.RetryJobRequest(job_id=_read.checked_id(self._id))
        await Patience(self._transport).call_once(self._transport.stubs.jobs.RetryJob, request)

    async def delete(self) -> None:
        """Delete the job with its input, results, log, reviews and children. Too early is `JOB_NOT_ENDED`.

        The call is sent once, since a repeat would not find the job. After `UnavailableError` it may have been done.
        """
        request = api.DeleteJobRequest(job_id=_read.checked_id(self._id))
        await Patience(self._transport).call_once(self._transport.stubs.jobs.DeleteJob, request)

    async def log(self) -> list[LogEntry]:
        """What has happened to the job, oldest first."""
        request = api.GetJobLogRequest(job_id=_read.checked_id(self._id))
        answer = await Patience(self._transport).call(self._transport.stubs.jobs.GetJobLog, request)
        return list(map(read_log_entry, answer.entries))

    async def steps(self) -> tuple[JobStep, ...]:
        """The job's steps as they are now."""
        return (await _read.status(self._transport, self._id)).steps

    async def deliveries(self) -> tuple[Delivery, ...]:
        """The job's mails and uploads as they are now."""
        return (await _read.status(self._transport, self._id)).deliveries

    async def is_done(self) -> bool:
        """Whether the job has ended by now: completed, failed or cancelled."""
        return (await _read.status(self._transport, self._id)).is_done

    async def is_results_retrieved(self) -> bool:
        """Whether every output has been read to its end by now."""
        return (await _read.status(self._transport, self._id)).is_results_retrieved


def _run(transport: Transport, dsa: str, data: Data | None, step: str | None, options: RunOptions) -> Run:
    return Run(transport, run_request(dsa, data, options), step, is_resumable=bool(options.get("request_id")))
