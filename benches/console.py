"""The console's pages with a million stored jobs, and a review of 50,000 rows. Every answer is checked."""

import json
import sys
import time
import urllib.request
from pathlib import Path
from typing import Any

from harness import Server, limit, prepare, run, serve

JOBS = 1_000_000
DSAS = 200
REVIEW_ROWS = 50_000
RARE = "input: {fields: [{id: integer}]}\nsteps: {out: {output: all}}"
HELD = "input: {fields: [id, text]}\nsteps: {check: {review: {}}, out: {output: all}}"


def fetch(server: Server, path: str, request: object = None) -> str:
    body = None if request is None else json.dumps(request).encode()
    with urllib.request.urlopen(f"http://{server.address}{path}", body) as answer:
        return str(answer.read().decode())


def call(server: Server, method: str, **request: object) -> Any:
    return json.loads(fetch(server, f"/lenswork.v1.{method}", request))


def start(server: Server, dsa: str, lines: list[str]) -> int:
    return int(call(server, "JobService/StartArr", options={"dsa": dsa}, lines=lines)["jobId"])


def fill(server: Server) -> int:
    """What the filters look for is oldest, or lies thinly among all the rest. Returns the id of a job in review."""
    for number in range(DSAS):
        for line in ("1", "no number"):
            start(server, f"rare{number}", [line])
    while start(server, "rare0", ["no number"]) < JOBS:
        run("lenswork-small-jobs", server.address, "run", "64", "2")
    return start(server, "held", [f"{row}\tRES SMD 4K7 1% 0603, lot {row}" for row in range(REVIEW_ROWS)])


def timed(server: Server, path: str, expected: str, request: object = None) -> float:
    """The slowest of some requests, in milliseconds."""
    times = []
    for _ in range(21):
        began = time.perf_counter()
        if expected not in fetch(server, path, request):
            raise RuntimeError(f"{path} lacks {expected}")
        times.append((time.perf_counter() - began) * 1000)
    return max(times)


def main(work: Path) -> None:
    project = prepare(work)
    for name, text in [("held", HELD), *((f"rare{number}", RARE) for number in range(DSAS))]:
        (project / f"dsas/{name}.yaml").write_text(text)
    with serve(project, keep=True) as server:
        held = fill(server)
    began = time.perf_counter()
    with serve(project) as server:
        ready = time.perf_counter() - began
        call(server, "JobService/GetJob", jobId=held, wait="1s")
        rows = "/lenswork.v1.ReviewService/ListReviewRows"
        pages: list[tuple[str, str, str, object]] = [
            ("the list", "/jobs", f"#{held - 1}<", None),
            ("a page in its middle", "/jobs?before=500000", "#499999<", None),
            ("failed jobs", "/jobs?state=failed", "is not an integer", None),
            ("jobs that wait", "/jobs?state=waiting", f"#{held}<", None),
            ("a rare DSA", "/jobs?dsa=rare1", "#3<", None),
            ("the common DSA, in a state that none has", "/jobs?dsa=small&state=failed", "No job matches", None),
            ("completed jobs, in the middle", "/jobs?state=completed&before=700000", "#69999", None),
            ("an old job's page", "/jobs/1000", "PART-0009", None),
            ("200 rows at the end of a review", rows, "lot 49999", {"jobId": held, "offset": REVIEW_ROWS - 200}),
        ]
        (slowest, name), peak_mb = max((timed(server, *page[1:]), page[0]) for page in pages), server.peak_mb()
    limit("With a million jobs it is ready", f"{ready:.1f} s", "5 s, 400 MB", ready < 5 and peak_mb < 400, peak_mb)
    limit(f"and its slowest page, {name}", f"{slowest:.0f} ms", "100 ms", slowest < 100, peak_mb)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
