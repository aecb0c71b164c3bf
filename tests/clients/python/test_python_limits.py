"""Servers that are overloaded, or that lose patience with their callers."""

import asyncio
import contextlib
import time
import urllib.request

import pytest

from crowd import fill_queue, hog, impatient, once_refused, refusals
from lenswork import TransformServer, aio
from projects import eventually
from servers import Server

ROWS = [(str(number), f"{number:01000}") for number in range(7000)]


@pytest.fixture
def limited(tmp_path):
    with contextlib.ExitStack() as stack:
        yield lambda limits: stack.enter_context(Server(tmp_path / "project", more_settings=f"limits: {{{limits}}}"))


def test_a_run_in_one_call_waits_for_the_delay_and_for_room(limited):
    server = limited("queued_jobs: 1")
    with once_refused(server, ["RunJob"], fill_queue(server)), TransformServer(server.url) as client:
        began = time.monotonic()
        records = client.run("echo", iter(ROWS[:3]))
        assert time.monotonic() - began >= refusals(server, "RunJob") >= 1
    assert (records.job_id, records.rows()) == (2, ROWS[:3])


def test_input_that_can_be_read_once_survives_overload_before_and_in_its_upload(limited):
    server = limited("queued_jobs: 1, requests_mb: 1")

    def rows():
        yield from ROWS[:3500]
        with hog(server) as connection, once_refused(server, ["AppendUpload"], connection.close):
            yield from ROWS[3500:]

    with once_refused(server, ["CreateUpload"], fill_queue(server)), TransformServer(server.url) as client:
        records = client.run("echo", rows())
    assert (records.job_id, records.rows()) == (2, ROWS)
    assert refusals(server, "CreateUpload") and refusals(server, "AppendUpload")


def has_given_up_a_read(server):
    with urllib.request.urlopen(f"{server.url}/metrics") as answer:
        return b'method="GetResultStepData",code="unavailable"' in answer.read()


def read_blocking(server):
    with TransformServer(server.url) as client:
        batches = client.stream("many")
        rows = next(batches).rows()
        eventually(lambda: has_given_up_a_read(server))
        return rows + [row for batch in batches for row in batch.rows()]


def read_in_a_loop(server):
    async def main():
        async with aio.TransformServer(server.url) as client:
            batches = client.stream("many")
            rows = (await anext(batches)).rows()
            await asyncio.to_thread(eventually, lambda: has_given_up_a_read(server))
            # By then the connection has been closed as idle, too.
            await asyncio.sleep(2)
            return rows + [row async for batch in batches for row in batch.rows()]

    return asyncio.run(main())


@pytest.mark.parametrize("read", [read_blocking, read_in_a_loop])
def test_a_reader_whom_the_server_gives_up_gets_every_row_once(tmp_path, read):
    with impatient(tmp_path / "project") as server:
        assert [number for number, _ in read(server)] == list(range(1, 24_001))
