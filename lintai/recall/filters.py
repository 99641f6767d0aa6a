"""Narrowing a search or a list to a branch, a file, a conversation or a time."""

from pathlib import Path
from sqlite3 import Connection
from typing import Self

from msgspec.structs import replace

from lintai.base import times
from lintai.base.errors import LintaiError
from lintai.base.text import printable
from lintai_projections.folds import document_filter
from lintai_projections.folds.document_filter import DocumentFilter


class Filters(DocumentFilter, frozen=True, kw_only=True):
    """The filters that a user or an agent gives to a search or a list."""

    def within(self, checkout: Path) -> Self:
        """Returns a copy whose file path is relative to the checkout, as paths in memories are."""
        file = Path(self.file)
        is_inside = file.is_absolute() and (real := file.resolve()).is_relative_to(checkout)
        return replace(self, file=real.relative_to(checkout).as_posix()) if is_inside else self

    def row_ids(self, db: Connection, scope: int) -> frozenset[int] | None:
        """Returns the row ids of the memories that pass, or None if no filter is set."""
        return None if self == NO_FILTERS else document_filter.row_ids(db, scope, self)


NO_FILTERS = Filters()


def parse_filters(
    branch: str | None, file: str | None, session: str | None, since: str | None, until: str | None
) -> Filters:
    """Parses a caller's filters. A time is a date, an RFC 3339 time or an age such as `7d`."""
    start = _parse_time(since, is_start=True) if since else None
    end = _parse_time(until, is_start=False) if until else None
    if start is not None and end is not None and start > end:
        raise LintaiError("`since` is later than `until`, so nothing could match.")
    branch, file, session = (printable(text or "").strip() for text in (branch, file, session))
    return Filters(branch=branch, file=file, session=session, since=start, until=end)


def _parse_time(text: str, is_start: bool) -> int:
    if text.strip()[-1:].isalpha() and "-" not in text and text.strip()[:1].isdigit():
        return times.now() - times.parse_age(text)
    return times.parse_time(text, end_of_day=not is_start)
