"""W2's input: seeded rows of messy part descriptions, and 200 abbreviations."""

import random
from pathlib import Path

ROWS, POOL, SEED = 2_000_000, 1_000_000, 1
KNOWN = """RES RESISTOR CAP CAPACITOR IND INDUCTOR CONN CONNECTOR XFMR TRANSFORMER SW SWITCH RLY RELAY
BRG BEARING VLV VALVE GSKT GASKET SCR SCREW WSHR WASHER MTR MOTOR FLTR FILTER CPLG COUPLING
ASSY ASSEMBLY SS STAINLESS ALUM ALUMINUM BRS BRASS GALV GALVANIZED CER CERAMIC TANT TANTALUM
BLK BLACK WHT WHITE HD HEAD HEX HEXAGON THD THREAD FLG FLANGE MTG MOUNTING DIA DIAMETER""".split()
WORDS = """METAL FILM THICK POWER BALL SEALED RADIAL AXIAL HEAVY DUTY PANEL MOUNT ROHS REEL MALE FEMALE
GOLD TIN NYLON STEEL LOW NOISE HIGH TEMP X7R C0G NPT FOR WITH KIT SPARE""".split()
PACKAGES = "0402 0603 0805 1206 SOT-23 SOIC-8 TO-220 QFN-32 DIP-14".split()


def dictionary(rng: random.Random) -> dict[str, str]:
    """30 real abbreviations, padded to 200 with made-up ones."""
    entries = dict(zip(KNOWN[::2], KNOWN[1::2], strict=True))
    while len(entries) < 200:
        short = "".join(rng.choices("BCDFGHKLMNPRSTV", k=rng.randint(3, 4)))
        if short not in WORDS:
            entries.setdefault(short, "".join(c + rng.choice("AEIOU") for c in short))
    return entries


def description(rng: random.Random, common: list[str], every: list[str]) -> str:
    words = rng.choices(common, k=2) + rng.choices(every, k=rng.randint(0, 2))
    words += rng.choices(WORDS, k=rng.randint(4, 6))
    for chance, word in (
        (0.6, rng.choice(["3.3", "5", "12", "24", "50", "230"]) + rng.choice(["V", "VDC", "VAC"])),
        (0.5, f"{rng.randint(1, 999) / 10:g}" + rng.choice(["KOHM", "OHM", "UF", "NF", "PF", "UH", "MM"])),
        (0.4, rng.choice(PACKAGES)),
        (0.2, rng.choice(['1/2"', '3/4"', "1%", "5%", "1/4W"])),
        (0.8, f"PN{rng.randrange(10**6):06}"),
    ):
        if rng.random() < chance:
            words.insert(rng.randint(1, len(words)), word)
    case = rng.choice([str.lower, str.upper, str.title])
    gaps = rng.choices([" ", "  ", "   "], [80, 15, 5], k=len(words))
    return " " * rng.choice([0, 0, 1, 2]) + case("".join(w + g for w, g in zip(words, gaps, strict=True)))[:-1]


def abbreviations() -> dict[str, str]:
    return dictionary(random.Random(SEED))


def write(folder: Path) -> None:
    rng = random.Random(SEED)
    common, every = KNOWN[::2], list(dictionary(rng))
    texts = rng.choices([description(rng, common, every) for _ in range(POOL)], k=ROWS)
    with (folder / "parts.draft").open("w") as out:
        out.write("id\tdescription\tquantity\tprice\n")
        for i, text in enumerate(texts, 1):
            out.write(f"{i}\t{text}\t{rng.randint(-24, 475)}\t${rng.randint(1, 250_000) / 100:,.2f}\n")
    (folder / "parts.draft").rename(folder / "parts.tsv")
