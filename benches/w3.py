"""W3: 2,000,000 result rows into Python, from Lenswork, Arrow Flight and PostgreSQL, turn by turn. All are checked."""

import contextlib
import gc
import shutil
import statistics
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import adbc_driver_postgresql.dbapi as adbc  # type: ignore[import-untyped]
import psycopg
import pyarrow as pa
from pyarrow import flight

from harness import HERE, child, serve, target
from lenswork import Job, TransformServer
from postgres import database

ROWS = 2_000_000
REPEATS = 7
QUERY = "select * from source"
COLUMNS = "id, description, quantity, price"
BATCH_ROWS = 10_000

# Gives a result in one part or several: tables, or lists of rows.
Reader = Callable[[], Iterable[Any]]


def is_right(parts: list[Any], expected: pa.Table) -> bool:
    if isinstance(parts[0], pa.Table):
        return bool(pa.concat_tables(parts).equals(expected))
    rows = (zip(*(column.to_pylist() for column in batch.columns), strict=True) for batch in expected.to_batches())
    return all(a == b for a, b in zip(chain.from_iterable(parts), chain.from_iterable(rows), strict=True))


def measure(readers: dict[str, Reader], expected: pa.Table) -> dict[str, float]:
    """Each reader's median. Its first run, which warms up, has every value checked; the timed ones are counted."""
    for name, read in readers.items():
        if not is_right(list(read()), expected):
            raise RuntimeError(f"{name} gave a wrong result")
    seconds = defaultdict(list)
    for _ in range(REPEATS):
        for name, read in readers.items():
            gc.collect()
            start, count = time.perf_counter(), 0
            for part in read():
                count += len(part)
            seconds[name].append(time.perf_counter() - start)
            # Freeing a whole result is no part of reading it.
            del part
            if count != ROWS:
                raise RuntimeError(f"{name} gave {count} rows")
    return {name: statistics.median(times) for name, times in seconds.items()}


def main(work: Path) -> None:
    project, saved = work / "w3", work / "w3.arrows"
    shutil.copytree(HERE / "project/dsas", project / "dsas", dirs_exist_ok=True)
    with contextlib.ExitStack() as stack:
        start = stack.enter_context
        url = start(database(ROWS, COLUMNS))
        arrow_db, row_db = start(adbc.connect(url)), start(psycopg.connect(url, autocommit=True))

        def adbc_table() -> Any:
            with arrow_db.cursor() as cursor:
                cursor.execute(QUERY)
                return cursor.fetch_arrow_table()

        source = adbc_table()
        if source.num_rows != ROWS:
            raise RuntimeError(f"the table has {source.num_rows} rows")
        with pa.ipc.new_stream(str(saved), source.schema) as writer:
            writer.write_table(source)
        port = start(child(sys.executable, HERE / "w3_flight.py", saved))
        saved.unlink()
        from_memory = start(flight.connect(f"grpc://127.0.0.1:{port}"))
        server = start(serve(project))
        job = Job(start(TransformServer(server.address)))
        job_id = job.start("Medium", "W3", "stream", source)

        def psycopg_batches() -> Iterator[list[Any]]:
            rows = row_db.cursor(binary=True).stream(QUERY, size=BATCH_ROWS)
            return iter(lambda: list(islice(rows, BATCH_ROWS)), [])

        readers: dict[str, Reader] = {
            "arrow": lambda: [job.get_result_data(job_id, again=True).to_arrow()],
            "Arrow Flight from memory": lambda: [from_memory.do_get(flight.Ticket(b"")).read_all()],
            "ADBC": lambda: [adbc_table()],
            "list": lambda: [job.get_result_data(job_id, again=True).rows()],
            "batches": lambda: (batch.rows() for batch in job.stream_results(job_id, again=True)),
            "psycopg `fetchall`": lambda: [row_db.cursor(binary=True).execute(QUERY).fetchall()],
            "psycopg `stream`": psycopg_batches,
        }
        seconds, peak_mb = measure(readers, source), server.peak_mb()

    def row(label: str, ours: str, peer: str, bound: float | None) -> None:
        own, other = (f"{ROWS / seconds[name] / 1e6:.1f}M rows/s" for name in (ours, peer))
        target(f"W3: {label}", own, f"{peer}, {other}", seconds[peer] / seconds[ours], bound, peak_mb)

    row("as Arrow", "arrow", "Arrow Flight from memory", 0.8)
    row("as Arrow", "arrow", "ADBC", 2)
    row("as Python rows, in one list", "list", "psycopg `fetchall`", 2)
    row("as Python rows, batch by batch", "batches", "psycopg `fetchall`", 2)
    row("as Python rows, batch by batch", "batches", "psycopg `stream`", None)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
