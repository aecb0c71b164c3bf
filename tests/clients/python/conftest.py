import os
import sys

import pytest

from servers import ROOT, Server

SOURCE = ROOT / "clients/python/src"
sys.path.insert(0, str(SOURCE))


@pytest.fixture(scope="session")
def environment():
    """For a child process that imports the client."""
    return {**os.environ, "PYTHONPATH": str(SOURCE)}


@pytest.fixture(scope="session")
def types_server(tmp_path_factory):
    """A server of project/, whose DSAs have every type."""
    with Server(tmp_path_factory.mktemp("types") / "project", ROOT / "tests/clients/python/project") as running:
        yield running


@pytest.fixture
def client(types_server):
    from lenswork import TransformServer

    with TransformServer(types_server.url) as connected:
        yield connected


@pytest.fixture(params=["arrow", "records"])
def encoding(request, monkeypatch):
    """Runs a test with results as they travel with pyarrow, and without."""
    monkeypatch.setattr("lenswork._extras.has_arrow", lambda: request.param == "arrow")
