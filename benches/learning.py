"""Learned lenses on the public sets in ../shared/data: learned from `train` with default settings, scored on `dev`."""

import json
import sys
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

from harness import HERE, run, table

DATA = HERE.parent.parent / "shared/data"
TIMED_TEXTS = 100_000

Row = dict[str, str]
Answers = dict[str, Any]


def read(path: Path) -> list[Row]:
    header, *lines = path.read_text().rstrip("\n").split("\n")
    return [dict(zip(header.split("\t"), line.split("\t"), strict=True)) for line in lines]


def write(path: Path, rows: list[Row], columns: list[str]) -> Path:
    path.write_text("".join(json.dumps({name: row[name] for name in columns}) + "\n" for row in rows))
    return path


def slot_f1(answers: Answers, dev: list[Row], absent: list[Row], column: str) -> float:
    """One answer for each text and attribute that is labelled, or marked as absent."""
    gold: dict[tuple[str, str], set[str]] = defaultdict(set)
    gold.update({(row["id"], row["attribute"]): set() for row in absent if row["id"] in answers})
    for row in dev:
        gold[row["id"], row["attribute"]].update(row[column].split(" | ") if column == "normalized" else [row[column]])
    given = {(text, name): (answers[text]["attributes"] or {}).get(name) for text, name in gold}
    outcomes = [values[0] in gold[slot] for slot, values in given.items() if values]
    return 2 * sum(outcomes) / (len(outcomes) + sum(map(bool, gold.values())))


def level_f1(answers: Answers, dev: list[Row]) -> float:
    """F1 of each class, weighted by its size, and averaged over the three levels."""
    total = 0.0
    for level in range(3):
        gold = [row["category"].split("/")[level] for row in dev]
        given = [(answers[row["id"]]["category"] or "//").split("/")[level] for row in dev]
        right, answered = Counter(one for one, other in zip(gold, given, strict=True) if one == other), Counter(given)
        total += sum(size * 2 * right[name] / (size + answered[name]) for name, size in Counter(gold).items())
    return total / len(dev) / 3


def measure(work: Path, splits: list[list[Row]], labels: list[str], score: Callable[[Answers], float]) -> list[str]:
    (train, dev), model, out = splits, work / "learned", work / "answers.jsonl"
    examples = write(work / "examples.jsonl", train, ["id", "text", *labels])
    learning = run("lenswork", "lens", "learn", examples, "-o", model)
    texts, given = list({row["id"]: row for row in dev}.values()), ["id", "text"]
    given += ["category"] if "attribute" in labels else []

    def apply(rows: list[Row]) -> float:
        source = write(work / "texts.jsonl", rows, given)
        return run("taskset", "-c", "0", "lenswork", "lens", "apply", model, source, "-o", out).seconds

    many = texts * (TIMED_TEXTS // len(texts))
    rate, _ = len(many) / apply(many), apply(texts)
    answers = {row["id"]: row for row in map(json.loads, out.read_text().rstrip("\n").split("\n"))}
    length = sum(len(row["text"]) for row in texts) / len(texts)
    return [f"{100 * score(answers):.1f}", f"{learning.seconds:.0f} s", f"{rate:,.0f}", f"{length:.0f}"]


def splits_of(folder: str) -> list[list[Row]]:
    return [read(DATA / folder / f"{split}.tsv") for split in ("train", "dev")]


def attributes(work: Path, name: str, column: str = "value") -> list[str]:
    splits, absent = splits_of(f"extract/{name}"), DATA / "extract" / name / "absent.tsv"
    marks, labels = (
        read(absent) if absent.exists() else [],
        list({"category": 0, "attribute": 0, "value": 0, column: 0}),
    )
    return measure(work, splits, labels, lambda answers: slot_f1(answers, splits[1], marks, column))


def categories(work: Path, *columns: str) -> list[str]:
    splits = splits_of("classify/mwpd")
    for row in splits[0] + splits[1]:
        row["text"] = " ".join(row[column] for column in columns)
        row["category"] = "/".join(row[f"lvl{level}"].replace("/", "-") for level in (1, 2, 3))
    return measure(work, splits, ["category"], lambda answers: level_f1(answers, splits[1]))


def rewriting(work: Path) -> list[str]:
    splits = splits_of("normalize/maintnorm")

    def share(answers: Answers) -> float:
        return sum(answers[row["id"]]["description"] == row["normalized"] for row in splits[1]) / len(splits[1])

    return measure(work, splits, ["normalized"], share)


def main(work: Path) -> None:
    if not DATA.exists():
        print(f"Learning is skipped, since there is no {DATA}.")
        return
    rows = [
        ["WDC-PAVE, slot F1", "84.4", *attributes(work, "wdc-pave")],
        ["WDC-PAVE, slot F1 of standard forms", "", *attributes(work, "wdc-pave", "normalized")],
        ["OA-Mine, slot F1", "71.5", *attributes(work, "oa-mine")],
        ["AE-110K, slot F1", "76.5", *attributes(work, "ae-110k")],
        ["MWPD, F1: names", "87.6", *categories(work, "name")],
        ["MWPD, F1: with descriptions", "88.9", *categories(work, "name", "description")],
        ["MWPD, F1: with the shop's category too", "89.4", *categories(work, "name", "description", "site_category")],
        ["MaintNorm, whole sentences right", "69.9", *rewriting(work)],
    ]
    table("set | baseline on test | on dev | learning | texts a second, one core | characters a text", rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
