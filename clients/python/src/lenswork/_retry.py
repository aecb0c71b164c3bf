"""Which failures are worth another attempt, and for how long."""

from __future__ import annotations

import logging
import random
import re
import time
from typing import Any

import grpc
from google.rpc.error_details_pb2 import ErrorInfo  # type: ignore[import-untyped]
from google.rpc.status_pb2 import Status  # type: ignore[import-untyped]

from ._transport import Request, Response, Transport
from .errors import LensworkError, error
from .v1.catalog_service_pb2 import GetServerInfoRequest
from .v1.error_codes import ErrorCode

_log = logging.getLogger("lenswork")

_FIRST_PAUSE = 0.05
_LONGEST_PAUSE = 1.0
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
        """Wait until the server answers, and then make one attempt at a call that is not safe to repeat."""
        await self.call(self._transport.stubs.catalog.GetServerInfo, GetServerInfoRequest())
        try:
            return await self._transport.call(method, request, self._timeout)
        except grpc.RpcError as failure:
            self._transport.require_open()
            raise _translate(failure, self._transport.endpoint.url) from None

    async def recover(self, failure: grpc.RpcError, since: float | None = None) -> None:
        """Pause before the next attempt, or raise if there is to be none. An answer was due at the time `since`."""
        self._transport.require_open()
        problem = _translate(failure, self._transport.endpoint.url)
        if problem.code != ErrorCode.UNAVAILABLE or _lasting_cause(problem.message):
            raise problem from None
        await self.pause(problem, since)

    async def pause(self, problem: LensworkError, since: float | None = None) -> None:
        now, is_first = time.monotonic(), self._stuck_since is None
        if self._stuck_since is None:
            self._stuck_since = min(since or now, now)
        left = self._stuck_since + self._timeout - now
        if left <= 0:
            raise problem from None
        if is_first:
            _log.log(self._level, "%s; trying again for up to %.0f s", problem, left)
        await self._transport.sleep(min(left, self._pause * random.uniform(0.5, 1)))
        self._transport.require_open()
        self._pause = min(2 * self._pause, _LONGEST_PAUSE)


def _translate(failure: Any, url: str) -> LensworkError:
    for key, value in failure.trailing_metadata() or ():
        if key == "grpc-status-details-bin":
            status, info = Status.FromString(value), ErrorInfo()
            if any(detail.Unpack(info) for detail in status.details) and "number" in info.metadata:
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
