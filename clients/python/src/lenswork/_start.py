"""Starts a job exactly once, however often a call has to be repeated."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterable, Iterator

from ._request import JobRequest
from ._retry import Patience
from ._rows import Part
from ._transport import Transport
from .errors import LensworkError
from .v1 import job_service_pb2 as api
from .v1.error_codes import ErrorCode


async def start(transport: Transport, request: JobRequest) -> int:
    with open_input(request) as (first, rest):
        return await start_opened(transport, request, first, rest)


@contextlib.contextmanager
def open_input(request: JobRequest) -> Iterator[tuple[Part, Iterator[Part]]]:
    """The first part, which tells whether the input is small, and the others."""
    if request.input is None:
        yield Part(last=True), iter(())
        return
    with contextlib.closing(request.input), contextlib.closing(request.input.parts()) as parts:
        yield next(parts), parts


async def start_opened(transport: Transport, request: JobRequest, first: Part, rest: Iterator[Part]) -> int:
    jobs, patience, options = transport.stubs.jobs, Patience(transport), request.options
    if request.input is None:
        query = api.StartDbRequest(options=options, query_params=request.query_params)
        return (await patience.call(jobs.StartDb, query)).job_id
    if first.last and first.lines:
        return (await patience.call(jobs.StartArr, api.StartArrRequest(options=options, lines=first.lines))).job_id
    if first.last and not first.arrow and not first.file:
        return (await patience.call(jobs.StartJob, api.StartJobRequest(options=options, records=first.records))).job_id

    upload = _Upload(transport, api.CreateUploadRequest(options=options, file_options=request.input.file_options))
    parts: Iterable[Part] = itertools.chain([first], rest)
    while True:
        try:
            return await upload.send(parts)
        except LensworkError as problem:
            if problem.code != ErrorCode.UPLOAD_NOT_FOUND:
                raise
            await upload.patience.pause(problem)
        parts = request.input.parts()


class _Upload:
    def __init__(self, transport: Transport, opening: api.CreateUploadRequest) -> None:
        self.patience = Patience(transport)
        self._jobs = transport.stubs.jobs
        self._opening = opening
        self._furthest = 0

    async def send(self, parts: Iterable[Part]) -> int:
        upload_id = (await self.patience.call(self._jobs.CreateUpload, self._opening)).upload_id
        answer = api.AppendUploadResponse()
        for part in parts:
            part.upload_id, part.offset = upload_id, answer.offset
            answer = await self.patience.call(self._jobs.AppendUpload, part)
            # Sending again what a lost upload had is no progress, or a server that always loses it would hold us.
            if answer.offset > self._furthest:
                self._furthest = answer.offset
                self.patience.note_progress()
        return answer.job_id
