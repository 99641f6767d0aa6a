"""The tables in SQLite. Each file has a table's schema, its fold and its query functions.

Read `projection.py` first, for the interface. `revisions.py` turns events into the documents of
`documents.py`, and most other folds follow the changes to those documents. `rules.py` and
`switches.py` have no tables: they are folded straight from the log whenever they are read.
"""
