"""What the benchmarks share: a project to run, a server, and timed child processes."""

import contextlib
import hashlib
import json
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import parts

HERE = Path(__file__).parent


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_mb: int
    printed: str


@dataclass(frozen=True)
class Server:
    address: str
    pid: int

    def peak_mb(self) -> int:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) // 1024


def prepare(work: Path) -> Path:
    """Make the input, and a copy of the project with the lens that goes with it."""
    project = work / "project"
    shutil.rmtree(project, ignore_errors=True)
    shutil.copytree(HERE / "project", project)
    if not (work / "parts.tsv").exists():
        parts.write(work)
    terms = {word: [short] for short, word in parts.abbreviations().items()}
    (project / "lenses").mkdir()
    (project / "lenses/abbreviations.yaml").write_text(json.dumps({"terms": terms}))
    return project


def run(*command: str | Path) -> Run:
    # Through `time`, since a child of this process would count this one's memory as its own.
    with tempfile.NamedTemporaryFile("r") as peak:
        start = time.perf_counter()
        child = subprocess.run(
            ["time", "-f", "%M", "-o", peak.name, *command], stdout=subprocess.PIPE, text=True, check=True
        )
        return Run(time.perf_counter() - start, int(peak.read()) // 1024, child.stdout)


@contextlib.contextmanager
def serve(project: Path, keep: bool = False) -> Iterator[Server]:
    """A server with default settings. Its data folder is deleted at the end, unless it is to `keep` it for the next."""
    log = project / "server.log"
    with log.open("w") as errors:
        child = subprocess.Popen(["lenswork", "serve", str(project), "--listen", "127.0.0.1:0"], stderr=errors)
    try:
        while "listening address=" not in (text := log.read_text()):
            if child.poll() is not None:
                raise RuntimeError(text)
            time.sleep(0.005)
        yield Server(text.split("listening address=")[1].split()[0], child.pid)
    finally:
        child.terminate()
        child.wait()
        if not keep:
            shutil.rmtree(project / ".lenswork")


@contextlib.contextmanager
def child(*command: str | Path) -> Iterator[str]:
    """The first line of a server that prints one when it is ready, and ends with its input."""
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        if not process.stdout or not (line := process.stdout.readline()):
            raise RuntimeError(f"{command} did not start")
        yield line.strip()


def medians(runs: dict[str, Callable[[], float]], repeats: int = 5) -> dict[str, float]:
    """Each run returns its seconds. They take turns, so that a slow spell of the machine falls on all."""
    rounds = [{name: timed() for name, timed in runs.items()} for _ in range(repeats)]
    return {name: statistics.median(seconds[name] for seconds in rounds) for name in runs}


def stopwatch(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def table(header: str, rows: list[list[str]]) -> None:
    lines = [header, "|".join("---" for _ in rows[0]), *(" | ".join(row) for row in rows)]
    print("".join(f"| {line} |\n" for line in lines), flush=True)


def target(
    workload: str, ours: str, peer: str, ratio: float, bound: float | None, peak_mb: int, *, at_most: bool = False
) -> None:
    """Print a row of the table that `benches/run` begins. The ratio is one of speeds, or with `at_most` of times."""
    is_met = bound is None or (ratio <= bound if at_most else ratio >= bound)
    wanted = "" if bound is None else f"{'at most ' * at_most}{bound:g}x{'' if is_met else ', **missed**'}"
    print(
        f"| {workload} | {ours} | {peer} | {ratio:,.{2 if ratio < 10 else 0}f}x | {wanted} | {peak_mb} MB |", flush=True
    )


def limit(workload: str, ours: str, wanted: str, is_met: bool, peak_mb: int) -> None:
    """The same for a target that needs no peer."""
    print(f"| {workload} | {ours} | | | {wanted}{'' if is_met else ', **missed**'} | {peak_mb} MB |", flush=True)
