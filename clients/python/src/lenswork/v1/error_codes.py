# Generated from errors.proto by generate.py. DO NOT EDIT.
"""The numbers of the server's errors."""

import enum
from typing import Final


class ErrorCode(enum.IntEnum):
    """Why a call or a job failed. Names and numbers never change."""

    JOB_NOT_COMPLETED = 1
    JOB_NOT_FOUND = 2
    DSA_NOT_FOUND = 3
    STEP_NOT_FOUND = 4
    MULTIPLE_OUTPUTS = 5
    INVALID_INPUT = 6
    RESULTS_ALREADY_RETRIEVED = 7
    RESULTS_DELIVERED = 8
    JOB_FAILED = 9
    JOB_CANCELLED = 10
    INTERRUPTED = 11
    LIMIT_EXCEEDED = 12
    REQUEST_ID_REUSED = 13
    DSA_INVALID = 14
    JOB_ALREADY_ENDED = 15
    UNAVAILABLE = 16
    PERMISSION_DENIED = 17
    INTERNAL = 18
    UNAUTHENTICATED = 19
    UPLOAD_NOT_FOUND = 20
    CALL_NOT_FOUND = 21
    JOB_NOT_ENDED = 22
    VARIABLE_NOT_FOUND = 23
    REVIEW_NOT_FOUND = 24
    REVIEW_CONFLICT = 25
    REVIEW_CLOSED = 26
    OVERLOADED = 27


class ErrorConstants:
    """Gives a class every code as a constant, as in `job.JOB_NOT_COMPLETED`."""

    __slots__ = ()

    JOB_NOT_COMPLETED: Final = ErrorCode.JOB_NOT_COMPLETED
    JOB_NOT_FOUND: Final = ErrorCode.JOB_NOT_FOUND
    DSA_NOT_FOUND: Final = ErrorCode.DSA_NOT_FOUND
    STEP_NOT_FOUND: Final = ErrorCode.STEP_NOT_FOUND
    MULTIPLE_OUTPUTS: Final = ErrorCode.MULTIPLE_OUTPUTS
    INVALID_INPUT: Final = ErrorCode.INVALID_INPUT
    RESULTS_ALREADY_RETRIEVED: Final = ErrorCode.RESULTS_ALREADY_RETRIEVED
    RESULTS_DELIVERED: Final = ErrorCode.RESULTS_DELIVERED
    JOB_FAILED: Final = ErrorCode.JOB_FAILED
    JOB_CANCELLED: Final = ErrorCode.JOB_CANCELLED
    INTERRUPTED: Final = ErrorCode.INTERRUPTED
    LIMIT_EXCEEDED: Final = ErrorCode.LIMIT_EXCEEDED
    REQUEST_ID_REUSED: Final = ErrorCode.REQUEST_ID_REUSED
    DSA_INVALID: Final = ErrorCode.DSA_INVALID
    JOB_ALREADY_ENDED: Final = ErrorCode.JOB_ALREADY_ENDED
    UNAVAILABLE: Final = ErrorCode.UNAVAILABLE
    PERMISSION_DENIED: Final = ErrorCode.PERMISSION_DENIED
    INTERNAL: Final = ErrorCode.INTERNAL
    UNAUTHENTICATED: Final = ErrorCode.UNAUTHENTICATED
    UPLOAD_NOT_FOUND: Final = ErrorCode.UPLOAD_NOT_FOUND
    CALL_NOT_FOUND: Final = ErrorCode.CALL_NOT_FOUND
    JOB_NOT_ENDED: Final = ErrorCode.JOB_NOT_ENDED
    VARIABLE_NOT_FOUND: Final = ErrorCode.VARIABLE_NOT_FOUND
    REVIEW_NOT_FOUND: Final = ErrorCode.REVIEW_NOT_FOUND
    REVIEW_CONFLICT: Final = ErrorCode.REVIEW_CONFLICT
    REVIEW_CLOSED: Final = ErrorCode.REVIEW_CLOSED
    OVERLOADED: Final = ErrorCode.OVERLOADED
