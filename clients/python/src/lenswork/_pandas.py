"""pandas frames to and from Arrow, with no value changed on the way."""

from __future__ import annotations

from typing import Any

import pandas as pd
import pyarrow as pa

from ._rows import spell_column
from .errors import invalid

# NumPy's own types have no NULL: integers would turn into floats, and booleans into objects.
_NULLABLE = {
    "bool": "boolean",
    "float": "Float32",
    "double": "Float64",
    **{f"int{bits}": f"Int{bits}" for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": f"UInt{bits}" for bits in (8, 16, 32, 64)},
}


def to_pandas(table: pa.Table) -> pd.DataFrame:
    def dtype(kind: pa.DataType) -> Any:
        if str(kind) in _NULLABLE:
            return pd.api.types.pandas_dtype(_NULLABLE[str(kind)])
        is_native = pa.types.is_timestamp(kind) or pa.types.is_duration(kind) or pa.types.is_string(kind)
        return None if is_native else pd.ArrowDtype(kind)

    return table.to_pandas(types_mapper=dtype)


def from_pandas(frame: pd.DataFrame, has_locale: bool) -> pa.Table:
    """A named index counts as a column."""
    levels = [at for at, name in enumerate(frame.index.names) if name is not None and name not in frame.columns]
    columns = [(frame.index.names[at], pd.Series(frame.index.get_level_values(at))) for at in levels]
    columns += frame.items()
    arrays = [_array(str(name), column, has_locale) for name, column in columns]
    return pa.Table.from_arrays(arrays, [str(name) for name, _ in columns])


def _array(name: str, column: pd.Series[Any], has_locale: bool) -> Any:
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes = pa.array(column.cat.codes, mask=column.isna().to_numpy())
        categories = pa.chunked_array([_array(name, pd.Series(column.cat.categories), has_locale)])
        return pa.DictionaryArray.from_arrays(codes, categories.combine_chunks())
    # Arrow holds these as the numbers behind them.
    if isinstance(column.dtype, pd.PeriodDtype | pd.IntervalDtype):
        column = column.astype("string")
    if isinstance(column.dtype, pd.SparseDtype):
        column = pd.Series(column.to_numpy())
    try:
        if column.dtype != object:
            return pa.array(column, from_pandas=True)
        # pyarrow would find one type for mixed objects, and so make 7 into 7.0 or cut the time off a date.
        if pd.api.types.infer_dtype(column) != "string":
            return pa.array(spell_column(column, name, has_locale), pa.large_string())
        return pa.array(column, pa.large_string(), from_pandas=True)
    except (pa.ArrowException, UnicodeError) as cause:
        raise invalid(f"the column `{name}` cannot be sent: {cause}") from None
