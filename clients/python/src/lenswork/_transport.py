"""One attempt at a call, blocking or with asyncio. Nothing else in the package knows the difference.

All that lies above is written once, as coroutines. Those of `BlockingTransport` never suspend, so `finish` runs
such a coroutine to its end in the caller's thread, with no event loop.
"""

from __future__ import annotations

import abc
import asyncio
import time
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass
from typing import Any, TypeVar, cast

import grpc
import grpc.aio
from google.protobuf.message import Message

from ._endpoint import Endpoint
from ._extras import trace_headers
from .v1 import job_service_pb2, review_service_pb2
from .v1.catalog_service_pb2_grpc import CatalogServiceStub
from .v1.job_service_pb2_grpc import JobServiceStub
from .v1.review_service_pb2_grpc import ReviewServiceStub
from .v1.schedule_service_pb2_grpc import ScheduleServiceStub
from .v1.variable_service_pb2_grpc import VariableServiceStub

T = TypeVar("T")
Request = TypeVar("Request")
Response = TypeVar("Response")

_PATHS = {
    method.input_type.name: f"/{service.full_name}/{method.name}"
    for module in (job_service_pb2, review_service_pb2)
    for service in module.DESCRIPTOR.services_by_name.values()
    for method in service.methods
}


class Stubs:
    def __init__(self, channel: grpc.Channel | grpc.aio.Channel) -> None:
        self.channel: Any = channel
        # Typed as the blocking ones for both kinds of channel, since only a transport calls them.
        self.jobs = JobServiceStub(cast(grpc.Channel, channel))
        self.catalog = CatalogServiceStub(cast(grpc.Channel, channel))
        self.reviews = ReviewServiceStub(cast(grpc.Channel, channel))
        self.schedules = ScheduleServiceStub(cast(grpc.Channel, channel))
        self.variables = VariableServiceStub(cast(grpc.Channel, channel))


@dataclass
class Stream:
    headers: Callable[[], Awaitable[dict[str, str | bytes]]]
    read: Callable[[], Awaitable[bytes | None]]
    """The next message, not yet parsed, or `None` at the end."""
    cancel: Callable[[], object]


class Transport(abc.ABC):
    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self.is_closed = False

    @property
    def stubs(self) -> Stubs:
        self.require_open()
        return self._current_stubs()

    def require_open(self) -> None:
        if self.is_closed:
            raise RuntimeError(f"the client of {self.endpoint.url} is closed")

    def _connect(self, library: Any, *more_options: tuple[str, int]) -> Stubs:
        target, options = self.endpoint.target, [*self.endpoint.channel_options(), *more_options]
        if self.endpoint.credentials:
            return Stubs(library.secure_channel(target, self.endpoint.credentials, options))
        return Stubs(library.insecure_channel(target, options))

    def _metadata(self) -> tuple[tuple[str, str], ...]:
        return (*self.endpoint.metadata, *trace_headers().items())

    def _begin_stream(self, request: Message) -> Any:
        """Call the method that takes `request`."""
        method = self.stubs.channel.unary_stream(_PATHS[request.DESCRIPTOR.name], type(request).SerializeToString)
        return method(request, metadata=self._metadata())

    @abc.abstractmethod
    def _current_stubs(self) -> Stubs: ...

    @abc.abstractmethod
    async def call(
        self, method: grpc.UnaryUnaryMultiCallable[Request, Response], request: Request, timeout: float
    ) -> Response: ...

    @abc.abstractmethod
    def open(self, request: Message) -> Stream: ...

    @abc.abstractmethod
    async def sleep(self, seconds: float) -> None: ...

    @abc.abstractmethod
    async def close(self) -> None: ...


class BlockingTransport(Transport):
    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint)
        # Otherwise every message of a stream is handed over from another thread.
        self._stubs = self._connect(grpc, ("SingleThreadedUnaryStream", 1))

    def _current_stubs(self) -> Stubs:
        return self._stubs

    async def call(
        self, method: grpc.UnaryUnaryMultiCallable[Request, Response], request: Request, timeout: float
    ) -> Response:
        return method(request, timeout=timeout, metadata=self._metadata())

    def open(self, request: Message) -> Stream:
        call = self._begin_stream(request)

        async def headers() -> dict[str, str | bytes]:
            return dict(call.initial_metadata() or ())

        async def read() -> bytes | None:
            return next(call, None)

        return Stream(headers, read, call.cancel)

    async def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    async def close(self) -> None:
        self.is_closed = True
        self._stubs.channel.close()


class AsyncioTransport(Transport):
    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint)
        # A channel belongs to the loop that made it, and a client may be made before a loop or outlive one.
        self._stubs: dict[asyncio.AbstractEventLoop, Stubs] = {}

    def _current_stubs(self) -> Stubs:
        running = asyncio.get_running_loop()
        if running not in self._stubs:
            self._stubs = {loop: stubs for loop, stubs in self._stubs.items() if not loop.is_closed()}
            self._stubs[running] = self._connect(grpc.aio)
        return self._stubs[running]

    async def call(
        self, method: grpc.UnaryUnaryMultiCallable[Request, Response], request: Request, timeout: float
    ) -> Response:
        return await cast(Awaitable[Response], method(request, timeout=timeout, metadata=self._metadata()))

    def open(self, request: Message) -> Stream:
        call = self._begin_stream(request)

        async def headers() -> dict[str, str | bytes]:
            return dict(tuple(await call.initial_metadata()))

        async def read() -> bytes | None:
            message: Any = await call.read()
            return None if message is grpc.aio.EOF else message

        return Stream(headers, read, call.cancel)

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    async def close(self) -> None:
        self.is_closed = True
        if stubs := self._stubs.pop(asyncio.get_running_loop(), None):
            await stubs.channel.close()


def finish(coroutine: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine that awaits nothing but a `BlockingTransport`."""
    try:
        coroutine.send(None)
    except StopIteration as end:
        return cast(T, end.value)
    raise AssertionError("a blocking call waited for an event loop")
