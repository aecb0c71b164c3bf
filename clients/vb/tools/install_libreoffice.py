#!/usr/bin/env python3
"""Installs the client, and any modules of your own, as the Basic library Lenswork. LibreOffice must be closed."""

import argparse
import os
import subprocess
import sys
from pathlib import Path
from xml.dom import minidom
from xml.sax.saxutils import escape, quoteattr

import vb_module
from vb_module import Module

LIBRARY = "Lenswork"
XML = '<?xml version="1.0" encoding="UTF-8"?>\n'
DEFAULT_PROFILE = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "libreoffice/4"


def install(profile: Path, own_files: list[Path]) -> None:
    """Modules that the library already has are kept, unless one of the same name takes their place."""
    paths = [*vb_module.client_files("libreoffice"), *own_files]
    modules = [read(path) for path in paths]
    libraries = profile / "user/basic/script.xlc"
    if not libraries.exists():
        first_start = ["--headless", "--terminate_after_init", f"-env:UserInstallation={profile.resolve().as_uri()}"]
        subprocess.run(["soffice", *first_start], check=True, stdout=subprocess.DEVNULL)

    folder = libraries.with_name(LIBRARY)
    folder.mkdir(exist_ok=True)
    for module in modules:
        (folder / f"{module.name}.xba").write_text(module_xml(module), encoding="utf-8")
    names = sorted(path.stem for path in folder.glob("*.xba"))
    (folder / "script.xlb").write_text(library_xml(names), encoding="utf-8")
    register(libraries)


def read(path: Path) -> Module:
    try:
        return vb_module.parse(path, path.read_text(encoding="utf-8-sig"), {"LibreOffice"})
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error


def module_xml(module: Module) -> str:
    options = "Option VBASupport 1\n" + ("Option ClassModule\n" if module.is_class else "")
    return (
        f'{XML}<script:module xmlns:script="http://openoffice.org/2000/script" script:name={quoteattr(module.name)}'
        f' script:language="StarBasic">{escape(options + module.code)}</script:module>\n'
    )


def library_xml(names: list[str]) -> str:
    elements = "".join(f" <library:element library:name={quoteattr(name)}/>\n" for name in names)
    return (
        f'{XML}<library:library xmlns:library="http://openoffice.org/2000/library" library:name="{LIBRARY}"'
        f' library:readonly="false" library:passwordprotected="false">\n{elements}</library:library>\n'
    )


def register(libraries: Path) -> None:
    document = minidom.parse(str(libraries))
    if any(each.getAttribute("library:name") == LIBRARY for each in document.getElementsByTagName("library:library")):
        return
    entry = document.createElement("library:library")
    entry.setAttribute("library:name", LIBRARY)
    entry.setAttribute("library:link", "false")
    document.getElementsByTagName("library:libraries")[0].appendChild(entry)
    libraries.write_bytes(document.toxml(encoding="UTF-8"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("modules", nargs="*", type=Path, help=".bas and .cls files, in UTF-8")
    parser.add_argument("--profile", type=Path, default=DEFAULT_PROFILE, help="default: %(default)s")
    arguments = parser.parse_args()
    try:
        install(arguments.profile, arguments.modules)
    except (OSError, ValueError) as error:
        sys.exit(f"cannot install: {error}")


if __name__ == "__main__":
    main()
