"""`lintai doctor`: does memory work here, and if not, what mends it?

- A check is a function from a `CheckContext` to its findings. One that raises a user's error has
  found a problem, and the others still run.
- A problem has a remedy. What the user may have meant, or cannot mend, is a note.
- No check stores an event, and none runs a program that a repository's file names.
"""

from collections.abc import Callable, Iterable, Iterator

from lintai.setup.doctor import client_checks, store_checks
from lintai.setup.doctor.checks import CheckContext, Finding, guarded

# In the order of the report. Opening the store changes its mode, so permissions come first.
CHECKS: list[Callable[[CheckContext], Iterable[Finding]]] = [
    store_checks.permissions,
    store_checks.settings,
    store_checks.log,
    store_checks.backup,
    store_checks.shipping,
    store_checks.storage,
    store_checks.projections,
    store_checks.faults,
    client_checks.clients,
]


def examine(context: CheckContext) -> Iterator[Finding]:
    said = set()
    for check in CHECKS:
        for finding in guarded(check.__name__, check, context):
            # A log that cannot be opened fails every check that needs it.
            if (key := (finding.message, finding.is_error or finding.provider)) not in said:
                said.add(key)
                yield finding
