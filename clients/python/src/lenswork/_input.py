"""Whatever a caller gives as input, as parts that can be gone through again for a retry."""

from __future__ import annotations

import io
import os
import struct
import tempfile
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from typing import IO, Any, Protocol, TypeAlias

from . import _extras
from ._extras import is_instance, require
from ._rows import PART_BYTES, Part, line_parts, row_parts
from .errors import invalid
from .records import TransformedRecords
from .v1.rows_pb2 import FileOptions

_SPOOLED_IN_MEMORY = 16 << 20
_LENGTH = struct.Struct("<Q")


class _ArrowTable(Protocol):
    def __arrow_c_stream__(self) -> object: ...


Data: TypeAlias = str | os.PathLike[str] | bytes | IO[bytes] | _ArrowTable | Iterable[Any]
"""A file's path, its bytes or the open file; a pandas, Polars or Arrow table; or rows."""
Cutter = Callable[[], Iterator[Part]]


class Input:
    """Input of at least one part. What can be read only once is kept in a temporary file as it goes by."""

    def __init__(self, cut: Cutter, *, is_repeatable: bool, file_options: FileOptions | None = None) -> None:
        self.file_options = file_options
        self._cut = cut
        self._unread = None if is_repeatable else cut()
        self._spool: IO[bytes] | None = None

    def parts(self) -> Generator[Part, None, None]:
        """All parts from the first on. Only the final one has `last` set."""
        parts = self._cut() if self._unread is None else self._replay(self._unread)
        part = next(parts)
        for following in parts:
            yield part
            part = following
        part.last = True
        yield part

    def close(self) -> None:
        if self._spool:
            self._spool.close()

    def _replay(self, unread: Iterator[Part]) -> Iterator[Part]:
        self._spool = spool = self._spool or tempfile.SpooledTemporaryFile(_SPOOLED_IN_MEMORY)  # noqa: SIM115
        spool.seek(0)
        while header := spool.read(_LENGTH.size):
            yield Part.FromString(spool.read(*_LENGTH.unpack(header)))
        for part in unread:
            encoded = part.SerializeToString()
            spool.write(_LENGTH.pack(len(encoded)) + encoded)
            yield part


def of_lines(lines: Iterable[str]) -> Input:
    _require_rows(lines, "lines are a list or another iterable of text")
    return Input(lambda: line_parts(lines), is_repeatable=isinstance(lines, list | tuple))


def of_data(data: Any, has_locale: bool, encoding: str, sheet: str) -> Input:
    options = FileOptions(encoding=encoding, sheet=sheet)
    if isinstance(data, str | os.PathLike):
        # A pipe has a path too.
        return Input(lambda: _path_parts(data), is_repeatable=os.path.isfile(data), file_options=options)
    if isinstance(data, bytes):
        return Input(lambda: _file_parts(io.BytesIO(data)), is_repeatable=True, file_options=options)
    if callable(getattr(data, "read", None)):
        return Input(lambda: _file_parts(data), is_repeatable=False, file_options=options)
    if encoding or sheet:
        raise invalid("`encoding` and `sheet` are for a file, and this input is none")
    if isinstance(data, TransformedRecords) and not _extras.has_arrow():
        data = data.dicts()
    if table := _as_table(data, has_locale):
        return table
    _require_rows(data, "the input is a list or another iterable of rows, a table, or a file")
    return Input(lambda: row_parts(data, has_locale), is_repeatable=isinstance(data, list | tuple))


def _require_rows(rows: object, wanted: str) -> None:
    is_frame = is_instance(rows, "pandas", "DataFrame")
    if is_frame or isinstance(rows, str | bytes | Mapping) or not isinstance(rows, Iterable):
        raise invalid(f"{wanted}, not of the type {type(rows).__name__}")


def _as_table(data: Any, has_locale: bool) -> Input | None:
    if is_instance(data, "pandas", "DataFrame"):
        require("pandas")
        from ._pandas import from_pandas

        data = from_pandas(data, has_locale)
    elif is_instance(data, "polars", "DataFrame", "LazyFrame"):
        require("polars")
        from ._polars import from_polars

        data = from_polars(data, has_locale)
    elif not hasattr(data, "__arrow_c_stream__"):
        return None
    require("pyarrow")
    from ._tables import table_parts

    return Input(lambda: table_parts(data), is_repeatable=is_instance(data, "pyarrow", "Table", "RecordBatch"))


def _path_parts(path: str | os.PathLike[str]) -> Iterator[Part]:
    with open(path, "rb") as file:
        yield from _file_parts(file)


def _file_parts(file: IO[Any]) -> Iterator[Part]:
    """The bytes go as they are: the server finds their format."""
    block = file.read(PART_BYTES)
    if isinstance(block, str):
        raise invalid("the file is open as text; open it with the mode 'rb', or give its path")
    if not block:
        raise invalid("the file is empty; it needs a header row at least")
    while block:
        yield Part(file=block)
        block = file.read(PART_BYTES)
