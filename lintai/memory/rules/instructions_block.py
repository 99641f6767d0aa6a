"""The marked block of rules in an instructions file, which the team reviews and commits."""

import re
from collections.abc import Sequence
from pathlib import Path

from lintai.base.errors import LintaiError
from lintai.base.file_edits import Edit, read_bytes
from lintai_projections.folds.rules import Rule, wording

_BEGIN, _END = b"<!-- lintai-rules:begin -->", b"<!-- lintai-rules:end -->"
_BLOCK = re.compile(rb"%b((?:(?!%b).)*?)%b" % (_BEGIN, _BEGIN, _END), re.S)
_ITEM = re.compile(rb"^[-*] +(.+(?:\n +\S.*)*)\n", re.M)


def plan(path: Path, rules: Sequence[Rule]) -> Edit:
    """Plans an edit that adds the active rules and deletes those that the user removed.

    Any other row stays, since a teammate may have written it. The file is handled as bytes, so
    that the user's text needs no decoding.
    """
    before = read_bytes(path)
    content = before or b""
    if b"\0" in content:
        raise LintaiError(f"{path} is not UTF-8 text. Save it as that; nothing was changed.")
    newline = b"\r\n" if b"\r\n" in content else b"\n"
    found = _BLOCK.search(content)
    old = found[1].replace(b"\r\n", b"\n") if found else b"\n\n## Rules\n\n"
    wanted = {wording(rule.text): rule.text for rule in rules if rule.is_active}
    removed = {wording(rule.text) for rule in rules if rule.is_removed and rule.accepted_by}
    removed -= wanted.keys()
    kept = _ITEM.sub(lambda item: b"" if _wording(item[1]) in removed else item[0], old)
    present = set(map(_wording, _ITEM.findall(kept)))
    added = b"".join(_row(text) for key, text in wanted.items() if key not in present)
    if kept == old and not added:
        return Edit(path, before, before)
    rows = kept.rstrip(b"\n") + (b"\n" if present else b"\n\n") + added
    block = (_BEGIN + rows.rstrip(b"\n") + b"\n\n" + _END).replace(b"\n", newline)
    if found:
        return Edit(path, before, content[: found.start()] + block + content[found.end() :])
    gap = newline * (0 if not content else 1 if content.endswith(b"\n") else 2)
    return Edit(path, before, content + gap + block + newline)


def _row(text: str) -> bytes:
    """Returns a rule as a list item. A `<!--` in it would hide the rest or look like a marker."""
    return f"- {' '.join(text.split()).replace('<!--', '<! --')}\n".encode(errors="replace")


def _wording(item: bytes) -> str:
    return wording(item.decode(errors="replace"))
