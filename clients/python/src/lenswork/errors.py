"""What the client raises. Every error has a `code`, and the ones that callers tell apart have a class."""

from __future__ import annotations

from .v1.error_codes import ErrorCode


class LensworkError(Exception):
    """A call or a job failed."""

    def __init__(self, message: str, code: int, job_id: int | None = None) -> None:
        super().__init__(message, code, job_id)
        self.message = message
        self.code = _CODES.get(code, code)
        """An `ErrorCode`; a plain number if the server is newer than this client."""
        self.job_id = job_id
        """The job that the error is about, if there is one."""

    def __str__(self) -> str:
        return self.message


class InvalidInputError(LensworkError, ValueError):
    """An option, a parameter or the input is wrong."""


class NotFoundError(LensworkError):
    """There is no such job, DSA, step, variable or review."""


class JobNotCompletedError(LensworkError):
    """The results are not there yet: ask again, or wait."""


class JobFailedError(LensworkError):
    """The job failed. The message names the step, the row and the cause."""


class JobCancelledError(LensworkError):
    """The job was cancelled."""


class AccessError(LensworkError):
    """The token is missing or unknown, or does not allow the call."""


class UnavailableError(LensworkError):
    """The server could not be reached or trusted, or could not work, for as long as the timeout."""


_CODES: dict[int, int] = {code: code for code in ErrorCode}
_CLASSES: dict[int, type[LensworkError]] = {
    ErrorCode.INVALID_INPUT: InvalidInputError,
    ErrorCode.JOB_NOT_FOUND: NotFoundError,
    ErrorCode.DSA_NOT_FOUND: NotFoundError,
    ErrorCode.STEP_NOT_FOUND: NotFoundError,
    ErrorCode.VARIABLE_NOT_FOUND: NotFoundError,
    ErrorCode.REVIEW_NOT_FOUND: NotFoundError,
    ErrorCode.JOB_NOT_COMPLETED: JobNotCompletedError,
    ErrorCode.JOB_FAILED: JobFailedError,
    ErrorCode.JOB_CANCELLED: JobCancelledError,
    ErrorCode.UNAUTHENTICATED: AccessError,
    ErrorCode.PERMISSION_DENIED: AccessError,
    ErrorCode.UNAVAILABLE: UnavailableError,
}


def error(code: int, message: str, job_id: int | None = None) -> LensworkError:
    """An error of the class that goes with `code`."""
    return _CLASSES.get(code, LensworkError)(message, code, job_id)


def invalid(message: str) -> LensworkError:
    return error(ErrorCode.INVALID_INPUT, message)
