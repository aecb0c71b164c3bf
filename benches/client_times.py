"""Each client on a few rows and on many. A time that grows faster than the rows shows in the last column."""

import json
import statistics
import subprocess
import sys
from pathlib import Path

from harness import HERE, prepare, run, serve, table

JAVA = HERE.parent / "clients/java"
REPEATS = 3
# Each client's command, the arguments that follow the address and the rows, and the most rows that it is timed on.
CLIENTS: dict[str, tuple[list[str | Path], list[str], int]] = {
    "Python": (["python", HERE / "clients/python.py"], [], 1_000_000),
    "Java": (
        ["java", "-cp", f"{JAVA}/target/classes:{JAVA}/target/dependency/*", HERE / "clients/JavaTiming.java"],
        [],
        1_000_000,
    ),
    "VBA in LibreOffice": ([HERE / "clients/vb"], ["libreoffice"], 50_000),
    "VBScript in Wine": ([HERE / "clients/vb"], ["wine"], 50_000),
}


def main(work: Path) -> None:
    subprocess.run(["mvn", "-q", "-f", JAVA, "package", "dependency:copy-dependencies"], check=True)
    rows = []
    with serve(prepare(work)) as server:
        for name, (command, rest, most) in CLIENTS.items():
            times = []
            for count in [10, most // 10, most]:
                runs = [json.loads(run(*command, server.address, str(count), *rest).printed) for _ in range(REPEATS)]
                times.append([statistics.median(one[part] for one in runs) for part in ["start", "read"]])
            few, tenth, many = times
            cells = [f"{few[0] * 1000:.1f} + {few[1] * 1000:.1f} ms", f"{most:,}: {many[0]:.2f} + {many[1]:.2f} s"]
            rows.append([name, *cells, f"{sum(many) / sum(tenth):.1f}x"])
    table("client, start + read | 10 rows | many rows | against a tenth of those", rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
