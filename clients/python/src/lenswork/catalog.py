"""What a server can run."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from ._enums import to_word
from .v1 import catalog_service_pb2, rows_pb2

InputKind = Literal["none", "rows", "query"]


class Field(NamedTuple):
    """A column of an input or a result."""

    name: str
    type: str
    """As a DSA writes it, such as `text` or `decimal(10,2)`. Empty if it is known only when the job runs."""


@dataclass(frozen=True)
class Param:
    """A parameter of a DSA."""

    name: str
    type: str
    description: str
    default: str | None
    """`None` if the parameter is required."""
    one_of: tuple[str, ...]
    """If not empty, the only values that a caller may send."""


@dataclass(frozen=True)
class Dsa:
    """A named pipeline."""

    name: str
    description: str
    version: str
    input_kind: InputKind
    input_fields: tuple[Field, ...]
    query_param_count: int
    params: tuple[Param, ...]
    outputs: dict[str, tuple[Field, ...]]
    """The fields of each output step, by its name."""
    db_connections: tuple[str, ...]


def read_fields(fields: Iterable[rows_pb2.Field]) -> tuple[Field, ...]:
    return tuple(Field(field.name, field.type) for field in fields)


def read_dsa(dsa: catalog_service_pb2.Dsa) -> Dsa:
    return Dsa(
        name=dsa.name,
        description=dsa.description,
        version=dsa.version,
        input_kind=to_word(catalog_service_pb2.InputKind, dsa.input_kind),
        input_fields=read_fields(dsa.input_fields),
        query_param_count=dsa.query_param_count,
        params=tuple(map(_read_param, dsa.params)),
        outputs={output.name: read_fields(output.fields) for output in dsa.outputs},
        db_connections=tuple(dsa.connections),
    )


def _read_param(param: catalog_service_pb2.Param) -> Param:
    default = param.default_value if param.HasField("default_value") else None
    return Param(param.name, param.type, param.description, default, tuple(param.one_of))
