"""The paths that a user keeps out of memory."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import translate
from unicodedata import normalize

from lintai.capture.redaction.pattern import Span
from lintai_projections.language.patterns import lazy_pattern

_WORD = lazy_pattern(r"[\w\u0300-\u036f~.*/\\-]+")


class Exclusions:
    """A pattern matches at any depth, and a folder's pattern matches all that is in it."""

    def __init__(self, patterns: Sequence[str]) -> None:
        globs = (_plain(pattern).replace("**/", "").replace("/**", "") for pattern in patterns)
        names = [name for glob in globs if (name := re.sub(r"^[.~]?/+|/+$", "", glob))]
        self._patterns = [re.compile(translate(f"*/{name}/*"), re.IGNORECASE) for name in names]

    def __bool__(self) -> bool:
        return bool(self._patterns)

    def covers(self, path: str) -> bool:
        path = f"/{_plain(path)}/"
        return any(pattern.match(path) for pattern in self._patterns)

    def covers_command(self, command: str) -> bool:
        return any(map(self.covers, _WORD.findall(command)))

    def spans(self, prose: str) -> Iterator[Span]:
        """Yields the excluded paths in prose.

        Only a word with a slash or a dot counts as a path.
        """
        for word in _WORD.finditer(prose):
            path = word[0].rstrip(".*")
            if ("/" in path or "." in path or "\\" in path) and self.covers(path.lstrip("*")):
                yield word.start(), word.start() + len(path)


def _plain(path: str) -> str:
    """Normalises slashes and accents. macOS may store an accent as a separate character."""
    return normalize("NFC", path).replace("\\", "/")
