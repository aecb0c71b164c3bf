"""Writes the package lenswork.v1 from proto/, into src/ or the folder that is given."""

import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

from google.protobuf.descriptor_pb2 import FileDescriptorSet

HERE = Path(__file__).resolve().parent
PROTO = HERE.parents[1] / "proto"

CODES = '''\
# Generated from errors.proto by generate.py. DO NOT EDIT.
"""The numbers of the server's errors."""

import enum
from typing import Final


class ErrorCode(enum.IntEnum):
    """Why a call or a job failed. Names and numbers never change."""

{members}


class ErrorConstants:
    """Gives a class every code as a constant, as in `job.JOB_NOT_COMPLETED`."""

    __slots__ = ()

{constants}
'''


def compile_protos(target: Path) -> FileDescriptorSet:
    scripts = Path(sysconfig.get_path("scripts"))
    plugins = [f"--plugin=protoc-gen-{name}={scripts}/protoc-gen-{name}" for name in ("mypy", "mypy_grpc")]
    outputs = [f"--{name}_out={target}" for name in ("python", "grpc_python")]
    outputs += [f"--{name}_out=quiet:{target}" for name in ("mypy", "mypy_grpc")]
    sources = sorted(str(path) for path in PROTO.rglob("*.proto"))
    with tempfile.TemporaryDirectory() as scratch:
        descriptors = Path(scratch) / "descriptors"
        protoc = [sys.executable, "-m", "grpc_tools.protoc", f"-I{PROTO}", f"-o{descriptors}"]
        subprocess.run([*protoc, *plugins, *outputs, *sources], check=True)
        return FileDescriptorSet.FromString(descriptors.read_bytes())


def error_codes(descriptors: FileDescriptorSet) -> str:
    (reasons,) = (enum for file in descriptors.file for enum in file.enum_type if enum.name == "ErrorReason")
    codes = {re.sub("^ERROR_REASON_", "", value.name): value.number for value in reasons.value if value.number}
    return CODES.format(
        members="\n".join(f"    {name} = {number}" for name, number in codes.items()),
        constants="\n".join(f"    {name}: Final = ErrorCode.{name}" for name in codes),
    )


def main(target: Path) -> None:
    package = target / "lenswork/v1"
    shutil.rmtree(package, ignore_errors=True)
    package.mkdir(parents=True)
    (package / "error_codes.py").write_text(error_codes(compile_protos(target)))
    (package / "__init__.py").write_text('"""Messages and stubs, generated from proto/ by generate.py."""\n')
    for stubs in package.glob("*_grpc.py"):
        if "Stub(" not in stubs.read_text():
            stubs.unlink()
            stubs.with_suffix(".pyi").unlink()


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else HERE / "src")
