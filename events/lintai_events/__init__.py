"""The event log. Everything else that lintai stores is derived from it.

Read `event.py` (the envelope), `bodies.py` (the event types) and `log.py` (the interface) first.
`sqlite/` implements the log in one file, and `postgres/` in a database. `shared/` keeps a local
SQLite log in sync with a PostgreSQL one. Four rules apply to all of them:

1. An event is an immutable envelope and a body. Users' text is stored only in bodies.
2. The log ignores an id that it already has. An event that may be written twice, such as a turn,
   gets a digest of what identifies it as its id. Other events get random ids.
3. Every stored body stays readable. A body type may gain fields with defaults; any other change
   needs a higher `BODY_VERSION`. Code that finds an unknown type or version refuses the log.
4. The only mutation is erasure. A tombstone event deletes the bodies that it names, and prevents
   them from being stored again.

This package is internal to lintai. Only the stored format is stable across releases.
"""
