"""The log in PostgreSQL. Importing any module of this package imports psycopg.

Read `postgres_log.py` first. `pool.py` has the connections, and `schema.py` applies the migrations:
`first_format.py` has the tables and the rules of an append, and `group_commit.py` the procedure
through which writers share flushes.

1. An append is a single call of a procedure in the server. A client that is suspended or
   disconnected therefore cannot keep a log locked.
2. The lock is held from the choice of a position until the commit. Positions therefore become
   visible in order and without gaps, which a sequence would not guarantee.
3. Every statement looks its log up by name. If the database is replaced, a client cannot end up in
   another log that happens to have the same number.
4. No call returns an event before that event is durable.
"""
