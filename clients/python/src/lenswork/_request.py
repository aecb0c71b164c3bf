"""A job as the caller asks for it, checked and put into the API's terms."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, TypedDict

from google.protobuf.timestamp_pb2 import Timestamp

from ._enums import from_word
from ._input import Data, Input, of_data
from ._values import to_text
from .errors import invalid
from .v1 import job_pb2


class RunOptions(TypedDict, total=False):
    """The keyword arguments of `run`, `run_all` and `stream`."""

    params: Mapping[str, object]
    """Values for the DSA's parameters."""
    query_params: Iterable[object]
    """Values for the question marks of the DSA's query, in place of data."""
    priority: str
    """Low, Medium (the default) or High."""
    description: str
    locale: str
    """Of the output."""
    input_locale: str
    """How numbers and dates are written in the input's text."""
    plan_time: datetime | None
    """What `Job.planTime` gives in the DSA. It needs a time zone."""
    separator: str
    """Splits lines and a file's rows, and joins `tab_sep_result`."""
    filter_data: bool
    """Drop control characters from the input."""
    encoding: str
    """Of a file that is not UTF-8."""
    sheet: str
    """Of a workbook."""
    request_id: str
    """Makes the call safe to repeat, even from another process: the same id gives the same job."""


@dataclass
class JobRequest:
    options: job_pb2.JobOptions
    input: Input | None = None
    """`None` for a DSA that takes no rows."""
    query_params: list[str] = field(default_factory=list)


def run_request(dsa: str, data: Data | None, given: RunOptions) -> JobRequest:
    for name in given.keys() - RunOptions.__optional_keys__:
        raise TypeError(f"there is no option {name!r}; the options are {', '.join(RunOptions.__annotations__)}")
    rest: dict[str, Any] = dict(given)
    query_params = query_texts(rest.pop("query_params", ()))
    encoding, sheet = rest.pop("encoding", ""), rest.pop("sheet", "")
    if query_params and data is not None:
        raise invalid("a job has data or `query_params`, not both")
    options = job_options(dsa, **rest)
    parts = None if data is None else of_data(data, bool(options.input_locale), encoding, sheet)
    return JobRequest(options, parts, query_params)


def job_options(
    dsa: str,
    *,
    priority: str = "Medium",
    params: Mapping[str, object] | None = None,
    request_id: str = "",
    description: str = "",
    locale: str = "",
    input_locale: str = "",
    plan_time: datetime | None = None,
    separator: str = "",
    filter_data: bool = False,
    email: str = "",
    ftp: str = "",
) -> job_pb2.JobOptions:
    return job_pb2.JobOptions(
        dsa=dsa,
        priority=from_word(job_pb2.Priority, priority, "priority"),
        params=param_texts(params),
        request_id=request_id or new_id(),
        description=description,
        locale=locale,
        input_locale=input_locale,
        plan_time=None if plan_time is None else _plan_time(plan_time),
        separator=separator,
        filter_data=filter_data,
        email=email,
        ftp=ftp,
    )


def param_texts(params: Mapping[str, object] | None) -> dict[str, str]:
    return {name: required_text(f"the parameter `{name}`", value) for name, value in (params or {}).items()}


def query_texts(values: Iterable[object]) -> list[str]:
    if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
        raise invalid(f"a query's parameters are a list of values, not of the type {type(values).__name__}")
    return [required_text(f"query parameter {number}", value) for number, value in enumerate(values, start=1)]


def new_id() -> str:
    return os.urandom(16).hex()


def required_text(subject: str, value: object) -> str:
    try:
        text = to_text(value)
    except (TypeError, ValueError) as cause:
        raise invalid(f"{subject}: {cause}") from None
    if text is None:
        raise invalid(f"{subject} is {value}, and cannot be NULL")
    return text


def _plan_time(time: object) -> Timestamp:
    if not isinstance(time, datetime) or time.utcoffset() is None:
        raise invalid(f"`plan_time` must be a datetime with a time zone, not {time!r}")
    stamp = Timestamp()
    stamp.FromDatetime(time)
    return stamp
