"""The API's enums as plain words: PRIORITY_HIGH is "high"."""

import functools
from typing import Any

from .errors import invalid


@functools.cache
def _words(enum: Any) -> dict[int, str]:
    prefix = enum.Name(0).removesuffix("UNSPECIFIED")
    return {number: name.removeprefix(prefix).lower() for name, number in enum.items() if number}


def to_word(enum: Any, number: int) -> Any:
    """A newer server may have values that this client lacks. They are "unknown"."""
    return _words(enum).get(number, "unknown")


def from_word(enum: Any, word: str, subject: str) -> Any:
    numbers = {known: number for number, known in _words(enum).items()}
    if not isinstance(word, str) or word.lower() not in numbers:
        raise invalid(f"{word!r} is not a {subject}; the choices are {', '.join(numbers)}")
    return numbers[word.lower()]
