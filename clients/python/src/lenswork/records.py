"""The rows of one output: as the documented records of text, as typed rows, or as a table."""

from __future__ import annotations

import contextlib
import functools
import gc
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from ._chunks import ArrowChunk, Chunk
from ._extras import require
from ._values import Texts, from_texts, to_text
from .catalog import Field

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl
    import pyarrow as pa


class TransformedField(NamedTuple):
    """One field of one record."""

    name: str
    type: str
    value: str | None
    """The field's text, or `None` for NULL."""

    @property
    def is_null(self) -> bool:
        return self.value is None


class _Layout(NamedTuple):
    fields: tuple[Field, ...]
    positions: dict[str, int]
    separator: str


class TransformedRecord:
    """One row. Its `items` are text; `record["qty"]` and `record[0]` are typed values."""

    __slots__ = ("_layout", "_texts")

    def __init__(self, layout: _Layout, texts: Texts) -> None:
        self._layout = layout
        self._texts = texts

    @property
    def items(self) -> list[TransformedField]:
        return [TransformedField(*field, text) for field, text in zip(self._layout.fields, self._texts, strict=True)]

    @property
    def count(self) -> int:
        """The number of fields."""
        return len(self._texts)

    @property
    def tab_sep_result(self) -> str:
        """The fields joined by the job's separator. One that holds it or a line break is quoted; NULL is empty."""
        separator = self._layout.separator
        return separator.join([_quoted(text, separator) if text else "" for text in self._texts])

    def __getitem__(self, name_or_position: str | int) -> Any:
        position = name_or_position
        if isinstance(position, str):
            if position not in self._layout.positions:
                raise KeyError(f"there is no field {position!r}; the fields are {', '.join(self._layout.positions)}")
            position = self._layout.positions[position]
        return from_texts([self._texts[position]], *self._layout.fields[position])[0]

    def __iter__(self) -> Iterator[Any]:
        """The typed values, so that a record unpacks like a tuple and can be another job's input."""
        return map(self.__getitem__, range(self.count))

    def __len__(self) -> int:
        return self.count

    def __eq__(self, other: object) -> bool:
        return self.items == other.items if isinstance(other, TransformedRecord) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._texts)

    def __repr__(self) -> str:
        return f"TransformedRecord({', '.join(f'{field.name}={field.value!r}' for field in self.items)})"


class TransformedRecords:
    """The records of one output, or one batch of a streamed output. They are in memory, and need no server."""

    def __init__(self, job_id: int, fields: tuple[Field, ...], chunks: Sequence[Chunk], separator: str) -> None:
        self.job_id = job_id
        """0 if the DSA says `retention: none` and the job was not stored."""
        self.fields = fields
        """The name and type of each field, also when there are no records."""
        self.count = sum(chunk.count for chunk in chunks)
        """The number of records."""
        self._chunks = chunks
        self._layout = _Layout(fields, {field.name: at for at, field in enumerate(fields)}, separator or "\t")

    @functools.cached_property
    def items(self) -> Sequence[TransformedRecord]:
        """The records, in the server's order."""
        return list(self._records())

    def item(self, id: object) -> TransformedRecord:
        """The first record whose first field is `id`: exactly, or else ignoring case and outer spaces.

        A number means that id, never a position. Raises `KeyError` if there is no such record.
        """
        record = self.get(id)
        if record is None:
            raise KeyError(f"no record has the id {id!r}")
        return record

    def get(self, id: object) -> TransformedRecord | None:
        """Like `item`, but `None` if there is no such record."""
        text = to_text(id)
        if text is None:
            return None
        return self._by_id.get(text) or self._by_folded_id.get(_fold(text))

    def rows(self) -> list[tuple[Any, ...]]:
        """A tuple for each record, of `str`, `int`, `Decimal`, `date` and so on. NULL is `None`."""
        rows: list[tuple[Any, ...]] = []
        for chunk in self._chunks:
            with _collector_paused():
                rows += zip(*(chunk.values(at, field) for at, field in enumerate(self.fields)), strict=True)
        return rows

    def dicts(self) -> list[dict[str, Any]]:
        """Like `rows`, with the fields' names."""
        names = [field.name for field in self.fields]
        return [dict(zip(names, row, strict=True)) for row in self.rows()]

    def to_arrow(self) -> pa.Table:
        """The server's own columns, without a copy. Needs the extra `arrow`."""
        require("pyarrow")
        import pyarrow as pa

        tables = [chunk.table for chunk in self._chunks if isinstance(chunk, ArrowChunk)]
        if len(tables) < len(self._chunks):
            raise RuntimeError("pyarrow was installed after this program began; start the program again")
        return pa.concat_tables(tables) if tables else pa.table({})

    def to_pandas(self) -> pd.DataFrame:
        """A frame whose types hold NULL and lose no digit. Needs the extra `pandas`."""
        require("pandas")
        from ._pandas import to_pandas

        return to_pandas(self.to_arrow())

    def to_polars(self) -> pl.DataFrame:
        """A Polars frame. Needs the extra `polars`."""
        require("polars")
        import polars as pl

        return pl.DataFrame(self.to_arrow())

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object:
        """Lets any library that reads Arrow take the records, and `run` take them as input."""
        table: Any = self.to_arrow()
        return table.__arrow_c_stream__(requested_schema)

    def __iter__(self) -> Iterator[TransformedRecord]:
        return iter(self.items) if "items" in vars(self) else self._records()

    def __len__(self) -> int:
        return self.count

    def __contains__(self, id_or_record: object) -> bool:
        if isinstance(id_or_record, TransformedRecord):
            return id_or_record in self.items
        return self.get(id_or_record) is not None

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}: {kind}" for name, kind in self.fields)
        return f"<TransformedRecords of job {self.job_id}: {self.count} x ({fields})>"

    def _records(self) -> Iterator[TransformedRecord]:
        record = functools.partial(TransformedRecord, self._layout)
        for chunk in self._chunks:
            yield from map(record, zip(*map(chunk.texts, range(len(self.fields))), strict=True))

    @functools.cached_property
    def _by_id(self) -> dict[str, TransformedRecord]:
        index: dict[str, TransformedRecord] = {}
        for record in self.items:
            if (id := record._texts[0]) is not None:
                index.setdefault(id, record)
        return index

    @functools.cached_property
    def _by_folded_id(self) -> dict[str, TransformedRecord]:
        return {_fold(id): record for id, record in reversed(self._by_id.items())}


@contextlib.contextmanager
def _collector_paused() -> Iterator[None]:
    """One collection after a chunk's rows costs less than one after every few hundred."""
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def _fold(id: str) -> str:
    return id.strip().casefold()


def _quoted(text: str, separator: str) -> str:
    if separator in text or "\n" in text or "\r" in text:
        return '"' + text.replace('"', '""') + '"'
    return text
