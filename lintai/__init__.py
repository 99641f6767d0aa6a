"""Local, persistent memory for coding agents.

Only what `__all__` names is public. Every hook imports this module, so it imports nothing until a
name is used.
"""

TYPE_CHECKING = False  # Type checkers take the name for true, and `typing` costs a hook 5 ms.
if TYPE_CHECKING:
    from lintai.base.errors import LintaiError, MemoryUnavailable, RequestConflict
    from lintai.library.asynchronous import Memory
    from lintai.library.synchronous import SyncMemory
    from lintai.tenants.schemas import (
        AddResult,
        HistoryEntry,
        Message,
        SearchResult,
        SourceDocument,
    )

__version__ = "0.1.0"
__all__ = [
    "AddResult",
    "HistoryEntry",
    "LintaiError",
    "Memory",
    "MemoryUnavailable",
    "Message",
    "RequestConflict",
    "SearchResult",
    "SourceDocument",
    "SyncMemory",
    "__version__",
]
_HOMES = {
    "base.errors": ("LintaiError", "MemoryUnavailable", "RequestConflict"),
    "library.asynchronous": ("Memory",),
    "library.synchronous": ("SyncMemory",),
    "tenants.schemas": ("AddResult", "HistoryEntry", "Message", "SearchResult", "SourceDocument"),
}

if not TYPE_CHECKING:  # Or a misspelt name would pass a user's type check.

    def __getattr__(name):
        for module, names in _HOMES.items():
            if name in names:
                return getattr(__import__(f"lintai.{module}", fromlist=[name]), name)
        raise AttributeError(f"module 'lintai' has no attribute {name!r}")

    def __dir__():
        return __all__
