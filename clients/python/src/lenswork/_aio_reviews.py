"""Reviews for asyncio. As in `aio`, the methods run with the blocking object as `self` too."""

from __future__ import annotations

import contextlib
from collections.abc import AsyncGenerator, Iterable, Mapping

from ._enums import from_word
from ._read import read_examples
from ._retry import Patience
from ._review_base import ReviewBase, ReviewRowBase, edits_of
from .records import TransformedRecords
from .reviews import Decision, Verdict, read_decision
from .v1 import review_service_pb2 as api


class Review(ReviewBase):
    """The rows that a `review` step holds. Its state and counts are as of its last read of rows, or decision."""

    __slots__ = ()

    async def rows(self, *, undecided: bool = False) -> AsyncGenerator[ReviewRow, None]:
        """Give every row, or the `undecided` ones, and hold only a page of them. They may be decided meanwhile."""
        async with contextlib.aclosing(self._rows(undecided)) as rows:
            async for found in rows:
                yield ReviewRow(self, *found)

    async def row(self, number: int) -> ReviewRow:
        """The row with this number, from 1, as it is now."""
        return ReviewRow(self, *await self._row(number))

    async def decide(self, rows: Iterable[ReviewRowBase], verdict: Verdict, note: str = "") -> None:
        """Give several rows one verdict in one call. If any has changed since it was read, none is decided."""
        await self._decide(rows, from_word(api.Verdict, verdict, "verdict"), note)

    async def approve_rest(self, note: str = "") -> None:
        """Approve every row that is undecided. That closes the review, and its job goes on."""
        await self._send(note, rest=api.VERDICT_APPROVED)

    async def reject_rest(self, note: str = "") -> None:
        """Reject every row that is undecided. That closes the review, and its job goes on."""
        await self._send(note, rest=api.VERDICT_REJECTED)

    async def history(self) -> list[Decision]:
        """Every decision, oldest first."""
        request = api.ListDecisionsRequest(job_id=self.job_id, step=self.step)
        decisions: list[Decision] = []
        while True:
            page = await Patience(self._transport).call(self._transport.stubs.reviews.ListDecisions, request)
            decisions += map(read_decision, page.decisions)
            if not page.next_page_token:
                return decisions
            request.page_token = page.next_page_token

    async def examples(self) -> TransformedRecords:
        """The rows that people have approved, as the labelled examples that a lens is scored on."""
        return await read_examples(self._transport, self.job_id, self.step)


class ReviewRow(ReviewRowBase):
    """One row of a review, as it was read or as this object has decided it. `row["qty"]` is a typed value.

    A decision raises with `REVIEW_CONFLICT` if there has been another since. `Review.row` then gives the row anew.
    """

    __slots__ = ()

    async def approve(self, note: str = "") -> None:
        """Approve the row, with the edits that it has."""
        await self._review._decide([self], api.VERDICT_APPROVED, note)

    async def reject(self, note: str = "") -> None:
        """Reject the row. Its `error` will have the note."""
        await self._review._decide([self], api.VERDICT_REJECTED, note)

    async def edit(self, values: Mapping[str, object], note: str = "") -> None:
        """Change some fields, in addition to earlier edits, and approve the row. `None` is NULL."""
        await self._review._decide([self], api.VERDICT_APPROVED, note, edits_of(values))

    async def undo(self, note: str = "") -> None:
        """Take back the row's decision and its edits."""
        await self._review._decide([self], api.VERDICT_UNDECIDED, note)
