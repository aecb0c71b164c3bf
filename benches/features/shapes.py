"""Seeded tables of several shapes. Each starts with the columns `id`, `kind`, `text` and `qty`."""

from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import polars as pl

DATA = Path(__file__).parents[3] / "shared/data"
ENGLISH = (
    "bolt nut washer steel brass M8 M10 hex head zinc plated 25mm 40mm DIN 933 grade 8.8 flange lock the of".split()
)
FOREIGN = "Größe Schraube verzinkt ÉCROU à tête болт гайка сталь βίδα 六角ボルト 不锈钢 ナット 볼트 Ø12 25µm №8".split()
# The columns of a public table that become `kind` and `text`.
PUBLIC = {"foods": ("group", "long_description"), "supply-items": ("fsc_name", "item_name")}
SHAPES = [*(name for name in PUBLIC if (DATA / f"{name}.tsv").exists()), "wide", "long", "foreign", "distinct"]


@dataclass(frozen=True)
class Table:
    shape: str
    rows: int
    folder: Path

    def file(self, form: str = "tsv") -> Path:
        """It is made when it is first asked for."""
        path = self.folder / f"{self.shape}-{self.rows}.{form}"
        if not path.exists():
            frame = generate(self.shape, self.rows) if form == "parquet" else self.frame()
            sink(frame.lazy(), draft := path.with_stem("draft"))
            draft.rename(path)
        return path

    def frame(self) -> pl.DataFrame:
        return pl.read_parquet(self.file("parquet"))

    def schema(self) -> pl.Schema:
        return pl.Schema(pl.read_parquet_schema(self.file("parquet")))

    def fields(self, most: int | None = None) -> str:
        names = (f"{{{name}: integer}}" if kind == pl.Int64 else name for name, kind in self.schema().items())
        return f"[{', '.join(islice(names, most))}]"


def scan(path: Path, schema: pl.Schema | None = None) -> pl.LazyFrame:
    """Without a schema, a text file is all text."""
    match path.suffix:
        case ".parquet":
            return pl.scan_parquet(path)
        case ".jsonl":
            return pl.scan_ndjson(path, schema=schema)
        case ".xlsx":
            return pl.read_excel(path, schema_overrides=schema).lazy()
        case ".csv":
            return pl.scan_csv(path, schema=schema, infer_schema=False)
        case _:
            return pl.scan_csv(path, separator="\t", quote_char=None, schema=schema, infer_schema=False)


def sink(frame: pl.LazyFrame, path: Path) -> None:
    match path.suffix:
        case ".parquet":
            frame.sink_parquet(path, compression="snappy")
        case ".jsonl":
            frame.sink_ndjson(path)
        case ".xlsx":
            frame.collect().write_excel(path)
        case ".csv":
            frame.sink_csv(path)
        case _:
            frame.sink_csv(path, separator="\t", quote_style="never")


def generate(shape: str, rows: int) -> pl.DataFrame:
    random = np.random.default_rng(rows)

    def phrases(words: list[str], length: int) -> pl.Series:
        picked = {str(at): pl.Series(words).gather(random.integers(len(words), size=rows)) for at in range(length)}
        return pl.DataFrame(picked).select(pl.concat_str(pl.all(), separator=" ")).to_series()

    def codes(length: int) -> pl.Series:
        return pl.Series([random.bytes(length).hex() for _ in range(rows)])

    more = {}
    if shape in PUBLIC:
        public = scan(DATA / f"{shape}.tsv").select(pl.all().fill_null("-").str.strip_chars_start('"')).collect()
        kind, text = public.select(PUBLIC[shape]).sample(rows, with_replacement=True, seed=1).get_columns()
    elif shape == "distinct":
        kind, text = codes(6), codes(6) + " " + codes(16)
    else:
        words = FOREIGN if shape == "foreign" else ENGLISH
        kind, text = phrases(words, 2), phrases(words, 100 if shape == "long" else 7)
    if shape == "wide":
        more = {f"c{at}": phrases(ENGLISH, 1) if at % 2 else random.integers(10**4, size=rows) for at in range(46)}
    quantities = random.integers(10**9 if shape == "distinct" else 500, size=rows)
    return pl.DataFrame({"id": np.arange(1, rows + 1), "kind": kind, "text": text, "qty": quantities, **more})
