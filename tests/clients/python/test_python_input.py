"""The forms in which input can be given, and what a wrong one is told."""

import io
import os
import sqlite3
import threading
from datetime import date, datetime
from decimal import Decimal
from uuid import UUID

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from lenswork import InvalidInputError, Job, JobFailedError
from lenswork._input import of_data
from lenswork._rows import PART_BYTES

ROWS = [("007", "a b"), ("2", None), ("3", "")]
COLUMNS = {"unused": [1, 2, 3], "Text": ["a b", None, ""], "ID": ["007", "2", "3"]}


def cursor():
    database = sqlite3.connect(":memory:")
    database.row_factory = sqlite3.Row
    return database.execute("values ('007', 'a b'), (2, null), (3, '')")


FORMS = {
    "tuples": lambda: ROWS,
    "generators": lambda: (iter(row) for row in ROWS),
    "array": lambda: np.array(ROWS, dtype=object),
    "cursor": cursor,
    "dicts": lambda: [{"Text": "a b", "ID": "007"}, {"ID": 2}, {"ID": 3, "Text": "", "unused": 1}],
    "pandas": lambda: pd.DataFrame(COLUMNS),
    "pandas objects": lambda: pd.DataFrame({"id": ["007", 2, 3], "text": ["a b", np.nan, ""]}, dtype=object),
    "pandas categories": lambda: pd.DataFrame(COLUMNS).astype("category"),
    "pandas index": lambda: pd.DataFrame(COLUMNS).set_index("ID"),
    "polars": lambda: pl.DataFrame(COLUMNS),
    "polars lazy": lambda: pl.LazyFrame(COLUMNS).cast({"Text": pl.Categorical, "ID": pl.Enum(COLUMNS["ID"])}),
    "arrow batch": lambda: pa.record_batch(COLUMNS),
    "arrow views": lambda: pa.table({"id": pa.array(COLUMNS["ID"], pa.string_view()), "text": COLUMNS["Text"]}),
    "arrow reader": lambda: pa.table(COLUMNS).to_reader(max_chunksize=1),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_rows(client, form):
    assert client.run("echo", FORMS[form]()).rows() == ROWS
    job = Job(client)
    assert job.get_result_data(job.start("Low", "", "echo", FORMS[form]())).rows() == ROWS


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_nan_is_null_and_a_table_may_be_empty(client, frame):
    assert client.run("echo", frame({"id": [1, 2], "text": [0.5, np.nan]})).rows() == [("1", "0.5"), ("2", None)]
    empty = client.run("echo", frame({"id": [], "text": []}))
    assert (empty.count, empty.to_arrow().column_names) == (0, ["id", "text"])


@pytest.mark.parametrize(
    "column, texts",
    [
        (pd.Series([2**62 + 1, 0.5], dtype=object), ["4611686018427387905", "0.5"]),
        (pd.Series([date(2027, 1, 2), datetime(2027, 1, 2, 3, 4)]), ["2027-01-02", "2027-01-02 03:04:00"]),
        (pd.Series([2**62 + 1, None], dtype="Int64"), ["4611686018427387905", None]),
        (pd.Series(["2027-01", None], dtype="period[M]"), ["2027-01", None]),
        (pd.cut(pd.Series([1, 9]), [0, 5]), ["(0, 5]", None]),
        (pd.Series([0.5, np.nan], dtype="Sparse[float]"), ["0.5", None]),
        (
            pd.Series(["2027-07-01 12:00", None], dtype="datetime64[ns, Europe/Berlin]"),
            ["2027-07-01T12:00:00+02:00", None],
        ),
    ],
)
def test_pandas_values_arrive_unchanged(client, column, texts):
    assert [text for _, text in client.run("echo", pd.DataFrame({"id": 1, "text": column})).rows()] == texts


@pytest.mark.parametrize(
    "data, text",
    [
        (pl.DataFrame({"id": [1], "text": pl.Series([UUID(int=1)], dtype=pl.Object)}), str(UUID(int=1))),
        (pa.table({"id": [1], "text": pa.array([UUID(int=1).bytes], pa.uuid())}), str(UUID(int=1))),
        (pl.DataFrame({"id": [1], "text": pl.Series([2**100], dtype=pl.Int128)}), str(2**100)),
        (np.array([(1, "a")], dtype=[("id", "i4"), ("text", "U1")]), "a"),
        *((frame({"id": [1], "text": [["é", None]]}), '["é",null]') for frame in (pd.DataFrame, pl.DataFrame)),
        ([{"id": 1, "text": {"on": date(2027, 1, 2)}}], '{"on":"2027-01-02"}'),
    ],
)
def test_rarer_values_arrive_as_they_are_written(client, data, text):
    assert client.run("echo", data).rows() == [("1", text)]


def test_tables_have_exact_types(client):
    big, price = 2**63 - 1, Decimal("12345678901234567890.123")
    records = client.run("typed", [("a", big, price, 0.5, True, date(1, 1, 1), datetime(9999, 1, 1)), (None,) * 7])
    frame = records.to_pandas()
    assert [str(dtype) for dtype in frame.dtypes[1:]] == [
        "Int64", "decimal128(38, 3)[pyarrow]", "Float64", "boolean", "date32[day][pyarrow]", "datetime64[us]",
    ]  # fmt: skip
    assert (frame.qty[0], frame.price[0]) == (big, price) and frame.iloc[1].isna().all()
    assert records.to_polars().rows() == records.rows()
    assert records.to_polars().schema["price"] == pl.Decimal(38, 3)


WIDE = ["x" * 3 * PART_BYTES] + [f"{number:04}" * 500 for number in range(2000)]
WIDE_FORMS = {
    "lines": lambda ids: [f"{id}\t{text}" for id, text in zip(ids, WIDE, strict=True)],
    "tuples": lambda ids: zip(ids, WIDE, strict=True),
    "dicts": lambda ids: [{"id": id, "text": text} for id, text in zip(ids, WIDE, strict=True)],
    "categories": lambda ids: pd.DataFrame({"id": ids, "text": pd.Categorical(WIDE)}),
    "views": lambda ids: pa.table({"id": ids, "text": pa.array(WIDE, pa.string_view())}),
    "polars": lambda ids: pl.DataFrame({"id": ids, "text": WIDE}),
}


@pytest.mark.parametrize("form", WIDE_FORMS)
def test_wide_rows_go_in_parts_and_each_byte_once(client, form):
    ids = [str(number) for number in range(len(WIDE))]
    sizes = [part.ByteSize() for part in of_data(WIDE_FORMS[form](ids), False, "", "").parts()]
    assert len(sizes) > 3 and sum(sizes) < 1.05 * sum(map(len, WIDE))
    assert client.run("echo", WIDE_FORMS[form](ids)).rows() == list(zip(ids, WIDE, strict=True))


def test_a_file_by_path_bytes_handle_or_pipe(client, tmp_path):
    path, pipe = tmp_path / "größe.csv", tmp_path / "pipe"
    path.write_bytes("Text;ID\r\nGröße;007\r\n".encode("cp1252"))
    os.mkfifo(pipe)
    threading.Thread(target=pipe.write_bytes, args=[path.read_bytes()], daemon=True).start()
    for data in (path, str(path), path.read_bytes(), io.BytesIO(path.read_bytes()), pipe):
        assert client.run("echo", data, encoding="windows-1252").rows() == [("007", "Größe")]
    job = Job(client)
    assert job.get_result_data(job.start("Low", "", "echo", path, encoding="windows-1252")).count == 1


def test_a_separator_does_not_split_mappings(client):
    assert client.run("echo", [{"id": 1, "text": "a,b"}], separator=",").item(1).tab_sep_result == '1,"a,b"'


@pytest.mark.parametrize(
    "data, options, message",
    [
        ([("1", "a"), ("2", b"b")], {}, "row 2, field 2: a value of the type bytes"),
        ([{"id": 1, "text": object()}], {}, "row 1, field 'text': a value of the type object"),
        (pd.DataFrame({"id": [1], "text": [{1}]}), {}, "row 1, field 'text': a value of the type set"),
        ([("1", "a"), ("2", "\ud800")], {}, "row 2 is not valid Unicode"),
        (["1\ta", "2\t\ud800"], {}, "row 2 is not valid Unicode"),
        ([{"id": "\ud800"}], {}, "row 1 is not valid Unicode"),
        (pd.DataFrame({"id": ["\ud800"]}, dtype=object), {}, "the column `id` cannot be sent"),
        ([("1", "a"), "2b"], {}, "row 2 has the type str, and must be a sequence"),
        ([("1", "a"), {"id": 2, "text": "b"}], {}, "row 2 has the type dict"),
        ([{"id": 1, "text": "a"}, (2, "b")], {}, "row 2 has the type tuple"),
        (["1\ta", None], {}, "row 2 has the type NoneType, and must be a line"),
        ([{"1", "a"}], {}, "row 1 has the type set"),
        ({"id": [1], "text": ["a"]}, {}, "not of the type dict"),
        (7, {}, "not of the type int"),
        (pd.DataFrame({"id": [1], "txt": ["a"]}), {}, "no column `text`; did you mean `txt`"),
        (pa.chunked_array([[1]]), {}, "not a table of named columns"),
        (io.StringIO("id,text"), {}, "open as text"),
        (b"", {}, "the file is empty"),
        ([{"id": 1, "text": "é"}], {"encoding": "windows-1252"}, "are for a file"),
        ([], {"query_params": [1]}, "not both"),
        (None, {"query_params": "abc"}, "a list of values"),
        (None, {"query_params": [None]}, "query parameter 1 is None"),
        ([], {"params": {"a": []}}, "the parameter `a`: a value of the type list"),
    ],
)
def test_wrong_input_is_refused_with_its_place_and_starts_no_job(client, data, options, message):
    before = client.list_jobs(limit=1)
    with pytest.raises(InvalidInputError, match=message):
        client.run("echo", data, **options)
    assert [job.id for job in client.list_jobs(limit=1)] == [job.id for job in before]


def test_a_missing_key_or_field_fails_the_job(client):
    with pytest.raises(JobFailedError, match="row 2"):
        client.run("echo", [("1", "a"), ("2",)])
    with pytest.raises(JobFailedError, match="no column `text`"):
        client.run("echo", [{"id": 1, "txt": "a"}])


def test_an_iterator_that_raises_starts_no_job(client):
    def rows():
        yield from [("1", "x" * PART_BYTES)] * 4
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        client.run("echo", rows(), description="cut short")
    assert "cut short" not in [job.description for job in client.list_jobs()]


def test_one_text_is_not_taken_for_lines(client):
    with pytest.raises(InvalidInputError, match="not of the type str"):
        Job(client).start_arr("Low", "", "echo", "1\ta")


def test_a_table_that_is_cut_into_parts_keeps_its_text_outside_ascii(client):
    # Each part is padded with the next one's bytes, which end inside a character.
    texts = ["x"] + ["六角ボルト"] * 19_999
    table = pa.table({"id": [str(n) for n in range(20_000)], "text": texts})
    assert [row[1] for row in client.run("echo", table).rows()] == texts
