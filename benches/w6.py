"""W6: a child job for each row, against Apache Hop's engine without its Workflow Executor. Every result is checked."""

import shutil
import sys
from pathlib import Path

from harness import HERE, medians, run, target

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
    class_path, peaks = build_peer(project / "hop"), list[int]()

    def ours() -> float:
        out.mkdir()
        outcome = run("lenswork", "run", project / "dsas/parent.yaml", rows_file, "-o", out / "{step}.tsv")
        peaks.append(outcome.peak_mb)
        totals, results = column(out / "rows.tsv", "total"), column(out / "results.tsv", "ExecutionResult")
        shutil.rmtree(out)
        if len(totals) != CHILDREN or sum(map(int, totals)) != 2 * sum(quantities(CHILDREN)):
            raise RuntimeError("Lenswork's children gave wrong rows")
        if results != ["true"] * CHILDREN:
            raise RuntimeError("not all of Lenswork's children succeeded")
        return outcome.seconds / CHILDREN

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
            "Hop with an empty child": lambda: hop("start", CHILDREN),
            "Hop": lambda: hop("pipeline", PIPELINES),
        },
        repeats=3,
    )
    shutil.rmtree(project)
    own = seconds["Lenswork"]
    for peer, bound in (("Hop", 20), ("Hop with an empty child", None)):
        other = f"{peer}, {1 / seconds[peer]:,.0f}/s"
        target("W6: a child for each row", f"{1 / own:,.0f} children/s", other, seconds[peer] / own, bound, max(peaks))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
