"""The state of a `TransformServer` and of a `Job`, which their blocking and asyncio forms share."""

from __future__ import annotations

import os
from datetime import datetime
from typing import ClassVar, Generic, TypeVar

from typing_extensions import Self

from . import _read
from ._endpoint import DEFAULT_PORT, Endpoint
from ._read import Output
from ._request import JobRequest, job_options, new_id
from ._start import start
from ._transport import Transport
from .errors import invalid
from .records import TransformedRecords
from .status import JobStatus
from .v1 import job_pb2
from .v1.error_codes import ErrorConstants


class ServerBase:
    __slots__ = ("_transport",)
    _TRANSPORT: ClassVar[type[Transport]]

    def __init__(
        self,
        url: str = f"127.0.0.1:{DEFAULT_PORT}",
        token: str | None = None,
        *,
        ca: str | os.PathLike[str] | None = None,
        timeout: float = 60,
    ) -> None:
        """Nothing is sent before the first call.

        Args:
            url: `HOST:PORT` or `http://HOST:PORT` for plain text, `https://HOST:PORT` for TLS.
            token: The bearer token, if the server has tokens.
            ca: A PEM file with the authority to trust, in place of the system's.
            timeout: For how many seconds without progress a call is retried. It never limits a wait for a job.
        """
        self._transport = self._TRANSPORT(Endpoint(url, token, ca, timeout))

    @property
    def url(self) -> str:
        return self._transport.endpoint.url

    @property
    def timeout(self) -> float:
        return self._transport.endpoint.timeout

    def __repr__(self) -> str:
        return f"TransformServer({self.url!r})"


Server = TypeVar("Server", bound=ServerBase)


class JobBase(ErrorConstants, Generic[Server]):
    # A misspelt option raises, and is not quietly ignored.
    __slots__ = tuple(
        "data_server id separator_char filter_data email ftp params input_locale plan_time _known _read_id".split()
    )

    def __init__(self, data_server: Server | None = None) -> None:
        self.data_server = data_server
        """The server that runs the job."""
        self.id: int | None = None
        """Of the job that was last started or fetched."""
        self.separator_char = ""
        """Splits lines into fields, and joins `tab_sep_result`. Empty means a tab."""
        self.filter_data = False
        """Whether control characters are dropped from the input."""
        self.email = ""
        """Addresses, separated by commas, to which the results go in place of the caller."""
        self.ftp = ""
        """The FTP configuration to which the results go, in place of the caller."""
        self.params: dict[str, object] = {}
        """Values for the DSA's parameters."""
        self.input_locale = ""
        """How numbers and dates are written in the input's text."""
        self.plan_time: datetime | None = None
        """What `Job.planTime` gives in the DSA. It needs a time zone. `None` means when the job is accepted."""
        self._known: tuple[Transport, int, str] | None = None
        self._read_id = new_id()

    def __repr__(self) -> str:
        return f"<Job {self.id or 'not started'} on {self.data_server!r}>"

    @classmethod
    def _of(cls, server: Server, status: JobStatus) -> Self:
        job = cls(server)
        job.id, job.separator_char, job._known = (
            status.id,
            status.separator,
            (job._transport, status.id, status.separator),
        )
        return job

    @property
    def _transport(self) -> Transport:
        if self.data_server is None:
            raise invalid("the job has no server; write Job(server), or set its `data_server`")
        return self.data_server._transport

    @property
    def _id(self) -> int:
        if self.id is None:
            raise invalid("no job has been started; start one, or take one from `server.get_job`")
        return self.id

    def _options(self, priority: str, description: str, dsa: str, locale: str, request_id: str) -> job_pb2.JobOptions:
        return job_options(
            dsa,
            priority=priority,
            description=description,
            locale=locale,
            request_id=request_id,
            params=self.params,
            input_locale=self.input_locale,
            plan_time=self.plan_time,
            separator=self.separator_char,
            filter_data=self.filter_data,
            email=self.email,
            ftp=self.ftp,
        )

    async def _start(self, request: JobRequest) -> int:
        self.id = job_id = await start(self._transport, request)
        self._known = (self._transport, job_id, request.options.separator)
        return job_id

    async def _output(self, job_id: int, step: str | None, wait: bool, again: bool) -> Output:
        job_id = _read.checked_id(job_id)
        if self._known and self._known[:2] == (self._transport, job_id):
            separator = self._known[2]
        else:
            separator = (await _read.status(self._transport, job_id)).separator
        return Output(job_id, step, separator, self._read_id, wait, again)

    async def _results(self, job_id: int, step: str | None, wait: bool, again: bool) -> TransformedRecords:
        records = await _read.read_all(self._transport, await self._output(job_id, step, wait, again))
        # Only now: an interrupted read may have counted as retrieved, and its id is what allows another.
        self._read_id = new_id()
        return records
