"""Forgetting for good, in three steps.

1. `select` finds what a request covers, and erases nothing.
2. `write_tombstones` appends the tombstones, which erase the bodies in the same transaction.
   From then on no read shows them, and no capture, import or restore stores them again.
3. `purge` rewrites every file that may hold a trace. One purge serves all tombstones before it,
   and whether one is due is read from the log, so a killed one is simply still due.

`traces.find_traces` then checks the files, and names those that no purge rewrites.
"""

from lintai.memory.forgetting.erasing import Outcome, forget, write_tombstones
from lintai.memory.forgetting.finder import Item
from lintai.memory.forgetting.purging import is_pending, purge
from lintai.memory.forgetting.selection import Selection, select

__all__ = [
    "Item",
    "Outcome",
    "Selection",
    "forget",
    "is_pending",
    "purge",
    "select",
    "write_tombstones",
]
