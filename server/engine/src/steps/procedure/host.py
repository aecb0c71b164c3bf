"""Runs the source of a `python` task. Its objects are stand-ins, whose calls Lenswork answers in lines of JSON."""

import decimal
import io
import json
import os
import signal
import sys
import threading
import time
import traceback
import types
from collections.abc import Callable
from typing import Any

TASK = "<task>"

# The task's own reading and printing must not reach these two.
requests = os.fdopen(os.dup(0), encoding="utf-8")
messages = os.fdopen(os.dup(1), "w", encoding="utf-8")
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
os.dup2(2, 1)
released: list[int] = []


class SQLException(Exception):  # noqa: N818
    """A database has refused a statement."""


def encode(value: object) -> object:
    if isinstance(value, Remote):
        return value.target
    return {"decimal": str(value)} if isinstance(value, decimal.Decimal) else str(value)


def decode(value: dict[str, Any]) -> object:
    if "decimal" in value:
        return decimal.Decimal(value["decimal"])
    return Remote(value) if "object" in value else value


def send(message: object) -> None:
    print(json.dumps(message, default=encode, allow_nan=False), file=messages, flush=True)


def receive() -> Any:
    line = requests.readline()
    if not line:
        os._exit(0)
    return json.loads(line, object_hook=decode)


class Remote:
    def __init__(self, target: Any) -> None:
        self.target = target

    def __getattr__(self, method: str) -> Callable[..., Any]:
        if method.startswith("_"):
            raise AttributeError(method)

        def call(*arguments: object) -> Any:
            gone = [released.pop() for _ in range(len(released))]
            send({"call": {"target": self.target, "method": method, "arguments": arguments, "released": gone}})
            answer = receive()
            if "error" in answer:
                raise (SQLException if answer["is_sql"] else RuntimeError)(answer["error"])
            return answer["value"]

        return call

    def __del__(self) -> None:
        if isinstance(self.target, dict):
            released.append(self.target["object"])


class Log(io.TextIOBase):
    pending = ""

    def write(self, text: str) -> int:
        *lines, self.pending = (self.pending + text).split("\n")
        for line in lines:
            send({"printed": line})
        return len(text)


def module(name: str, **members: object) -> types.ModuleType:
    made = sys.modules[name] = types.ModuleType(name)
    vars(made).update(members)
    return made


def end_with_parent(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    os.killpg(0, signal.SIGKILL)


def describe(error: BaseException) -> str:
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == TASK]
    if isinstance(error, SyntaxError):
        return f"line {error.lineno} of its Python: SyntaxError: {error.msg}"
    name = "" if isinstance(error, SQLException) else f"{type(error).__name__}: "
    return f"line {lines[-1] if lines else 1} of its Python: {name}{error}"


def main() -> None:
    threading.Thread(target=end_with_parent, args=[os.getppid()], daemon=True).start()
    variables = Remote("ctvariable")
    # Jython tasks import these.
    module("java", sql=module("java.sql", SQLException=SQLException), lang=module("java.lang", Exception=Exception))
    scope: dict[str, object] = {name: Remote(name) for name in ["odiRef", "snpRef", "Job", "Env"]}
    scope |= {"__name__": "__main__", "ctvariable": module("ctvariable", get=variables.get, set=variables.set)}
    sys.stdout = sys.stderr = log = Log()
    while True:
        request, raised = receive(), None
        if request["row"] is not None:
            scope["row"] = dict(request["row"])
        try:
            exec(compile(request["source"], TASK, "exec"), scope)
        except SystemExit as error:
            raised = (describe(error), error.code % 256 if isinstance(error.code, int) else 1) if error.code else None
        except BaseException as error:
            raised = describe(error), 1
        log.write("\n" if log.pending else "")
        send({"ended": raised})


main()
