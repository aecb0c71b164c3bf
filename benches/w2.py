"""W2: 2,000,000 rows cleaned by Lenswork and by Polars, turn by turn. Every output is checked."""

import shutil
import statistics
import sys
from collections import defaultdict
from pathlib import Path

from harness import HERE, Run, digest, limit, prepare, run, serve, target

REPEATS = 5
DIGESTS = {"simple": "ce04f5a23f698359", "full": "5053b4c12f786e66"}


def derive_inputs(work: Path) -> None:
    """Every second quantity made unreadable, and the input ten times over."""
    with (work / "parts.tsv").open() as source, (work / "half-bad.tsv").open("w") as target:
        for number, line in enumerate(source):
            *first, quantity, price = line.split("\t")
            target.write("\t".join([*first, quantity + "x" * (number % 2), price]))
    with (work / "parts.tsv").open("rb") as source, (work / "tenfold.tsv").open("wb") as copies:
        header = source.readline()
        copies.write(header)
        for _ in range(10):
            source.seek(len(header))
            shutil.copyfileobj(source, copies)


def count_rows(path: Path) -> int:
    with path.open("rb") as file:
        return sum(block.count(b"\n") for block in iter(lambda: file.read(1 << 20), b"")) - 1


def main(work: Path) -> None:
    project, source, out = prepare(work), work / "parts.tsv", work / "out.tsv"
    derive_inputs(work)
    full, rejecting = project / "dsas/full.yaml", project / "dsas/rejecting.yaml"
    rejecting.write_text(full.read_text() + "  bad:\n    from: input.rejected\n    output: all\n")
    runs: dict[str, list[Run]] = defaultdict(list)

    def keep(name: str, job: str, result: Run) -> None:
        if digest(out) != DIGESTS[job]:
            raise RuntimeError(f"{name} gave a wrong result")
        out.unlink()
        runs[name].append(result)

    for _ in range(REPEATS):
        for job in DIGESTS:
            peer = run("python", HERE / "w2_polars.py", job, source, out)
            keep(f"polars {job}", job, Run(float(peer.printed), peer.peak_mb, ""))
            keep(job, job, run("lenswork", "run", project / f"dsas/{job}.yaml", source, "-o", out))
        runs["rejecting"].append(run("lenswork", "run", rejecting, work / "half-bad.tsv", "-o", work / "{step}.tsv"))
        if count_rows(work / "bad.tsv") != 1_000_000:
            raise RuntimeError("half of the rows should have been rejected")
        out.unlink()
        (work / "bad.tsv").unlink()
        with serve(project) as server:
            start = run("lenswork", "job", "--server", server.address, "start", "full", source)
            fetch = run("lenswork", "job", "--server", server.address, "results", start.printed.strip(), "-o", out)
            keep("server", "full", Run(start.seconds + fetch.seconds, server.peak_mb(), ""))

    runs["tenfold"].append(run("lenswork", "run", full, work / "tenfold.tsv", "-o", out))
    rows = count_rows(out)
    with serve(project) as server:
        start = run("lenswork", "job", "--server", server.address, "start", "full", work / "tenfold.tsv")
        fetch = run("lenswork", "job", "--server", server.address, "results", start.printed.strip(), "-o", out)
        runs["tenfold server"].append(Run(start.seconds + fetch.seconds, server.peak_mb(), ""))
    run("lenswork", "run", full, source, "-o", work / "once.tsv")
    if not rows == count_rows(out) == 10 * count_rows(work / "once.tsv"):
        raise RuntimeError("ten times the input should give ten times the rows")
    for name in ["out.tsv", "once.tsv", "tenfold.tsv", "half-bad.tsv"]:
        (work / name).unlink()

    def seconds(name: str) -> float:
        return statistics.median(result.seconds for result in runs[name])

    def peak(name: str) -> int:
        return max(result.peak_mb for result in runs[name])

    def row(label: str, ours: str, theirs: str, bound: float) -> None:
        peer = f"Polars, {seconds(theirs):.2f} s and {peak(theirs)} MB"
        target(f"W2: {label}", f"{seconds(ours):.2f} s", peer, seconds(theirs) / seconds(ours), bound, peak(ours))

    row("file to file", "full", "polars full", 2)
    half, none = seconds("rejecting"), seconds("full")
    target(
        "W2: half of the rows rejected",
        f"{half:.2f} s",
        f"none rejected, {none:.2f} s",
        half / none,
        3,
        peak("rejecting"),
        at_most=True,
    )
    row("tidy and filter only", "simple", "polars simple", 1)
    row("through the server", "server", "polars full", 1)
    for label, name in (("file to file", "tenfold"), ("through the server", "tenfold server")):
        limit(f"W2: ten times the rows, {label}", f"{seconds(name):.1f} s", "256 MB", peak(name) < 256, peak(name))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
