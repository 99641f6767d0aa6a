"""A checkout's files, as far as they may be seen: their state, and their redacted text."""

import os
import stat
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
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
from lintai.memory.workspace import kinds

# Signatures are short enough for SQLite to add up those of half a million files.
SIGNATURE_MASK = (1 << 44) - 1
MISSING, UNSURE = 0, -1
_FACTS = attrgetter("st_ino", "st_size", "st_mtime_ns", "st_ctime_ns")
# A file can change again within one tick of its file system's clock, and keep its times.
# Linux ticks every 10 ms at most, Windows every 16 ms, FAT every 2 s.
SECOND_NS = 10**9
FINE_TICK_NS, COARSE_TICK_NS = SECOND_NS // 10, 2 * SECOND_NS
# A link's target is indexed under its own name, if it may be. A pipe must not block the reader.
_OPEN_FLAGS = sum(getattr(os, name, 0) for name in ("O_NOFOLLOW", "O_NONBLOCK", "O_BINARY"))


class File(NamedTuple):
    path: bytes
    signature: int
    text: str = ""  # Redacted. Empty if the file is skipped.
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
        """A path is stored as it is, so it may not hold a secret itself."""
        name = shown(path)
        is_wanted = kinds.is_wanted(name) and not self._redact.excluded.covers(name)
        return is_wanted and self._redact.name(name) == name

    def signatures(self, paths: Sequence[bytes]) -> list[int]:
        """Each changes when its file does. This is most of the time that a search takes."""
        found: list[int] = []
        with ExitStack() as opened:
            states = map(os.lstat, map(self._place, paths))
            if os.stat in os.supports_dir_fd:  # Spares the kernel the root's own path each time.
                opened.callback(os.close, root := os.open(self.root, os.O_RDONLY))
                states = map(partial(os.lstat, dir_fd=root), paths)
            signatures = _signatures(paths, states)
            while len(found) < len(paths):
                try:
                    found += signatures
                except OSError:  # What came before is kept, and `map` goes on with the next.
                    found.append(MISSING)
        return found

    def size(self, path: bytes) -> int:
        """About how many bytes `read` would have to work through."""
        try:
            size = os.lstat(self._place(path)).st_size
        except OSError:
            return 0
        return size if size <= kinds.MAX_FILE_BYTES else 0

    def read(self, path: bytes, known: bytes = b"") -> File:
        """`known` is the digest of a text that has been redacted, and need not be again."""
        now = time.time_ns()
        try:
            state = os.lstat(self._place(path))
        except OSError:
            return File(path, MISSING)
        tick = FINE_TICK_NS if state.st_mtime_ns % SECOND_NS else COARSE_TICK_NS
        is_fresh = min(abs(now - state.st_mtime_ns), abs(now - state.st_ctime_ns)) < tick
        text = defuse(printable(self._content(path, state).decode("utf-8-sig", "replace")))
        if not known or digest(text) != known:
            text = _on_the_same_lines(text, self._redact(text))
        signature = UNSURE if is_fresh else next(_signatures([path], [state]))
        return File(path, signature, text, state.st_mtime_ns // 10**6)

    def _content(self, path: bytes, state: os.stat_result) -> bytes:
        place, name = self._place(path), shown(path)
        if not stat.S_ISREG(state.st_mode) or state.st_size > kinds.size_limit(name):
            return b""
        # git goes on listing a tracked file after its folder was replaced by a link.
        if os.path.realpath(place) != place:
            return b""
        try:
            with open(os.open(place, os.O_RDONLY | _OPEN_FLAGS), "rb") as file:
                content = file.read(state.st_size + 1)
        except OSError:
            return b""
        return content if kinds.is_readable(name, content) else b""

    def _place(self, path: bytes) -> str:
        return os.path.join(self.root, os.fsdecode(path).replace("/", os.sep))


def shown(path: bytes) -> str:
    return printable(path.decode(errors="replace"))


def digest(text: str) -> bytes:
    """Only ever stored of redacted text: that of a secret would let a guess be checked."""
    return blake2b(text.encode(), digest_size=8).digest()


def _signatures(paths: Iterable[bytes], states: Iterable[os.stat_result]) -> Iterator[int]:
    facts = zip(map(crc32, paths), map(_FACTS, states), strict=True)
    return map(SIGNATURE_MASK.__and__, map(hash, facts))


def _on_the_same_lines(original: str, redacted: str) -> str:
    """Puts back the line ends that were hidden with a secret, so that line numbers hold."""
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
