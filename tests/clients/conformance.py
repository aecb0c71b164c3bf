"""Turns scenarios.txt into what a driver reads, and judges what it prints. README.md has the format."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from collector import Collector
from crowd import refusals
from projects import eventually
from receivers import Mail, attachments
from servers import ROOT, Server

ERRORS = dict(re.findall(r"ERROR_REASON_(\w+) = (\d+)", (ROOT / "proto/lenswork/v1/errors.proto").read_text()))


@dataclass
class Suite:
    script: Path
    calls: int
    # The authority of $SECURE, for a client that takes its trust from the system.
    ca: Path
    proxies: list
    mail: Mail
    crowded: Server
    small: Server
    collector: Collector
    traceparent: str

    def check(self, printed):
        assert printed.strip().splitlines()[-1:] == [f"{self.calls} passed, 0 failed"], printed[-20_000:]
        assert all(proxy.has_struck for proxy in self.proxies), "a fault that the scenarios need never happened"
        [mailed] = self.mail.messages()
        assert self.mail.received[0].rcpt_tos == ["stores@example.com", "buying@example.com"]
        assert attachments(mailed)["rows.txt"].decode().splitlines() == ["id\ttext", "1\t4.7 kΩ"]
        assert refusals(self.crowded, "SetVariable") and refusals(self.crowded, "CreateUpload", "UploadJob")
        assert refusals(self.crowded, "StartDb") in (1, 2), "two seconds allow for one delay of a second"
        assert refusals(self.small, "AppendUpload", "UploadJob") == 1, "LIMIT_EXCEEDED was repeated"
        assert eventually(lambda: self.collector.children_of(self.traceparent)) == 1


def write_script(path, variables):
    """Return the number of calls."""
    lines = []
    for line in (Path(__file__).parent / "scenarios.txt").read_text(encoding="utf-8").split("\n"):
        words = [] if line.startswith("#") else re.findall(r'"(?:\\.|[^"\\])*"|\S+', line)
        arrow = words.index("=>") if "=>" in words else len(words)
        call, expected = ([value(word, variables) for word in part] for part in (words[:arrow], words[arrow + 1 :]))
        if expected[:1] == ["error"]:
            expected[1] = ERRORS[expected[1]]
        if call:
            lines += [call, expected]
        if call[:1] == ["scenario"]:
            lines += [["server", variables["PLAIN"], "", "", "60"], []]
    path.write_text("".join(("\t".join(map(escape, line)) if line else "<none>") + "\n" for line in lines))
    return len(lines) // 2


def value(word, variables):
    if word.startswith("$"):
        return str(variables[word[1:]])
    return json.loads(word) if word.startswith('"') else word


def escape(text):
    def units(match):
        return "".join(f"\\u{unit}" for unit in match[0].encode("utf-16-be").hex(" ", 2).split())

    return re.sub(r"[^ -~]|\\", units, text)
