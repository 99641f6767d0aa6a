"""Adds and removes lintai's block in one of the user's Markdown files.

The block's last line has a checksum of its text, which shows whether the user has changed it.
"""

import re
from pathlib import Path

from lintai.base.errors import LintaiError
from lintai.base.file_edits import Edit, backups, read_bytes
from lintai_events.event import digest

_BEGIN = "<!-- lintai:begin. `lintai install` leaves this block alone once you change it. -->"
_END = "<!-- lintai:end {} -->"
# This matches bytes, so that the user's text needs no decoding. A begin marker without an end
# marker counts as the user's text.
_BLOCK = re.compile(
    rb"<!-- lintai:begin[^\n>]*-->((?:(?!<!-- lintai:begin).)*?)<!-- lintai:end (\w*) -->", re.S
)


def plan_block(path: Path, text: str, force: bool) -> Edit:
    before = read_bytes(path)
    content = before or b""
    if b"\0" in content:
        raise LintaiError(f"{path} is not UTF-8 text. Save it as UTF-8; nothing was changed.")
    newline = _newline(content)
    rows = [_BEGIN, "", *text.splitlines(), "", _END.format(_checksum(text.encode()))]
    block = newline.join(row.encode() for row in rows)
    if found := _BLOCK.search(content):
        is_kept = (
            _checksum(found[1]) == _checksum(text.encode()) if force else _is_kept(found, text)
        )
        after = content if is_kept else content[: found.start()] + block + content[found.end() :]
    elif not content or content.endswith(b"\n"):
        after = content + (content and newline) + block + newline
    else:  # The file had no final newline. The block gets none, so that a removal can restore that.
        after = content + newline * 2 + block
    return Edit(path, before, after)


def plan_block_removal(path: Path) -> Edit:
    before = read_bytes(path)
    if not before or not (found := _BLOCK.search(before)) or _is_changed(found):
        return Edit(path, before, before)
    newline = _newline(found[0])
    head, tail = before[: found.start()], before[found.end() :]
    if not tail:
        head = head.removesuffix(newline * 2)
    elif head.endswith(b"\n" + newline):
        head = head.removesuffix(newline)
    after = head + tail.removeprefix(newline)
    was_there = path.is_symlink() or any(not saved.stat().st_size for saved in backups(path))
    return Edit(path, before, after if after or was_there else None)


def has_changed_block(content: bytes | None) -> bool:
    found = _BLOCK.search(content or b"")
    return bool(found and _is_changed(found))


def _is_kept(found: re.Match[bytes], text: str) -> bool:
    return _is_changed(found) or _checksum(found[1]) == _checksum(text.encode())


def _is_changed(found: re.Match[bytes]) -> bool:
    return _checksum(found[1]) != found[2].decode()


def _checksum(text: bytes) -> str:
    """Ignores white space, because git, editors and formatters change it on their own."""
    return digest(b"".join(text.split()).hex(), size=4)


def _newline(content: bytes) -> bytes:
    return b"\r\n" if b"\r\n" in content else b"\n"
