"""Real mail, FTP and SFTP servers on loopback."""

import asyncio
import contextlib
import email.policy
import getpass
import os
import socket
import ssl
import subprocess
import threading
from pathlib import Path

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from pyftpdlib.authorizers import DummyAuthorizer
from pyftpdlib.handlers import FTPHandler, TLS_FTPHandler
from pyftpdlib.ioloop import IOLoop
from pyftpdlib.servers import FTPServer

from projects import eventually
from servers import free_port

PASSWORD = "s3cret pass"


class Mail:
    """aiosmtpd. With a certificate it wants TLS and the login of `jobs`."""

    def __init__(self, certificate=None, *, starttls=False, **options):
        self.port, self.received, self.options = free_port(), [], options
        self.answers = []  # for the next mails, in place of taking them
        self.refusals = {}  # the answer to a recipient
        self.hangs = False  # after it has taken one
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate / "chain.pem", certificate / "key.pem")
            options["authenticator"] = self.authenticate
            options |= {"tls_context": context, "require_starttls": True} if starttls else {"ssl_context": context}
            options["auth_require_tls"] = starttls

    def authenticate(self, server, session, envelope, mechanism, login):
        return AuthResult(success=tuple(login) == (b"jobs", PASSWORD.encode()), handled=False)

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address not in self.refusals:
            envelope.rcpt_tos.append(address)
        return self.refusals.get(address, "250 OK")

    async def handle_DATA(self, server, session, envelope):
        if "authenticator" in self.options and not session.authenticated:
            return "530 Authentication required"
        if self.answers:
            return self.answers.pop(0)
        self.received.append(envelope)
        while self.hangs:
            await asyncio.sleep(0.02)
        return "250 OK"

    def messages(self, count=1):
        eventually(lambda: len(self.received) >= count)
        assert len(self.received) == count
        return self.parsed()

    def parsed(self):
        return [email.message_from_bytes(it.content, policy=email.policy.default) for it in self.received]

    def __enter__(self):
        self.controller = Controller(self, hostname="127.0.0.1", port=self.port, ready_timeout=60, **self.options)
        self.controller.start()
        return self

    def __exit__(self, *_):
        self.hangs = False
        self.controller.stop()


def attachments(message):
    return {part.get_filename(): part.get_payload(decode=True) for part in message.iter_attachments()}


@contextlib.contextmanager
def ftp(folder, port, certificate=None, **overrides):
    """pyftpdlib for the user `drop`. It gives a list of the names under which it has received files."""
    users, names = DummyAuthorizer(), []
    users.add_user("drop", PASSWORD, str(folder), perm="elradfmw")
    members = {"authorizer": users, "auth_failed_timeout": 0, **overrides}
    members["on_file_received"] = lambda _, path: names.append(Path(path).name)
    if certificate:
        members |= {"certfile": str(certificate / "chain.pem"), "keyfile": str(certificate / "key.pem")}
        members |= {"tls_control_required": True, "tls_data_required": True}
    handler = type("Handler", (TLS_FTPHandler if certificate else FTPHandler,), members)
    server, stop = FTPServer(("127.0.0.1", port), handler, IOLoop()), threading.Event()

    def serve():
        while not stop.is_set():
            server.serve_forever(timeout=0.02, blocking=False, handle_exit=False)
        server.close_all()

    thread = threading.Thread(target=serve)
    thread.start()
    try:
        yield names
    finally:
        stop.set()
        thread.join()


class Sshd:
    """OpenSSH's, for whoever runs the tests, with the key `user_key` in `folder`."""

    def __init__(self, folder, sftp_options=""):
        self.folder, self.port, self.user = folder, free_port(), getpass.getuser()
        folder.mkdir()
        for name, kind in (("user_key", "ed25519"), ("ed25519", "ed25519"), ("ecdsa", "ecdsa")):
            subprocess.run(["ssh-keygen", "-q", "-N", "", "-t", kind, "-f", folder / name], check=True)
        (folder / "config").write_text(f"""
            ListenAddress 127.0.0.1:{self.port}
            HostKey {folder}/ed25519
            HostKey {folder}/ecdsa
            AuthorizedKeysFile {folder}/user_key.pub
            PidFile none
            StrictModes no
            Subsystem sftp internal-sftp {sftp_options}
            ForceCommand internal-sftp {sftp_options}
            """)

    def fingerprint(self, key="ed25519"):
        return subprocess.check_output(["ssh-keygen", "-lf", self.folder / f"{key}.pub"], text=True).split()[1]

    def is_listening(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def __enter__(self):
        if os.geteuid() == 0:
            Path("/run/sshd").mkdir(exist_ok=True)
        command = ["/usr/sbin/sshd", "-D", "-f", self.folder / "config", "-E", self.folder / "log"]
        self.process = subprocess.Popen(command)
        eventually(self.is_listening)
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait()
