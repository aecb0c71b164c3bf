"""Which failures are worth another attempt, and for how long."""

from __future__ import annotations

import logging
import random
import re
import time
from typing import Any

import grpc
from google.rpc.error_details_pb2 import ErrorInfo, RetryInfo  # type: ignore[import-untyped]
from google.rpc.status_pb2 import Status  # type: ignore[import-untyped]

from ._transport import Request, Response, Transport
from .errors import LensworkError, error
from .v1.catalog_service_pb2 import GetServerInfoRequest
from .v1.error_codes import ErrorCode

_log = logging.getLogger("lenswork")

_FIRST_PAUSE = 0.05
_LONGEST_PAUSE = 1.0
# So that the callers whom a server has refused do not all come back at once.
_MOST_JITTER = 1.25
# For failures that the server did not word itself. All others mean a broken connection.
_CODES = {
    grpc.StatusCode.OUT_OF_RANGE: ErrorCode.LIMIT_EXCEEDED,
    grpc.StatusCode.RESOURCE_EXHAUSTED: ErrorCode.LIMIT_EXCEEDED,
    grpc.StatusCode.UNAUTHENTICATED: ErrorCode.UNAUTHENTICATED,
    grpc.StatusCode.PERMISSION_DENIED: ErrorCode.PERMISSION_DENIED,
    grpc.StatusCode.UNIMPLEMENTED: ErrorCode.CALL_NOT_FOUND,
}
# What no retry will mend, as gRPC words it, and the way out.
_LASTING = {
    "CERTIFICATE_VERIFY_FAILED": "its certificate is not trusted; give a private authority's file as `ca`",
    "not in peer certificate|Hostname Verification Check failed": "its certificate is for another name",
    "WRONG_VERSION_NUMBER": "it does not speak TLS; write http://",
}


class Patience:
    """The retries of one operation. They end once the timeout has passed without progress."""

    def __init__(self, transport: Transport, timeout: float | None = None, *, is_quiet: bool = False) -> None:
        self._transport = transport
        self._timeout = timeout or transport.endpoint.timeout
        self._level = logging.DEBUG if is_quiet else logging.WARNING
        self.note_progress()

    def note_progress(self) -> None:
        self._stuck_since: float | None = None
        self._pause = _FIRST_PAUSE

    async def call(
        self, method: grpc.UnaryUnaryMultiCallable[Request, Response], request: Request, wait: float = 0
    ) -> Response:
        """Make a call that is safe to repeat, and whose answer the server may hold back for `wait` seconds."""
        while True:
            due = time.monotonic() + wait
            try:
                return await self._transport.call(method, request, wait + self._timeout)
            except grpc.RpcError as failure:
                await self.recover(failure, since=due)

    async def call_once(self, method: grpc.UnaryUnaryMultiCallable[Request, Response], request: Request) -> Response:
        """Wait until the server answers, and then make one attempt at a call that is not safe to repeat.

        One that is refused as `OVERLOADED` does not count, since nothing of it was done.
        """
        while True:
            await self.call(self._transport.stubs.catalog.GetServerInfo, GetServerInfoRequest())
            try:
                return await self._transport.call(method, request, self._timeout)
            except grpc.RpcError as failure:
                await self.recover(failure, is_repeatable=False)

    async def recover(self, failure: grpc.RpcError, since: float | None = None, *, is_repeatable: bool = True) -> None:
        """Pause before the next attempt, or raise if there is to be none. An answer was due at the time `since`."""
        self._transport.require_open()
        problem = _translate(failure, self._transport.endpoint.url)
        if problem.code == ErrorCode.OVERLOADED:
            advice = RetryInfo()
            _unpack(failure, advice)
            await self.pause(problem, since, at_least=advice.retry_delay.ToTimedelta().total_seconds())
        elif problem.code == ErrorCode.UNAVAILABLE and is_repeatable and not _lasting_cause(problem.message):
            await self.pause(problem, since)
        else:
            raise problem from None

    async def pause(self, problem: LensworkError, since: float | None = None, at_least: float = 0) -> None:
        now, is_first = time.monotonic(), self._stuck_since is None
        if self._stuck_since is None:
            self._stuck_since = min(since or now, now)
        left = self._stuck_since + self._timeout - now
        if left <= at_least:
            raise problem from None
        if is_first:
            _log.log(self._level, "%s; trying again for up to %.0f s", problem, left)
        pause = max(self._pause * random.uniform(0.5, 1), at_least * random.uniform(1, _MOST_JITTER))
        await self._transport.sleep(min(left, pause))
        self._transport.require_open()
        self._pause = min(2 * self._pause, _LONGEST_PAUSE)


def _unpack(failure: Any, detail: Any) -> Any:
    """Fill `detail` from the failure's `Status`, and return that if it has one of the kind."""
    for key, value in failure.trailing_metadata() or ():
        if key == "grpc-status-details-bin":
            status = Status.FromString(value)
            if any(packed.Unpack(detail) for packed in status.details):
                return status
    return None


def _translate(failure: Any, url: str) -> LensworkError:
    info = ErrorInfo()
    if (status := _unpack(failure, info)) and "number" in info.metadata:
        job_id = int(info.metadata.get("job_id", "0")) or None
        return error(int(info.metadata["number"]), status.message, job_id)
    if failure.code() in _CODES:
        return error(_CODES[failure.code()], f"{url} refused the call: {failure.details()}")
    is_late = failure.code() == grpc.StatusCode.DEADLINE_EXCEEDED
    cause = "it did not answer in time" if is_late else re.sub(r".*last error: [A-Z_]+: ?", "", failure.details())
    if lasting := _lasting_cause(cause):
        cause = f"{lasting} ({cause})"
    return error(ErrorCode.UNAVAILABLE, f"cannot reach {url}: {cause}")


def _lasting_cause(message: str) -> str | None:
    return next((cause for pattern, cause in _LASTING.items() if re.search(pattern, message)), None)
