"""Events and schedules."""

from datetime import UTC, date, datetime

import pytest

from lenswork import ErrorCode, LensworkError, Schedule, TransformServer


@pytest.fixture
def admin(scheduling_server):
    with TransformServer(scheduling_server.url) as connected:
        yield connected


def test_an_event_starts_a_job_once_for_each_request_id(admin):
    [job_id] = admin.publish_event("orders", "4.7 kΩ", request_id="python")
    assert admin.get_results(job_id).rows() == [("4.7 kΩ",)]
    assert admin.publish_event("orders", "4.7 kΩ", request_id="python") == [job_id]
    assert admin.publish_event("orders", "a") != admin.publish_event("orders", "a")
    with pytest.raises(LensworkError) as raised:
        admin.publish_event("odrers")
    assert raised.value.code == ErrorCode.DSA_NOT_FOUND


def test_a_schedule_is_listed_paused_resumed_and_backfilled(admin):
    new_year = datetime(datetime.now(UTC).year + 1, 1, 1, tzinfo=UTC)
    assert admin.list_schedules() == [Schedule("yearly", "0 0 1 1 *", "UTC", False, new_year, None)]
    assert admin.pause_schedule("yearly").is_paused and admin.list_schedules()[0].is_paused
    assert not admin.resume_schedule("yearly").is_paused
    for start in ("2001-01-01", date(2001, 1, 1), datetime(2001, 1, 1), datetime(2001, 1, 1, tzinfo=UTC)):
        jobs = admin.backfill("yearly", start, date(2002, 1, 1))
        assert [admin.get_results(job_id).rows() for job_id in jobs] == [[("2001",)], [("2002",)]]
