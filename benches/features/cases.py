"""The file formats and the steps that need no other server, each with the same work in Polars."""

import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from features.shapes import Table, scan, sink

Frames = Callable[[pl.LazyFrame], pl.LazyFrame]
text, kind, qty = pl.col("text"), pl.col("kind"), pl.col("qty")


@dataclass(frozen=True)
class Case:
    name: str
    # Between the input and the output `out`. $FIELDS stands for the table's fields, and $FILE for its file.
    steps: str = ""
    # The peer's name, and its work on a table, which may write the file that Lenswork must give too.
    peer: tuple[str, Callable[[Table, Path], object]] | None = None
    takes_input: bool = True
    reads: str = "tsv"
    writes: str = "tsv"
    # Whether it declares only the columns that every shape has, as a user would who needs no others.
    is_narrow: bool = False
    # More would only take long, or pass a limit of the format.
    most_cells: int = 10**9
    # Whether it is so slow that only the first shape has a million rows.
    is_slow: bool = False
    # Runs before each run of either side, and is not timed.
    prepare: Callable[[Table], object] = lambda _: None
    check: Callable[[Table], object] = lambda _: None


def polars(work: Frames = lambda rows: rows, reads: str = "tsv") -> tuple[str, Callable[[Table, Path], None]]:
    return "Polars", lambda table, out: sink(work(scan(table.file(reads), table.schema())), out)


def step(name: str, steps: str, work: Frames) -> Case:
    return Case(name, steps, polars(work))


def select(name: str, sql: str, work: Frames) -> Case:
    return Case(f"sql: {name}", f's: {{sql: "{sql}"}}', polars(work), is_narrow="select *" not in sql)


def lookup(table: Table, out: Path) -> None:
    rows = scan(table.file(), table.schema())
    other = scan(table.file(), table.schema()).select(pl.col("id").alias("qty"), pl.col("kind").alias("other"))
    sink(rows.join(other, on="qty", how="left", maintain_order="left").with_columns(kind="other").drop("other"), out)


def write_durably(table: Table, out: Path) -> None:
    """Lenswork also stores the input, so that it can resume."""
    for name in ("input", "copy"):
        path = out.with_stem(name)
        if name == "input":
            shutil.copyfile(table.file(), path)
        else:
            sink(scan(table.file(), table.schema()), path)
        with path.open() as file:
            os.fsync(file)


DURABLE = ("Polars with two syncs", write_durably)
COPY = Case("copy", peer=polars())
SHEET = 4 * 10**6
CASES = [
    COPY,
    *(Case(f"read {it}", peer=polars(reads=it), reads=it) for it in ("csv", "jsonl", "parquet")),
    *(Case(f"write {it}", peer=polars(), writes=it) for it in ("csv", "jsonl", "parquet")),
    Case("read xlsx", peer=polars(reads="xlsx"), reads="xlsx", most_cells=SHEET, is_slow=True),
    Case("write xlsx", peer=polars(), writes="xlsx", most_cells=SHEET, is_slow=True),
    Case("read", "r: {read: {file: $FILE, fields: $FIELDS}}", polars(), takes_input=False),
    Case("write", "w: {write: copy.tsv}, n: {from: w.stats, filter: 'false'}", DURABLE),
    Case("write, beside an output", "w: {write: copy.tsv}, n: {from: input, filter: id < 0}", DURABLE),
    step(
        "map: case",
        "m: {map: {text: upper(text), kind: lower(kind)}}",
        lambda it: it.with_columns(text.str.to_uppercase(), kind.str.to_lowercase()),
    ),
    step(
        "map: text",
        """m: {map: {text: "replace(trim(text), ' ', '_') || '/' || substr(kind, 1, 3)", n: length(text)}}""",
        lambda it: it.with_columns(
            text.str.strip_chars(" ").str.replace_all(" ", "_", literal=True) + "/" + kind.str.slice(0, 3),
            n=text.str.len_chars(),
        ),
    ),
    step(
        "map: patterns",
        r"""m: {map: {text: "regexp_replace(text, '[0-9]+', '#', 'g')", word: "regexp_extract(text, '(\\w+)$')"}}""",
        lambda it: it.with_columns(text.str.replace_all("[0-9]+", "#"), word=text.str.extract(r"(\w+)$")),
    ),
    step(
        "map: numbers",
        "m: {map: {qty: case when id % 2 = 0 then qty * 3 + id else -qty end, code: cast(qty as text)}}",
        lambda it: it.with_columns(
            qty=pl.when(pl.col("id") % 2 == 0).then(qty * 3 + pl.col("id")).otherwise(-qty), code=qty.cast(pl.String)
        ),
    ),
    step(
        "filter",
        "f: {filter: \"text ilike '%a%' and qty > 9\"}",
        lambda it: it.filter(text.str.contains("(?i)a") & (qty > 9)),
    ),
    step(
        "route, rejoined",
        "r: {route: {a: qty % 2 = 0, b: otherwise}}, j: {from: [r.a, r.b], filter: 'true'}",
        lambda it: pl.concat([it.filter(qty % 2 == 0), it.filter(qty % 2 != 0)]),
    ),
    step("fail", "f: {filter: qty < 0}, e: {fail: none may be}, r: {from: input, filter: 'true'}", lambda it: it),
    select(
        "group",
        "select kind, count(*) as n, sum(qty) as qty from input group by kind order by kind",
        lambda it: it.group_by("kind").agg(n=pl.len(), qty=qty.sum()).sort("kind"),
    ),
    select("sort", "select * from input order by text, id", lambda it: it.sort("text", "id")),
    select(
        "distinct", "select distinct text from input order by text", lambda it: it.select("text").unique().sort("text")
    ),
    select(
        "join",
        "select a.id, a.text, b.kind from input a join input b on a.id = b.id + 1 order by a.id",
        lambda it: it.select("id", "text").join(it.select(pl.col("id") + 1, "kind"), on="id").sort("id"),
    ),
    select(
        "window",
        "select id, row_number() over (partition by kind order by id) as n from input order by id",
        lambda it: it.select("id", n=pl.col("id").rank("ordinal").over("kind")),
    ),
    Case("lookup", "l: {lookup: {file: $FILE, key: {qty: id}, fields: [kind]}}", ("Polars", lookup)),
    Case("lens", "l: {lens: {use: electronics, text: text}}"),
    Case(
        "match",
        "m: {match: {fields: [text]}}, j: {from: [m.new, m.duplicate, m.doubtful], filter: 'true'}",
        is_narrow=True,
        is_slow=True,
    ),
    Case("run: 1,000 rows a child", "r: {run: {dsa: child, group: {rows: 1000}}}"),
    Case("variable", "v: {variable: {name: N, set: '1'}}, r: {from: input, filter: 'true'}"),
]
