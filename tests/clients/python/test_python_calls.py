"""What the Python client has beyond the conformance suite."""

import asyncio
import inspect
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime, timedelta, timezone

import pytest

from lenswork import (
    ErrorCode,
    InvalidInputError,
    Job,
    JobFailedError,
    LensworkError,
    NotFoundError,
    Review,
    ReviewRow,
    TransformServer,
    aio,
)
from lenswork._transport import BlockingTransport

STOCK = [("A", 1), ("B", 0), ("C", 2)]
LARGE_STOCK = [(f"{number:01000}", number % 2) for number in range(1500)]


@pytest.fixture
def plain(server):
    with TransformServer(server.url) as connected:
        yield connected


def test_a_plan_time_needs_a_time_zone(plain):
    time = datetime(2001, 2, 3, 6, 5, tzinfo=timezone(timedelta(hours=2)))
    records = plain.run("planned", plan_time=time)
    assert records.rows() == [("2001-02-03 04:05",)]
    assert plain.get_job(records.job_id).status().plan_time == time
    for vague in (time.replace(tzinfo=None), date(2001, 2, 3), "2001-02-03"):
        with pytest.raises(InvalidInputError, match="with a time zone"):
            plain.run("planned", plan_time=vague)


def test_a_query_is_not_filtered_and_its_results_take_the_separator(plain):
    job = Job(plain)
    job.filter_data, job.separator_char = True, "|"
    records = job.get_result_data(job.start_db("Medium", "", "query", ["a\x01b", "c", "d"]), True)
    assert [record.tab_sep_result for record in records.items] == ["a\x01b|c|d"]


def test_a_variable_tells_who_set_it(plain):
    per = {"supplier": 17}
    unset = plain.get_variable("RUNS", per=per)
    assert (unset.type, unset.revision, unset.updated, unset.job_id) == ("integer", 0, None, None)
    assert plain.set_variable("RUNS", 4, per=per).value == "4"
    with pytest.raises(JobFailedError) as failure:
        plain.run("flaky", params=per)
    counted = plain.get_variable("RUNS", per=per)
    assert (counted.per, counted.value, counted.revision) == ({"supplier": "17"}, "5", 2)
    assert (counted.job_id, counted.set_by) == (failure.value.job_id, "flaky, step count")
    assert counted.updated >= plain.get_job(counted.job_id).status().created
    with pytest.raises(InvalidInputError, match="cannot be NULL"):
        plain.set_variable("RUNS", None, per=per)
    with pytest.raises(NotFoundError):
        plain.get_variable("RUN")


def test_a_small_run_is_one_call(client, monkeypatch):
    requests, open_stream = [], BlockingTransport.open
    monkeypatch.setattr(BlockingTransport, "call", None)
    monkeypatch.setattr(BlockingTransport, "open", lambda *given: requests.append(given[1]) or open_stream(*given))
    assert client.run("echo", [{"id": 1, "text": "a"}]).rows() == [("1", "a")]
    assert [request.DESCRIPTOR.name for request in requests] == ["RunJobRequest"]


@pytest.mark.parametrize("rows", [STOCK, LARGE_STOCK], ids=["small", "large"])
def test_a_run_is_alike_whatever_its_size(plain, encoding, rows):
    in_stock, sold_out = ([row for row in rows if bool(row[1]) == wanted] for wanted in (True, False))
    results = plain.run_all("split", rows)
    assert {name: records.rows() for name, records in results.items()} == {"in_stock": in_stock, "sold_out": sold_out}
    assert plain.get_job(results["in_stock"].job_id).is_results_retrieved
    assert plain.run("split", rows, step="SOLD_OUT").rows() == sold_out
    for run in (plain.run, lambda *given, **options: list(plain.stream(*given, **options))):
        with pytest.raises(LensworkError, match="`in_stock`, `sold_out`; name one as `step`") as raised:
            run("split", rows)
        assert raised.value.code == ErrorCode.MULTIPLE_OUTPUTS
        with pytest.raises(NotFoundError, match="nowhere"):
            run("split", rows, step="nowhere")
        with pytest.raises(JobFailedError, match="many") as raised:
            run("split", [*rows, ("D", "many")], step="in_stock")
        assert plain.get_job(raised.value.job_id).status().error.args == raised.value.args


def test_a_request_id_makes_a_run_repeatable(plain):
    first, second = (plain.run("query", query_params=[1, 0.5, True], request_id="ü" * 300) for _ in range(2))
    assert (first.job_id, first.rows()) == (second.job_id, second.rows()) and first.rows() == [("1", "0.5", "true")]


def test_a_dsa_that_stores_or_gives_nothing(client):
    unstored = client.run("unstored", [(1, "a")])
    assert (unstored.job_id, unstored.rows()) == (0, [("1", "a")])
    silent = client.run("silent", [(1,)], params={"least": 2})
    assert (silent.rows(), silent.to_arrow().num_rows) == ([], 0)
    assert client.get_job(silent.job_id).status().params == {"least": "2"}
    assert list(client.stream("silent", [(1,)])) == []


def test_a_stream_gives_every_row_once_and_may_be_left(client, encoding):
    rows = [(str(number), "x" * 1000) for number in range(3000)]
    batches = list(client.stream("echo", rows))
    assert len(batches) > 2 and [row for batch in batches for row in batch.rows()] == rows
    assert [(batch.count, len(batch.fields)) for batch in client.stream("echo", [])] == [(0, 2)]

    job = Job(client)
    job_id = job.start("Low", "", "echo", rows)
    assert next(job.stream_results(job_id)).count < len(rows)
    assert sum(map(len, job.stream_results(job_id))) == len(rows)
    with pytest.raises(LensworkError, match="already retrieved"):
        job.get_result_data(job_id)
    assert job.get_result_data(job_id, again=True).count == len(rows)


@pytest.mark.slow
def test_a_stream_holds_little_of_its_result(types_server, environment):
    program = f"""if True:
        import pyarrow, lenswork
        def peak():
            return int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) >> 10
        server = lenswork.TransformServer("{types_server.url}")
        def count(rows):
            return sum(map(len, server.stream("echo", ((id, "x" * 10_000) for id in range(rows)))))
        count(2_000)
        before = peak()
        print(count(30_000), peak() - before)"""
    rows, grown_mb = map(int, subprocess.check_output([sys.executable, "-c", program], env=environment).split())
    assert rows == 30_000 and grown_mb < 100


def test_records_by_id_and_fields_by_name(client):
    records = client.run("echo", [(10, "a"), (0, None), ("Größe", "b")])
    assert (records.item(0)["text"], records.item(10)[-1], records.item("GRÖSSE").count) == (None, "a", 2)
    assert 10 in records and 1 not in records and records.get(None) is None and records.items[1] in records
    assert records.item(0).items[1].is_null
    assert repr(records.item(10)) == "TransformedRecord(id='10', text='a')"
    with pytest.raises(KeyError, match="the fields are id, text"):
        records.item(10)["txt"]


def test_a_job_can_be_followed_listed_and_cancelled(plain):
    job = Job()
    job.data_server = plain
    job.start_db("HIGH", "followed", "slow", [300])
    assert not job.wait(timeout=0.1).is_done
    job.cancel()
    status = job.wait()
    assert (status.state, status.priority, status.error.code) == ("cancelled", "high", job.JOB_CANCELLED)
    assert status.created <= status.ended < status.expires
    assert plain.list_jobs(dsa="slow", state="cancelled", limit=1) == [status]
    assert "cancel" in " ".join(entry.message for entry in job.log())


def test_a_list_of_jobs_goes_through_its_pages(client, monkeypatch):
    monkeypatch.setattr("lenswork.aio._LARGEST_PAGE", 2)
    newest = [client.run("echo", []).job_id for _ in range(5)][::-1]
    assert [job.id for job in client.list_jobs(limit=5)] == newest
    assert [job.id for job in client.list_jobs(limit=None)] == list(range(newest[0], 0, -1))


def test_the_catalogue_has_parameters_and_types(client):
    dsa = client.get_dsa("silent")
    assert (dsa.input_kind, dsa.input_fields, dsa.outputs) == ("rows", (("qty", "integer"),), {})
    assert [(param.name, param.type, param.default) for param in dsa.params] == [("least", "integer", "1")]


def test_threads_share_a_client(client):
    with ThreadPoolExecutor(8) as pool:
        results = pool.map(lambda id: client.run("echo", [(id, "a")]).rows(), range(40))
    assert list(results) == [[(str(id), "a")] for id in range(40)]


def test_tasks_and_loops_share_a_client(types_server, client):
    shared = aio.TransformServer(types_server.url)

    async def main():
        results = await asyncio.gather(*(shared.run("echo", [(id, "a")]) for id in range(20)))
        assert [records.rows() for records in results] == [[(str(id), "a")] for id in range(20)]
        assert [batch.rows() async for batch in shared.stream("echo", [(1, "a")])] == [[("1", "a")]]
        # As in a notebook, where a loop is always running.
        assert [batch.rows() for batch in client.stream("echo", [(1, "a")])] == [[("1", "a")]]

    asyncio.run(main())
    asyncio.run(main())


@pytest.mark.parametrize("blocking", [TransformServer, Job, Review, ReviewRow])
def test_both_clients_have_the_same_documented_names(blocking):
    asynchronous = getattr(aio, blocking.__name__)
    names = [{name for name in vars(kind) if not name.startswith("_")} for kind in (blocking, asynchronous)]
    assert names[0] == names[1]
    assert all(inspect.getdoc(getattr(blocking, name)) for name in names[0])


@pytest.mark.parametrize(
    "given, url",
    [("host", "http://host:2229"), ("[::1]:7", "http://[::1]:7"), ("HTTPS://host/", "https://host:443")],
)
def test_addresses(given, url):
    assert TransformServer(given).url == url


@pytest.mark.parametrize(
    "settings, message",
    [
        ({"url": "ftp://host"}, "not a server's address"),
        ({"url": "host:port"}, "not a server's address"),
        ({"url": "http://host:1/path"}, "not a server's address"),
        ({"url": ""}, "not a server's address"),
        ({"url": "https://me:SECRET@host"}, "pass a token as `token`"),
        ({"token": "SECRET\nSECRET"}, "the token has a space"),
        ({"ca": __file__}, "is plain text"),
        ({"url": "https://host", "ca": __file__}, "no certificate"),
        ({"timeout": 0}, "more than 0"),
    ],
)
def test_wrong_settings_are_refused_without_showing_a_secret(settings, message):
    with pytest.raises(InvalidInputError, match=message) as raised:
        TransformServer(**settings)
    assert "SECRET" not in repr(raised.value)


def test_misuse_is_told_apart(client):
    job = Job(client)
    assert "SECRET" not in repr(Job(TransformServer(token="SECRET")))
    with pytest.raises(AttributeError):
        job.separatorChar = "|"
    with pytest.raises(TypeError, match="no option 'parms'"):
        client.run("echo", [], parms={})
    with pytest.raises(InvalidInputError, match="True is not a job's id"):
        job.get_result_data(True)
    with pytest.raises(InvalidInputError, match="no job has been started"):
        job.wait()
    with pytest.raises(InvalidInputError, match="has no server"):
        Job().start_db("Low", "", "echo")
    client.close()
    with pytest.raises(RuntimeError, match="is closed"):
        client.ping()


def test_an_error_crosses_processes(client):
    with pytest.raises(NotFoundError) as raised:
        client.run("ecko", [])
    copy = pickle.loads(pickle.dumps(raised.value))
    assert (type(copy), copy.code, str(copy)) == (NotFoundError, ErrorCode.DSA_NOT_FOUND, str(raised.value))
