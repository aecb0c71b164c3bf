"""A project's lasting variables."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime, timezone

from .v1 import variable_service_pb2


@dataclass(frozen=True)
class Variable:
    """One value of a lasting variable, as it was when the server was asked."""

    name: str
    per: dict[str, str]
    """The value of each parameter in its `per`."""
    value: str | None
    """Its text, or `None` for NULL."""
    is_default: bool
    type: str
    description: str
    revision: int
    """Counts its changes; 0 if it was never set."""
    updated: datetime | None
    job_id: int | None
    """The job that set it, if one did."""
    set_by: str
    """That job's DSA and step, or the name of the token that set it by hand."""


def read_variable(variable: variable_service_pb2.Variable) -> Variable:
    return Variable(
        name=variable.name,
        per=dict(variable.per),
        value=variable.value if variable.HasField("value") else None,
        is_default=variable.is_default,
        type=variable.type,
        description=variable.description,
        revision=variable.revision,
        updated=variable.update_time.ToDatetime(timezone.utc) if variable.HasField("update_time") else None,
        job_id=variable.job_id or None,
        set_by=variable.set_by,
    )
