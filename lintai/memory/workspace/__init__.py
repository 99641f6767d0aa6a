"""Search over the project's own documents and code. Read `workspace_search.py` first.

Each checkout has an index of its files, which are cut into blocks at headings and definitions. The
index is only a cache: it is not built from the event log, and deleting it loses nothing. It stores
paths and the hashes of redacted terms, so the text of a result is read from the file itself.

Nothing watches the files. Every search first compares them with the index and reads those that
changed (`update.py`), then ranks blocks (`block_ranking.py`) and merges them with the memories that
match (`merge.py`). Any process may write to the index, and SQLite's transactions are the only lock.
"""
