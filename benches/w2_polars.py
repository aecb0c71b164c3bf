"""W2 in Polars, in the fastest form found. Prints its seconds, without imports.

Usage: w2_polars.py simple|full INPUT OUTPUT
"""

import sys
import time

import polars as pl

import parts

PATTERNS = {
    "voltage": r"\b[0-9]+(?:\.[0-9]+)?V(?:DC|AC)?\b",
    "value": r"\b[0-9]+(?:\.[0-9]+)?(?:KOHM|OHM|UF|NF|PF|UH|MM)\b",
    "package": r"\b(?:0402|0603|0805|1206|(?:SOT|SOIC|TO|QFN|DIP)-[0-9]+)\b",
}


def clean(source: str, target: str, words: dict[str, str]) -> None:
    description = pl.col("description")
    text = description.str.to_uppercase().str.strip_chars().str.replace_all("  +", " ")
    attributes = {}
    if words:
        # Each word gets a space of its own on both sides, so that neighbours both match.
        padded = " " + text.str.replace_all(" ", "  ", literal=True) + " "
        spaced = {f" {short} ": f" {word} " for short, word in words.items()}
        text = padded.str.replace_many(spaced).str.replace_all("  ", " ", literal=True).str.strip_chars()
        attributes = {name: description.str.extract(f"(?-u){pattern}", 0) for name, pattern in PATTERNS.items()}
    (
        pl.scan_csv(source, separator="\t", quote_char=None)
        .filter(pl.col("quantity") > 0)
        .with_columns(description=text)
        .with_columns(**attributes)
        .sink_csv(target, separator="\t", quote_style="never")
    )


if __name__ == "__main__":
    job, source, target = sys.argv[1:]
    words = parts.abbreviations() if job == "full" else {}
    start = time.perf_counter()
    clean(source, target, words)
    print(time.perf_counter() - start)
