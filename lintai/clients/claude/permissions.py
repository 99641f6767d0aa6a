"""Adds and removes the rules in `permissions.allow` for lintai's read-only tools."""

from typing import Any

from lintai.base.file_edits import Edit
from lintai.clients.config_files.json_file import JsonFile
from lintai.clients.fields import object_of
from lintai.clients.wiring.interface import SERVER_NAME
from lintai.clients.wiring.read_only_tools import READ_ONLY_TOOLS, Grants

_SERVER = f"mcp__{SERVER_NAME}"
RULES = tuple(f"{_SERVER}__{name.replace('.', '_')}" for name in READ_ONLY_TOOLS)


def missing(*files: JsonFile) -> list[str]:
    """Returns the rules that are not yet in any `allow`, `ask` or `deny` list."""
    decided = [rule for f in files for kind in ("allow", "ask", "deny") for rule in _list(f, kind)]
    if _SERVER in decided or f"{_SERVER}__*" in decided:
        return []
    return [rule for rule in RULES if rule not in decided]


def grant(file: JsonFile) -> Edit:
    """Adds the missing rules to `file`. Returns the edit to lintai's record of its grants."""
    grants, rules = Grants(file.path), missing(file)
    if rules:
        allowed = file.section("permissions", create=True).setdefault("allow", [])
        if not isinstance(allowed, list):
            raise file.refusal('has a "permissions.allow" that is not a list')
        allowed += rules
    return grants.edit([*grants.rules, *rules])


def revoke(file: JsonFile, granted: list[str]) -> None:
    allowed = _list(file, "allow")
    ours = [rule for rule in granted if rule in allowed]
    for rule in ours:
        allowed.remove(rule)
    if ours and not allowed:
        del file.data["permissions"]["allow"]
        file.drop_if_empty("permissions")


def _list(file: JsonFile, kind: str) -> list[Any]:
    rules = object_of(file.data, "permissions").get(kind)
    return rules if isinstance(rules, list) else []
