"""Where a server is, and how a channel to it is set up."""

from __future__ import annotations

import os
import re
import ssl
from pathlib import Path
from urllib.parse import urlsplit

import grpc

from .errors import invalid

DEFAULT_PORT = 2229
_PORTS = {"http": 80, "https": 443}
_LONGEST_TIMEOUT = 86_400 * 7


class Endpoint:
    """A checked address, with its token, its authority and the timeout."""

    def __init__(self, url: str, token: str | None, ca: str | os.PathLike[str] | None, timeout: float) -> None:
        scheme, address = _parse(url)
        if not timeout > 0:
            raise invalid(f"the timeout must be more than 0 seconds, not {timeout}")
        if ca and scheme != "https":
            raise invalid(f"`ca` is for TLS, and {url} is plain text; write https://{address}")
        self.url = f"{scheme}://{address}"
        self.target = f"dns:///{address}"
        # gRPC keeps its times in 32 bits of milliseconds.
        self.timeout = min(timeout, _LONGEST_TIMEOUT)
        self.metadata = _authorization(token)
        self.credentials = grpc.ssl_channel_credentials(_authorities(ca)) if scheme == "https" else None

    def channel_options(self) -> list[tuple[str, int]]:
        # A wait has no deadline, so pings are what finds a connection that has silently died.
        ping_ms = int(1000 * min(max(self.timeout / 3, 2), 60))
        return [
            ("grpc.keepalive_time_ms", ping_ms),
            ("grpc.keepalive_timeout_ms", ping_ms),
            ("grpc.http2.ping_timeout_ms", ping_ms),
            ("grpc.http2.max_pings_without_data", 0),
            ("grpc.initial_reconnect_backoff_ms", 100),
            ("grpc.max_reconnect_backoff_ms", 1000),
            # Despite its name, how long a connection may take to open.
            ("grpc.min_reconnect_backoff_ms", ping_ms),
            # A new client is not to inherit another's failed connection.
            ("grpc.use_local_subchannel_pool", 1),
            ("grpc.enable_retries", 0),
            # gRPC reads this far ahead of the caller. Left to itself it goes on to buffer much of a large result.
            ("grpc.http2.lookahead_bytes", 4 << 20),
            ("grpc.http2.bdp_probe", 0),
            ("grpc.http2.max_frame_size", 1 << 20),
            # A chunk holds at least one row, however large.
            ("grpc.max_receive_message_length", -1),
        ]


def _parse(url: str) -> tuple[str, str]:
    """The scheme, and the host with its port."""
    if "@" in url or "?" in url:
        raise invalid("a server's address holds no user, password or query; pass a token as `token`")
    malformed = invalid(f"{url!r} is not a server's address; write HOST:PORT, http://HOST:PORT or https://HOST:PORT")
    try:
        parts = urlsplit(url.strip() if "://" in url else f"//{url.strip()}")
        port = _PORTS.get(parts.scheme, DEFAULT_PORT) if parts.port is None else parts.port
    except ValueError:
        raise malformed from None
    if not parts.hostname or parts.scheme not in ("", *_PORTS) or parts.path.strip("/"):
        raise malformed
    host = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname
    return parts.scheme or "http", f"{host}:{port}"


def _authorization(token: str | None) -> tuple[tuple[str, str], ...]:
    if not token:
        return ()
    # gRPC would refuse it too, but with the token in its message.
    if not re.fullmatch("[!-~]+", token.strip()):
        raise invalid("the token has a space, or a character outside ASCII")
    return (("authorization", f"Bearer {token.strip()}"),)


def _authorities(ca: str | os.PathLike[str] | None) -> bytes | None:
    """The certificates in the file `ca`, or else the system's. With `None`, gRPC takes the list that it ships."""
    if not ca:
        system = ssl.create_default_context().get_ca_certs(binary_form=True)
        return "".join(map(ssl.DER_cert_to_PEM_cert, system)).encode() or None
    certificates = Path(ca).read_bytes()
    if b"-----BEGIN CERTIFICATE-----" not in certificates:
        raise invalid(f"{ca} holds no certificate in PEM form")
    return certificates
