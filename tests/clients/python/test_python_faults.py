"""Servers that restart or freeze, and callers that are interrupted."""

import asyncio
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest

from lenswork import Job, LensworkError, TransformServer, UnavailableError, aio
from servers import ROOT, Proxy, Server, make_certificate

ROWS = [(str(number), f"{number:01000}") for number in range(5000)]
ONE_SHOT = {
    "generator": lambda: iter(ROWS),
    "arrow reader": lambda: pa.table(list(zip(*ROWS, strict=True)), ["id", "text"]).to_reader(100),
}


@pytest.fixture
def own_server(tmp_path):
    with Server(tmp_path / "project", ROOT / "tests/clients/python/project") as running:
        yield running


@pytest.mark.parametrize("form", ONE_SHOT)
def test_input_that_can_be_read_once_survives_a_restart(own_server, monkeypatch, form):
    monkeypatch.setattr("lenswork._input._SPOOLED_IN_MEMORY", 1000)
    proxy = Proxy(own_server, lambda proxy, _: proxy.sent > 2_500_000, own_server.restart)
    with proxy, TransformServer(proxy.url) as client:
        records = client.run("echo", ONE_SHOT[form]())
    assert proxy.has_struck and (records.job_id, records.rows()) == (1, ROWS)


@pytest.mark.parametrize("dsa", ["echo", "unstored"])
@pytest.mark.parametrize("answered", [200, 1_500_000])
def test_a_run_in_one_call_survives_a_cut(types_server, monkeypatch, encoding, dsa, answered):
    monkeypatch.setattr("lenswork._rows.PART_BYTES", 10_000_000)
    proxy = Proxy(types_server, lambda proxy, _: proxy.sent > 3_000_000 and proxy.answered > answered)
    with proxy, TransformServer(proxy.url) as client:
        assert client.run(dsa, ROWS[:3000], description=proxy.url).rows() == ROWS[:3000]
        assert [job.description for job in client.list_jobs(limit=2)].count(proxy.url) == (dsa == "echo")
    assert proxy.has_struck


def test_an_upload_that_is_always_lost_ends_at_the_timeout(own_server):
    class Restarting(list):
        def __iter__(self):
            yield from ROWS[:3000]
            own_server.restart()
            yield from ROWS[3000:]

    with TransformServer(own_server.url, timeout=1.5) as client, pytest.raises(LensworkError, match="upload|reach"):
        client.run("echo", Restarting())


def test_slow_input_and_a_slow_reader_outlast_the_timeout(types_server):
    def slowly(items):
        for number, item in enumerate(items):
            time.sleep(1.2 * (number == 2500))
            yield item

    with TransformServer(types_server.url, timeout=1) as client:
        batches = client.stream("echo", slowly(ROWS))
        assert list(slowly(row for batch in batches for row in batch.rows())) == ROWS


def test_a_frozen_server_ends_a_wait(tmp_path, database):
    with Server(tmp_path / "project", database=database) as frozen, TransformServer(frozen.url, timeout=1) as client:
        job = Job(client)
        job_id = job.start_db("Low", "", "slow", [30])
        frozen.process.send_signal(signal.SIGSTOP)
        with pytest.raises(UnavailableError, match=frozen.url):
            job.get_result_data(job_id, True)


def test_trust_comes_from_the_system_and_its_lack_is_told_at_once(types_server, tmp_path, monkeypatch):
    certificate = make_certificate(tmp_path / "authority")
    with Server(tmp_path / "project", certificate=certificate) as secure:
        start = time.monotonic()
        with pytest.raises(UnavailableError, match=f"{secure.url}: its certificate is not trusted"):
            TransformServer(secure.url).list_dsas()
        with pytest.raises(UnavailableError, match="does not speak TLS"):
            TransformServer(types_server.url.replace("http", "https")).list_dsas()
        assert time.monotonic() - start < 30
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate / "ca.pem"))
        assert TransformServer(secure.url).list_dsas()


def started_job(server, description):
    with TransformServer(server.url) as client:
        for _ in range(1000):
            if found := [job for job in client.list_jobs(state="running") if job.description == description]:
                # The answer's headers, with the id, are on their way.
                time.sleep(0.2)
                return TransformServer(server.url).get_job(found[0].id)
            time.sleep(0.02)
    raise AssertionError("the job never ran")


@pytest.mark.parametrize(
    "call, state",
    [
        ("server.run('slow', query_params=[300], description=name)", "cancelled"),
        ("next(server.stream('slow', query_params=[300], description=name))", "cancelled"),
        ("server.run('slow', query_params=[300], description=name, request_id=name)", "running"),
        ("job.get_result_data(job.start_db('High', name, 'slow', [300]))", "running"),
    ],
)
def test_ctrl_c_stops_a_wait_and_a_job_that_nobody_can_come_back_to(server, environment, call, state):
    program = f"""if True:
        import signal, sys, lenswork
        signal.signal(signal.SIGINT, signal.default_int_handler)
        name, server = sys.argv[1], lenswork.TransformServer("{server.url}")
        job = lenswork.Job(server)
        try:
            {call}
        except KeyboardInterrupt:
            print("usable:", server.ping())"""
    with subprocess.Popen([sys.executable, "-c", program, call], env=environment, stdout=subprocess.PIPE) as child:
        try:
            job = started_job(server, call)
            child.send_signal(signal.SIGINT)
            assert child.communicate(timeout=10)[0] == b"usable: True\n"
        finally:
            child.kill()
    assert job.status().state == state
    job.cancel()


def test_cancelling_a_task_cancels_its_job(server):
    async def main():
        async with aio.TransformServer(server.url) as client:
            task = asyncio.create_task(client.run("slow", query_params=[300], description="task"))
            job = await asyncio.to_thread(started_job, server, "task")
            task.cancel()
            with pytest.raises(asyncio.CancelledError):
                await task
            assert job.status().state == "cancelled" and await client.ping()

    asyncio.run(main())


def test_closing_a_client_ends_another_threads_wait(server):
    with ThreadPoolExecutor() as pool:
        with TransformServer(server.url) as client:
            waiting = pool.submit(client.run, "slow", query_params=[20], description="closed")
            job = started_job(server, "closed")
        with pytest.raises(RuntimeError, match="is closed"):
            waiting.result(timeout=10)
    job.cancel()
