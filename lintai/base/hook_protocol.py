"""The messages between the installed hook and the process that answers it, and the time limit.

The installed hook imports this at every start, so it may import only what Python has built in.
"""

import os

from lintai import __version__

DEFAULT_BUDGET_MS, MIN_BUDGET_MS, MAX_BUDGET_MS = 2000, 100, 30_000
# The part of the budget that is reserved for Python's startup, and for exiting after the deadline.
RESERVE_MS = 50
# A server that is still running from before an upgrade must not answer. Raise the number with any
# change that makes its answers wrong.
GREETING = f"lintai {__version__} protocol 2\n".encode()
NOTHING = b"{}"
ANSWER, DECLINED = b"=", b"!"
FAULT = b"\t"  # Separates the answer from an error message. The answer's JSON has no raw tab.
NEW_LINE = b"\r"  # Between the lines of one answer, because a line feed ends the answer.
# Provider, hook, project argument, working directory, variables, payload, monotonic deadline.
Request = tuple[str, str, str, str, dict[str, str], bytes, float]


class OutOfTime(BaseException):
    """The hook's deadline has passed. It is no `Exception`, so error handlers do not catch it."""


def budget_ms(env: dict[str, str] | None = None) -> int:
    try:
        wanted = int((os.environ if env is None else env).get("LINT_AI_HOOK_TIMEOUT_MS", ""))
    except ValueError:
        return DEFAULT_BUDGET_MS
    return min(max(wanted, MIN_BUDGET_MS), MAX_BUDGET_MS)
