import contextlib
import secrets
import shutil

import pytest

import servers
from collector import Collector
from conformance import Suite, write_script
from crowd import crowded
from office import office
from projects import Project
from servers import Proxy, Server


@pytest.fixture(scope="session")
def database():
    with servers.postgres() as url:
        yield url


@pytest.fixture(scope="session")
def server(tmp_path_factory, database):
    """A server of project/."""
    with Server(tmp_path_factory.mktemp("server") / "project", database=database) as running:
        yield running


@pytest.fixture(scope="session")
def example_server(tmp_path_factory):
    """One server for the two example projects that the samples in the docs call."""
    server = Server(tmp_path_factory.mktemp("example") / "project", servers.ROOT / "examples/parts")
    shutil.copytree(servers.ROOT / "examples/review/dsas", server.folder / "dsas", dirs_exist_ok=True)
    with server:
        yield server


@pytest.fixture(scope="module")
def scheduling_server(tmp_path_factory):
    """`order` gives the data of the event `orders`, and `yearly` the year of its plan time."""
    steps = "steps: {it: {variable: {name: IT, set: '#{%s}'}}, rows: {from: it, output: all}}"
    dsas = {
        "order": "trigger: {event: orders}\n" + steps % "Job.eventData",
        "yearly": "schedule: {cron: '0 0 1 1 *'}\n" + steps % 'Job.getPlanTime("yyyy")',
    }
    with Project(tmp_path_factory.mktemp("scheduling") / "project", **dsas) as running:
        yield running


# The larger number is past what a 16-bit count holds.
@pytest.fixture(params=[2000, pytest.param(100_000, marks=pytest.mark.slow)])
def suite(tmp_path, server, request):
    """The scenarios with their servers, good for one run of one driver."""
    with contextlib.ExitStack() as stack:
        start = stack.enter_context
        trusted, untrusted = (servers.make_certificate(tmp_path / name) for name in ("trusted", "untrusted"))
        secure = Server(tmp_path / "secure", certificate=trusted)
        reading, uploading, losing = (start(Server(tmp_path / name)) for name in ("reading", "uploading", "losing"))
        losing_retry = start(Server(tmp_path / "losing-retry"))
        deciding = start(Server(tmp_path / "deciding"))
        delivering, mail = start(office(tmp_path / "office"))
        full, collector = start(crowded(tmp_path / "crowded")), start(Collector())
        small = Server(tmp_path / "small", more_settings="limits: {upload_mb: 1}\n")
        small.environment |= collector.environment
        traceparent = f"00-{secrets.token_hex(16)}-{secrets.token_hex(8)}-01"
        proxies = {
            "RESTARTS_IN_MID_READ": Proxy(reading, lambda proxy, _: proxy.answered > 1_600_000, reading.restart),
            "RESTARTS_IN_MID_UPLOAD": Proxy(uploading, lambda proxy, _: proxy.sent > 4_500_000, uploading.restart),
            "LOSES_AN_ANSWER": Proxy(losing, lambda _, is_answer: is_answer and losing.has_job(1)),
            "LOSES_A_RETRY": Proxy(losing_retry, lambda _, is_answer: is_answer and losing_retry.has_retried(1)),
            "LOSES_A_DECISION": Proxy(deciding, lambda _, is_answer: is_answer and deciding.has_closed_a_review()),
        }
        variables = {
            "PLAIN": server.url,
            "OFFICE": delivering.url,
            "CROWDED": full.url,
            "SMALL": start(small).url,
            "TRACEPARENT": traceparent,
            "DOWN": f"http://127.0.0.1:{servers.free_port()}",
            "BUYER": secure.create_token("buyer", "--role", "caller", "--dsa", "echo"),
            "PLANNER": secure.create_token("planner", "--role", "caller"),
            "STORES": secure.create_token("stores", "--role", "reviewer"),
            "SECURE": start(secure).url,
            "CA": trusted / "ca.pem",
            "UNTRUSTED": start(Server(tmp_path / "stranger", certificate=untrusted)).url,
            "MANY": request.param,
            "KILOBYTE": "0123456789" * 100,
            "LARGE_VALUE": "0123456789" * 2000,
            **{name: start(proxy).url for name, proxy in proxies.items()},
        }
        script = tmp_path / "script.txt"
        calls = write_script(script, variables)
        yield Suite(script, calls, trusted / "ca.pem", [*proxies.values()], mail, full, small, collector, traceparent)
