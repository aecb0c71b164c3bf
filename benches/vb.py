"""The VB client on a few rows and on many. A time that grows faster than the rows shows in the last column."""

import json
import sys
from pathlib import Path

from harness import HERE, prepare, run, serve, table

HOSTS = {"VBA in LibreOffice": "libreoffice", "VBScript in Wine": "wine"}
SIZES = (10, 10_000, 100_000)


def main(work: Path) -> None:
    rows = []
    with serve(prepare(work)) as server:
        for name, host in HOSTS.items():
            times = [json.loads(run(HERE / "clients/vb", server.address, str(size), host).printed) for size in SIZES]
            growth = sum(times[2].values()) / sum(times[1].values())
            rows.append([name, *(f"{it['start']:.2f} + {it['read']:.2f} s" for it in times), f"{growth:.0f}x"])
    table(f"start + read | {' | '.join(f'{size:,} rows' for size in SIZES)} | growth", rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
