"""What the Python client's reviews have beyond the conformance suite."""

import time

import pytest

from lenswork import ErrorCode, InvalidInputError, Job, LensworkError, NotFoundError, Review, TransformServer
from servers import Proxy


@pytest.fixture
def plain(server):
    with TransformServer(server.url) as connected:
        yield connected


def review_of(server, count, text="bolt"):
    job = Job(server)
    job.start("High", "", "checked", [(number, text, 0) for number in range(1, count + 1)])
    while job.wait(0.02).state in ("queued", "running"):
        pass
    return server.get_review(job.id, reviewer="stores")


def test_rows_and_decisions_go_through_their_pages(plain):
    review = review_of(plain, 2500)
    rows = list(review.rows())
    assert [row["id"] for row in rows] == [str(number) for number in range(1, 2501)]
    review.decide(rows[::2], "rejected", "odd")
    assert {(row.verdict, row.note, row.revision) for row in rows[::2]} == {("rejected", "odd", 1)}
    seen = []
    for row in review.rows(undecided=True):
        seen.append(row.number)
        if row.number <= 4:
            row.approve()
    assert seen == list(range(2, 2501, 2))
    assert (review.approved_count, review.rejected_count) == (2, 1250)


def test_a_long_history_comes_whole(plain):
    review = review_of(plain, 2)
    row = review.row(1)
    for letter in "abcd":
        row.edit({"description": letter * 300_000})
    assert [(it.revision, it.edits["description"][0]) for it in review.history()] == list(enumerate("abcd", start=1))


def test_several_rows_are_decided_all_or_none(plain):
    review, other = review_of(plain, 3), review_of(plain, 1)
    rows = list(review.rows())
    review.row(2).reject()
    with pytest.raises(LensworkError, match="row 2 has changed") as raised:
        review.decide(rows, "approved")
    assert raised.value.code == ErrorCode.REVIEW_CONFLICT
    assert [row.verdict for row in review.rows()] == ["undecided", "rejected", "undecided"]
    with pytest.raises(InvalidInputError, match=f"of job {other.job_id}"):
        review.decide([other.row(1)], "approved")
    with pytest.raises(InvalidInputError, match="field `qty`: a value of the type set"):
        rows[0].edit({"qty": {1}})
    assert [it.job_id for it in plain.list_reviews(limit=2)] == [other.job_id, review.job_id]
    with pytest.raises(NotFoundError):
        plain.get_review(review.job_id, "counted")


def test_a_row_never_takes_on_a_decision_that_follows_its_own(plain, monkeypatch):
    review = review_of(plain, 2)
    row, read_back = review.row(1), Review._read_back

    async def late(*given):
        monkeypatch.undo()
        plain.get_review(review.job_id, reviewer="buying").row(1).reject()
        await read_back(*given)

    monkeypatch.setattr(Review, "_read_back", late)
    row.approve()
    assert (row.verdict, row.revision) == ("approved", 1)
    with pytest.raises(LensworkError, match="rejected by buying"):
        row.edit({"qty": 1})


def test_examples_are_typed_and_survive_a_cut(server, plain, encoding):
    review = review_of(plain, 3000, "x" * 1000)
    assert (review.examples().rows(), review.examples().fields[2]) == ([], ("count", "integer"))
    review.row(1).edit({"qty": 7})
    review.row(2).reject()
    review.approve_rest()
    with Proxy(server, lambda proxy, _: proxy.answered > 1_600_000) as proxy, TransformServer(proxy.url) as cut:
        examples = cut.get_review(review.job_id).examples()
    assert proxy.has_struck
    assert examples.rows() == [(str(n), "x" * 1000, 7 if n == 1 else 0) for n in range(1, 3001) if n != 2]


def test_a_waiting_job_is_listed_and_waited_for(plain):
    job = plain.get_job(review_of(plain, 1).job_id)
    assert plain.list_jobs(state="waiting_for_review", limit=1)[0].id == job.id
    began = time.monotonic()
    assert not job.wait(0.2).is_done
    assert time.monotonic() - began > 0.15
