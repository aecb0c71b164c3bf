"""The parts in which a result arrives: Arrow, or records of text. Both give the same texts and values."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, cast

from ._values import Texts, from_texts
from .catalog import Field
from .v1 import rows_pb2

if TYPE_CHECKING:
    import pyarrow as pa

# Arrow's names for the types whose Python values are just what their texts would give.
_DIRECT = ("string", "large_string", "int", "uint", "double", "bool", "date32")
_NUMBER_FORMATS: dict[str, Any] = {"int64": "q", "int32": "i", "double": "d"}


class RecordChunk:
    def __init__(self, records: Iterable[rows_pb2.Record]) -> None:
        rows: list[list[str | None]] = []
        for record in records:
            rows.append(list(record.fields))
            for position in record.nulls:
                rows[-1][position] = None
        self.count = len(rows)
        self._columns = list(zip(*rows, strict=True))

    def texts(self, position: int) -> Texts:
        return self._columns[position] if self.count else ()

    def values(self, position: int, field: Field) -> Sequence[Any]:
        return from_texts(self.texts(position), field.name, field.type)


class ArrowChunk:
    def __init__(self, stream: pa.Buffer) -> None:
        import pyarrow as pa

        self.table: pa.Table = pa.ipc.open_stream(stream).read_all()
        self.count = self.table.num_rows

    def texts(self, position: int) -> Texts:
        from ._arrow_text import texts

        return [text for part in self.table.column(position).chunks for text in texts(part)]

    def values(self, position: int, field: Field) -> Sequence[Any]:
        column: Any = self.table.column(position)
        kind = str(column.type)
        if kind in _NUMBER_FORMATS and column.num_chunks == 1 and self.count and not column.null_count:
            # Read in place, with no list in between.
            numbers = memoryview(column.chunk(0).buffers()[1]).cast("B")[: self.count * column.type.byte_width]
            return cast(Sequence[Any], numbers.cast(_NUMBER_FORMATS[kind]))
        if kind == "timestamp[us]" or kind.startswith(_DIRECT):
            # A year that Python lacks is reported below.
            with contextlib.suppress(OverflowError, ValueError):
                return cast(list[Any], column.to_pylist())
        return from_texts(self.texts(position), field.name, field.type)


Chunk = RecordChunk | ArrowChunk
