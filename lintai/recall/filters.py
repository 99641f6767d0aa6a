"""Narrowing a search or a list to a branch, a file, a conversation or a time."""

from pathlib import Path
from sqlite3 import Connection
from typing import Self

from msgspec import Struct
from msgspec.structs import replace

from lintai.base import times
from lintai.base.errors import LintaiError
from lintai.base.text import printable
from lintai_projections.folds.documents import SUMMARY
from lintai_projections.folds.mentions import FILE
from lintai_projections.folds.segments import PLACE_BITS


class Filters(Struct, frozen=True, kw_only=True):
    """A memory must pass all that are set."""

    branch: str = ""
    file: str = ""  # A path in the repository, a folder, or the end of a path such as `cart.py`.
    session: str = ""  # A conversation's id, or the start of it.
    since: int | None = None
    until: int | None = None

    def within(self, checkout: Path) -> Self:
        """With an absolute path of a file made relative, as memories have them."""
        file = Path(self.file)
        is_inside = file.is_absolute() and (real := file.resolve()).is_relative_to(checkout)
        return replace(self, file=real.relative_to(checkout).as_posix()) if is_inside else self

    def where(self, scope: int) -> tuple[str, list[object]]:
        """A condition on the `documents` table, and its values."""
        path = self.file.replace("\\", "/").removeprefix("./").strip("/")
        # With a slash at both ends, only whole names of folders and files match.
        has_path = f"instr('/' || substr(name, {len(FILE) + 1}) || '/', ?)"
        is_file = f"name >= '{FILE}' AND name < '{FILE}\U0010ffff'"
        conditions: dict[str, list[object]] = {
            "scope = ?": [scope],
            "concept != ?": [SUMMARY],
            "row_id IN (SELECT row_id FROM activity WHERE scope = ? AND branch = ?)": (
                [scope, self.branch] if self.branch else []
            ),
            f"""row_id IN (
                SELECT row_id FROM mentions WHERE scope = ? AND {is_file} AND {has_path})""": (
                [scope, f"/{path}/"] if self.file else []
            ),
            f"""row_id >> {PLACE_BITS} IN
                (SELECT number FROM segments WHERE scope = ? AND instr(session, ?) = 1)""": (
                [scope, self.session] if self.session else []
            ),
            "at >= ?": [] if self.since is None else [self.since],
            "at <= ?": [] if self.until is None else [self.until],
        }
        used = {condition: values for condition, values in conditions.items() if values}
        return " AND ".join(used), [value for values in used.values() for value in values]

    def row_ids(self, db: Connection, scope: int) -> frozenset[int] | None:
        """Of the memories that pass. None if nothing is set."""
        if self == NO_FILTERS:
            return None
        where, values = self.where(scope)
        rows = db.execute(f"SELECT row_id FROM documents WHERE {where}", values)
        return frozenset(row_id for (row_id,) in rows)


NO_FILTERS = Filters()


def parse_filters(
    branch: str | None, file: str | None, session: str | None, since: str | None, until: str | None
) -> Filters:
    """From a caller's arguments. A time is a date, an RFC 3339 time or an age such as `7d`."""
    start = _moment(since, is_start=True) if since else None
    end = _moment(until, is_start=False) if until else None
    if start is not None and end is not None and start > end:
        raise LintaiError("`since` is later than `until`, so nothing could match.")
    branch, file, session = (printable(text or "").strip() for text in (branch, file, session))
    return Filters(branch=branch, file=file, session=session, since=start, until=end)


def _moment(text: str, is_start: bool) -> int:
    if text.strip()[-1:].isalpha() and "-" not in text and text.strip()[:1].isdigit():
        return times.now() - times.parse_age(text)
    return times.parse_time(text, end_of_day=not is_start)
