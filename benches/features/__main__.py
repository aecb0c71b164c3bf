"""Every feature and interface on every shape and size, sorted by how far it is behind its peer.

Usage: python -m features WORK [FEATURES [TABLES]]. The first pattern picks features by name, or `interfaces`, and the
second tables, such as `wide-10`. WORK/features.tsv gets every run.
"""

import contextlib
import json
import os
import re
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

import harness
from features import databases, deliveries, interfaces
from features.cases import CASES, COPY, DURABLE, Case
from features.shapes import SHAPES, Table, scan

SIZES = (10, 100_000, 1_000_000)
MAIL_BYTES = 18 << 20


@dataclass(frozen=True)
class Timing:
    feature: str
    interface: str
    shape: str
    rows: int
    seconds: float
    peak_mb: int | None
    peer: str | None
    peer_seconds: float | None


def content(path: Path) -> pl.DataFrame:
    return scan(path).collect().cast(pl.String).fill_null("")


class Bench:
    def __init__(self, project: Path) -> None:
        self.project, self.timings = project, list[Timing]()
        self.peak_mb: int | None = None
        self.counts: dict[tuple[str, Table], int] = {}

    def command(self, dsa: str, source: list[Path], out: Path) -> tuple[float, None]:
        command = ["lenswork", "run", str(self.project / f"dsas/{dsa}.yaml"), *["--raw"] * (out.suffix == ".csv")]
        outcome = harness.run(*command, *source, "-o", out)
        self.peak_mb = outcome.peak_mb
        return outcome.seconds, None

    def write_dsa(self, case: Case, table: Table) -> str:
        head = f"input: {{fields: {table.fields(4 if case.is_narrow else None)}}}\n"
        steps = case.steps.replace("$FIELDS", table.fields()).replace("$FILE", table.file().name)
        (self.project / "dsas/child.yaml").write_text(head + "steps: {out: {output: all}}")
        name = f"{re.sub('[^a-zA-Z]', '', case.name)}-{table.shape}-{table.rows}"
        variables = "variables: {N: {type: integer, lasting: false}}\n" * ("variable:" in steps)
        text = f"{head * case.takes_input}{variables}steps: {{{steps}{', ' * bool(steps)}out: {{output: all}}}}"
        (self.project / f"dsas/{name}.yaml").write_text(text)
        return name

    def time(self, case: Case, table: Table, through: str = "", interface: interfaces.Interface | None = None) -> None:
        """The best of three runs, or of as many as take two seconds. By default, the interface is `lenswork run`."""
        is_spared = case.is_slow and table.rows == SIZES[-1] and table.shape != SHAPES[0]
        if is_spared or table.rows * len(table.schema()) > case.most_cells:
            return
        dsa, source = self.write_dsa(case, table), [table.file(case.reads)] * case.takes_input
        ours, theirs = (self.project / f"{side}.{case.writes}" for side in ("ours", "theirs"))
        self.peak_mb, counted = None, list[int | None]()

        def lenswork() -> float:
            seconds, rows = interface(dsa, table, ours) if interface else self.command(dsa, source, ours)
            counted.append(rows)
            return seconds

        def best(work: Callable[[], float], out: Path) -> float:
            times = list[float]()
            while len(times) < 3 and sum(times) < 2:
                out.unlink(missing_ok=True)
                case.prepare(table)
                times.append(work())
            case.check(table)
            return min(times)

        seconds = best(lenswork, ours)
        name, work = case.peer or (None, None)
        theirs.unlink(missing_ok=True)
        peer = (
            best(lambda: harness.stopwatch(partial(work, table, theirs)), theirs) if work and table.rows > 10 else None
        )
        if table.rows < SIZES[-1] and ours.exists():
            given = content(ours)
            counted[0] = len(given)
            if theirs.exists() and not given.equals(content(theirs)):
                raise RuntimeError(f"{case.name} on {table} gives other rows than {name}")
        # Otherwise the next run that syncs would wait for these.
        for path in [*self.project.glob(f"*.{case.writes}"), table.folder / "copy.tsv"]:
            path.unlink(missing_ok=True)
        if counted[0] is not None and self.counts.setdefault((case.name, table), counted[0]) != counted[0]:
            raise RuntimeError(f"{case.name} on {table} gives another number of rows through {through}")
        timing = Timing(
            case.name, through or "`lenswork run`", table.shape, table.rows, seconds, self.peak_mb, name, peer
        )
        self.timings.append(timing)
        print(*vars(timing).values(), sep="\t", file=sys.stderr)


def summary(timings: pl.DataFrame, key: str) -> None:
    """A row for each `key`, with the median shape's times and the worst shape's ratios."""
    seconds, rows = pl.col("seconds"), pl.col("rows")
    growth = seconds / seconds.filter(rows == SIZES[1]).first().over("feature", "interface", "shape")
    # The peers are timed in a process that has started already.
    start = seconds.filter(rows == SIZES[0]).first().over("feature", "interface", "shape").fill_null(0)
    groups = timings.with_columns(behind=(seconds - start) / pl.col("peer_seconds"), growth=growth).group_by(key)
    found = groups.agg(
        *(seconds.filter(rows == size).median().alias(str(size)) for size in SIZES),
        pl.col("growth").filter(rows == SIZES[2]).max(),
        pl.col("peak_mb").max(),
        pl.col("behind").median().alias("usual"),
        pl.col("behind", "peer", "shape").sort_by("behind", descending=True, nulls_last=True).first(),
    )

    def cells(row: tuple[Any, ...]) -> list[str]:
        forms = ["{}", "{:.3f} s", "{:.2f} s", "{:.2f} s", "{:.0f}x", "{} MB", "{:.1f}x"]
        shown = ["" if value is None else form.format(value) for form, value in zip(forms, row, strict=False)]
        return [*shown, "" if row[7] is None else "{:.1f}x {}, on {}".format(*row[7:])]

    ordered = found.sort("behind", key, descending=[True, False], nulls_last=True)
    header = f"{key} | 10 rows | 100,000 | 1,000,000 | growth | memory | time against the peer | at worst"
    harness.table(header, [cells(row) for row in ordered.rows()])


def main(work: Path, pattern: str = "", tables_pattern: str = "") -> None:
    project, files = work / "features", work / "shapes"
    shutil.rmtree(project, ignore_errors=True)
    (project / "dsas").mkdir(parents=True)
    files.mkdir(exist_ok=True)
    bench, is_wanted = Bench(project), re.compile(pattern).search
    tables = [Table(shape, rows, files) for shape in SHAPES for rows in SIZES]
    tables = [it for it in tables if re.search(tables_pattern, f"{it.shape}-{it.rows}")]
    with contextlib.ExitStack() as stack:
        found, receivers = (
            stack.enter_context(databases.started(project)),
            stack.enter_context(deliveries.started(project / "ftp")),
        )
        connections = {it.name: {"url": it.url} for it in found}
        settings = {"files": str(files), "connections": connections, **receivers.settings()}
        (project / "lenswork.yaml").write_text(json.dumps(settings))
        cases = [case for case in CASES + [case for it in found for case in it.cases()] if is_wanted(case.name)]
        for table in tables:
            for case in cases:
                bench.time(case, table)
            for made in (project / "dsas").iterdir():
                made.unlink()
        by_command = len(bench.timings)

        for table in tables if is_wanted("interfaces") else []:
            # Every kind of step goes through every interface on the first shape, and a copy on all.
            others = [
                it
                for it in cases
                if it.steps
                and it.takes_input
                and it.name != "match"
                and not it.name.endswith(("MariaDB", "SQLite"))
                and table.shape == SHAPES[0]
                and table.rows < SIZES[-1]
            ]
            with harness.serve(project) as server, interfaces.started(server) as ways:
                for name, interface in ways.items():
                    is_objects = name in ("gRPC records", "Python rows", "Java lines")
                    peer = ("Python's `csv`", interfaces.through_csv_module) if is_objects else DURABLE
                    for case in [
                        replace(COPY, peer=peer, most_cells=10**7 if is_objects else COPY.most_cells),
                        *(replace(it, peer=None) for it in others),
                    ]:
                        bench.time(case, table, name, interface)
                sent = [("FTP", ("`ftplib`", receivers.upload), ["--ftp", "drop"])]
                if table.file().stat().st_size < MAIL_BYTES:
                    sent.append(("mail", ("`smtplib`", receivers.mail), ["--email", deliveries.ADDRESS]))
                for name, peer, options in sent:
                    bench.time(replace(COPY, peer=peer), table, name, interfaces.delivery(server, *options))
            for made in [*(project / "dsas").iterdir(), *(project / "ftp").iterdir()]:
                os.unlink(made)

    timings = pl.DataFrame(
        bench.timings, schema_overrides={"peak_mb": pl.Int64, "peer": pl.String, "peer_seconds": pl.Float64}
    )
    timings.write_csv(work / "features.tsv", separator="\t")
    for part, key in ((timings[:by_command], "feature"), (timings[by_command:].filter(feature=COPY.name), "interface")):
        if len(part):
            summary(part, key)


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
