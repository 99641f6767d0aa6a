"""One request, and what a page can answer."""

from collections.abc import Mapping
from functools import cached_property
from math import ceil
from typing import Any
from urllib.parse import quote, urlencode

from msgspec import Struct

from lintai.base import times
from lintai.base.errors import LintaiError, Refused
from lintai.memory.service import MemoryService
from lintai.servers.ui.catalog import Catalog
from lintai.servers.ui.site import Site
from lintai.servers.ui.time_travel import MemoryThen, Past
from lintai_projections.folds.documents import Document
from lintai_projections.generations.cutoff import EVERYTHING, Cutoff


class View(Struct, frozen=True):
    template: str
    values: dict[str, Any] = {}
    status: int = 200


class Paging(Struct, frozen=True):
    number: int
    last: int
    size: int

    @property
    def rows(self) -> slice:
        return slice((self.number - 1) * self.size, self.number * self.size)


class Fields(dict[str, str]):
    """A request's fields. A field that was not sent reads as ""."""

    def __missing__(self, name: str) -> str:
        return ""


class Visit:
    def __init__(self, site: Site, path: str, fields: Mapping[str, str]) -> None:
        """`fields` are those of the path, the query and the form."""
        self.site = site
        self.path = path
        self.fields = Fields(fields)
        self.as_of: int | None = None  # None for the present.
        self.is_dated = False  # Whether this page can show another time.

    def __getitem__(self, name: str) -> str:
        return self.fields[name]

    def choose_time(self) -> None:
        self.is_dated = True
        if self["as_of"] and (as_of := times.parse_time(self["as_of"])) < times.now():
            self.as_of = as_of

    @property
    def cutoff(self) -> Cutoff:
        """Decides which of the log's events the page may show."""
        return EVERYTHING if self.as_of is None else Cutoff(self.as_of, by_time_said=True)

    @cached_property
    def memory(self) -> MemoryService:
        present = self.site.memory()
        return MemoryThen(present, self._past) if self._past else present

    @property
    def catalog(self) -> Catalog:
        return (self._past or self.site).catalog

    def document(self) -> Document:
        try:
            return self.memory.get(self["id"])
        except LintaiError as error:
            message = "No memory with that id is stored. Perhaps it has been forgotten."
            if self._past and self.site.memory().starting_with(self["id"]):
                message = "That had not been said yet. Choose a later date, or go back to now."
            raise Refused(message, status=404) from error

    def paging(self, count: int, size: int) -> Paging:
        """A number past the end gives the last page."""
        asked, last = self["page"] or "1", max(ceil(count / size), 1)
        if not (asked.isascii() and asked.isdigit() and len(asked) < 20):
            raise LintaiError(f"{asked[:40]!r} is not a page's number.")
        return Paging(min(max(int(asked), 1), last), last, size)

    def url(self, path: str = "", /, **query: object) -> str:
        """Returns a page's address, keeping the `as_of` time that is being shown."""
        query = {"as_of": self.as_of is not None and self["as_of"], **query}
        given = urlencode({name: value for name, value in query.items() if value})
        return f"/{self.site.token}/{quote(path)}{'?' if given else ''}{given}"

    def done(self, notice: str, path: str = "") -> str:
        """Returns the address to redirect to after a form, and saves the notice to show there."""
        self.site.notices[path] = notice
        return self.url(path)

    @cached_property
    def _past(self) -> Past | None:
        is_past = self.as_of is not None and self.site.store.exists()
        return self.site.past(self.cutoff) if is_past else None
