"""The embedded log, which is one SQLite file.

Read `sqlite_log.py` first: it opens the file and reads from it. Each write is one transaction of a
`Writer` (`writer.py`), which applies tombstones through `body_erasure.py`. `migrations.py` has the
schema, and `copying.py` maintains a backup copy of a log.
"""
