"""Errors whose message is meant for the user."""

import errno

_REMEDIES = {
    errno.EACCES: "Check its owner and permissions.",
    errno.EPERM: "Check its owner and permissions.",
    errno.ENOSPC: "Free some space, and try again.",
    errno.EDQUOT: "Free some space, and try again.",
    errno.ENOENT: "Check the path.",
    errno.EISDIR: "Name a file.",
    errno.ENOTDIR: "Check the path.",
}


def with_remedy(error: OSError) -> str:
    """Returns a message for the user: the path, the cause and what to do."""
    where = f"{error.filename}: " if error.filename else ""
    return f"{where}{error.strerror or error}. {_REMEDIES.get(error.errno or 0, '')}".rstrip()


class LintaiError(Exception):
    """One line that names the cause and the remedy."""


class NoStore(LintaiError):
    """Nobody has asked for memory in this project."""


class Refused(LintaiError):
    """An API request that would fail again if it were retried. `status` is the HTTP status."""

    def __init__(self, message: str, field: str = "", status: int = 422) -> None:
        super().__init__(message)
        self.field = field
        self.status = status


class RequestConflict(Refused):
    """The `request_id` was used before, with other content. Nothing was added."""


class MemoryUnavailable(LintaiError):
    """Memory is temporarily unavailable. The same call may safely be made again."""
