#!/usr/bin/env python3
"""Writes LensworkWire.bas and the end of Job.cls from proto/, and lenswork.vbs from the modules. Needs buf."""

import argparse
import sys
from pathlib import Path

import vb_module
import vb_script
from vb_module import CLIENT
from vb_wire import Wire

JOB_MARK = "' The rest of this file is generated from proto/ by tools/generate.py.\n"
SCRIPT_HEAD = "' The Lenswork client for VBScript. Generated from the VBA modules by tools/generate.py. Do not edit.\n"


def generated() -> dict[Path, str]:
    wire = Wire(CLIENT.parents[1])
    job = CLIENT / "modules/Job.cls"
    written_part, mark, _ = job.read_text().partition(JOB_MARK)
    files = {CLIENT / "modules/LensworkWire.bas": wire.module(), job: written_part + mark + wire.error_properties()}
    modules = [
        vb_module.parse(path, files.get(path) or path.read_text(), {"VBScript"})
        for path in vb_module.client_files("windows", "vbscript")
    ]
    script = "\n".join([SCRIPT_HEAD, *(vb_script.translate(module, modules) for module in modules)])
    return {**files, CLIENT / "lenswork.vbs": script}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if a file is stale")
    is_check = parser.parse_args().check
    for path, text in generated().items():
        content = text.replace("\n", "\r\n").encode("ascii")
        if not is_check:
            path.write_bytes(content)
        elif path.read_bytes() != content:
            sys.exit(f"{path} is stale: run {__file__}")


if __name__ == "__main__":
    main()
