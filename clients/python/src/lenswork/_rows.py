"""Lines, sequences and mappings, cut into the parts of an upload."""

from __future__ import annotations

import itertools
import json
from collections.abc import Iterable, Iterator, Mapping, Set
from typing import Any

from ._extras import is_instance
from ._values import to_text
from .errors import LensworkError, invalid
from .v1.job_service_pb2 import AppendUploadRequest

Part = AppendUploadRequest
# Text is counted in characters, so a part of it can have four times as many bytes.
PART_BYTES = 1 << 20
# What a row or a field costs beyond its text.
_OVERHEAD = 3
_to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), allow_nan=False, default=to_text).encode


def row_parts(rows: Iterable[Any], has_locale: bool) -> Iterator[Part]:
    """The first row decides whether all are lines, mappings or sequences."""
    rest = iter(rows)
    first = list(itertools.islice(rest, 1))
    rows = itertools.chain(first, rest)
    if first and isinstance(first[0], str):
        return line_parts(rows)
    if first and isinstance(first[0], Mapping):
        return _mapping_parts(rows, has_locale)
    return _record_parts(rows, has_locale)


def line_parts(lines: Iterable[Any]) -> Iterator[Part]:
    part, size = Part(), 0
    add = part.lines.append
    for number, line in enumerate(lines, start=1):
        if not isinstance(line, str):
            raise _wrong_row(number, line, "a line of text")
        if size >= PART_BYTES:
            yield part
            part, size = Part(), 0
            add = part.lines.append
        try:
            add(line)
        except UnicodeError as cause:
            raise _not_unicode(number, cause) from None
        size += len(line) + _OVERHEAD
    yield part


def _record_parts(rows: Iterable[Any], has_locale: bool) -> Iterator[Part]:
    part, size = Part(), 0
    add = part.records.add
    for number, row in enumerate(rows, start=1):
        fields = row if type(row) in (tuple, list) else _fields(number, row)
        if size >= PART_BYTES:
            yield part
            part, size = Part(), 0
            add = part.records.add
        nulls = None
        try:
            # The quickest test that every field is text already.
            length = len("".join(fields))
        except TypeError:
            texts = [_spell_cell(value, number, at, has_locale) for at, value in enumerate(fields, start=1)]
            nulls = [at for at, text in enumerate(texts) if text is None]
            fields = [text or "" for text in texts]
            length = sum(map(len, fields))
        try:
            add(fields=fields, nulls=nulls)
        except UnicodeError as cause:
            raise _not_unicode(number, cause) from None
        size += length + _OVERHEAD * (len(fields) + 1)
    yield part


def _mapping_parts(rows: Iterable[Any], has_locale: bool) -> Iterator[Part]:
    """As a JSON Lines file, whose keys the server matches to the DSA's fields as it does any header."""
    lines = bytearray()
    for number, row in enumerate(rows, start=1):
        if not isinstance(row, Mapping):
            raise _wrong_row(number, row, "a mapping, as the first row is")
        if len(lines) >= PART_BYTES:
            yield Part(file=bytes(lines))
            lines.clear()
        texts = {str(key): _spell_cell(value, number, key, has_locale) for key, value in row.items()}
        try:
            lines += _to_json(texts).encode() + b"\n"
        except UnicodeError as cause:
            raise _not_unicode(number, cause) from None
    yield Part(file=bytes(lines))


def spell_column(values: Iterable[object], name: str, has_locale: bool) -> list[str | None]:
    return [_spell_cell(value, row, name, has_locale) for row, value in enumerate(values, start=1)]


def _spell_cell(value: object, row: int, field: object, has_locale: bool) -> str | None:
    try:
        # As the server spells a list or an object that arrives in Arrow.
        return _to_json(value) if isinstance(value, list | dict) else to_text(value, has_locale)
    except (TypeError, ValueError) as cause:
        raise invalid(f"row {row}, field {field!r}: {cause}") from None


def _fields(number: int, row: Any) -> list[Any]:
    is_sequence = isinstance(row, Iterable) or is_instance(row, "numpy", "void")
    if not is_sequence or isinstance(row, str | bytes | bytearray | Mapping | Set):
        raise _wrong_row(number, row, "a sequence of fields")
    return list(row)


def _wrong_row(number: int, row: object, wanted: str) -> LensworkError:
    return invalid(f"row {number} has the type {type(row).__name__}, and must be {wanted}")


def _not_unicode(number: int, cause: UnicodeError) -> LensworkError:
    return invalid(f"row {number} is not valid Unicode: {cause}")
