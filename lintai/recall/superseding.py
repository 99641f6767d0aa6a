"""Following what the user has superseded. Nothing else marks a memory as out of date."""

from sqlite3 import Connection

from lintai_projections import documents
from lintai_projections.documents import Document


def successor(db: Connection, scope: int, document: Document) -> Document | None:
    """What stands in its place now. None if it stands itself, or if that has been forgotten."""
    last = document
    while last.superseded_by and (new := documents.find(db, scope, last.superseded_by)):
        last = new
    return None if last is document or last.superseded_by else last
