"""Regular expressions that are compiled on first use.

A cold hook imports many modules and uses few of their patterns. Compiling all of them at import
would take longer than the hook's own work.
"""

import re
from typing import Any, AnyStr, cast


class _LazyPattern:
    def __init__(self, pattern: str | bytes, flags: int) -> None:
        self._source: tuple[Any, int] = pattern, flags

    def __getattr__(self, name: str) -> Any:
        """Runs once for each method. Later calls go straight to the compiled pattern."""
        value = getattr(re.compile(*self._source), name)
        setattr(self, name, value)
        return value


def lazy_pattern(pattern: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """Works like `re.compile`, but the result cannot be passed to the functions of `re`."""
    return cast("re.Pattern[AnyStr]", _LazyPattern(pattern, flags))
