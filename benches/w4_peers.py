"""A peer of W4 writes the table to Parquet, and prints its seconds without imports. Ours must have the same rows."""

import sys
from pathlib import Path
from typing import Any

import adbc_driver_postgresql.dbapi as adbc  # type: ignore[import-untyped]
import connectorx  # type: ignore[import-not-found,unused-ignore]
from pyarrow import parquet

from harness import stopwatch

QUERY = "select * from source"


def read(peer: str, url: str) -> Any:
    if peer == "ConnectorX":
        return connectorx.read_sql(url, QUERY, return_type="arrow")
    with adbc.connect(url) as connection, connection.cursor() as cursor:
        cursor.execute(QUERY)
        return cursor.fetch_arrow_table()


def main(peer: str, url: str, ours: Path) -> None:
    theirs = ours.with_suffix(".peer")
    print(stopwatch(lambda: parquet.write_table(read(peer, url), theirs)))
    expected, given = (parquet.read_table(file).sort_by("id") for file in (theirs, ours))
    theirs.unlink()
    if not expected.cast(given.schema).equals(given):
        raise RuntimeError(f"{peer} has other rows")


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
