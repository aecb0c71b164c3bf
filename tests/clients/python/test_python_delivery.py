"""What `run` and its like do with outputs that a DSA delivers."""

import pytest

from lenswork import ErrorCode, LensworkError, TransformServer
from office import office

INPUT = "input: {fields: [id, text]}\n"
DSAS = {
    "mailed": INPUT + "steps: {sent: {output: all, email: stores@example.com}}",
    "both": INPUT + "steps: {sent: {output: all, email: stores@example.com}, kept: {from: input, output: all}}",
    "lost": INPUT + "steps: {sent: {output: all, ftp: Missing}}",
}
each_size = pytest.mark.parametrize("rows", [[("1", "a")], [("1", "a" * 1000)] * 1500], ids=["small", "large"])


@pytest.fixture(scope="module")
def delivering(tmp_path_factory):
    with office(tmp_path_factory.mktemp("office"), **DSAS) as (server, _), TransformServer(server.url) as connected:
        yield connected


@each_size
def test_a_delivered_output_is_left_out(delivering, rows):
    assert delivering.run_all("mailed", rows) == {}
    assert list(delivering.run_all("both", rows)) == ["kept"]
    assert delivering.run("both", rows).rows() == rows
    assert [row for batch in delivering.stream("both", rows) for row in batch.rows()] == rows


@each_size
@pytest.mark.parametrize("dsa, step", [("mailed", None), ("both", "sent")])
def test_asking_for_it_says_where_it_went(delivering, rows, dsa, step):
    with pytest.raises(LensworkError, match="was delivered by mail to stores@example.com") as raised:
        delivering.run(dsa, rows, step=step)
    assert raised.value.code == ErrorCode.RESULTS_DELIVERED
    [delivery] = delivering.get_job(raised.value.job_id).deliveries
    assert (delivery.step, delivery.state, delivery.files, delivery.error) == ("sent", "delivered", ("sent.txt",), "")
    assert delivery.ended and not delivery.next_attempt and not delivery.may_be_repeated
    assert delivering.get_results(raised.value.job_id, "sent", again=True).rows() == rows


@each_size
@pytest.mark.parametrize("step", [None, "sent"])
def test_it_is_returned_if_its_delivery_fails(delivering, rows, step):
    records = delivering.run("lost", rows, step=step)
    assert records.rows() == rows
    assert delivering.get_job(records.job_id).deliveries[0].state == "failed"
