"""Python values to and from text, as the server spells them."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Callable, Sequence
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any
from uuid import UUID

from ._extras import is_instance
from .errors import invalid

Texts = Sequence[str | None]

_LIKE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


def to_text(value: Any, has_locale: bool = False) -> str | None:
    """`value` as the server reads it, or `None` for NULL. `has_locale` is whether the job has an input locale."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int):
        return int.__repr__(value)
    if isinstance(value, float | Decimal):
        if math.isnan(value):
            return None
        text = format(value, "f") if isinstance(value, Decimal) else number_text(float(value))
        # In German, 1.234 is a thousand and more. With a fourth place, no locale can take it so.
        return text + "0" if has_locale and _LIKE_THOUSANDS.fullmatch(text) else text
    if is_instance(value, "pandas.api.typing", "NAType", "NaTType"):
        return None
    if isinstance(value, date | time | UUID):
        return str(value)
    if is_instance(value, "numpy", "generic"):
        return _numpy_to_text(value, has_locale)
    raise TypeError(f"a value of the type {type(value).__name__} cannot be sent; make it text, a number or a date")


def _numpy_to_text(value: Any, has_locale: bool) -> str | None:
    match value.dtype.kind:
        case "M":
            return None if str(value) == "NaT" else str(value)
        case "f":
            # `item` would give a float32's 0.1 as 0.10000000149011612.
            return to_text(float(str(value)), has_locale)
        case "b" | "i" | "u":
            return to_text(value.item())
    raise TypeError(f"a value of the type {type(value).__name__} cannot be sent")


def number_text(number: float, plain: range = range(-5, 16)) -> str:
    """The shortest text that reads back as `number`. It has an exponent if its power of ten is not in `plain`."""
    text = repr(number)
    if not math.isfinite(number):
        return "NaN" if text == "nan" else text
    if 1e-4 <= abs(number) < 1e9 or not number:
        return text
    digits = Decimal(text)
    if digits.adjusted() in plain:
        text = format(digits, "f")
        return text if "." in text else text + ".0"
    mantissa, exponent = format(digits, "e").split("e")
    return f"{mantissa.rstrip('0').rstrip('.') if '.' in mantissa else mantissa}e{int(exponent)}"


def _microseconds_at_most(text: str) -> str:
    if re.search(r"\.\d{7}", text):
        raise ValueError("it has nanoseconds")
    return text.replace("Z", "+00:00")


_READERS: dict[str, Callable[[str], Any]] = {
    "integer": int,
    "number": float,
    "decimal": Decimal,
    "boolean": "true".__eq__,
    "date": lambda text: date.fromisoformat(text.removesuffix("T00:00:00")),
    "timestamp": lambda text: datetime.fromisoformat(_microseconds_at_most(text)),
    "time": lambda text: time.fromisoformat(_microseconds_at_most(text)),
    "binary": bytes.fromhex,
    "list": json.loads,
    "object": json.loads,
}


def from_texts(texts: Texts, name: str, type_name: str) -> Sequence[Any]:
    """The values of the field `name`, in the Python type that goes with `type_name`."""
    read = _READERS.get(type_name.partition("(")[0])
    if read is None:
        return texts
    values = []
    for text in texts:
        try:
            values.append(None if text is None else read(text))
        except ValueError as cause:
            way_out = "take it from the field's `value`, which is text, or from `to_arrow()`"
            raise invalid(f"field `{name}`: Python cannot hold the {type_name} {text} ({cause}); {way_out}") from None
    return values
