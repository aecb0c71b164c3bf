"""Queries, loads and procedures on each database. The peers are the fastest bulk paths that Python has."""

import contextlib
import socket
import sqlite3
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import connectorx  # type: ignore[import-not-found,unused-ignore]
import polars as pl
import psycopg
import pymysql  # type: ignore[import-untyped]

import postgres
from features.cases import Case
from features.shapes import Table, scan, sink
from harness import HERE, child

# A tenth of the rows are new, and a tenth have changed.
OLDER = ["delete from target where id % 10 = 0", "update target set qty = qty + 1 where id % 10 = 1"]
SAVE = "s: {from: input, %s}, n: {from: input, after: s, filter: id < 0}"


class Database:
    def __init__(self, name: str, url: str, connect: Callable[[], Any]) -> None:
        self.name, self.url, self.connect = name, url, connect
        self.source: Table | None = None

    def execute(self, *statements: str) -> Any:
        """Gives the first value of the last statement."""
        with contextlib.closing(self.connect()) as connection:
            cursor = connection.cursor()
            for statement in statements:
                cursor.execute(statement)
            found = cursor.fetchone() if cursor.description else None
            connection.commit()
            return found and found[0]

    def create(self, name: str, table: Table, more: str = "") -> None:
        columns = ", ".join(
            f"{column} {'bigint' if kind == pl.Int64 else 'text'}" for column, kind in table.schema().items()
        )
        self.execute(f"drop table if exists {name}", f"create table {name} ({columns}{more})")

    def bulk_load(self, name: str, table: Table) -> None:
        with contextlib.closing(self.connect()) as connection:
            cursor, path = connection.cursor(), table.file()
            if self.name == "PostgreSQL":
                with cursor.copy(f"copy {name} from stdin (format csv, header, delimiter '\t', quote '\b')") as copy:
                    copy.write(path.read_bytes())
            elif self.name == "MariaDB":
                form = "character set utf8mb4 fields escaped by '' ignore 1 lines"
                cursor.execute(f"load data local infile '{path}' into table {name} {form}")
            else:
                rows = scan(path, table.schema()).collect()
                cursor.executemany(f"insert into {name} values ({', '.join('?' * rows.width)})", rows.iter_rows())
            connection.commit()

    def fill_source(self, table: Table) -> None:
        if self.source != table:
            self.create("source", table)
            self.bulk_load("source", table)
            self.source = table

    def fill_target(self, table: Table, is_history: bool = False) -> None:
        self.fill_source(table)
        history = ", valid_from timestamp null, valid_to timestamp null, is_current boolean"
        self.create("target", table, history if is_history else ", primary key (id)")
        versions = ", '2020-01-01 00:00:00', null, true" if is_history else ""
        index = ["create index versions on target (id)"] * is_history
        self.execute(f"insert into target select source.*{versions} from source", *OLDER, *index)

    def check(self, table: Table, where: str = "") -> None:
        if (
            self.execute(f"select sum(qty + id) from target {where}")
            != table.frame().select(pl.sum("qty") + pl.sum("id")).item()
        ):
            raise RuntimeError(f"{self.name} has wrong rows")

    def extract(self, _: Table, out: Path) -> None:
        url = self.url.replace("sqlite:", "sqlite://")
        sink(pl.DataFrame(connectorx.read_sql(url, "select * from source", return_type="arrow")).lazy(), out)

    def merge_by_hand(self, table: Table, _: Path) -> None:
        self.create("work", table)
        self.bulk_load("work", table)
        names = table.schema().names()[1:]
        if self.name == "MariaDB":
            ending = "on duplicate key update " + ", ".join(f"{name} = values({name})" for name in names)
        else:
            old, new = (", ".join(f"{side}.{name}" for name in names) for side in ("target", "excluded"))
            ending = f"on conflict (id) do update set ({', '.join(names)}) = ({new}) where ({old}) <> ({new})"
        self.execute(f"insert into target select * from work where true {ending}")

    def cases(self) -> list[Case]:
        def case(name: str, body: str, **more: Any) -> Case:
            return Case(f"{name}: {self.name}", SAVE % body, **{"check": self.check, **more}, is_slow=True)

        def load(template: str, **more: Any) -> Case:
            key = ", key: [id]" * (template in ("merge", "history"))
            return case(
                f"load {template}",
                f"load: {{connection: {self.name}, table: target, template: {template}{key}}}",
                **more,
            )

        def replace(table: Table, _: Path) -> None:
            self.execute("delete from target")
            self.bulk_load("target", table)

        empty, query = (
            partial(self.create, "target"),
            f"q: {{query: {{connection: {self.name}, sql: select * from source}}}}",
        )
        insert = "insert into target (id, kind, text, qty) values (:id, :kind, :text, :qty)"
        bulk = ("a bulk load", lambda table, _: self.bulk_load("target", table))
        by_hand = ("an upsert by hand", self.merge_by_hand)
        return [
            Case(
                f"query: {self.name}",
                query,
                ("ConnectorX", self.extract),
                takes_input=False,
                prepare=self.fill_source,
                is_slow=True,
            ),
            load("append", peer=bulk, prepare=empty),
            load("replace", peer=("a bulk load", replace), prepare=self.fill_target),
            load("merge", peer=by_hand, prepare=self.fill_target),
            load(
                "history",
                prepare=partial(self.fill_target, is_history=True),
                check=partial(self.check, where="where is_current"),
            ),
            case("procedure", f"procedure: [{{target: {{connection: {self.name}, sql: '{insert}'}}}}]", prepare=empty),
        ]


@contextlib.contextmanager
def started(folder: Path) -> Iterator[list[Database]]:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    maria = partial(pymysql.connect, host="127.0.0.1", port=port, user="root", local_infile=True, ssl_disabled=True)
    with postgres.database(1) as url, child(HERE.parent / "tests/mariadb", str(port)):
        Database("", "", maria).execute("create database bench", "set global sql_select_limit = default")
        yield [
            Database("PostgreSQL", url, partial(psycopg.connect, url)),
            Database("MariaDB", f"mysql://root@127.0.0.1:{port}/bench", partial(maria, database="bench")),
            Database("SQLite", f"sqlite:{folder / 'bench.db'}", partial(sqlite3.connect, folder / "bench.db")),
        ]
