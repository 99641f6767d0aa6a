"""Local, persistent memory for coding agents.

Only what `__all__` names is public. Every hook imports this module, so it imports nothing until a
name is used.
"""

TYPE_CHECKING = False  # Type checkers treat this as true. Importing `typing` costs a hook 5 ms.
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
# Every entry point says this on Windows. It is here because they all import this module anyway.
WINDOWS_REFUSAL = "Windows is not supported. Install and run lintai inside WSL."
_MODULES = {
    "base.errors": ("LintaiError", "MemoryUnavailable", "RequestConflict"),
    "library.asynchronous": ("Memory",),
    "library.synchronous": ("SyncMemory",),
    "tenants.schemas": ("AddResult", "HistoryEntry", "Message", "SearchResult", "SourceDocument"),
}

if not TYPE_CHECKING:  # A type checker that saw `__getattr__` would accept misspelt names.

    def __getattr__(name):
        for module, names in _MODULES.items():
            if name in names:
                return getattr(__import__(f"lintai.{module}", fromlist=[name]), name)
        raise AttributeError(f"module 'lintai' has no attribute {name!r}")

    def __dir__():
        return __all__
