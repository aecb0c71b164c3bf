"""Lenses on one core, file to file: `electronics` on a million descriptions, and a lens of 100,000 terms."""

import json
import random
import statistics
import sys
from pathlib import Path

from harness import prepare, run, table

ROWS = 1_000_000
REPEATS = 5
E12 = ["1", "1.2", "1.5", "2.2", "3.3", "4.7", "6.8", "10", "22", "47", "100", "220", "470"]
# The category's last word, and a description in the manner of some distributor or bill of materials.
STYLES = [
    ("Resistors", "RES SMD {value}K OHM {percent}% 1/10W {chip}"),
    ("Resistors", "100mW Thick Film Resistors {volts}V ±100ppm/℃ ±{percent}% {value}kΩ {chip} Chip Resistor ROHS"),
    ("Resistors", "Resistor {value}R {percent}% 62.5mW {chip} {code}"),
    ("Capacitors", "CAP CER {value}UF {volts}V X7R {chip}"),
    ("Capacitors", "{volts}V {value}nF C0G ±{percent}% {chip} Multilayer Ceramic Capacitors MLCC - SMD/SMT"),
    ("Capacitors", "{value}pF/{volts}V/{percent}%/COG/C{chip}"),
    ("Inductors", "FIXED IND {value}UH 1.2A {volts} MOHM SMD"),
    ("Diodes", "DIODE SCHOTTKY {volts}V 1A SOD123"),
    ("Transistors", "MOSFET N-CH {volts}V {value}A SOT23-3"),
    ("Connectors", "CONN HEADER VERT {volts}POS 2.54MM"),
    ("Circuits", "IC MCU 32BIT {volts}KB FLASH 48LQFP"),
    ("", "HEATSINK CLIP {code} BLACK ANODIZED"),
]


def write_descriptions(path: Path) -> list[str]:
    """Return each row's category."""
    choose, categories = random.Random(7).choice, []
    with path.open("w") as file:
        file.write("id\ttext\n")
        for row in range(ROWS):
            category, style = choose(STYLES)
            values = {"value": choose(E12), "percent": choose("125"), "volts": choose([16, 25, 50, 100])}
            text = style.format(chip=choose(["0402", "0603", "0805", "1206"]), code=f"Q{row % 9973}Z", **values)
            file.write(f"{row}\t{text}\n")
            categories.append(category)
    return categories


def seconds(*command: str | Path) -> float:
    return statistics.median(run("taskset", "-c", "0", "lenswork", *command).seconds for _ in range(REPEATS))


def rate(*command: str | Path) -> str:
    return f"{ROWS / seconds(*command):,.0f}"


def main(work: Path) -> None:
    project, source, out = prepare(work), work / "descriptions.tsv", work / "out.tsv"
    categories = write_descriptions(source)
    rows = [
        ["`electronics`: description, category and quality", rate("run", project / "dsas/read.yaml", source, "-o", out)]
    ]
    with out.open() as file:
        found = [line.split("\t")[2] for line in file][1:]
    if not all(one.endswith(other) and bool(one) == bool(other) for one, other in zip(found, categories, strict=True)):
        raise RuntimeError("a category is wrong")
    rows.append(["`lens apply electronics`: all five fields", rate("lens", "apply", "electronics", source, "-o", out)])

    for count in [100, 100_000]:
        terms = {f"Part {number}": [f"sku {number}", f"q{number}z"] for number in range(count)}
        lens = work / "terms.yaml"
        lens.write_text(json.dumps({"terms": terms}))
        (work / "one.tsv").write_text("id\ttext\n1\tsku 1\n")
        loading = seconds("lens", "apply", lens, work / "one.tsv", "-o", out)
        reading = seconds("lens", "apply", lens, source, "-o", out) - loading
        rows.append([f"`lens apply`, {count:,} terms, after {loading:.2f} s to load", f"{ROWS / reading:,.0f}"])
    for path in [source, out, work / "terms.yaml", work / "one.tsv"]:
        path.unlink()
    table("one core | descriptions a second", rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
