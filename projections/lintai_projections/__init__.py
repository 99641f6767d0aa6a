"""Read models, each a pure fold of the log.

1. A fold reads events and its own earlier state: never the clock, git or the environment.
2. The same events give the same rows, in whatever batches they are folded.
3. Projections are disposable. Raise `VERSION` whenever a fold's result changes, and every store
   rebuilds itself.
4. Rows in SQLite are what readers trust. The text index only proposes candidates, so it may lag.

This package is internal to lintai.
"""

VERSION = 15
