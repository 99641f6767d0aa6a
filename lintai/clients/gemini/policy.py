"""The policy file that allows lintai's read-only tools.

It goes in the user's home folder, because Gemini CLI reads no policies from a project.
"""

import json
from pathlib import Path

from lintai.base.file_edits import Edit, Plan, read_bytes
from lintai.clients.wiring.interface import SERVER_NAME
from lintai.clients.wiring.read_only_tools import READ_ONLY_TOOLS
from lintai_events.event import digest

# The lowest priority, so that any rule of the user's overrides it.
_RULE = f"""\
[[rule]]
mcpName = "{SERVER_NAME}"
toolName = {json.dumps(READ_ONLY_TOOLS)}
decision = "allow"
priority = 0
"""
_HEADING = "# Written by `lintai install`, which leaves it alone once you change it: "


def path_in(home: Path) -> Path:
    return home / "policies/lintai.toml"


def grant(home: Path) -> Plan:
    return _plan(path_in(home), f"{_HEADING}{_checksum(_RULE)}\n{_RULE}".encode())


def revoke(home: Path) -> Plan:
    plan = _plan(path_in(home), None)
    return plan._replace(folders=tuple(edit.path.parent for edit in plan.edits if edit.changes))


def _plan(path: Path, after: bytes | None) -> Plan:
    before = read_bytes(path)
    heading, _, rule = (before or b"").decode("utf-8-sig", "replace").strip().partition("\n")
    if heading and heading.strip() != _HEADING + _checksum(rule):
        return Plan([], [f"Kept {path}, which you have changed."])
    return Plan([Edit(path, before, after)], [])


def _checksum(text: str) -> str:
    """Ignores white space, because editors change it on their own."""
    return digest("".join(text.split()), size=4)
