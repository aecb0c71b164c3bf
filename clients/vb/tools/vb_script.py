"""Turns typed modules into VBScript.

A script has one namespace, which the caller shares and which Wine searches from end to end for every name. So each
module of internal procedures, whose names begin with Lw, becomes an object, and internal constants become their values.
"""

import re
from collections.abc import Callable

from vb_module import Module

# VBScript lets no variable have a class's name, as `For Each JobStep In ...` needs. Callers never write `New` for
# these, so they can give their names up.
RENAMED_CLASSES = ["JobStep", "ProcessMap", "TransformedField", "TransformedRecord", "TransformedRecords"]
# Those that are looked up for every row.
BUILT_IN_CONSTANTS = {
    "vbBinaryCompare": "0",
    "vbTextCompare": "1",
    "vbEmpty": "0",
    "vbInteger": "2",
    "vbLong": "3",
    "vbString": "8",
}
FIRST_VALUES = {"String": '""', "Long": "0", "Double": "0", "Boolean": "False"}


def translate(module: Module, client: list[Module]) -> str:
    """`client` has the modules whose procedures and constants `module` may use."""
    names = {name: f"{owner.name}.{name}" for owner in client if owner != module for name in internals(owner)}
    names.update(BUILT_IN_CONSTANTS)
    for owner in client:
        names.update(re.findall(r"^Public Const (LW_\w+) As \w+ = (.*)", owner.code, flags=re.MULTILINE))
    names.update(re.findall(r"^Private Const (\w+) As \w+ = (.*)", module.code, flags=re.MULTILINE))
    code = re.sub(r"^(Option Explicit|Private Const .*|Public Const LW_.*)\n", "", module.code, flags=re.MULTILINE)
    if not module.is_class and not internals(module):
        private = re.findall(r"^Private (?:Function |Sub )?(\w+)", code, flags=re.MULTILINE)
        names.update((name, f"{module.name}_{name}") for name in private)

    code = return_arrays(code)
    code = re.sub(r"^( +)Dim .*", with_first_values, code, flags=re.MULTILINE)
    code = in_code(code, lambda part: re.sub(r" As \w+", "", part))
    code = in_code(code, lambda part: re.sub(rf"\bNew ({'|'.join(RENAMED_CLASSES)})\b", r"New Lenswork\1", part))
    code = in_code(code, lambda part: re.sub(r"(?<![.\w])\w+", lambda word: names.get(word[0], word[0]), part))
    if module.default_member:
        code = re.sub(rf"Public (?=(Function|Property Get) {module.default_member}\()", "Public Default ", code)
    return re.sub(r"\n{3,}", "\n\n", enclose(module, code))


def internals(module: Module) -> list[str]:
    return re.findall(r"^Public (?:Function|Sub) (Lw\w+)", module.code, flags=re.MULTILINE)


def enclose(module: Module, code: str) -> str:
    name = f"Lenswork{module.name}" if module.name in RENAMED_CLASSES else module.name
    if module.is_class:
        return f"Class {name}\n{code}End Class\n"
    if not internals(module):
        return code
    # A class cannot hold a constant.
    constant = re.compile(r"^Public Const .*\n", flags=re.MULTILINE)
    instance = f"Dim {name}\nSet {name} = New {name}Module\n"
    return f"{''.join(constant.findall(code))}{instance}Class {name}Module\n{constant.sub('', code)}End Class\n"


def with_first_values(declaration: re.Match[str]) -> str:
    """A typed local begins as "", 0 or False, where in VBScript it would be Empty."""
    typed = re.findall(r"(\w+) As (\w+)", declaration[0])
    assignments = ": ".join(f"{name} = {FIRST_VALUES[kind]}" for name, kind in typed if kind in FIRST_VALUES)
    return f"{declaration[0]}\n{declaration[1]}{assignments}" if assignments else declaration[0]


def return_arrays(code: str) -> str:
    """For Each cannot walk an object that is written in VBScript, so a Collection is handed out as an array."""
    for name in re.findall(r"^Public Property Get (\w+)\(\) As Collection$", code, flags=re.MULTILINE):
        code = re.sub(rf"Set {name} = (.*)", rf"{name} = \1.Items", code)
    return code


def in_code(code: str, change: Callable[[str], str]) -> str:
    """Change all but the strings and comments."""
    parts = re.split(r"""("[^"\n]*"|'.*)""", code)
    return "".join(part if place % 2 else change(part) for place, part in enumerate(parts))
