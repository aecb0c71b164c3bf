"""Servers at their limits: one that has no room until it has refused a call, and one that has no patience."""

import contextlib
import re
import socket
import threading
import urllib.request

from projects import Project
from servers import Server


def refusals(server, *methods):
    """How many calls of these methods it has refused for overload, or for a limit."""
    with urllib.request.urlopen(f"{server.url}/metrics") as answer:
        counts = re.findall(r'calls_total\{method="(\w+)",code="resource_exhausted"} (\d+)', answer.read().decode())
    return sum(int(count) for method, count in counts if method in methods)


def hog(server):
    """A connection that holds all of `requests_mb: 1`, with a request whose last byte never comes."""
    size = 1 << 20
    connection = socket.create_connection(("127.0.0.1", server.port))
    head = f"POST /lenswork.v1.JobService/StartArr HTTP/1.1\r\nhost: localhost\r\ncontent-length: {size + 1}\r\n\r\n"
    connection.sendall(head.encode() + b" " * size)
    return connection


@contextlib.contextmanager
def once_refused(server, methods, relieve):
    """Calls `relieve` as soon as the server has refused one of `methods`."""
    has_ended = threading.Event()

    def watch():
        while not has_ended.wait(0.2):
            if refusals(server, *methods):
                relieve()
                return

    thread = threading.Thread(target=watch)
    thread.start()
    try:
        yield
    finally:
        has_ended.set()
        thread.join()


def fill_queue(server):
    """Starts a job that waits for a review, and gives the function that cancels it."""
    job_id = server.call("JobService/StartArr", options={"dsa": "checked"}, lines=["A\tbolt\t0"])["jobId"]
    return lambda: server.call("JobService/CancelJob", jobId=job_id)


def impatient(folder):
    """Its DSA `many` gives the numbers from 1 to 24,000, in more bytes than a client reads ahead."""
    rows = "select value, repeat('x', 1000) as text from generate_series(1, 24000)"
    many = f'steps: {{all: {{sql: "{rows}"}}, out: {{output: all}}}}'
    return Project(folder, "limits: {client_timeout: 1s}", many=many)


@contextlib.contextmanager
def crowded(folder):
    """It has no room for a large request until it has refused a SetVariable, nor for a job until an upload."""
    with (
        Server(folder, more_settings="limits: {queued_jobs: 1, requests_mb: 1}\n") as server,
        once_refused(server, ["CreateUpload", "UploadJob"], fill_queue(server)),
        hog(server) as connection,
        once_refused(server, ["SetVariable"], connection.close),
    ):
        yield server
