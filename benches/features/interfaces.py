"""The ways to run a DSA on a table. Each gives its seconds, and how many rows have come back if it has counted them."""

import contextlib
import csv
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import polars as pl

from features.shapes import Table
from harness import HERE, Server, run, stopwatch
from lenswork import TransformServer

JAVA = HERE.parent / "clients/java"
Interface = Callable[[str, Table, Path], tuple[float, int | None]]


def read_rows(path: Path) -> list[list[str]]:
    with path.open(newline="") as file:
        return list(csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE))[1:]


def through_csv_module(table: Table, out: Path) -> None:
    """What it takes Python only to write and read so many objects."""
    rows = read_rows(table.file())
    with out.with_stem("copy").open("w", newline="") as file:
        csv.writer(file, delimiter="\t").writerows(rows)


@contextlib.contextmanager
def started(server: Server) -> Iterator[dict[str, Interface]]:
    subprocess.run(["mvn", "-q", "-f", JAVA, "package", "dependency:copy-dependencies"], check=True)
    classes = f"{JAVA}/target/classes:{JAVA}/target/dependency/*"
    command = ["java", "-Xmx12g", "-cp", classes, str(HERE / "clients/JavaTiming.java"), server.address]
    with (
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as jvm,
        TransformServer(server.address) as client,
    ):

        def job_command(dsa: str, table: Table, out: Path) -> tuple[float, None]:
            job = ["lenswork", "job", "--server", server.address]
            start = run(*job, "start", dsa, table.file())
            return start.seconds + run(*job, "results", start.printed.strip(), "-o", out).seconds, None

        def http(dsa: str, table: Table, out: Path) -> tuple[float, None]:
            url = f"http://{server.address}/v1/dsas/{dsa}/run"
            return run("curl", "-sSf", "-X", "POST", "-T", table.file(), "-o", out, url).seconds, None

        def reported(line: str) -> tuple[float, int]:
            seconds, rows = line.split()
            return float(seconds), int(rows)

        def java(dsa: str, table: Table, _: Path) -> tuple[float, int]:
            print(dsa, table.file(), file=jvm.stdin, flush=True)
            return reported(jvm.stdout.readline() if jvm.stdout else "")

        def python(dsa: str, rows: list[list[str]] | pl.DataFrame) -> tuple[float, int]:
            start, records = time.perf_counter(), client.run(dsa, rows)
            count = len(records.rows() if isinstance(rows, list) else records.to_polars())
            return time.perf_counter() - start, count

        yield {
            "`lenswork job`": job_command,
            "HTTP": http,
            "gRPC records": lambda dsa, it, _: reported(
                run("lenswork-records", server.address, dsa, it.file()).printed
            ),
            "Python frame": lambda dsa, table, _: python(dsa, table.frame()),
            "Python rows": lambda dsa, table, _: python(dsa, read_rows(table.file())),
            "Java lines": java,
        }


def delivery(server: Server, *options: str) -> Interface:
    def start(dsa: str, table: Table, _: Path) -> tuple[float, None]:
        command = ["lenswork", "job", "--server", server.address, "start", dsa, str(table.file()), "--wait", *options]
        return stopwatch(lambda: run(*command)), None

    return start
