import contextlib
import shutil

import pytest

import servers
from conformance import Suite, write_script
from office import office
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


@pytest.fixture
def suite(tmp_path, server):
    """The scenarios with their servers, good for one run of one driver."""
    with contextlib.ExitStack() as stack:
        start = stack.enter_context
        trusted, untrusted = (servers.make_certificate(tmp_path / name) for name in ("trusted", "untrusted"))
        secure = Server(tmp_path / "secure", certificate=trusted)
        reading, uploading, losing = (start(Server(tmp_path / name)) for name in ("reading", "uploading", "losing"))
        losing_retry = start(Server(tmp_path / "losing-retry"))
        deciding = start(Server(tmp_path / "deciding"))
        delivering, mail = start(office(tmp_path / "office"))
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
            "DOWN": f"http://127.0.0.1:{servers.free_port()}",
            "BUYER": secure.create_token("buyer", "--role", "caller", "--dsa", "echo"),
            "PLANNER": secure.create_token("planner", "--role", "caller"),
            "STORES": secure.create_token("stores", "--role", "reviewer"),
            "SECURE": start(secure).url,
            "CA": trusted / "ca.pem",
            "UNTRUSTED": start(Server(tmp_path / "stranger", certificate=untrusted)).url,
            "KILOBYTE": "0123456789" * 100,
            **{name: start(proxy).url for name, proxy in proxies.items()},
        }
        script = tmp_path / "script.txt"
        yield Suite(script, write_script(script, variables), trusted / "ca.pem", list(proxies.values()), mail)
