"""The state of a `Review` and of a `ReviewRow`, which their blocking and asyncio forms share."""

from __future__ import annotations

import contextlib
from collections.abc import AsyncGenerator, Iterable, Mapping, Sequence
from datetime import datetime, timezone
from typing import Any

from typing_extensions import Self

from ._chunks import RecordChunk
from ._enums import to_word
from ._read import checked_id
from ._retry import Patience
from ._transport import Transport
from ._values import to_text
from .catalog import Field, read_fields
from .errors import LensworkError, invalid
from .records import TransformedRecord, TransformedRecords
from .reviews import ReviewState, Verdict
from .v1 import review_service_pb2 as api
from .v1 import rows_pb2

_LARGEST_PAGE = 1000

Found = tuple[tuple[Field, ...], api.ReviewRow]


class ReviewBase:
    __slots__ = ("_review", "_transport", "reviewer")

    def __init__(self, transport: Transport, review: api.Review, reviewer: str) -> None:
        self._transport = transport
        self._review = review
        self.reviewer = reviewer
        """Who decides, on a server without tokens. A token's own name counts instead."""

    @property
    def job_id(self) -> int:
        return self._review.job_id

    @property
    def step(self) -> str:
        return self._review.step

    @property
    def dsa(self) -> str:
        return self._review.dsa

    @property
    def state(self) -> ReviewState:
        """`abandoned` if its job ended before every row was decided."""
        state: ReviewState = to_word(api.ReviewState, self._review.state)
        return state

    @property
    def instructions(self) -> str:
        return self._review.instructions

    @property
    def editable_fields(self) -> tuple[str, ...]:
        return tuple(self._review.editable_fields)

    @property
    def row_count(self) -> int:
        return self._review.row_count

    @property
    def approved_count(self) -> int:
        return self._review.approved_count

    @property
    def rejected_count(self) -> int:
        return self._review.rejected_count

    @property
    def opened(self) -> datetime:
        return self._review.open_time.ToDatetime(timezone.utc)

    @property
    def deadline(self) -> datetime | None:
        return self._review.deadline.ToDatetime(timezone.utc) if self._review.HasField("deadline") else None

    def __repr__(self) -> str:
        decided = self.approved_count + self.rejected_count
        return f"<Review {self.step!r} of job {self.job_id}: {self.state}, {decided} of {self.row_count} decided>"

    @classmethod
    async def _get(cls, transport: Transport, job_id: int, step: str | None, reviewer: str) -> Self:
        request = api.GetReviewRequest(job_id=checked_id(job_id), step=step or "")
        answer = await Patience(transport).call(transport.stubs.reviews.GetReview, request)
        return cls(transport, answer.review, reviewer)

    @classmethod
    async def _list(cls, transport: Transport, all: bool, limit: int | None, reviewer: str) -> list[Self]:
        request = api.ListReviewsRequest(all=all)
        reviews: list[Self] = []
        while limit is None or len(reviews) < limit:
            request.page_size = _LARGEST_PAGE if limit is None else min(limit - len(reviews), _LARGEST_PAGE)
            page = await Patience(transport).call(transport.stubs.reviews.ListReviews, request)
            reviews += (cls(transport, review, reviewer) for review in page.reviews)
            if not page.next_page_token:
                break
            request.page_token = page.next_page_token
        # A page ends with all the reviews of a job, and so may be too long.
        return reviews[:limit]

    async def _page(self, **which: Any) -> api.ListReviewRowsResponse:
        request = api.ListReviewRowsRequest(job_id=self.job_id, step=self.step, **which)
        page = await Patience(self._transport).call(self._transport.stubs.reviews.ListReviewRows, request)
        # A copy, since a part of the page would keep all of it in memory.
        self._review = api.Review.FromString(page.review.SerializeToString())
        return page

    async def _rows(self, undecided: bool) -> AsyncGenerator[Found, None]:
        verdict, token = api.VERDICT_UNDECIDED if undecided else api.VERDICT_UNSPECIFIED, ""
        while True:
            page = await self._page(verdict=verdict, page_token=token)
            fields = read_fields(page.schema)
            for row in page.rows:
                yield fields, row
            if not (token := page.next_page_token):
                return

    async def _row(self, number: int) -> Found:
        if not 1 <= number <= self.row_count:
            raise invalid(f"there is no row {number}; the review's rows are 1 to {self.row_count}")
        page = await self._page(offset=number - 1, page_size=1)
        return read_fields(page.schema), page.rows[0]

    async def _send(self, note: str, **what: Any) -> Sequence[int]:
        request = api.DecideRowsRequest(job_id=self.job_id, step=self.step, note=note, reviewer=self.reviewer, **what)
        answer = await Patience(self._transport).call(self._transport.stubs.reviews.DecideRows, request)
        self._review = answer.review
        return answer.revisions

    async def _decide(
        self, rows: Iterable[ReviewRowBase], verdict: api.Verdict.ValueType, note: str, edits: Sequence[api.Edit] = ()
    ) -> None:
        rows = list(rows)
        for row in rows:
            if (row._review.job_id, row._review.step) != (self.job_id, self.step):
                raise invalid(f"row {row.number} is of the review `{row._review.step}` of job {row._review.job_id}")
        decisions = [api.RowDecision(row=it.number, verdict=verdict, edits=edits, revision=it.revision) for it in rows]
        for row, revision in zip(rows, await self._send(note, decisions=decisions), strict=True):
            row._row.decision.CopyFrom(
                api.Decision(revision=revision, verdict=verdict, reviewer=self.reviewer, note=note)
            )
        # The decision is stored, whatever becomes of this.
        with contextlib.suppress(LensworkError):
            await self._read_back({row.number: row for row in rows})

    async def _read_back(self, rows: dict[int, ReviewRowBase]) -> None:
        """Only the server knows a token's name, and how it spells an edited value."""
        last, reached = max(rows, default=0), 0
        for number in sorted(rows):
            if number <= reached:
                continue
            for found in (await self._page(offset=number - 1, page_size=min(last - number + 1, _LARGEST_PAGE))).rows:
                reached = found.row
                # To take on a later revision would let this row overwrite a decision that its caller never saw.
                if found.row in rows and found.decision.revision == rows[found.row].revision:
                    rows[found.row]._row = found


class ReviewRowBase:
    __slots__ = ("_fields", "_review", "_row")

    def __init__(self, review: ReviewBase, fields: tuple[Field, ...], row: api.ReviewRow) -> None:
        self._review = review
        self._fields = fields
        self._row = row

    @property
    def number(self) -> int:
        """From 1."""
        return self._row.row

    @property
    def record(self) -> TransformedRecord:
        """The row with its edits."""
        return self._read(self._row.record)

    @property
    def original(self) -> TransformedRecord:
        """The row as it came."""
        return self._read(self._row.original if self._row.HasField("original") else self._row.record)

    @property
    def verdict(self) -> Verdict:
        verdict: Verdict = to_word(api.Verdict, self._row.decision.verdict or api.VERDICT_UNDECIDED)
        return verdict

    @property
    def reviewer(self) -> str:
        """Who decided last. Empty if nobody has, or the deadline."""
        return self._row.decision.reviewer

    @property
    def note(self) -> str:
        return self._row.decision.note

    @property
    def revision(self) -> int:
        """Of the last decision that this object has seen, or 0."""
        return self._row.decision.revision

    def __getitem__(self, name_or_position: str | int) -> Any:
        return self.record[name_or_position]

    def __repr__(self) -> str:
        return f"<ReviewRow {self.number}, {self.verdict}: {self.record!r}>"

    def _read(self, record: rows_pb2.Record) -> TransformedRecord:
        return TransformedRecords(self._review.job_id, self._fields, [RecordChunk([record])], "").items[0]


def edits_of(values: Mapping[str, object]) -> list[api.Edit]:
    edits = []
    for name, value in values.items():
        try:
            edits.append(api.Edit(field=name, value=to_text(value)))
        except (TypeError, ValueError) as cause:
            raise invalid(f"field `{name}`: {cause}") from None
    return edits
