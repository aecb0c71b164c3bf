"""Runs the `Main` of VB modules in a real interpreter, with the client and host.bas at hand.

As a program, `vb_hosts.py HOST MODULE…` prints what the modules say.
"""

import contextlib
import hashlib
import os
import signal
import ssl
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
CLIENT = HERE.parents[2] / "clients/vb"
sys.path.insert(0, str(CLIENT / "tools"))

import install_libreoffice  # noqa: E402
import vb_module  # noqa: E402
import vb_script  # noqa: E402

# LibreOffice never ends after a syntax error.
SECONDS = 300


def finish(command, **options):
    """Like subprocess.run, but a timeout also ends the interpreter, which is only a child of the command."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, start_new_session=True, **options) as child:
        try:
            return child.communicate(timeout=SECONDS)[0]
        finally:
            if child.poll() is None:
                os.killpg(child.pid, signal.SIGKILL)


class LibreOffice(contextlib.nullcontext):
    name = "libreoffice"

    def __init__(self, folder):
        super().__init__(self)
        self.folder, self.profile, self.environment = folder, folder / "profile", dict(os.environ)

    def trust(self, authority):
        self.environment["CURL_CA_BUNDLE"] = str(authority)

    def path(self, file):
        return str(file)

    @contextlib.contextmanager
    def in_germany(self):
        before, self.environment = self.environment, {**self.environment, "LC_ALL": "de_DE.UTF-8"}
        yield
        self.environment = before

    def run(self, *modules, macro="Lenswork.host.RunMain", **settings):
        for old in self.profile.glob("user/basic/Lenswork/*.xba"):
            old.unlink()
        install_libreoffice.install(self.profile, [HERE / "host.bas", *modules])
        said = self.folder / "said.txt"
        said.write_text("")
        command = ["soffice", f"-env:UserInstallation={self.profile.as_uri()}", "--headless", "--norestore"]
        environment = {**self.environment, **settings, "SAID": str(said)}
        finish([*command, f"macro:///{macro}"], env=environment, stderr=subprocess.DEVNULL)
        return said.read_text(encoding="utf-8")


class Wine:
    name = "wine"

    def __init__(self, folder):
        self.folder = folder
        self.environment = {
            **os.environ,
            "WINEPREFIX": str(folder / "prefix"),
            "WINEDEBUG": "-all,fixme+vbscript",
            "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe=",
        }

    def __enter__(self):
        (self.folder / "prefix").mkdir(exist_ok=True)
        self.server = subprocess.Popen(["wineserver", "--foreground", "--persistent"], env=self.environment)
        self.wine("wineboot")
        # Wine 8 has no ChrW, so host.bas takes its characters from this file.
        units = self.folder / "units.txt"
        units.write_bytes(struct.pack("<65536H", 0xFEFF, *range(1, 65536)))
        self.environment["UNITS"] = self.path(units)
        return self

    def __exit__(self, *_):
        self.server.send_signal(signal.SIGINT)
        self.server.wait()
        # It is most of a gigabyte.
        subprocess.run(["rm", "-rf", self.folder / "prefix"], check=True)

    def wine(self, *command):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        subprocess.run(["wine", *command], env=self.environment, check=True, timeout=SECONDS, **quiet)

    def set_registry(self, key, name, kind, value):
        self.wine("reg", "add", f"HKCU\\{key}", "/v", name, "/t", kind, "/d", value, "/f")

    def trust(self, authority):
        certificate = ssl.PEM_cert_to_DER_cert(authority.read_text())
        digest = hashlib.sha1(certificate).digest()
        blob = b"".join(
            struct.pack("<3I", kind, 1, len(data)) + data for kind, data in [(3, digest), (32, certificate)]
        )
        key = rf"Software\Microsoft\SystemCertificates\Root\Certificates\{digest.hex().upper()}"
        self.set_registry(key, "Blob", "REG_BINARY", blob.hex())

    def path(self, file):
        return "Z:" + str(file).replace("/", "\\")

    @contextlib.contextmanager
    def in_germany(self):
        def set_marks(decimal, thousands):
            self.set_registry(r"Control Panel\International", "sDecimal", "REG_SZ", decimal)
            self.set_registry(r"Control Panel\International", "sThousand", "REG_SZ", thousands)

        set_marks(",", ".")
        yield
        set_marks(".", ",")

    def run(self, *modules, **settings):
        client, own = (
            [vb_module.parse(path, path.read_text(), {"VBScript"}) for path in paths]
            for paths in (vb_module.client_files("windows"), [HERE / "host.bas", *modules])
        )
        return self.run_script("".join(vb_script.translate(each, client) for each in own) + "RunMain\n", **settings)

    def run_script(self, text, **settings):
        script = self.folder / "script.vbs"
        script.write_text("Option Explicit\n" + (CLIENT / "lenswork.vbs").read_text() + text, newline="\r\n")
        # cscript says nothing of a syntax error; Wine's own log does.
        with (self.folder / "wine.log").open("w+") as log:
            command = ["wine", "cscript", "//nologo", self.path(script)]
            printed = finish(command, env={**self.environment, **settings}, stderr=log, errors="replace")
            log.seek(0)
            return printed or log.read()[:2000]


HOSTS = {host.name: host for host in (LibreOffice, Wine)}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, HOSTS[sys.argv[1]](Path(scratch)) as host:
        print(host.run(*map(Path, sys.argv[2:])), end="")
