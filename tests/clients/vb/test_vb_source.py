"""Rules of Microsoft's compilers that neither tested host enforces, and the generated files."""

import re
import shutil
import subprocess
import sys

import pytest
from vb_hosts import CLIENT, vb_module, vb_script

FILES = [*vb_module.client_files("windows", "libreoffice", "vbscript"), CLIENT / "lenswork.vbs"]
# Of VBA, VB6 and VBScript together.
RESERVED = """abs addressof and any array as attribute boolean byref byte byval call case cbool cbyte ccur cdate cdbl
    cdec cint circle class clng close const csng cstr currency cvar cverr date debug decimal declare default dim do
    doevents double each else elseif empty end endif enum eqv erase error event exit explicit false fix for friend
    function get global gosub goto if imp implements in input int integer is lbound len lenb let like local lock long
    longlong longptr loop lset me mod new next not nothing null on open option optional or paramarray preserve print
    private property pset public put raiseevent redim rem resume return rset scale seek select set sgn shared single spc
    static step stop string sub tab then to true type typeof ubound unlock until variant wend while with withevents
    write xor""".split()
BUILT_IN = """ascw chr chrw day hex instr instrrev isarray isempty isnull isobject join lcase left mid month now
    replace right split strcomp timer trim ucase vartype year""".split()
PROCEDURE = r"^(?:Public|Private|Friend) (?:Function|Sub|Property \w+) (\w+)\((.*)\)(?: As \w+)?\n((?:.*\n)*?)End "

each_file = pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.name}")
each_module = pytest.mark.parametrize("path", FILES[:-1], ids=lambda path: f"{path.parent.name}/{path.name}")


def statements(path):
    """The code for VBA, without strings, comments and continuations."""
    code = vb_module.parse(path, path.read_text(), {"VBA7"}).code
    return re.sub(r" _\n +", " ", re.sub(r""""[^"\n]*"|'.*""", "", code))


@each_file
def test_a_file_can_be_imported(path):
    text = path.read_bytes().decode("ascii")
    assert not re.search(r"\r(?!\n)|(?<!\r)\n", text), "lines end with CRLF"
    assert max(map(len, text.splitlines())) <= (1023 if path.suffix == ".vbs" else 120)
    assert not re.search(r"(.* _\r\n){25}", text), "a statement has at most 24 continuations"
    if path.suffix != ".vbs":
        header = "VERSION 1.0 CLASS\r\nBEGIN\r\n  MultiUse = -1  'True\r\nEND\r\n" if path.suffix == ".cls" else ""
        assert text.startswith(f'{header}Attribute VB_Name = "{path.stem}"\r\n')
        assert "\r\nOption Explicit\r\n" in text and len(path.stem) <= 31


@each_module
def test_names_are_free(path):
    code = statements(path).lower()
    members = re.findall(
        r"^(?:public|private|friend) (?:declare |ptrsafe |const |function |sub |property \w+ )*(\w+)", code, re.M
    )
    variables = re.findall(r"(\w+)(?:\(\d*\))? as \w", re.sub(r"\(\) as \w+$", "", code, flags=re.M))
    assert not set(members + variables) & set(RESERVED)
    # A member mId would hide Mid.
    assert not [name for name in set(members + variables) & set(BUILT_IN) if re.search(rf"(?<!get )\b{name}\(", code)]
    for name, parameters, body in re.findall(PROCEDURE, statements(path), re.M):
        own = re.findall(r"(\w+)(?:\(\d*\))? As ", "\n".join([parameters, *re.findall(r"Dim .*", body)]))
        assert len({each.lower() for each in [name, *own]}) == len(own) + 1, f"{name} declares a name twice"


@each_module
def test_a_typed_byref_parameter_gets_a_variable_of_its_type(path):
    signatures = {
        name: parameters.split(", ")
        for other in [*vb_module.client_files("windows"), path]
        for name, parameters, _ in re.findall(PROCEDURE, statements(other), re.M)
        if name.startswith("Lw") or other == path
    }
    for _, parameters, body in re.findall(PROCEDURE, statements(path), re.M):
        types = dict(re.findall(r"(\w+) As (\w+)", parameters + body))
        for name, signature in signatures.items():
            for call in re.finditer(rf"(?<![.\w]){name}(?:\(| (?!=))(.*)", body):
                for parameter, argument in zip(signature, arguments_of(call[1]), strict=False):
                    if wanted := re.fullmatch(r"ByRef \w+ As (?!Variant)(\w+)", parameter):
                        assert types.get(argument) == wanted[1], call[0]


def arguments_of(text):
    while (flatter := re.sub(r"\([^()]*\)", "[]", text)) != text:
        text = flatter
    return text.partition(")")[0].split(", ")


@each_module
def test_no_redim_in_a_one_line_if(path):
    # LibreOffice takes the next line into the If as well.
    assert not re.search(r"Then .*ReDim", path.read_text())


def test_the_script_has_nothing_that_only_vba_has():
    code = re.sub(r""""[^"\n]*"|'.*""", "", (CLIENT / "lenswork.vbs").read_text())
    assert not re.findall(r"\b(?:As|Friend|Optional|Static|Declare|Attribute|TypeOf|GoTo (?!0)|Next \w)\b|#", code)
    assert not re.findall(r"^Class (?:.*\n(?!End Class))*?.*\bConst\b", code, re.M)
    assert not re.findall(rf"\b(?:Class|New) (?:{'|'.join(vb_script.RENAMED_CLASSES)})\b", code)


def test_generated_files_are_fresh():
    subprocess.run([sys.executable, CLIENT / "tools/generate.py", "--check"], check=True)


def test_a_change_to_the_protos_makes_them_stale(tmp_path):
    root = CLIENT.parents[1]
    shutil.copytree(CLIENT, tmp_path / "clients/vb")
    shutil.copytree(root / "proto", tmp_path / "proto")
    shutil.copy(root / "buf.yaml", tmp_path)
    errors = tmp_path / "proto/lenswork/v1/errors.proto"
    errors.write_text(errors.read_text().replace("REASON_INTERNAL = 18", "REASON_INTERNAL = 99"))
    check = [sys.executable, tmp_path / "clients/vb/tools/generate.py", "--check"]
    assert "LensworkWire.bas is stale" in subprocess.run(check, capture_output=True, text=True).stderr
