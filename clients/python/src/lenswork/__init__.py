"""The Python client of Lenswork. `lenswork.aio` has the same for asyncio, and `lenswork.v1` the generated stubs."""

from . import aio
from ._blocking import Job, Review, ReviewRow, TransformServer
from ._input import Data
from ._request import RunOptions
from .catalog import Dsa, Field, Param
from .errors import (
    AccessError,
    InvalidInputError,
    JobCancelledError,
    JobFailedError,
    JobNotCompletedError,
    LensworkError,
    NotFoundError,
    UnavailableError,
)
from .records import TransformedField, TransformedRecord, TransformedRecords
from .reviews import Decision
from .schedules import Schedule
from .status import Delivery, JobStatus, JobStep, LogEntry
from .v1.error_codes import ErrorCode
from .variables import Variable

__all__ = [
    "AccessError",
    "Data",
    "Decision",
    "Delivery",
    "Dsa",
    "ErrorCode",
    "Field",
    "InvalidInputError",
    "Job",
    "JobCancelledError",
    "JobFailedError",
    "JobNotCompletedError",
    "JobStatus",
    "JobStep",
    "LensworkError",
    "LogEntry",
    "NotFoundError",
    "Param",
    "Review",
    "ReviewRow",
    "Schedule",
    "RunOptions",
    "TransformServer",
    "TransformedField",
    "TransformedRecord",
    "TransformedRecords",
    "UnavailableError",
    "Variable",
    "aio",
]
