"""A mail and an FTP server, and as the peers Python's own clients for them, after the same job in Polars."""

import contextlib
import email.message
import ftplib
import os
import smtplib
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from features.cases import write_durably
from features.shapes import Table

ADDRESS = "stores@example.com"


@dataclass(frozen=True)
class Receivers:
    mail_port: int
    ftp_port: int

    def settings(self) -> dict[str, object]:
        mail = {"url": f"smtp://127.0.0.1:{self.mail_port}", "from": ADDRESS, "allow": [ADDRESS]}
        os.environ["FTP_PASSWORD"] = "secret"
        drop = {"url": f"ftp://drop@127.0.0.1:{self.ftp_port}/", "password": {"env": "FTP_PASSWORD"}}
        return {"mail": mail, "ftp": {"drop": drop}}

    def mail(self, table: Table, out: Path) -> None:
        write_durably(table, out)
        message = email.message.EmailMessage()
        message.add_attachment(table.file().read_bytes(), "text", "plain", filename="rows.txt")
        with smtplib.SMTP("127.0.0.1", self.mail_port) as server:
            server.send_message(message, ADDRESS, [ADDRESS])

    def upload(self, table: Table, out: Path) -> None:
        write_durably(table, out)
        with ftplib.FTP() as server, table.file().open("rb") as file:
            server.connect("127.0.0.1", self.ftp_port)
            server.login("drop", "secret")
            server.storbinary("STOR rows.txt", file, 1 << 16)


@contextlib.contextmanager
def started(folder: Path) -> Iterator[Receivers]:
    with socket.create_server(("127.0.0.1", 0)) as first, socket.create_server(("127.0.0.1", 0)) as second:
        receivers = Receivers(first.getsockname()[1], second.getsockname()[1])
    folder.mkdir()
    commands = [
        f"aiosmtpd -n -l 127.0.0.1:{receivers.mail_port} -c aiosmtpd.handlers.Sink".split(),
        f"pyftpdlib -i 127.0.0.1 -p {receivers.ftp_port} -w -u drop -P secret".split(),
    ]
    with contextlib.ExitStack() as children:
        for command in commands:
            process = subprocess.Popen([sys.executable, "-m", *command], cwd=folder, stderr=subprocess.DEVNULL)
            children.callback(children.enter_context(process).kill)
        time.sleep(1)
        yield receivers
