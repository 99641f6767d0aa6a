"""`lintai doctor` checks whether memory works in this project, and says how to fix it if not.

`CHECKS` below lists the checks, which are in `store_checks.py` and `client_checks.py`. Read
`checks.py` first for their types.

- A check is a function from a `CheckContext` to its findings. If it raises an error that is meant
  for users, the error is reported as a problem and the other checks still run.
- Every problem comes with a remedy. Something that the user may have intended, or cannot fix, is
  only a note.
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
    reported = set()
    for check in CHECKS:
        for finding in guarded(check.__name__, check, context):
            # Report an error once: a log that cannot be opened fails every check that needs it.
            if (key := (finding.message, finding.is_error or finding.provider)) not in reported:
                reported.add(key)
                yield finding
