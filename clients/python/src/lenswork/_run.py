"""A job from its start to its results: in one call if the input is small, and otherwise in several."""

from __future__ import annotations

import asyncio
import contextlib
import hashlib
import math
from collections.abc import AsyncIterator

import grpc

from . import _wire
from ._read import Output, read_all, status
from ._request import JobRequest
from ._retry import Patience
from ._rows import Part
from ._start import open_input, start_opened
from ._transport import Transport
from .errors import LensworkError, error
from .records import TransformedRecords
from .v1 import job_service_pb2 as api
from .v1.error_codes import ErrorCode

_CANCEL_TIMEOUT = 2


class Run:
    """With `step`, it is about that output; without, about all that are not delivered."""

    def __init__(self, transport: Transport, request: JobRequest, step: str | None, *, is_resumable: bool) -> None:
        self._transport = transport
        self._request = request
        self._step = step
        self._is_resumable = is_resumable
        # The same for the same request_id, so that a repeated run may read again. That id can be too long itself.
        self._read_id = hashlib.sha256(request.options.request_id.encode()).hexdigest()
        self._job_id = 0
        self._outputs: dict[str, Output] = {}

    async def results(self, *, only_one: bool = False) -> dict[str, TransformedRecords]:
        async with self._cancelling():
            with open_input(self._request) as (first, rest):
                if not first.last:
                    self._job_id = await start_opened(self._transport, self._request, first, rest)
                elif await self._run_in_one_call(first) and (self._outputs or not only_one or not self._job_id):
                    return {name: output.records(output.chunks) for name, output in self._outputs.items()}
            names = await self._completed_outputs(only_one)
        if only_one:
            self._only(names)
        return {name: await read_all(self._transport, self._output(name)) for name in names}

    async def only_result(self) -> TransformedRecords:
        results = await self.results(only_one=True)
        name = self._only(list(results))
        return results[name] if name else TransformedRecords(self._job_id, (), (), "")

    async def only_output(self) -> Output | None:
        """Run the job, and leave its output unread."""
        async with self._cancelling():
            with open_input(self._request) as (first, rest):
                self._job_id = await start_opened(self._transport, self._request, first, rest)
            name = self._only(await self._completed_outputs(only_one=True))
        return self._output(name) if name else None

    async def _run_in_one_call(self, part: Part) -> bool:
        """False if the call broke once the job's id was known: the rest is then read as from any stored job."""
        request = api.RunJobRequest(
            options=self._request.options,
            records=part.records,
            lines=part.lines,
            arrow=part.arrow,
            file=part.file,
            file_options=self._request.input.file_options if self._request.input else None,
            query_params=self._request.query_params,
            step=self._step or "",
            encoding=_wire.encoding(),
            read_id=self._read_id,
        )
        patience = Patience(self._transport)
        while not self._job_id:
            # A job that is not stored runs anew, and its rows may come in another order.
            self._outputs.clear()
            stream = self._transport.open(request)
            try:
                self._job_id = int((await stream.headers()).get("lenswork-job-id", 0))
                while (message := await stream.read()) is not None:
                    reply, arrow = _wire.parse(api.RunJobResponse, message)
                    self._job_id = reply.job_id
                    if not reply.step:
                        patience.note_progress()
                    elif chunk := self._output(reply.step).take(reply.chunk, arrow):
                        self._output(reply.step).chunks.append(chunk)
                return True
            except grpc.RpcError as failure:
                try:
                    await patience.recover(failure)
                except LensworkError as problem:
                    # Unlike this call, a read waits for the delivery's first try, and gives the rows if that fails.
                    if problem.code != ErrorCode.RESULTS_DELIVERED or not self._job_id:
                        raise
            finally:
                stream.cancel()
        return False

    async def _completed_outputs(self, only_one: bool) -> list[str]:
        job = await status(self._transport, self._job_id, wait=math.inf)
        if job.error:
            raise job.error
        names = [step.name for step in job.steps if step.is_output_step]
        if not self._step:
            sent = {delivery.step for delivery in job.deliveries}
            returned = [name for name in names if not sent & {"", name}]
            # With nothing else to give, a read says where the rows went. No rows would look like an empty result.
            return names if only_one and not returned else returned
        # The server words the error for a name that is no output.
        return [name for name in names if name.lower() == self._step.lower()] or [self._step]

    def _output(self, name: str) -> Output:
        if name not in self._outputs:
            self._outputs[name] = Output(self._job_id, name, self._request.options.separator, self._read_id)
        return self._outputs[name]

    def _only(self, names: list[str]) -> str | None:
        if len(names) > 1:
            problem = f"the DSA `{self._request.options.dsa}` has the outputs {', '.join(f'`{n}`' for n in names)}"
            way_out = "name one as `step`, or call `run_all`"
            raise error(ErrorCode.MULTIPLE_OUTPUTS, f"{problem}; {way_out}", self._job_id or None)
        return names[0] if names else None

    @contextlib.asynccontextmanager
    async def _cancelling(self) -> AsyncIterator[None]:
        """Stop the job if its caller is interrupted, since nobody else has its id."""
        try:
            yield
        except (KeyboardInterrupt, asyncio.CancelledError):
            if self._job_id and not self._is_resumable and not self._transport.is_closed:
                patience = Patience(self._transport, _CANCEL_TIMEOUT, is_quiet=True)
                # RuntimeError says that the client has been closed meanwhile.
                with contextlib.suppress(LensworkError, RuntimeError):
                    await patience.call(self._transport.stubs.jobs.CancelJob, api.CancelJobRequest(job_id=self._job_id))
            raise
        except LensworkError as problem:
            problem.job_id = problem.job_id or self._job_id or None
            raise
