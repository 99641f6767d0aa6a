"""Regular expressions that are compiled on first use, and match alike on every supported Python.

A cold hook imports many modules and uses few of their patterns. Compiling all of them at import
would take longer than the hook's own work.

A pattern with a possessive group, such as `(?:ab)*+`, must be made with `lazy_pattern`. Before
Python 3.11.5, `re` keeps what the group's last, failed repetition has read (CPython issue 106052),
and redaction would then miss secrets. Debian 12 ships such a Python.
"""

import re
import sys
from typing import Any, AnyStr, cast

# Escapes and character classes are matched only so that a bracket within them is skipped.
_POSSESSIVE_GROUP_END = r"(?s)\\.|\[\^?\]?(?:\\.|[^\]])*\]|(\)(?:[*+?]|\{[\d,]+\})\+)"


class _LazyPattern:
    def __init__(self, pattern: Any, flags: int) -> None:
        self.pattern, self._flags = pattern, flags

    def __getattr__(self, name: str) -> Any:
        """Runs once for each method. Later calls go straight to the compiled pattern."""
        pattern = self.pattern
        if sys.version_info < (3, 11, 5):
            is_text = isinstance(pattern, str)
            pattern = repaired(pattern) if is_text else repaired(pattern.decode()).encode()
        value = getattr(re.compile(pattern, self._flags), name)
        setattr(self, name, value)
        return value


def lazy_pattern(pattern: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """Works like `re.compile`, but the result cannot be passed to the functions of `re`."""
    return cast("re.Pattern[AnyStr]", _LazyPattern(pattern, flags))


def repaired(pattern: str) -> str:
    """Ends each possessive group with an alternative that fails, which resets the position."""
    if not any(end in pattern for end in (")*+", ")++", ")?+", "}+")):
        return pattern
    return re.sub(_POSSESSIVE_GROUP_END, lambda m: f"|(?!){m[1]}" if m[1] else m[0], pattern)
