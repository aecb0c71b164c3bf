"""Matching: F1 on the public product sets in ../shared/data/match, and a million rows de-duplicated on two cores."""

import json
import random
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from harness import HERE, run, table

DATA = HERE.parent.parent / "shared/data/match"
# The F1 of gradient boosting over string similarities, on each set's test pairs.
BASELINES = {"abt-buy": 90.7, "amazon-google": 69.5, "walmart-amazon": 87.4}
SIZES = [250_000, 1_000_000]
COPIES = 5000
SYLLABLES = [start + vowel + end for start in "bdfgklmnprstvz" for vowel in "aeiou" for end in ["", "n", "r", "x"]]
COLOURS = ["black", "white", "red", "green", "blue", "silver"]

Pair = tuple[str, str]


def labels(path: Path) -> dict[Pair, bool]:
    rows = (line.split("\t") for line in path.read_text().splitlines()[1:])
    return {(a, b): label == "1" for a, b, label in rows}


def apply(out: Path, *arguments: str | Path) -> Iterator[Any]:
    run("lenswork", "match", "apply", *arguments, "--format", "jsonl", "-o", out)
    return map(json.loads, out.read_text().splitlines())


def f1(scored: Iterable[Any], gold: dict[Pair, bool]) -> str:
    found = [gold[pair["a_id"], pair["b_id"]] for pair in scored if pair["match"]]
    return f"{200 * sum(found) / (len(found) + sum(gold.values())):.1f}"


def measure_set(name: str, work: Path) -> list[str]:
    a, b, train, dev = (DATA / name / f"{part}.tsv" for part in ["a", "b", "train", "dev"])
    model, out = work / "match.model", work / "pairs.jsonl"
    seconds = run("lenswork", "match", "learn", a, b, train, "-o", model).seconds
    learned = f1(apply(out, a, b, "--model", model, "--pairs", dev), labels(dev))
    unlearned = f1(apply(out, a, b, "--pairs", dev), labels(dev))
    matches = {pair for pair, is_match in (labels(train) | labels(dev)).items() if is_match}
    kept = matches & {(pair["a_id"], pair["b_id"]) for pair in apply(out, a, b)}
    return [name, learned, str(BASELINES[name]), unlearned, f"{len(kept) / len(matches):.1%}", f"{seconds:.1f} s"]


def things(chance: random.Random) -> Iterator[list[str]]:
    """The words of products, each another thing. They come in families that differ in one colour, size or number."""
    vocabulary = sorted({"".join(chance.choices(SYLLABLES, k=chance.choice([2, 3]))) for _ in range(30_000)})
    chance.shuffle(vocabulary)
    while True:
        # A few words are very common, as in real text.
        words = [vocabulary[int(len(vocabulary) ** chance.random()) - 1] for _ in range(chance.randint(2, 5))]
        words = [chance.choice(vocabulary[-3000:]), chance.choice(vocabulary), *words]
        size, colour, series = f"{chance.randint(2, 400)}mm", chance.choice(COLOURS), chance.choice(SYLLABLES).upper()
        members, kind = chance.sample(range(len(COLOURS)), chance.randint(1, 5)), chance.randrange(3)
        for member in members:
            code = f"{series}-{chance.randrange(10_000)}{member}"
            yield words + [[size, COLOURS[member]], [f"{10 + 5 * member}mm", colour], [code, size]][kind]


def respell(words: list[str], chance: random.Random) -> str:
    """As another clerk would write it: with a slip, in another order, without a word, or in other units."""
    words, at = list(words), chance.randrange(len(words) - 2)
    for change in chance.sample(range(4), 2):
        if change == 0:
            letter = chance.randrange(1, len(words[at]))
            words[at] = words[at][:letter] + words[at][letter + 1 :]
        elif change == 1:
            words[0], words[at] = words[at], words[0]
        elif change == 2:
            words[2] = words[2] if at == 2 else ""
        else:
            words[-2:] = [f"{int(it[:-2]) / 10} cm" if it.endswith("mm") else it.replace("-", "") for it in words[-2:]]
    return " ".join(filter(None, words))


def write_catalog(path: Path, count: int) -> None:
    """An id is its thing's number, a hyphen, and the row's. One thing in five stands twice, and one in thousands."""
    chance, rows = random.Random(11), list[tuple[int, str]]()
    for thing, words in enumerate(things(chance)):
        rows += [(thing, " ".join(words))] * (COPIES if thing == 0 else 1)
        if chance.random() < 0.2:
            rows.append((thing, respell(words, chance)))
        if len(rows) >= count:
            break
    del rows[count:]
    chance.shuffle(rows)
    with path.open("w") as file:
        file.write("id\tdescription\n")
        file.writelines(f"{thing}-{row}\t{text}\n" for row, (thing, text) in enumerate(rows))


def thing_of(row: str) -> str:
    return row.partition("-")[0]


def learn_from_sample(work: Path, model: Path) -> None:
    """From the likely pairs of a small catalog, labelled by their ids."""
    source, pairs = work / "catalog.tsv", work / "labelled.tsv"
    write_catalog(source, COPIES + 5000)
    found = [(it["a_id"], it["b_id"]) for it in apply(work / "pairs.jsonl", source, "--min-score", "0.02")]
    lines = (f"{a}\t{b}\t{int(thing_of(a) == thing_of(b))}\n" for a, b in found if thing_of(a) != "0")
    pairs.write_text("a_id\tb_id\tlabel\n" + "".join(lines))
    run("lenswork", "match", "learn", source, source, pairs, "-o", model)


def measure_size(count: int, work: Path, *options: str | Path) -> list[str]:
    source, out = work / "catalog.tsv", work / "pairs.jsonl"
    # In a process of its own, whose memory the measured child does not inherit.
    run(sys.executable, __file__, source, str(count))
    done = run("taskset", "-c", "0,1", "lenswork", "match", "apply", source, *options, "--format", "jsonl", "-o", out)
    with out.open() as file:
        merged, listed = set[Pair](), set[str]()
        for pair in map(json.loads, file):
            a, b, cluster = pair["a_id"], pair["b_id"], pair["cluster"]
            merged |= {(row, cluster) for row in [a, b] if pair["match"] and row != cluster}
            if thing_of(a) == thing_of(b):
                listed.add(a)
    right = sum(thing_of(row) == thing_of(survivor) for row, survivor in merged)
    with source.open() as file:
        duplicates = count + 1 - len({thing_of(line) for line in file})
    scores = [f"{right / len(merged):.1%}", f"{right / duplicates:.1%}", f"{len(listed) / duplicates:.1%}"]
    return [f"{count:,}", "learned" if options else "none", f"{done.seconds:.0f} s", f"{done.peak_mb} MB", *scores]


def main(work: Path) -> None:
    if DATA.exists():
        header = "set | dev F1 | baseline, test F1 | dev F1 without labels | matches in the top 10 | learning"
        table(header, [measure_set(name, work) for name in BASELINES])
    else:
        print(f"SKIPPED the public sets: {DATA} is not there")
    model = work / "match.model"
    learn_from_sample(work, model)
    rows = [measure_size(count, work) for count in SIZES]
    rows += [measure_size(count, work, "--model", model) for count in SIZES]
    table("rows | model | time | memory | precision | recall | with the doubtful", rows)
    for name in ["catalog.tsv", "labelled.tsv", "pairs.jsonl", model.name]:
        (work / name).unlink()


if __name__ == "__main__":
    if len(sys.argv) > 2:
        write_catalog(Path(sys.argv[1]), int(sys.argv[2]))
    else:
        main(Path(sys.argv[1]))
