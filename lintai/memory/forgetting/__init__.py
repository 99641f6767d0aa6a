"""Forgets memories permanently, in three steps. Read `selection.py` first.

1. `select` finds what a request covers, and erases nothing.
2. `write_tombstones` appends a tombstone for each item, which erases the item's event bodies in the
   same transaction. After that no read shows them, and no capture, import or restore stores them
   again.
3. `purge` rewrites every file that may still hold the text. One purge covers all earlier
   tombstones. The log shows whether a purge is pending, so an interrupted purge simply runs again.
   A server leaves it to its maintenance, and answers after the second step.

`traces.find_traces` then checks the files, and lists those that a purge does not rewrite.
`retention.py` (age limits) and `replaced.py` (secrets in old revisions) erase automatically.
"""

from lintai.memory.forgetting.erasing import Outcome, clean_up, forget, hide, write_tombstones
from lintai.memory.forgetting.finder import Item
from lintai.memory.forgetting.purging import is_pending, purge
from lintai.memory.forgetting.selection import Selection, select

__all__ = [
    "Item",
    "Outcome",
    "Selection",
    "clean_up",
    "forget",
    "hide",
    "is_pending",
    "purge",
    "select",
    "write_tombstones",
]
