"""A PostgreSQL with its default durability, buffers that hold the rows, and a table `source`."""

import contextlib
import socket
from collections.abc import Iterator
from pathlib import Path

import psycopg

from harness import HERE, child

SETTINGS = "-c shared_buffers=1GB -c max_wal_size=8GB -c autovacuum=off"
ROWS = """
    select i::int8 as id, 'RESISTOR 10KOHM 1% 0603 SMD ' || md5(i::text) as description, i % 500 as quantity,
        (i % 250000)::float8 / 100 as price, i % 3 = 0 as active, timestamp '2024-01-01' + i * interval '1s' as updated
    from generate_series(1, {}) i"""


@contextlib.contextmanager
def database(rows: int, columns: str = "*") -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    with child(HERE.parent / "tests/postgres", str(port), SETTINGS):
        url = f"postgresql://admin@127.0.0.1:{port}/postgres?sslmode=disable"
        execute(url, f"create table source as select {columns} from ({ROWS.format(rows)}) rows")
        execute(url, "vacuum (freeze, analyze) source", "checkpoint")
        yield url


def execute(url: str, *statements: str) -> None:
    with psycopg.connect(url, autocommit=True) as connection:
        for statement in statements:
            connection.execute(statement.encode())


def require_equal(url: str, first: str, second: str) -> None:
    """Of two tables or subqueries."""
    digest = "select count(*), sum(hashtextextended(t::text, 0)) from {} t"
    with psycopg.connect(url) as connection:
        digests = [connection.execute(digest.format(rows).encode()).fetchone() for rows in (first, second)]
    if digests[0] != digests[1]:
        raise RuntimeError(f"{first} and {second} differ: {digests}")


def project(work: Path, url: str, dsas: dict[str, str]) -> Path:
    """One that has the database as `db`."""
    folder = work / "database"
    (folder / "dsas").mkdir(parents=True, exist_ok=True)
    (folder / "lenswork.yaml").write_text(f"connections: {{db: {{url: '{url}'}}}}")
    for name, text in dsas.items():
        (folder / f"dsas/{name}.yaml").write_text(text)
    return folder
