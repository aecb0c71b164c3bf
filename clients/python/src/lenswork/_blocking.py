"""The blocking client: the methods of `aio`, over a transport that never suspends."""

from __future__ import annotations

import functools
from collections.abc import AsyncGenerator, Callable, Coroutine, Generator
from typing import Any, Concatenate, ParamSpec, TypeVar

from typing_extensions import Self

from . import _read, aio
from ._base import JobBase, ServerBase
from ._review_base import ReviewBase, ReviewRowBase
from ._transport import BlockingTransport, finish
from .status import Delivery, JobStep

P = ParamSpec("P")
T = TypeVar("T")


def _blocking(method: Callable[Concatenate[Any, P], Coroutine[Any, Any, T]]) -> Callable[Concatenate[Any, P], T]:
    @functools.wraps(method)
    def call(self: Any, /, *arguments: P.args, **keywords: P.kwargs) -> T:
        return finish(method(self, *arguments, **keywords))

    return call


def _iterating(
    method: Callable[Concatenate[Any, P], AsyncGenerator[T, None]],
) -> Callable[Concatenate[Any, P], Generator[T, None, None]]:
    @functools.wraps(method)
    def iterate(self: Any, /, *arguments: P.args, **keywords: P.kwargs) -> Generator[T, None, None]:
        items = method(self, *arguments, **keywords)
        try:
            while True:
                yield finish(items.asend(None))
        except StopAsyncIteration:
            return
        finally:
            finish(items.aclose())

    return iterate


class TransformServer(ServerBase):
    """A connection to a Lenswork server, which any number of threads may share."""

    __slots__ = ()
    _TRANSPORT = BlockingTransport

    run = _blocking(aio.TransformServer.run)
    run_all = _blocking(aio.TransformServer.run_all)
    stream = _iterating(aio.TransformServer.stream)
    get_results = _blocking(aio.TransformServer.get_results)
    list_jobs = _blocking(aio.TransformServer.list_jobs)
    list_dsas = _blocking(aio.TransformServer.list_dsas)
    get_dsa = _blocking(aio.TransformServer.get_dsa)
    get_process_maps = list_dsas
    get_process_map = get_dsa
    get_variable = _blocking(aio.TransformServer.get_variable)
    set_variable = _blocking(aio.TransformServer.set_variable)
    reset_variable = _blocking(aio.TransformServer.reset_variable)
    publish_event = _blocking(aio.TransformServer.publish_event)
    list_schedules = _blocking(aio.TransformServer.list_schedules)
    pause_schedule = _blocking(aio.TransformServer.pause_schedule)
    resume_schedule = _blocking(aio.TransformServer.resume_schedule)
    backfill = _blocking(aio.TransformServer.backfill)
    ping = _blocking(aio.TransformServer.ping)
    close = _blocking(aio.TransformServer.close)

    def get_job(self, job_id: int) -> Job:
        """The job with this id."""
        return Job._of(self, finish(_read.status(self._transport, job_id)))

    def list_reviews(self, *, all: bool = False, limit: int | None = 100, reviewer: str = "") -> list[Review]:
        """The open reviews that the caller may decide, or `all` of them, newest first. `limit=None` sets no limit."""
        return finish(Review._list(self._transport, all, limit, reviewer))

    def get_review(self, job_id: int, step: str | None = None, *, reviewer: str = "") -> Review:
        """A job's review `step`, or else its only one or only open one. `reviewer` counts if there are no tokens."""
        return finish(Review._get(self._transport, job_id, step, reviewer))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Job(JobBase[TransformServer]):
    """Starts jobs with the options that are set on it, follows the last one, and reads results."""

    __slots__ = ()

    start = _blocking(aio.Job.start)
    start_arr = _blocking(aio.Job.start_arr)
    start_db = _blocking(aio.Job.start_db)
    get_result_data = _blocking(aio.Job.get_result_data)
    get_result_step_data = _blocking(aio.Job.get_result_step_data)
    stream_results = _iterating(aio.Job.stream_results)
    status = _blocking(aio.Job.status)
    wait = _blocking(aio.Job.wait)
    cancel = _blocking(aio.Job.cancel)
    retry = _blocking(aio.Job.retry)
    delete = _blocking(aio.Job.delete)
    log = _blocking(aio.Job.log)

    @property
    def steps(self) -> tuple[JobStep, ...]:
        """The job's steps as they are now."""
        return self.status().steps

    @property
    def deliveries(self) -> tuple[Delivery, ...]:
        """The job's mails and uploads as they are now."""
        return self.status().deliveries

    @property
    def is_done(self) -> bool:
        """Whether the job has ended by now: completed, failed or cancelled."""
        return self.status().is_done

    @property
    def is_results_retrieved(self) -> bool:
        """Whether every output has been read to its end by now."""
        return self.status().is_results_retrieved


class Review(ReviewBase):
    """The rows that a `review` step holds. Its state and counts are as of its last read of rows, or decision."""

    __slots__ = ()

    decide = _blocking(aio.Review.decide)
    approve_rest = _blocking(aio.Review.approve_rest)
    reject_rest = _blocking(aio.Review.reject_rest)
    history = _blocking(aio.Review.history)
    examples = _blocking(aio.Review.examples)

    def rows(self, *, undecided: bool = False) -> Generator[ReviewRow, None, None]:
        """Give every row, or the `undecided` ones, and hold only a page of them. They may be decided meanwhile."""
        return (ReviewRow(self, *found) for found in _iterating(ReviewBase._rows)(self, undecided))

    def row(self, number: int) -> ReviewRow:
        """The row with this number, from 1, as it is now."""
        return ReviewRow(self, *finish(self._row(number)))


class ReviewRow(ReviewRowBase):
    """One row of a review, as it was read or as this object has decided it. `row["qty"]` is a typed value.

    A decision raises with `REVIEW_CONFLICT` if there has been another since. `Review.row` then gives the row anew.
    """

    __slots__ = ()

    approve = _blocking(aio.ReviewRow.approve)
    reject = _blocking(aio.ReviewRow.reject)
    edit = _blocking(aio.ReviewRow.edit)
    undo = _blocking(aio.ReviewRow.undo)
