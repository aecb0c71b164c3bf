"""Mail, FTP and SFTP servers that die or hang. All arrives whole, and once unless the delivery says otherwise."""

import collections
import contextlib
import random
import re
import socket
import threading
import time

import pytest

from projects import Project
from receivers import PASSWORD, Mail, Sshd, attachments, ftp
from servers import Refused, bridge, free_port

DSA = """
params: {turn: {}}
input: {fields: [text]}
steps: {out: {output: all, file: "${turn}.csv", WAY}}
"""


class Relay:
    """Passes bytes on, also those of FTP's data connections, until `is_due(is_answer)`. Then the server is dead or
    frozen, for new connections too, until it recovers. What was sent to a frozen one still arrives then."""

    def __init__(self, port):
        self.listeners, self.sockets, self.is_up = [], [], threading.Event()
        self.recover()
        self.port = self.listen(port)

    def plan(self, is_due, freezes):
        self.sent = self.chunks = 0
        self.is_due, self.freezes = is_due, freezes

    def recover(self):
        self.plan(lambda _: False, freezes=True)
        self.is_up.set()

    def listen(self, port):
        def accept():
            with contextlib.suppress(OSError):
                while True:
                    bridge(listener.accept()[0], port, self.pump)

        self.listeners.append(listener := socket.create_server(("127.0.0.1", 0)))
        threading.Thread(target=accept, daemon=True).start()
        return listener.getsockname()[1]

    def pump(self, source, target, is_answer):
        self.sockets.append(source)
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 14):
                self.chunks, self.sent = self.chunks + 1, self.sent + (0 if is_answer else len(data))
                if self.is_due(is_answer):
                    self.is_up.clear()
                if not self.is_up.is_set() and not self.freezes:
                    return self.cut(self.sockets)
                self.is_up.wait()
                target.sendall(re.sub(rb"^(227 .*,)(\d+),(\d+)\)", self.own_port, data) if is_answer else data)
            self.is_up.wait()
            return target.shutdown(socket.SHUT_WR)
        self.cut([source, target])

    def own_port(self, told):
        return b"%b%d,%d)" % (told[1], *divmod(self.listen(int(told[2]) * 256 + int(told[3])), 256))

    def cut(self, sockets):
        while sockets:
            with contextlib.suppress(OSError, IndexError):
                sockets.pop().shutdown(socket.SHUT_RDWR)

    def close(self):
        self.recover()
        self.cut(self.listeners + self.sockets)


@contextlib.contextmanager
def destination(kind, folder):
    """Gives a relay, the settings, the output's key, and a function for the (name, content) of all that has arrived."""
    (drop := folder / "in").mkdir()
    taken, lock = [], threading.Lock()

    def take():
        """As whoever waits for the files would, so that one that comes again shows."""
        with lock:
            for path in drop.glob("*.csv"):
                moved = path.rename(folder / "taken")
                taken.append((path.name, moved.read_bytes()))
            return list(taken)

    with contextlib.ExitStack() as stack:
        if kind == "mail":
            mail = stack.enter_context(Mail())
            relay = stack.enter_context(contextlib.closing(Relay(mail.port)))
            settings = (
                f'mail: {{url: "smtp://127.0.0.1:{relay.port}", from: a@example.com}}\ndelivery: {{timeout: 500ms}}'
            )
            yield relay, settings, "email: b@example.com", lambda: [*map(only_file, mail.parsed())]
            return
        if kind == "ftp":
            stack.enter_context(ftp(folder, port := free_port()))
            relay = stack.enter_context(contextlib.closing(Relay(port)))
            place = f'url: "ftp://drop@127.0.0.1:{relay.port}/in", password: {{file: secret}}'
        else:
            sshd = stack.enter_context(Sshd(folder / "sshd"))
            relay = stack.enter_context(contextlib.closing(Relay(sshd.port)))
            place = f'url: "sftp://{sshd.user}@127.0.0.1:{relay.port}{drop}", host_key: "{sshd.fingerprint()}"'
            place += f", key: {{file: {sshd.folder}/user_key}}"
        yield relay, f"ftp: {{Drop: {{{place}}}}}\ndelivery: {{timeout: 2s}}", "ftp: Drop", take


def only_file(message):
    [file] = attachments(message).items()
    return file


def moment(name, dice, relay, size, has_arrived):
    after, late = dice.randrange(10), []
    limit = dice.randrange(size)
    return {
        "login": lambda _: relay.chunks > after,
        "transfer": lambda _: relay.sent > limit,
        "end": lambda _: relay.sent > size and (late.append(1) or len(late) > after),
        "last answer": lambda is_answer: is_answer and relay.sent > size and has_arrived(),
    }[name]


@pytest.mark.parametrize("kind", ["mail", "ftp", "sftp"])
@pytest.mark.parametrize("is_long", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_nothing_is_lost_or_silently_doubled(tmp_path, kind, is_long):
    dice, outcomes, longest = random.Random(kind), collections.Counter(), collections.defaultdict(float)
    lines = [f"x{dice.randbytes(500).hex()}" for _ in range(1000 if is_long and kind != "mail" else 50)]
    content = "\n".join(["text", *lines, ""]).encode()
    plans = [("last answer", False, "wait"), ("transfer", True, "shut down"), ("last answer", True, "cancel")]
    for _ in range(120 if is_long else 1):
        at = dice.choice(["login", "transfer", "end", "last answer"])
        plans.append((at, dice.random() < 0.5, dice.choice(["wait", "cancel", "shut down"])))

    with (
        destination(kind, tmp_path) as (relay, settings, way, arrived),
        Project(tmp_path / "p", settings, send=DSA.replace("WAY", way)) as project,
    ):
        project.write("secret", PASSWORD)

        def copies(turn):
            return sum(name == f"{turn}.csv" for name, _ in arrived())

        def play(turn, at, freezes, then):
            size = len(content) * 78 // 57 if kind == "mail" else len(content)
            relay.plan(moment(at, dice, relay, size, lambda: copies(turn)), freezes)
            job = project.start("send", lines, params={"turn": str(turn)})
            project.delivery(job, lambda it: not relay.is_up.is_set() or it["state"].endswith("DELIVERED"))
            began, has_struck = time.monotonic(), not relay.is_up.is_set()
            if then == "wait":
                project.delivery(job, lambda it: "error" in it or it["state"].endswith("DELIVERED"))
            elif then == "cancel":
                with contextlib.suppress(Refused):  # it may have been delivered
                    project.call("JobService/CancelJob", jobId=job)
            else:
                project.process.terminate()
                assert project.process.wait(10) == 0
            longest[then] = max(longest[then], time.monotonic() - began)
            copies(turn)
            relay.recover()
            if then == "shut down":
                project.__enter__()
            if (delivery := project.delivery(job))["state"].endswith("FAILED"):
                assert then == "cancel" and (not copies(turn) or "may have arrived" in delivery["error"]), delivery
                project.call("JobService/RetryJob", jobId=job)
            assert (delivery := project.delivery(job))["state"].endswith("DELIVERED"), delivery
            return has_struck, delivery.get("mayBeRepeated", False)

        played = [play(turn, *plan) for turn, plan in enumerate(plans)]
        assert played[0] == (True, True) and copies(0) == 2
        assert all(found == content for _, found in arrived())
        for turn, (has_struck, may_be_repeated) in enumerate(played):
            assert copies(turn) == 1 or copies(turn) > 1 and may_be_repeated, plans[turn]
            outcomes["fault" if has_struck else "no fault", copies(turn), "flagged" if may_be_repeated else ""] += 1
    assert max(longest.values()) < 20
    print(kind, sorted(outcomes.items()), {then: round(seconds, 1) for then, seconds in longest.items()})
