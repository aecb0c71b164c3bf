import asyncio

import pytest
from python_driver import Driver

import lenswork


# The transport and the encoding know nothing of each other, so two runs cover both of each.
@pytest.mark.parametrize("client, encoding", [(lenswork, "records"), (lenswork.aio, "arrow")], indirect=["encoding"])
def test_the_scenarios(suite, client, encoding):
    suite.check(asyncio.run(Driver(client).check(suite.script)))
