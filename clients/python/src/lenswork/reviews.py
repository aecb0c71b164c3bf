"""The words of a review, and the decisions in its history."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime, timezone
from typing import Literal

from ._enums import to_word
from .v1 import review_service_pb2

ReviewState = Literal["open", "closed", "abandoned"]
Verdict = Literal["undecided", "approved", "rejected"]


@dataclass(frozen=True)
class Decision:
    """What someone has decided about some rows, even if it was changed later."""

    revision: int
    """Counts up from 1 within its review."""
    verdict: Verdict
    """`undecided` takes back an earlier decision."""
    rows: tuple[range, ...]
    """The rows' numbers."""
    edits: dict[str, str | None]
    """The text of each edited field, or `None` for NULL."""
    reviewer: str
    """Empty if the deadline has decided."""
    note: str
    time: datetime


def read_decision(decision: review_service_pb2.Decision) -> Decision:
    return Decision(
        revision=decision.revision,
        verdict=to_word(review_service_pb2.Verdict, decision.verdict),
        rows=tuple(range(rows.first, rows.last + 1) for rows in decision.rows),
        edits={edit.field: edit.value if edit.HasField("value") else None for edit in decision.edits},
        reviewer=decision.reviewer,
        note=decision.note,
        time=decision.time.ToDatetime(timezone.utc),
    )
