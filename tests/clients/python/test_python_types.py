"""Values come back as they were sent, and alike with and without pyarrow."""

import random
import struct
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from lenswork import InvalidInputError

NAMES = ["text", "qty", "price", "ratio", "ok", "day", "at"]
PIECES = ["a", "A", " ", "\t", "\n", "\r", '"', "\\", ",", "\0", "\x1f", "\x7f", "é", "电", "🔩", "\u2028", "007", "{"]


def random_rows(seed, count):
    rng = random.Random(seed)

    def whole(bits):
        return rng.getrandbits(rng.randint(0, bits)) * rng.choice([1, -1])

    def number():
        (any_bits,) = struct.unpack("d", rng.randbytes(8))
        near_a_threshold = rng.choice([1, -1, 1.25, rng.random()]) * 10.0 ** rng.randint(-9, 18)
        return rng.choice([any_bits if any_bits == any_bits else 0.0, near_a_threshold, near_a_threshold, -0.0])

    def moment():
        unit = rng.choice([1, 10**3, 10**6])
        return datetime(1, 1, 2) + timedelta(microseconds=rng.randrange(315 * 10**15) // unit * unit)

    makers = [
        lambda: "".join(rng.choices(PIECES, k=rng.randint(0, 8))),
        lambda: whole(63),
        lambda: Decimal(f"{whole(120)}e-3"),
        number,
        lambda: rng.random() < 0.5,
        lambda: moment().date(),
        moment,
    ]
    return [tuple(None if rng.random() < 0.1 else make() for make in makers) for _ in range(count)]


@pytest.mark.parametrize("seed", range(3))
def test_any_row_comes_back_as_it_was_sent(client, encoding, seed):
    rows = random_rows(seed, 500)
    records = client.run("typed", rows)
    assert repr(records.rows()) == repr(rows)
    assert [tuple(record) for record in records] == rows
    dicts = [dict(zip(NAMES, row, strict=True)) for row in rows]
    assert client.run("typed", [dict(reversed(row.items())) for row in dicts]).dicts() == dicts
    assert client.run("typed", records).rows() == rows


@pytest.mark.parametrize("form", ["to_arrow", "to_pandas", "to_polars"])
def test_any_row_survives_a_table(client, form):
    # Several chunks, since only the first is copied to where Arrow would have put it.
    rows = random_rows(7, 20_000)
    assert client.run("typed", getattr(client.run("typed", rows), form)()).rows() == rows


def both_ways(client, monkeypatch, dsa, rows):
    with_arrow = client.run(dsa, rows)
    monkeypatch.setattr("lenswork._extras.has_arrow", lambda: False)
    without = client.run(dsa, rows)
    assert with_arrow.count == len(rows)
    for ours, servers in zip(with_arrow, without, strict=True):
        assert ours.items == servers.items
    return with_arrow, without


@pytest.mark.parametrize("dsa", ["typed", "derived"])
def test_a_result_is_the_same_without_pyarrow(client, monkeypatch, dsa):
    with_arrow, without = both_ways(client, monkeypatch, dsa, random_rows(11, 2000))
    assert list(map(repr, with_arrow.rows())) == list(map(repr, without.rows()))


def test_columns_without_null_are_the_same_too(client, monkeypatch):
    rows = [row for row in random_rows(13, 200) if None not in row]
    assert [records.rows() for records in both_ways(client, monkeypatch, "typed", rows)] == [rows, rows]


def test_a_time_that_python_cannot_hold_is_text_or_an_error(client, monkeypatch):
    rows = [[days] for days in (1, -719_162, -719_163, -719_529, -9_000_000, 2_932_896, 2_932_897, 9_000_000)]
    for records in both_ways(client, monkeypatch, "extreme", rows):
        assert records.items[0].tab_sep_result == "1970-01-02\t1970-01-01 00:00:00.000000001"
        with pytest.raises(InvalidInputError, match="field `day`: Python cannot hold the date 0000-12-31"):
            records.rows()
        with pytest.raises(InvalidInputError, match="field `fine`.*nanoseconds"):
            records.items[0]["fine"]


def test_an_input_locale_changes_text_but_no_number(client):
    rows = [
        ("", 1, price, ratio, True, "03/04/2027", None) for price, ratio in [(Decimal("1.234"), 1.234), ("1.234",) * 2]
    ]
    for data in (rows, [dict(zip(NAMES, row, strict=True)) for row in rows], pd.DataFrame(rows, columns=NAMES)):
        results = client.run("typed", data, input_locale="de_DE")
        assert [(record["price"], record["ratio"]) for record in results] == [(Decimal("1.234"), 1.234), (1234, 1234)]
        assert results.items[0]["day"] == date(2027, 4, 3)


def test_the_scalars_of_numpy_and_pandas(client):
    noon = datetime(2027, 1, 2, 12, tzinfo=timezone(timedelta(hours=2)))
    given = [
        (np.str_("a"), np.int8(3), np.float32(0.1), np.float64(2.5), np.True_, np.datetime64("2027-01-02"), noon),
        (float("nan"), pd.NA, Decimal("NaN"), np.float32("nan"), None, np.datetime64("NaT", "s"), pd.NaT),
    ]
    expected = ("a", 3, Decimal("0.1"), 2.5, True, date(2027, 1, 2), datetime(2027, 1, 2, 10))
    assert client.run("typed", given).rows() == [expected, (None,) * 7]
