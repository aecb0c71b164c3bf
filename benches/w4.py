"""W4: 2,000,000 rows out of PostgreSQL into Parquet, and from that file back in. Every result is checked."""

import sys
from collections.abc import Callable
from pathlib import Path

import postgres
from harness import medians, run, target
from postgres import execute, require_equal

ROWS = 2_000_000
PEERS = Path(__file__).parent / "w4_peers.py"
FIELDS = "[{id: integer}, description, {quantity: integer}, {price: number}, {active: boolean}, {updated: timestamp}]"
LOAD = "store: {load: {connection: db, table: target, template: %s}}"
READ = f"steps:\n  rows: {{read: {{file: rows.parquet, fields: {FIELDS}}}}}\n  {LOAD}"
DSAS = {
    "extract": "input: {query: {connection: db, sql: select * from source}}\nsteps: {out: {output: all}}",
    "append": READ % "append",
    "upload": f"input: {{fields: {FIELDS}}}\nsteps:\n  {LOAD}" % "append",
    "merge": READ % "merge",
}
EMPTY = "create table target (like source)"
# A tenth of the rows are new, a tenth have changed, and the rest are as they were.
OLDER = """create table target as
    select id, description, quantity + (id % 10 = 1)::int as quantity, price, active, updated
    from source where id % 10 > 0; alter table target add primary key (id); analyze target"""
BY_HAND = """
    begin;
    create temporary table work (like source);
    \\copy work from '{}' (format binary)
    analyze work;
    select count(*) from work having count(*) > count(distinct id);
    update target t set description = s.description, quantity = s.quantity, price = s.price, active = s.active,
        updated = s.updated
    from work s where t.id = s.id and (t.description, t.quantity, t.price, t.active, t.updated)
        is distinct from (s.description, s.quantity, s.price, s.active, s.updated);
    insert into target select s.* from work s left join target t on t.id = s.id where t.id is null;
    commit;"""


class Bench:
    def __init__(self, work: Path, url: str) -> None:
        self.url, self.project = url, postgres.project(work, url, DSAS)
        self.parquet, self.dump = self.project / "files/rows.parquet", work / "w4.pgcopy"
        self.parquet.parent.mkdir(exist_ok=True)
        self.peak_mb: dict[str, int] = {}

    def lenswork(self, dsa: str) -> float:
        if dsa == "extract":
            self.parquet.unlink(missing_ok=True)
        files = {"extract": ["-o", str(self.parquet)], "upload": [str(self.parquet)]}.get(dsa, [])
        outcome = run("lenswork", "run", self.project / f"dsas/{dsa}.yaml", *files)
        self.peak_mb[dsa] = max(outcome.peak_mb, self.peak_mb.get(dsa, 0))
        return outcome.seconds

    def peer(self, name: str) -> float:
        """It compares its file with ours."""
        outcome = run("python", PEERS, name, self.url, self.parquet)
        self.peak_mb[name] = outcome.peak_mb
        return float(outcome.printed)

    def psql(self, script: str) -> float:
        (file := self.project / "script.sql").write_text(script)
        return run("psql", "-X", "-q", "-v", "ON_ERROR_STOP=1", self.url, "-f", file).seconds

    def into(self, target: str, load: Callable[[], float]) -> float:
        execute(self.url, "drop table if exists target", target, "checkpoint")
        seconds = load()
        require_equal(self.url, "source", "target")
        return seconds

    def ours(self) -> dict[str, Callable[[], float]]:
        return {
            "extract": lambda: self.lenswork("extract"),
            "append": lambda: self.into(EMPTY, lambda: self.lenswork("append")),
            "upload": lambda: self.into(EMPTY, lambda: self.lenswork("upload")),
            "merge": lambda: self.into(OLDER, lambda: self.lenswork("merge")),
        }

    def peers(self) -> dict[str, Callable[[], float]]:
        self.psql(f"\\copy source to '{self.dump}' (format binary)")
        copy_in = f"\\copy target from '{self.dump}' (format binary)"
        return {
            "ConnectorX": lambda: self.peer("ConnectorX"),
            "ADBC": lambda: self.peer("ADBC"),
            "`COPY FROM`": lambda: self.into(EMPTY, lambda: self.psql(copy_in)),
            "SQL by hand": lambda: self.into(OLDER, lambda: self.psql(BY_HAND.format(self.dump))),
        }


def main(work: Path) -> None:
    with postgres.database(ROWS) as url:
        bench = Bench(work, url)
        seconds = medians(bench.ours() | bench.peers(), repeats=3)
    for label, ours, peer, bound in (
        ("into Parquet", "extract", "ConnectorX", 2),
        ("into Parquet", "extract", "ADBC", 1),
        ("`append` from a `read` step", "append", "`COPY FROM`", 0.8),
        ("`append` of an upload", "upload", "`COPY FROM`", 0.8),
        ("`merge`", "merge", "SQL by hand", 0.9),
    ):
        own, other = seconds[ours], seconds[peer]
        target(f"W4: {label}", f"{own:.2f} s", f"{peer}, {other:.2f} s", other / own, bound, bench.peak_mb[ours])
    bench.parquet.unlink()
    bench.dump.unlink()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
