"""Queries for the documents of a branch, a file, a conversation or a period of time."""

from sqlite3 import Connection

from msgspec import Struct

from lintai_projections.folds import documents
from lintai_projections.folds.documents import SUMMARY, Document
from lintai_projections.folds.mentions import FILE
from lintai_projections.folds.segments import PLACE_BITS


class DocumentFilter(Struct, frozen=True, kw_only=True):
    """A document must match every field that is set. A summary never matches."""

    branch: str = ""
    file: str = ""  # A path in the repository, a folder, or the end of a path such as `cart.py`.
    session: str = ""  # A conversation's id, or the start of it.
    since: int | None = None
    until: int | None = None


def row_ids(db: Connection, scope: int, wanted: DocumentFilter) -> frozenset[int]:
    where, values = _where(scope, wanted)
    rows = db.execute(f"SELECT row_id FROM documents WHERE {where}", values)
    return frozenset(row_id for (row_id,) in rows)


def latest(db: Connection, scope: int, wanted: DocumentFilter, limit: int) -> list[Document]:
    where, values = _where(scope, wanted)
    query = f"SELECT document FROM documents WHERE {where} ORDER BY at DESC, row_id DESC LIMIT ?"
    return list(documents.decoded(db.execute(query, (*values, limit))))


def _where(scope: int, wanted: DocumentFilter) -> tuple[str, list[object]]:
    """Returns a condition on the `documents` table, and its values."""
    path = wanted.file.replace("\\", "/").removeprefix("./").strip("/")
    # With a slash at both ends, only whole names of folders and files match.
    has_path = f"instr('/' || substr(name, {len(FILE) + 1}) || '/', ?)"
    is_file = f"name >= '{FILE}' AND name < '{FILE}\U0010ffff'"
    conditions: dict[str, list[object]] = {
        "scope = ?": [scope],
        "concept != ?": [SUMMARY],
        "row_id IN (SELECT row_id FROM activity WHERE scope = ? AND branch = ?)": (
            [scope, wanted.branch] if wanted.branch else []
        ),
        f"""row_id IN (
            SELECT row_id FROM mentions WHERE scope = ? AND {is_file} AND {has_path})""": (
            [scope, f"/{path}/"] if wanted.file else []
        ),
        f"""row_id >> {PLACE_BITS} IN
            (SELECT number FROM segments WHERE scope = ? AND instr(session, ?) = 1)""": (
            [scope, wanted.session] if wanted.session else []
        ),
        "at >= ?": [] if wanted.since is None else [wanted.since],
        "at <= ?": [] if wanted.until is None else [wanted.until],
    }
    used = {condition: values for condition, values in conditions.items() if values}
    return " AND ".join(used), [value for values in used.values() for value in values]
