"""Finds the commands and samples of the manual, and runs them."""

import contextlib
import os
import re
import subprocess

from projects import eventually
from servers import free_port

# What the manual's samples call. The tests put their own server's address in its place.
DEFAULT_ADDRESS = "127.0.0.1:2229"


def command(page, start):
    """The page's first command that starts so, on its own line or in backticks."""
    found = re.search(rf"(?:^|`)({re.escape(start)}[^`\n]*)", page.read_text(), re.MULTILINE)
    assert found, f"{page.name} has no command `{start}`"
    return found[1]


def sample(page, language, address=DEFAULT_ADDRESS):
    """The page's first block in that language."""
    return re.search(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)[1].replace(DEFAULT_ADDRESS, address)


def path_with(folder):
    return f"{folder}{os.pathsep}{os.environ['PATH']}"


def shell(script, folder, timeout=900, **environment):
    """What the script prints. It must succeed."""
    bash = ["bash", "-e", "-o", "pipefail", "-c", script]
    done = subprocess.run(
        bash, cwd=folder, env=os.environ | environment, timeout=timeout, capture_output=True, encoding="utf-8"
    )
    assert done.returncode == 0, f"{script}\n{done.stdout[-10_000:]}{done.stderr[-10_000:]}"
    return done.stdout


@contextlib.contextmanager
def serving(serve, folder, **environment):
    """Runs a `lenswork serve` command on a free port, and gives its address. SIGTERM must then end it cleanly."""
    address, log = f"127.0.0.1:{free_port()}", folder / "serve.log"
    bash = ["bash", "-c", f"exec {serve.removesuffix('&')} --listen {address}"]
    with log.open("w") as errors:
        server = subprocess.Popen(bash, cwd=folder, env=os.environ | environment, stderr=errors)
    try:
        eventually(lambda: "listening" in log.read_text() or server.poll() is not None)
        assert server.poll() is None, log.read_text()
        yield address
        server.terminate()
        assert server.wait(timeout=60) == 0, log.read_text()
    finally:
        server.kill()
        server.wait()
