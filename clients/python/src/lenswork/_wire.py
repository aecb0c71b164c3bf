"""Takes the Arrow stream out of a result message before protobuf parses the rest.

Protobuf would copy it twice, into memory that is new each time. Most streams can stay where they are.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, TypeVar

from . import _extras
from .v1 import job_service_pb2 as api
from .v1 import rows_pb2
from .v1.review_service_pb2 import ExportExamplesResponse

if TYPE_CHECKING:
    import pyarrow as pa

Reply = TypeVar(
    "Reply", api.RunJobResponse, api.GetResultDataResponse, api.GetResultStepDataResponse, ExportExamplesResponse
)

# Wire types, the low three bits of a tag. Any other is a varint.
_SIZED = 2
_FIXED_SIZES = {1: 8, 5: 4}


def encoding() -> rows_pb2.Encoding.ValueType:
    return rows_pb2.ENCODING_ARROW if _extras.has_arrow() else rows_pb2.ENCODING_RECORDS


def parse(kind: type[Reply], message: bytes) -> tuple[Reply, pa.Buffer | None]:
    """The reply without its chunk's `arrow`, and that if it has one."""
    if encoding() != rows_pb2.ENCODING_ARROW:
        return kind.FromString(message), None
    chunk, outer = _take_field(memoryview(message), kind.CHUNK_FIELD_NUMBER)
    arrow, inner = _take_field(chunk, rows_pb2.ResultChunk.ARROW_FIELD_NUMBER)
    reply = kind.FromString(outer)
    reply.chunk.MergeFromString(inner)
    return reply, _aligned(arrow) if arrow else None


def _aligned(data: memoryview) -> pa.Buffer:
    """Arrow needs a multiple of 8, and so many bytes stand before the stream in a chunk of the usual size."""
    import pyarrow as pa

    if (in_place := pa.py_buffer(data)).address % 8 == 0:
        return in_place
    buffer = pa.allocate_buffer(len(data))
    memoryview(buffer).cast("B")[:] = data
    return buffer


def _take_field(message: memoryview, number: int) -> tuple[memoryview, bytes]:
    """The content of the field `number`, and the message without that field."""
    end = 0
    while end < len(message):
        start = end
        tag, end = _varint(message, end)
        if tag & 7 in _FIXED_SIZES:
            end += _FIXED_SIZES[tag & 7]
            continue
        size, end = _varint(message, end)
        if tag == number << 3 | _SIZED:
            return message[end : end + size], b"".join([message[:start], message[end + size :]])
        if tag & 7 == _SIZED:
            end += size
    return message[:0], bytes(message)


def _varint(message: memoryview, at: int) -> tuple[int, int]:
    """The number at `at`, and where it ends."""
    value = shift = 0
    while message[at] & 0x80:
        value |= (message[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
    return value | message[at] << shift, at + 1
