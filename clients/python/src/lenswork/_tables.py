"""Arrow data cut into whole IPC streams, each the size of one part of an upload."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ._rows import PART_BYTES, Part
from .errors import invalid

# Bounds what a categorical of long texts swells to.
_ROWS_AT_ONCE = 16_384


def table_parts(table: Any) -> Iterator[Part]:
    """`table` is anything with `__arrow_c_stream__`. One without rows still gives a part, for its columns."""
    try:
        reader = pa.RecordBatchReader.from_stream(table)
    except pa.ArrowException as cause:
        raise invalid(f"a {type(table).__name__} is not a table of named columns: {cause}") from None
    no_rows = [pa.nulls(0, field.type) for field in reader.schema]
    batches = [_plain(pa.RecordBatch.from_arrays(no_rows, reader.schema.names))]
    size = 0
    for batch in _small_batches(reader):
        if size and size + batch.nbytes > PART_BYTES:
            yield _part(batches)
            batches, size = [], 0
        batches.append(batch)
        size += batch.nbytes
    yield _part(batches)


def _small_batches(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        for start in range(0, batch.num_rows, _ROWS_AT_ONCE):
            yield from _halves(_plain(batch.slice(start, _ROWS_AT_ONCE)))


def _halves(batch: pa.RecordBatch) -> Iterator[pa.RecordBatch]:
    if batch.nbytes <= PART_BYTES or batch.num_rows == 1:
        yield batch
    else:
        yield from _halves(batch.slice(0, batch.num_rows // 2))
        yield from _halves(batch.slice(batch.num_rows // 2))


def _plain(batch: pa.RecordBatch) -> pa.RecordBatch:
    return pa.RecordBatch.from_arrays([_plain_column(column) for column in batch.columns], batch.schema.names)


def _plain_column(column: Any) -> Any:
    """A slice of a dictionary or of views would be sent with all that it points into."""
    if pa.types.is_dictionary(column.type):
        return _plain_column(column.dictionary).take(column.indices)
    if pa.types.is_string_view(column.type):
        return column.cast(pa.large_string())
    if pa.types.is_binary_view(column.type):
        return column.cast(pa.large_binary())
    if isinstance(column.type, pa.UuidType):
        return pa.array([value and str(value) for value in column.to_pylist()], pa.string())
    if pa.types.is_float16(column.type):
        return _plain_column(column.cast(pa.float32()))
    if pa.types.is_floating(column.type):
        return pc.if_else(pc.is_nan(column), None, column)
    return column


def _part(batches: list[pa.RecordBatch]) -> Part:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, batches[0].schema) as writer:
        for batch in batches:
            writer.write_batch(batch)
    return Part(arrow=sink.getvalue().to_pybytes())
