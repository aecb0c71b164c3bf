"""Real servers on loopback, and proxies that make them misbehave."""

import contextlib
import functools
import itertools
import json
import os
import shutil
import socket
import subprocess
import threading
import time
import urllib.error
import urllib.request
from pathlib import Path

ROOT = Path(__file__).parents[2]
BINARY = os.environ.get("LENSWORK_BIN") or str(
    Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "debug/lenswork"
)


# The system hands out ports from 32768 up, and could take one before its server starts. Each pytest worker has its own.
FIRST_PORT = 20_000 + 1000 * (int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw")) % 12)
PORTS = (FIRST_PORT + n % 1000 for n in itertools.count(os.getpid() * 337))  # Two runs at once start apart.


def free_port():
    for port in itertools.islice(PORTS, 1000):
        with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise OSError(f"the 1000 ports from {FIRST_PORT} are taken")


@contextlib.contextmanager
def postgres():
    port = free_port()
    command = [ROOT / "tests/postgres", str(port)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as child:
        assert child.stdout.readline().endswith("ca.pem\n")
        yield f"postgres://admin@127.0.0.1:{port}/postgres"


@functools.cache
def key_for(owner):
    """Made once, since that takes most of a certificate's time."""
    return subprocess.run(["openssl", "genrsa", "2048"], check=True, capture_output=True).stdout


def make_certificate(folder):
    """Write an authority's ca.pem, and the chain.pem and key.pem that it gives this machine."""
    folder.mkdir(parents=True)
    (folder / "ca-key.pem").write_bytes(key_for(folder.name))
    (folder / "key.pem").write_bytes(key_for("localhost"))
    new = "openssl req -x509 -days 2".split()
    authority = f"-subj /CN={folder.name} -key ca-key.pem -out ca.pem -addext keyUsage=keyCertSign"
    leaf = """-subj /CN=localhost -key key.pem -out chain.pem -CA ca.pem -CAkey ca-key.pem
        -addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:localhost,IP:127.0.0.1"""
    for arguments in (authority, leaf):
        subprocess.run(new + arguments.split(), cwd=folder, check=True, capture_output=True)
    return folder


class Refused(Exception):
    pass


class Server:
    """`lenswork serve` on a copy of a project, from `with` on."""

    def __init__(
        self, folder, source=ROOT / "tests/clients/project", *, database=None, certificate=None, more_settings=""
    ):
        self.folder, self.port = folder, free_port()
        self.environment = dict(os.environ)
        self.url = f"https://localhost:{self.port}" if certificate else f"http://127.0.0.1:{self.port}"
        shutil.copytree(source, folder, ignore=shutil.ignore_patterns(".lenswork"))
        settings = f'connections:\n  erp: {{url: "{database or "sqlite:absent.db"}"}}\n'
        if certificate:
            settings += f"tls: {{certificate: {certificate}/chain.pem, key: {certificate}/key.pem}}\n"
        (folder / "lenswork.yaml").write_text(settings + more_settings)

    def create_token(self, name, *options):
        command = [BINARY, "token", "create", name, *options]
        return subprocess.run(command, cwd=self.folder, check=True, capture_output=True, text=True).stdout.strip()

    def __enter__(self):
        log = self.folder.with_suffix(".log")
        with log.open("w") as errors:
            command = [BINARY, "serve", self.folder, "--listen", f"127.0.0.1:{self.port}"]
            self.process = subprocess.Popen(command, stderr=errors, env=self.environment)
        while "listening" not in log.read_text():
            assert self.process.poll() is None, log.read_text()
            time.sleep(0.02)
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def restart(self):
        self.__exit__()
        self.__enter__()

    def call(self, method, token="", **request):
        """A unary RPC, such as JobService/GetJob. An error raises Refused."""
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        request = urllib.request.Request(f"{self.url}/lenswork.v1.{method}", json.dumps(request).encode(), headers)
        try:
            with urllib.request.urlopen(request, timeout=60) as answer:
                return json.load(answer)
        except urllib.error.HTTPError as error:
            raise Refused("{reason}: {message}".format(**json.load(error))) from None

    def has_job(self, job_id):
        try:
            urllib.request.urlopen(f"{self.url}/lenswork.v1.JobService/GetJob", b'{"jobId": %d}' % job_id).close()
        except urllib.error.HTTPError:
            return False
        return True

    def has_retried(self, job_id):
        if not self.has_job(job_id):
            return False
        with urllib.request.urlopen(f"{self.url}/lenswork.v1.JobService/GetJobLog", b'{"jobId": %d}' % job_id) as log:
            return b'"retried"' in log.read()

    def has_closed_a_review(self):
        return any("closeTime" in it for it in self.call("ReviewService/ListReviews", all=True).get("reviews", []))


def bridge(client, port, pump):
    """Connects a client to a port, and runs `pump(source, target, is_answer)` each way, in threads."""

    def connect():
        with client, contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)) as server:
            answers = threading.Thread(target=pump, args=(server, client, True), daemon=True)
            answers.start()
            pump(client, server, False)
            answers.join()

    threading.Thread(target=connect, daemon=True).start()


class Proxy:
    """Passes bytes on until `is_due(proxy, is_answer)`. Then, once, it drops them, calls `fault` and hangs up."""

    def __init__(self, server, is_due, fault=lambda: None):
        self.server, self.is_due, self.fault = server, is_due, fault
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self.sent = self.answered = 0
        self.has_struck = False

    def __enter__(self):
        threading.Thread(target=self.accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()

    def accept(self):
        with contextlib.suppress(OSError):
            while True:
                bridge(self.listener.accept()[0], self.server.port, self.pump)

    def pump(self, source, target, is_answer):
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 16):
                if is_answer:
                    self.answered += len(data)
                else:
                    self.sent += len(data)
                if not self.has_struck and self.is_due(self, is_answer):
                    self.has_struck = True
                    self.fault()
                    break
                target.sendall(data)
        for end in (source, target):
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
