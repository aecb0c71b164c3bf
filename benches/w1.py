"""W1: ten-row jobs that are durable before the answer, on Lenswork and on BullMQ, turn by turn."""

import contextlib
import json
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from harness import HERE, Server, limit, prepare, run, serve, target

REPEATS, SECONDS = 3, "5"

Figures = dict[str, float]


@contextlib.contextmanager
def bullmq(work: Path) -> Iterator[list[str]]:
    """Start Redis and a worker, and give the command of a caller."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    script = ["node", str(HERE / "w1_bullmq.mjs"), str(work), port]
    with tempfile.TemporaryDirectory(dir=work) as data, contextlib.ExitStack() as children:
        durable = ["--save", "", "--appendonly", "yes", "--appendfsync", "always"]
        redis = ["redis-server", "--bind", "127.0.0.1", "--port", port, "--dir", data, *durable]
        for command in (redis, [*script, "worker"]):
            children.callback(children.enter_context(subprocess.Popen(command, stdout=subprocess.DEVNULL)).kill)
            time.sleep(1)
        yield script


def call(server: Server, *arguments: str) -> Figures:
    figures: Figures = json.loads(run("lenswork-small-jobs", server.address, *arguments).printed)
    return figures | {"peak_mb": server.peak_mb()}


def beside_bulk(server: Server, work: Path) -> Figures:
    """One High caller, for as long as Low jobs are sure to keep both cores busy."""
    job = ["lenswork", "job", "--server", server.address]
    for _ in range(12):
        run(*job, "start", "full", work / "parts.tsv", "--priority", "low")
    figures = call(server, "run", "1", "2", "high")
    if "running" not in run(*job, "list", "--dsa", "full", "--state", "running").printed:
        raise RuntimeError("the bulk jobs ended before the measurement did")
    return figures


def main(work: Path) -> None:
    project = prepare(work)
    results: dict[str, list[Figures]] = defaultdict(list)
    for _ in range(REPEATS):
        with bullmq(work) as caller:
            for callers in ("1", "64"):
                results[f"bullmq {callers}"].append(json.loads(run(*caller, callers, SECONDS).printed))
        began = time.perf_counter()
        with serve(project) as server:
            results["start"].append({"seconds": time.perf_counter() - began, "peak_mb": server.peak_mb()})
            call(server, "run", "16", "2")
            for mode, callers in (("run", "1"), ("run", "64"), ("fetch", "64")):
                results[f"{mode} {callers}"].append(call(server, mode, callers, SECONDS))
        with serve(project) as server:
            results["idle"].append(call(server, "run", "1", "2", "high"))
            results["busy"].append(beside_bulk(server, work))

    def median(name: str, figure: str) -> float:
        return statistics.median(figures[figure] for figures in results[name])

    def peak(name: str) -> int:
        return int(max(figures["peak_mb"] for figures in results[name]))

    def row(label: str, ours: str, theirs: str, figure: str, bound: float) -> None:
        own, other, is_time = median(ours, figure), median(theirs, figure), figure.endswith("_ms")
        form = "{:.2f} ms" if is_time else "{:,.0f} jobs/s"
        peer = f"{'idle' if theirs == 'idle' else 'BullMQ'}, {form.format(other)}"
        target(f"W1: {label}", form.format(own), peer, own / other, bound, peak(ours), at_most=is_time)

    row("64 callers, `RunJob`", "run 64", "bullmq 64", "jobs_per_s", 4)
    row("64 callers, start and then fetch", "fetch 64", "bullmq 64", "jobs_per_s", 2)
    row("one caller, median", "run 1", "bullmq 1", "p50_ms", 0.5)
    row("one High caller beside Low bulk jobs, p99", "busy", "idle", "p99_ms", 3)
    ready, idle_mb = median("start", "seconds"), peak("start")
    limit("A new server is ready", f"{ready:.2f} s", "1 s, 100 MB", ready < 1 and idle_mb < 100, idle_mb)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
