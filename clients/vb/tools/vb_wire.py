"""Writes the wire layer and the error constants from the descriptors of proto/."""

import json
import subprocess
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Descriptor = dict[str, Any]

PACKAGE = "lenswork.v1"

INTRODUCTION = """\
Attribute VB_Name = "LensworkWire"
' Generated from proto/ by tools/generate.py. Do not edit.
'
' Lw...Request returns the path and the JSON of a call, for LwCall. LwNew... returns the JSON of a message in it.
' They take a message, a list or a map as JSON too, and leave out what is "", 0 or False.
' An optional field is left out only if it is Null.
' LwMessage_Field reads a field of a parsed message, and LwMessage_HasField tells whether an optional one is set.
Option Explicit
"""


@dataclass(frozen=True)
class Kind:
    """How a field is written and read. {} stands for the value."""

    vb_type: str
    is_set: str
    write: str
    absent: str
    read: str = "{}"


TEXT = Kind("String", "Len({}) > 0", "LwJsonText({})", '""')
NESTED = Kind("Variant", "Len({}) > 0", "{}", "Array()")
# A Double, since only 64-bit VBA has a wider integer than Long.
WIDE_INTEGER = Kind("Double", "{} <> 0", "LwNumberText(CDbl({}))", '"0"', "CDbl({})")
KINDS = {
    "TYPE_STRING": TEXT,
    "TYPE_BYTES": TEXT,
    "TYPE_ENUM": TEXT,
    "TYPE_BOOL": Kind("Boolean", "{}", '"true"', "False"),
    "TYPE_INT32": Kind("Long", "{} <> 0", "CLng({})", '"0"', "CLng({})"),
    "TYPE_UINT32": WIDE_INTEGER,
    "TYPE_INT64": WIDE_INTEGER,
    "TYPE_MESSAGE": NESTED,
    ".google.protobuf.Timestamp": TEXT,
    ".google.protobuf.Duration": Kind(
        "Double", "{} <> 0", 'LwJsonText(LwNumberText({}) & "s")', '"0s"', 'LwNumberOf(Replace({}, "s", ""))'
    ),
}


class Wire:
    def __init__(self, repository: Path) -> None:
        image = json.loads(subprocess.check_output(["buf", "build", "-o", "-#format=json"], cwd=repository))
        files = sorted((file for file in image["file"] if file["package"] == PACKAGE), key=lambda file: file["name"])
        self.messages = {f".{PACKAGE}.{each['name']}": each for file in files for each in file.get("messageType", [])}
        self.enums = {each["name"]: each["value"] for file in files for each in file.get("enumType", [])}
        self.errors = {
            value["name"].removeprefix("ERROR_REASON_"): value["number"] for value in self.enums.pop("ErrorReason")[1:]
        }
        self.calls = {
            f"/{PACKAGE}.{service['name']}/{method['name']}": method
            for file in files
            for service in file.get("service", [])
            for method in service["method"]
            if not (method.get("clientStreaming") or method.get("serverStreaming"))
        }

    def module(self) -> str:
        errors = "".join(f"Public Const LENSWORK_{name} As Long = {number}\n" for name, number in self.errors.items())
        enums = [
            "".join(f'Public Const LW_{value["name"]} As String = "{value["name"]}"\n' for value in values[1:])
            for values in self.enums.values()
        ]
        paths = {method["inputType"]: path for path, method in self.calls.items()}
        writers = [writer(self.messages[name], paths.get(name)) for name in self.reached_from("inputType")]
        replies = [self.messages[name] for name in self.reached_from("outputType")]
        readers = [reader(message, field) for message in replies for field in message.get("field", [])]
        return "\n".join([INTRODUCTION, errors, *enums, *writers, *readers])

    def error_properties(self) -> str:
        """For `oJob.JOB_NOT_COMPLETED`: a class cannot have a public constant."""
        return "".join(
            f"\nPublic Property Get {name}() As Long\n    {name} = LENSWORK_{name}\nEnd Property\n"
            for name in self.errors
        )

    def reached_from(self, end: str) -> list[str]:
        def walk(name: str) -> Iterator[str]:
            if name in self.messages:
                yield name
                for field in self.messages[name].get("field", []):
                    yield from walk(field.get("typeName", ""))

        return list(dict.fromkeys(name for method in self.calls.values() for name in walk(method[end])))


def kind_of(field: Descriptor) -> Kind:
    if field["label"] == "LABEL_REPEATED":
        return NESTED
    return KINDS.get(field.get("typeName", "")) or KINDS[field["type"]]


def capitalized(field: Descriptor) -> str:
    return "".join(word.capitalize() for word in field["name"].split("_"))


def writer(message: Descriptor, path: str | None) -> str:
    name = f"Lw{message['name']}" if path else f"LwNew{message['name']}"
    parameters, body = [], ["Dim json As String"]
    for field in message.get("field", []):
        # The prefix keeps `step` and its like from being reserved words.
        kind, value = kind_of(field), f"the{capitalized(field)}"
        vb_type, is_set = "String" if kind is NESTED else kind.vb_type, kind.is_set
        if field.get("proto3Optional"):
            vb_type, is_set = "Variant", "Not IsNull({})"
        parameters.append(f"ByVal {value} As {vb_type}")
        member = f'",""{field["jsonName"]}"":" & {kind.write.format(value)}'
        body.append(f"If {is_set.format(value)} Then json = json & {member}")
    whole = '"{" & Mid(json, 2) & "}"'
    body.append(f'{name} = Array("{path}", {whole})' if path else f"{name} = {whole}")
    return function(name, parameters, "Variant" if path else "String", body)


def reader(message: Descriptor, field: Descriptor) -> str:
    name, kind = f"Lw{message['name']}_{capitalized(field)}", kind_of(field)
    value = kind.read.format(f'LwMember(parsed, "{field["jsonName"]}", {kind.absent})')
    code = function(name, ["ByRef parsed As Variant"], kind.vb_type, [f"{name} = {value}"])
    if field.get("proto3Optional"):
        name = f"Lw{message['name']}_Has{capitalized(field)}"
        is_set = f'Not IsNull(LwMember(parsed, "{field["jsonName"]}", Null))'
        code += "\n" + function(name, ["ByRef parsed As Variant"], "Boolean", [f"{name} = {is_set}"])
    return code


def function(name: str, parameters: list[str], vb_type: str, body: list[str]) -> str:
    # A ~ is a space at which the line may not break.
    unbroken = ", ".join(parameter.replace(" ", "~") for parameter in parameters)
    lines = textwrap.wrap(f"Public Function {name}({unbroken})~As~{vb_type}", 118, subsequent_indent=" " * 8)
    signature = " _\n".join(lines).replace("~", " ")
    return "\n    ".join([signature, *body]) + "\nEnd Function\n"
