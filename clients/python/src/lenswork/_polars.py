"""Polars frames to Arrow, with no value changed on the way."""

from __future__ import annotations

from typing import Any

import polars as pl
import pyarrow as pa

from ._rows import spell_column


def from_polars(frame: pl.DataFrame | pl.LazyFrame, has_locale: bool) -> pa.Table:
    columns = frame.collect() if isinstance(frame, pl.LazyFrame) else frame
    return pa.Table.from_arrays([_array(column, has_locale) for column in columns], columns.columns)


def _array(column: pl.Series, has_locale: bool) -> Any:
    # Polars would hand over the objects' addresses.
    if column.dtype == pl.Object:
        return pa.array(spell_column(column, column.name, has_locale), pa.large_string())
    # Arrow has no such integers.
    if str(column.dtype) in ("Int128", "UInt128"):
        column = column.cast(pl.String)
    return column.to_arrow()
