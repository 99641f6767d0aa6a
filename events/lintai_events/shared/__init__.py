"""Keeps a node's SQLite log in sync with a shared log in PostgreSQL. A node is one store.

Read `shared_log.py` first: it has the sync protocol. `sharing.py` decides which events are shared,
and `outbox.py` records what has been read and what has to be sent.
"""
