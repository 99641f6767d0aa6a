"""The log in PostgreSQL. Importing any module of this package imports psycopg.

Read `postgres_log.py` first. `schema.py` has the tables and the server-side append function, and
`pool.py` the connections.

1. An append is a single call of a function in the server. A client that is suspended or
   disconnected therefore cannot keep a log locked.
2. The lock is held from the choice of a position until the commit. Positions therefore become
   visible in order and without gaps, which a sequence would not guarantee.
3. Every statement looks its log up by name. If the database is replaced, a client cannot end up in
   another log that happens to have the same number.
"""
