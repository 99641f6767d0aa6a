"""The read side of lintai: tables, indexes and files that are computed from the event log.

Computing a projection from events is called folding. Start with `read_model.py`, which lists the
projections and contains the fold loop. `folds/` has the tables and their query functions, and
`generations/` decides when to fold. Other packages call the query functions and contain no SQL for
these tables. This package is internal to lintai, and follows five rules:

1. A fold reads events and its own earlier state: never the clock, git or the environment.
2. The same events give the same rows, in whatever batches they are folded.
3. An erasure leaves the rows that a fold of the log without the erased bodies would give.
4. Projections are disposable. Raise `VERSION` whenever a fold's result changes, and every store
   rebuilds itself.
5. Readers trust the rows in SQLite. The text index only proposes candidates, so it may lag.
"""

VERSION = 16
