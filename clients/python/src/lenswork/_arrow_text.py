"""Arrow columns as the text that the server gives them in records.

Results travel as Arrow if pyarrow is installed, and as records if not. This module makes the two alike, and a test
holds it to the server's spelling for every type.
"""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Iterable
from datetime import datetime, timedelta, timezone, tzinfo
from typing import Any

import pyarrow as pa

from ._values import Texts, number_text

_NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
_DAY = 86_400
# The calendar repeats after this long, which takes any year into the range that `datetime` has.
_400_YEARS = 146_097 * _DAY


def texts(column: pa.Array[Any]) -> Texts:
    kind: Any = column.type
    if pa.types.is_dictionary(kind):
        return texts(column.cast(kind.value_type))
    if pa.types.is_nested(kind):
        return _unless_null(column, _json(column))
    if pa.types.is_timestamp(kind) and kind.tz is None:
        return _each(_nanoseconds(column), lambda value: _timestamp(value, None).replace("T", " "))
    if pa.types.is_float32(kind):
        return _each(_floats(column), lambda value: number_text(value, range(-6, 13)))
    return _plain(column)


def _each(values: Iterable[Any], spell: Callable[[Any], str]) -> Texts:
    return [None if value is None else spell(value) for value in values]


def _plain(column: pa.Array[Any]) -> Texts:
    kind: Any = column.type
    if pa.types.is_integer(kind) or pa.types.is_boolean(kind):
        return column.cast(pa.string()).to_pylist()
    if pa.types.is_floating(kind):
        return _each(_floats(column), number_text)
    if pa.types.is_decimal(kind):
        return _each(column.to_pylist(), "{:f}".format)
    if pa.types.is_timestamp(kind):
        zone = kind.tz and pa.scalar(0, pa.timestamp("s", kind.tz)).as_py().tzinfo
        return _each(_nanoseconds(column), lambda value: _timestamp(value, zone))
    if pa.types.is_date(kind):
        part = slice(-len("T00:00:00") if pa.types.is_date32(kind) else None)
        return _each(_nanoseconds(column), lambda value: _timestamp(value, None)[part])
    if pa.types.is_time(kind):
        return _each(_nanoseconds(column), lambda value: _timestamp(value, None).partition("T")[2])
    if pa.types.is_duration(kind):
        return _each(_nanoseconds(column), _duration)
    if pa.types.is_interval(kind):
        return _each(column.to_pylist(), _interval)
    if "binary" in str(kind):
        return _each(column.to_pylist(), bytes.hex)
    return column.to_pylist()


def _floats(column: pa.Array[Any]) -> Iterable[float | None]:
    if pa.types.is_float64(column.type):
        return column.to_pylist()
    # By way of its own shortest text, so that a float32's 0.1 stays 0.1.
    return column.cast(pa.string()).cast(pa.float64()).to_pylist()


def _nanoseconds(column: pa.Array[Any]) -> Iterable[int | None]:
    kind: Any = column.type
    factor = _DAY * 10**9 if pa.types.is_date32(kind) else _NANOSECONDS[getattr(kind, "unit", "ms")]
    counts = column.view(pa.int32() if kind.bit_width == 32 else pa.int64()).to_pylist()
    return (None if count is None else count * factor for count in counts)


def _timestamp(nanoseconds: int, zone: tzinfo | None) -> str:
    seconds, fraction = divmod(nanoseconds, 10**9)
    cycles = 0 if -4 * _400_YEARS < seconds < 19 * _400_YEARS else seconds // _400_YEARS
    moment = (_EPOCH + timedelta(seconds=seconds - cycles * _400_YEARS)).astimezone(zone or timezone.utc)
    year, text = moment.year + 400 * cycles, moment.isoformat()
    digits = f"{fraction:09}".removesuffix("000").removesuffix("000")
    offset = text[19:].replace("+00:00", "Z") if zone else ""
    return format(year, "04" if 0 <= year <= 9999 else "+05") + text[4:19] + (f".{digits}" if fraction else "") + offset


def _seconds(nanoseconds: int) -> str:
    seconds, fraction = divmod(abs(nanoseconds), 10**9)
    return f"{seconds}.{fraction:09}"


def _duration(nanoseconds: int) -> str:
    sign = "-" if nanoseconds < 0 else ""
    return f"{sign}PT{_seconds(nanoseconds).rstrip('0').rstrip('.')}S" if nanoseconds else "P0D"


def _interval(value: tuple[int, int, int]) -> str:
    months, days, nanoseconds = value
    sign = "-" if nanoseconds < 0 else ""
    minutes, rest = divmod(abs(nanoseconds), 60 * 10**9)
    hours, minutes = divmod(minutes, 60)
    parts = {
        f"{months} mons": months,
        f"{days} days": days,
        f"{sign}{hours} hours": hours,
        f"{sign}{minutes} mins": minutes,
        f"{sign}{_seconds(rest)} secs": rest,
    }
    return " ".join(part for part, amount in parts.items() if amount) or "0 secs"


def _unless_null(column: pa.Array[Any], values: Iterable[str], null: Any = None) -> list[Any]:
    return [value if is_valid else null for value, is_valid in zip(values, column.is_valid().to_pylist(), strict=True)]


def _json(column: Any) -> list[str]:
    kind = column.type
    if pa.types.is_dictionary(kind):
        return _json(column.cast(kind.value_type))
    if pa.types.is_nested(kind):
        return _unless_null(column, _json_containers(column), "null")
    if pa.types.is_floating(kind):
        spelled = _each(_floats(column), _json_number)
    elif pa.types.is_integer(kind) or pa.types.is_boolean(kind) or pa.types.is_decimal(kind):
        spelled = _plain(column)
    else:
        spelled = _each(_plain(column), _json_text)
    return [text or "null" for text in spelled]


def _json_containers(column: Any) -> Iterable[str]:
    kind = column.type
    if pa.types.is_struct(kind):
        members = [
            [f"{_json_text(field.name)}:{value}" for value in _json(child)]
            for field, child in zip(kind, column.flatten(), strict=True)
        ]
        return ("{" + ",".join(member[row] for member in members) + "}" for row in range(len(column)))
    if pa.types.is_map(kind):
        brackets, items = "{}", list(map("{}:{}".format, _json(column.keys), _json(column.items)))
    else:
        column = column.cast(pa.large_list(kind.value_field))
        brackets, items = "[]", _json(column.values)
    ends = column.offsets.to_pylist()
    return (brackets[0] + ",".join(items[ends[row] : ends[row + 1]]) + brackets[1] for row in range(len(column)))


def _json_text(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _json_number(number: float) -> str:
    if not math.isfinite(number):
        return "null"
    text = number_text(number, range(-5, 10))
    return text if "." in text else text.replace("e", ".0e")
