"""Reads a module as VBA exports it, for the hosts that cannot."""

import re
from dataclasses import dataclass
from pathlib import Path

CLIENT = Path(__file__).resolve().parents[1]


@dataclass(frozen=True)
class Module:
    name: str
    is_class: bool
    # Without the header and the Attribute lines, and with every #If decided.
    code: str
    default_member: str | None


def client_files(*platforms: str) -> list[Path]:
    folders = [CLIENT / folder for folder in ("modules", *platforms)]
    return [path for folder in folders for path in sorted(folder.iterdir()) if path.suffix in (".bas", ".cls")]


def parse(path: Path, text: str, defined: set[str]) -> Module:
    text = re.sub(r"\AVERSION .*?^END\n", "", text, flags=re.DOTALL | re.MULTILINE)
    default = re.search(r"^Attribute (\w+)\.VB_UserMemId = 0$", text, flags=re.MULTILINE)
    text = re.sub(r"^Attribute .*\n", "", text, flags=re.MULTILINE)
    # Friend only hides a member from other projects, which neither host has.
    text = re.sub(r"^Friend ", "Public ", text, flags=re.MULTILINE)
    return Module(path.stem, path.suffix == ".cls", decide_conditions(text, defined), default[1] if default else None)


def decide_conditions(text: str, defined: set[str]) -> str:
    """Keep the branch of each #If that holds. A condition is one name, and they do not nest."""
    kept = []
    is_open = is_decided = False
    is_kept = True
    for line in text.splitlines(keepends=True):
        directive = re.fullmatch(r"#(If|ElseIf|Else|End If)(?: (\w+) Then)?", line.strip())
        if not directive:
            if re.match(r"#(If|Else)", line.strip(), flags=re.IGNORECASE):
                raise ValueError(f"a condition must be a single name: {line.strip()}")
            if is_kept:
                kept.append(line)
        elif directive[1] == "End If":
            is_open, is_decided, is_kept = False, False, True
        elif directive[1] == "If" and is_open:
            raise ValueError(f"an #If cannot be inside another: {line.strip()}")
        else:
            is_kept = not is_decided and (directive[1] == "Else" or directive[2] in defined)
            is_open, is_decided = True, is_decided or is_kept
    return "".join(kept)
