"""W6: a child job for each row, against Apache Hop's engine without its Workflow Executor. Every result is checked."""

import shutil
import sys
from pathlib import Path

from harness import HERE, medians, run, table

CHILDREN = 20_000
PIPELINES = 1_000  # 20,000 would take Hop minutes, so rates are compared.
INPUT = "input: {fields: [{id: integer}, {qty: integer}]}"
CHILD = f"""{INPUT}
steps:
  twice: {{map: {{total: qty * 2}}}}
  out: {{output: [id, total]}}
"""
PARENT = f"""{INPUT}
steps:
  each: {{run: {{dsa: child}}}}
  rows: {{from: each.rows, output: all}}
  results: {{from: each.results, output: [ExecutionResult, ExecutionTime]}}
"""


def quantities(children: int) -> list[int]:
    return [number % 100 for number in range(1, children + 1)]


def column(path: Path, name: str) -> list[str]:
    header, *rows = (line.split("\t") for line in path.read_text().splitlines())
    return [row[header.index(name)] for row in rows]


def build_peer(folder: Path) -> str:
    """Fetch Hop, compile the peer, and return the class path."""
    jars = folder / "jars.txt"
    run("mvn", "-B", "-q", "-f", HERE / "hop", "dependency:build-classpath", f"-Dmdep.outputFile={jars}")
    run("javac", "-Xlint:all,-path", "-Werror", "-cp", jars.read_text(), "-d", folder, HERE / "hop/W6Hop.java")
    return f"{folder}:{jars.read_text()}"


def main(work: Path) -> None:
    project = work.resolve() / "w6"
    rows_file, out = project / "rows.tsv", project / "out"
    (project / "dsas").mkdir(parents=True, exist_ok=True)
    (project / "dsas/child.yaml").write_text(CHILD)
    (project / "dsas/parent.yaml").write_text(PARENT)
    rows_file.write_text("id\tqty\n" + "".join(f"{n}\t{qty}\n" for n, qty in enumerate(quantities(CHILDREN), 1)))
    class_path = build_peer(project / "hop")

    def ours() -> float:
        out.mkdir()
        seconds = run("lenswork", "run", project / "dsas/parent.yaml", rows_file, "-o", out / "{step}.tsv").seconds
        totals, results = column(out / "rows.tsv", "total"), column(out / "results.tsv", "ExecutionResult")
        shutil.rmtree(out)
        if len(totals) != CHILDREN or sum(map(int, totals)) != 2 * sum(quantities(CHILDREN)):
            raise RuntimeError("Lenswork's children gave wrong rows")
        if results != ["true"] * CHILDREN:
            raise RuntimeError("not all of Lenswork's children succeeded")
        return seconds / CHILDREN

    def hop(child: str, children: int) -> float:
        outcome = run("java", f"-DHOP_CONFIG_FOLDER={project}/hop", "-cp", class_path, "W6Hop", child, str(children))
        seconds, count, total = outcome.printed.splitlines()[-1].split()
        if (int(count), int(total)) != (children, sum(quantities(children))):
            raise RuntimeError(f"Hop's children gave wrong rows: {outcome.printed}")
        return float(seconds) / children

    shutil.rmtree(out, ignore_errors=True)
    seconds = medians(
        {
            "Lenswork": ours,
            "a Start action, no work": lambda: hop("start", CHILDREN),
            "Start and a pipeline, Injector to Dummy": lambda: hop("pipeline", PIPELINES),
        },
        repeats=3,
    )
    shutil.rmtree(project)
    own = seconds.pop("Lenswork")
    table(
        "W6, Hop's child | Lenswork, whole process, with a `map` | Hop's engine alone, warm | speed against the peer",
        [
            [child, f"{1 / own:,.0f} children/s", f"{1 / peer:,.0f} children/s", f"{peer / own:,.2f}x"]
            for child, peer in seconds.items()
        ],
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
