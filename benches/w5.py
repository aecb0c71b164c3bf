"""W5: a procedure that binds each row's fields, and a tag that is made for each row. Every result is checked."""

import shutil
import sys
from pathlib import Path

import psycopg

import postgres
from harness import HERE, Run, medians, run, stopwatch, target
from postgres import execute, require_equal

ROWS = 200_000
BOUND = """
steps:
  copy:
    procedure:
      - source: {connection: db, sql: select * from source}
        target:
          connection: db
          sql: insert into target values (:id, :description, :quantity, :price, :active, :updated)
"""
# Adds up something of each row. The first statement sends nothing, so the database takes no part in the time.
START = "long total = 0L; int large = 0;"
TAG = """String text = "#description"; if (#quantity > 250 && text.indexOf("a") > 30) large++;
total += text.substring(28).toUpperCase().hashCode() % 1000 + #quantity;"""
TAGGED = f"""
input: {{fields: [{{quantity: integer}}, description]}}
steps:
  begin: {{variable: {{name: BEGUN, set: '<@ {START} @>'}}}}
  each: {{from: input, procedure: [{{target: {{connection: db, sql: '<@ {TAG} @>'}}}}]}}
  end: {{query: {{connection: db, sql: 'select <@= total @> as total, <@= large @> as large'}}}}
  out: {{output: all}}
""".replace("++;\n", "++; ")


def main(work: Path) -> None:
    with postgres.database(ROWS) as url, psycopg.connect(url, autocommit=True) as connection:
        project, rows_file = postgres.project(work, url, {"bound": BOUND, "tagged": TAGGED}), work / "w5.tsv"
        rows = connection.cursor(binary=True).execute("select * from source").fetchall()
        rows_file.write_text("quantity\tdescription\n" + "".join(f"{row[2]}\t{row[1]}\n" for row in rows))
        results, peak_mb = set(), {}

        def ours(dsa: str, *files: Path) -> Run:
            outcome = run("lenswork", "run", project / f"dsas/{dsa}.yaml", *files)
            peak_mb[dsa] = outcome.peak_mb
            return outcome

        def executemany() -> None:
            with connection.transaction(), connection.cursor() as cursor:
                cursor.executemany("insert into target values (%b, %b, %b, %b, %b, %b)", rows)

        def insert(is_ours: bool) -> float:
            execute(url, "drop table if exists target; create table target (like source)", "checkpoint")
            seconds = ours("bound").seconds if is_ours else stopwatch(executemany)
            require_equal(url, "source", "target")
            return seconds

        def tags() -> float:
            outcome = ours("tagged", rows_file)
            results.add(outcome.printed.splitlines()[1])
            return outcome.seconds

        def beanshell(way: str) -> float:
            outcome = run(
                "java", "-cp", "/usr/share/java/bsh.jar", HERE / "W5BeanShell.java", way, START, TAG, rows_file
            )
            seconds, result = outcome.printed.splitlines()
            results.add(result)
            return float(seconds)

        seconds = medians(
            {
                "bound": lambda: insert(is_ours=True),
                "psycopg `executemany`": lambda: insert(is_ours=False),
                "tagged": tags,
                "BeanShell": lambda: beanshell("text"),
                "BeanShell parsed once": lambda: beanshell("method"),
            },
            repeats=3,
        )
    shutil.rmtree(project)
    if len(results) > 1:
        raise RuntimeError(f"the tags gave different results: {results}")
    rate = {name: f"{ROWS / time:,.0f} rows/s" for name, time in seconds.items()}
    for label, dsa, peer, bound in (
        ("a procedure with `:field`", "bound", "psycopg `executemany`", 2),
        ("a `<@ @>` tag for each row", "tagged", "BeanShell", 10),
        ("a `<@ @>` tag for each row", "tagged", "BeanShell parsed once", None),
    ):
        target(f"W5: {label}", rate[dsa], f"{peer}, {rate[peer]}", seconds[peer] / seconds[dsa], bound, peak_mb[dsa])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
