"""Follows a job and reads its outputs. A read that breaks resumes at its row, so none is lost or doubled."""

from __future__ import annotations

import operator
import time
from collections.abc import AsyncGenerator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import grpc

from . import _wire
from ._chunks import ArrowChunk, Chunk, RecordChunk
from ._retry import Patience
from ._transport import Transport
from .catalog import Field, read_fields
from .errors import error, invalid
from .records import TransformedRecords
from .status import JobStatus, read_status
from .v1 import job_service_pb2 as api
from .v1 import rows_pb2
from .v1.error_codes import ErrorCode
from .v1.review_service_pb2 import ExportExamplesRequest, ExportExamplesResponse

if TYPE_CHECKING:
    import pyarrow as pa

# Under the 20 or 30 seconds after which proxies end a quiet call.
_LONGEST_POLL = 10


def checked_id(job_id: Any) -> int:
    if isinstance(job_id, bool) or not hasattr(job_id, "__index__") or not 0 <= job_id < 2**63:
        raise invalid(f"{job_id!r} is not a job's id")
    return operator.index(job_id)


async def status(transport: Transport, job_id: int, wait: float = 0) -> JobStatus:
    """The job as soon as it has ended, or as it is after `wait` seconds."""
    request, end = api.GetJobRequest(job_id=checked_id(job_id)), time.monotonic() + wait
    while True:
        poll = min(max(end - time.monotonic(), 0), _LONGEST_POLL)
        request.wait.FromMilliseconds(int(1000 * poll))
        job = read_status((await Patience(transport).call(transport.stubs.jobs.GetJob, request, poll)).job)
        if job.is_done or poll < _LONGEST_POLL:
            return job


@dataclass
class Output:
    """One output, and how far it has been read."""

    job_id: int
    step: str | None
    separator: str
    read_id: str
    wait: bool = True
    again: bool = False
    fields: tuple[Field, ...] = ()
    offset: int = 0
    chunks: list[Chunk] = field(default_factory=list)

    def take(self, message: rows_pb2.ResultChunk, arrow: pa.Buffer | None) -> Chunk | None:
        """Decode the next chunk, unless it is a heartbeat or only repeats the schema."""
        is_first = not self.fields
        if not (arrow or message.records or message.schema):
            return None
        if message.offset != self.offset:
            problem = f"the server sent row {message.offset} of job {self.job_id} where row {self.offset} was due"
            raise error(ErrorCode.INTERNAL, problem, self.job_id)
        chunk = ArrowChunk(arrow) if arrow else RecordChunk(message.records)
        self.fields = self.fields or read_fields(message.schema)
        self.offset += chunk.count
        return chunk if chunk.count or is_first else None

    def records(self, chunks: list[Chunk]) -> TransformedRecords:
        return TransformedRecords(self.job_id, self.fields, chunks, self.separator)


async def read_all(transport: Transport, output: Output) -> TransformedRecords:
    """Add the rest of `output` to the chunks that it has."""
    async for batch in read_batches(transport, output):
        output.chunks += batch._chunks
    return output.records(output.chunks)


async def read_batches(transport: Transport, output: Output) -> AsyncGenerator[TransformedRecords, None]:
    """At least one batch, if none was read before."""
    patience = Patience(transport)
    reply_kind: Any = api.GetResultStepDataResponse if output.step else api.GetResultDataResponse
    while True:
        stream = transport.open(_request(output))
        try:
            while (message := await stream.read()) is not None:
                reply, arrow = _wire.parse(reply_kind, message)
                chunk = output.take(reply.chunk, arrow)
                if chunk or not reply.chunk.schema:
                    patience.note_progress()
                if chunk:
                    yield output.records([chunk])
            return
        except grpc.RpcError as failure:
            await patience.recover(failure)
        finally:
            stream.cancel()


async def read_examples(transport: Transport, job_id: int, step: str) -> TransformedRecords:
    """A broken read begins again, since decisions may have changed the rows."""
    request, patience = ExportExamplesRequest(job_id=job_id, step=step, encoding=_wire.encoding()), Patience(transport)
    while True:
        output, stream = Output(job_id, step, separator="", read_id=""), transport.open(request)
        try:
            while (message := await stream.read()) is not None:
                reply, arrow = _wire.parse(ExportExamplesResponse, message)
                if chunk := output.take(reply.chunk, arrow):
                    output.chunks.append(chunk)
            return output.records(output.chunks)
        except grpc.RpcError as failure:
            await patience.recover(failure)
        finally:
            stream.cancel()


def _request(output: Output) -> api.GetResultDataRequest | api.GetResultStepDataRequest:
    shared: dict[str, Any] = {
        "job_id": output.job_id,
        "wait": output.wait,
        "offset": output.offset,
        "again": output.again,
        "encoding": _wire.encoding(),
        "read_id": output.read_id,
    }
    if output.step:
        return api.GetResultStepDataRequest(step=output.step, **shared)
    return api.GetResultDataRequest(**shared)
