"""The errors of the projections, and functions that classify SQLite's errors."""

import sqlite3

import msgspec

# These error codes come from the disk, memory or another process. The file itself is intact.
_EXTERNAL_ERRORS = {
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_LOCKED,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_READONLY,
    sqlite3.SQLITE_NOMEM,
    sqlite3.SQLITE_INTERRUPT,
}
# A quota or a file size limit is reported as one of these, and not as SQLITE_FULL.
_FAILED_WRITES = {
    sqlite3.SQLITE_IOERR_WRITE,
    sqlite3.SQLITE_IOERR_FSYNC,
    sqlite3.SQLITE_IOERR_SHMOPEN,
    sqlite3.SQLITE_IOERR_SHMSIZE,
}


class Damaged(Exception):
    """A projection's files are unreadable, or belong to another log. A rebuild fixes that."""


class Unavailable(Exception):
    """The projections cannot be read or updated right now. The message says why."""


def is_disk_error(error: Exception) -> bool:
    code = getattr(error, "sqlite_errorcode", 0)
    return code & 0xFF in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_READONLY) or code in _FAILED_WRITES


def is_damage(error: Exception) -> bool:
    if isinstance(error, sqlite3.DatabaseError):
        code = getattr(error, "sqlite_errorcode", 0)
        return code & 0xFF not in _EXTERNAL_ERRORS and code not in _FAILED_WRITES
    return isinstance(error, Damaged | msgspec.DecodeError)
