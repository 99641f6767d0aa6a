"""Reads a checkout's files: whether each may be indexed, its signature, and its redacted text.

A signature is a hash of a file's path, inode, size and times, so it changes when the file does.
"""

import os
import stat
import time
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from hashlib import blake2b
from operator import attrgetter
from typing import NamedTuple
from zlib import crc32

from msgspec import Struct

from lintai.base.fence import defuse
from lintai.base.text import printable
from lintai.capture.redaction.pattern import MASK
from lintai.capture.redaction.redactor import Redactor
from lintai.memory.workspace import file_kinds

# Signatures are short enough for SQLite to add up those of half a million files.
SIGNATURE_MASK = (1 << 44) - 1
# These stand in for a signature. No file matches TOO_RECENT, so the next search reads it again.
MISSING, TOO_RECENT = 0, -1
_STAT_FIELDS = attrgetter("st_ino", "st_size", "st_mtime_ns", "st_ctime_ns")
# A file can change again within one tick of its file system's clock, and keep its times.
# A tick lasts up to 10 ms on Linux, 16 ms on a Windows drive, and 2 s on FAT.
SECOND_NS = 10**9
FINE_TICK_NS, COARSE_TICK_NS = SECOND_NS // 10, 2 * SECOND_NS
# Links are not followed: an allowed target is indexed under its own name. A pipe must not block.
_OPEN_FLAGS = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK


class File(NamedTuple):
    path: bytes
    signature: int
    text: str = ""  # The redacted text, which is empty if the file is skipped.
    modified_ms: int = 0


class Tree(Struct, frozen=True, dict=True):
    root: str
    is_repository: bool
    redact_patterns: tuple[str, ...]
    exclude_paths: tuple[str, ...]

    @cached_property
    def _redact(self) -> Redactor:
        return Redactor(self.redact_patterns, self.exclude_paths)

    def admits(self, path: bytes) -> bool:
        """Returns whether to index a file. Paths are stored unredacted, so none may be secret."""
        name = display_path(path)
        is_wanted = file_kinds.is_wanted(name) and not self._redact.excluded.covers(name)
        return is_wanted and self._redact.name(name) == name

    def signatures(self, paths: Sequence[bytes]) -> list[int]:
        """Returns the signature of each file. This takes most of a search's time."""
        found: list[int] = []
        root = os.open(self.root, os.O_RDONLY)  # The kernel then resolves this path only once.
        try:
            signatures = _signatures(paths, map(partial(os.lstat, dir_fd=root), paths))
            while len(found) < len(paths):
                try:
                    found += signatures
                except OSError:  # The list keeps the earlier items, and `map` resumes at the next.
                    found.append(MISSING)
        finally:
            os.close(root)
        return found

    def size(self, path: bytes) -> int:
        """Estimates how many bytes `read` would have to process."""
        try:
            size = os.lstat(self._full_path(path)).st_size
        except OSError:
            return 0
        return size if size <= file_kinds.MAX_FILE_BYTES else 0

    def read(self, path: bytes, known: bytes = b"") -> File:
        """Reads and redacts a file. Text with the digest `known` is already free of secrets."""
        now = time.time_ns()
        try:
            state = os.lstat(self._full_path(path))
        except OSError:
            return File(path, MISSING)
        tick = FINE_TICK_NS if state.st_mtime_ns % SECOND_NS else COARSE_TICK_NS
        is_too_recent = min(abs(now - state.st_mtime_ns), abs(now - state.st_ctime_ns)) < tick
        text = defuse(printable(self._content(path, state).decode("utf-8-sig", "replace")))
        if not known or digest(text) != known:
            text = _restore_line_breaks(text, self._redact(text))
        signature = TOO_RECENT if is_too_recent else next(_signatures([path], [state]))
        return File(path, signature, text, state.st_mtime_ns // 10**6)

    def _content(self, path: bytes, state: os.stat_result) -> bytes:
        full_path, name = self._full_path(path), display_path(path)
        if not stat.S_ISREG(state.st_mode) or state.st_size > file_kinds.size_limit(name):
            return b""
        # git still lists a tracked file after its folder has been replaced by a link.
        if os.path.realpath(full_path) != full_path:
            return b""
        try:
            with open(os.open(full_path, _OPEN_FLAGS), "rb") as file:
                content = file.read(state.st_size + 1)
        except OSError:
            return b""
        return content if file_kinds.is_readable(name, content) else b""

    def _full_path(self, path: bytes) -> str:
        return os.path.join(self.root, os.fsdecode(path))


def display_path(path: bytes) -> str:
    return printable(path.decode(errors="replace"))


def digest(text: str) -> bytes:
    """Hashes a text. Store this only for redacted text, or it could confirm a guessed secret."""
    return blake2b(text.encode(), digest_size=8).digest()


def _signatures(paths: Iterable[bytes], states: Iterable[os.stat_result]) -> Iterator[int]:
    facts = zip(map(crc32, paths), map(_STAT_FIELDS, states), strict=True)
    return map(SIGNATURE_MASK.__and__, map(hash, facts))


def _restore_line_breaks(original: str, redacted: str) -> str:
    """Puts back the line breaks that redaction removed, so that line numbers stay right."""
    if redacted == original or redacted.count("\n") == original.count("\n"):
        return redacted
    first, *pieces = redacted.split(MASK)
    kept, done = [first], len(first)
    for number, piece in enumerate(pieces, 1):
        is_last = number == len(pieces)
        at = max(len(original) - len(piece) if is_last else original.find(piece, done), done)
        kept.append(MASK + "\n" * original.count("\n", done, at) + piece)
        done = at + len(piece)
    return "".join(kept)
