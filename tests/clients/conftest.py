import contextlib

import pytest

import servers
from conformance import Suite, write_script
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
    """A server of the example project, which the samples in the docs call."""
    with Server(tmp_path_factory.mktemp("example") / "project", servers.ROOT / "examples/parts") as running:
        yield running


@pytest.fixture
def suite(tmp_path, server):
    """The scenarios with their servers, good for one run of one driver."""
    with contextlib.ExitStack() as stack:
        start = stack.enter_context
        trusted, untrusted = (servers.make_certificate(tmp_path / name) for name in ("trusted", "untrusted"))
        secure = Server(tmp_path / "secure", certificate=trusted)
        reading, uploading, losing = (start(Server(tmp_path / name)) for name in ("reading", "uploading", "losing"))
        losing_retry = start(Server(tmp_path / "losing-retry"))
        proxies = {
            "RESTARTS_IN_MID_READ": Proxy(reading, lambda proxy, _: proxy.answered > 1_600_000, reading.restart),
            "RESTARTS_IN_MID_UPLOAD": Proxy(uploading, lambda proxy, _: proxy.sent > 4_500_000, uploading.restart),
            "LOSES_AN_ANSWER": Proxy(losing, lambda _, is_answer: is_answer and losing.has_job(1)),
            "LOSES_A_RETRY": Proxy(losing_retry, lambda _, is_answer: is_answer and losing_retry.has_retried(1)),
        }
        variables = {
            "PLAIN": server.url,
            "DOWN": f"http://127.0.0.1:{servers.free_port()}",
            "BUYER": secure.create_token("buyer", "--role", "caller", "--dsa", "echo"),
            "PLANNER": secure.create_token("planner", "--role", "caller"),
            "SECURE": start(secure).url,
            "CA": trusted / "ca.pem",
            "UNTRUSTED": start(Server(tmp_path / "stranger", certificate=untrusted)).url,
            "KILOBYTE": "0123456789" * 100,
            **{name: start(proxy).url for name, proxy in proxies.items()},
        }
        script = tmp_path / "script.txt"
        yield Suite(script, write_script(script, variables), trusted / "ca.pem", list(proxies.values()))
