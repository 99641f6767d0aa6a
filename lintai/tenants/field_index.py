"""Finds which of a tenant's documents pass a request's filters.

Each field that a request has filtered on becomes a column of integer codes, one code for each
distinct value. A condition is then evaluated once for each distinct value, not for each document.
"""

import operator
from collections.abc import Callable, Hashable, Iterator, Sequence
from math import isfinite, nan
from sqlite3 import Connection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lintai.capture.redaction.pattern import MASK
from lintai.tenants.columns import Codes, Column
from lintai.tenants.conditions import Condition, Filter, Group, Path, conditions, parse_filters
from lintai.tenants.names import UNNAMED, User
from lintai.tenants.schemas import Narrowed, milliseconds
from lintai_projections.folds import documents
from lintai_projections.folds.documents import Document

Mask = NDArray[np.bool_]

# Built-in columns. They cannot clash with a filter's fields, which may not start with `$`.
AGENT, SESSION, SOURCE = ("$agent",), ("$session",), ("$source",)
# Above this many columns, those that the current request does not use are dropped.
MAX_COLUMNS = 32
# A column caches the results of this many conditions that are evaluated in a Python loop.
MAX_VERDICTS = 16
# The memory overhead of each distinct value.
VALUE_BYTES = 150
_ORDERINGS = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}
_OBJECT, _LIST, _BOOL = "object", "list", "bool"


def wanted_by(request: Narrowed, user: User) -> Filter | None:
    """Returns all of the request's conditions except its time range."""
    members: list[Filter] = [
        Condition(SESSION, "eq", user.session(session))
        for session in (request.session_id, request.run_id)
        if session
    ]
    if request.agent_id:
        members.append(Condition(AGENT, "eq", user.agent(request.agent_id)))
    if request.source_prefix:
        members.append(Condition(SOURCE, "prefix", request.source_prefix))
    if request.filters:
        members.append(parse_filters(request.filters))
    return Group("all", members) if members else None


def documents_at(db: Connection, row_ids: NDArray[np.int64]) -> Iterator[Document | None]:
    """Yields the document of each row id, in order, or None if it has been erased."""
    return documents.at_row_ids(db, row_ids.tolist())


class FieldIndex:
    """A document's number is its index in `row_ids`. Callers may only append to that array."""

    def __init__(self) -> None:
        self._columns: dict[Path, _Values] = {}

    @property
    def bytes(self) -> int:
        return sum(column.bytes for column in self._columns.values())

    def passing(
        self,
        db: Connection,
        user: User,
        request: Narrowed,
        row_ids: NDArray[np.int64],
        at: NDArray[np.int64],
    ) -> Mask | None:
        """Returns a mask of the documents that pass, or None if the request has no filter."""
        masks = []
        if wanted := wanted_by(request, user):
            self._load(db, user, {condition.path for condition in conditions(wanted)}, row_ids)
            masks.append(self._decide(wanted, len(row_ids)))
        if request.since is not None:
            masks.append(at >= milliseconds(request.since))
        if request.until is not None:
            masks.append(at <= milliseconds(request.until))
        return _all(masks, len(row_ids)) if masks else None

    def _load(
        self, db: Connection, user: User, paths: set[Path], row_ids: NDArray[np.int64]
    ) -> None:
        if len(self._columns.keys() | paths) > MAX_COLUMNS:
            self._columns = {path: self._columns[path] for path in paths & self._columns.keys()}
        for path in paths - self._columns.keys():
            self._columns[path] = _Values()
        for first in {len(self._columns[path]) for path in paths} - {len(row_ids)}:
            behind: dict[Path, list[Hashable]] = {
                path: [] for path in paths if len(self._columns[path]) == first
            }
            for document in documents_at(db, row_ids[first:]):
                for path, keys in behind.items():
                    keys.append(_key(_value(document, path, user)) if document else None)
            for path, keys in behind.items():
                self._columns[path].extend(keys)

    def _decide(self, wanted: Filter, size: int) -> Mask:
        if isinstance(wanted, Condition):
            return self._columns[wanted.path].passing(wanted.operator, wanted.operand)
        masks = [self._decide(member, size) for member in wanted.members]
        if wanted.needs == "all":
            return _all(masks, size)
        passes_none = _all([~mask for mask in masks], size)
        return passes_none if wanted.needs == "none" else ~passes_none


class _Values:
    """The values of one field in all documents. A missing field counts as null."""

    def __init__(self) -> None:
        self.bytes = 0
        self._codes = Column(np.intp)
        self._distinct = Codes[Hashable]()
        self._numbers = Column(np.float64)  # Each distinct value as a number, or NaN.
        self._verdicts: dict[Hashable, Column] = {}
        # The sorted distinct strings and their codes. They are built when a condition needs them.
        self._sorted: tuple[NDArray[np.object_], NDArray[np.intp]] | None = None

    def __len__(self) -> int:
        return len(self._codes.values)

    def extend(self, keys: Sequence[Hashable]) -> None:
        self._codes.extend(self._distinct.of(keys))
        new = self._distinct.names[len(self._numbers.values) :]
        self._numbers.extend([_number(key) for key in new])
        self.bytes += 8 * len(keys) + sum(VALUE_BYTES + len(repr(key)) for key in new)
        if self._sorted:
            (texts, codes), (more, their_codes) = self._sorted, self._strings(len(new))
            places = texts.searchsorted(more)
            self._sorted = np.insert(texts, places, more), np.insert(codes, places, their_codes)

    def passing(self, name: str, operand: Any) -> Mask:
        if name == "eq":
            codes = self._distinct.known([_key(operand)])
            passing: Mask = self._codes.values == (codes[0] if codes else -1)
            return passing
        return self._verdicts_on(name, operand).take(self._codes.values)

    def _verdicts_on(self, name: str, operand: Any) -> Mask:
        """Returns, for each distinct value, whether it meets the condition."""
        verdicts: Mask = np.zeros(len(self._distinct.names), bool)
        if name == "in":
            verdicts[self._distinct.known(map(_key, operand))] = True
        elif name in _ORDERINGS and isfinite(bound := _number(operand)):
            verdicts = _ORDERINGS[name](self._numbers.values, bound)
        elif name in _ORDERINGS or name == "prefix":
            verdicts[self._in_order(name, str(operand))] = True
        else:
            verdicts = self._one_by_one((name, _key(operand)), _predicate(name, operand))
        return verdicts

    def _in_order(self, name: str, bound: str) -> NDArray[np.intp]:
        texts, codes = self._sorted = self._sorted or self._strings(len(self._distinct.names))

        def place(text: str, is_after: bool) -> int:
            wanted = np.array([text], object)
            return int(texts.searchsorted(wanted, "right" if is_after else "left")[0])

        if name == "prefix":
            return codes[place(bound, False) : place(bound + chr(0x10FFFF), False)]
        cut = place(bound, name in ("gt", "lte"))
        return codes[cut:] if name in ("gt", "gte") else codes[:cut]

    def _strings(self, last: int) -> tuple[NDArray[np.object_], NDArray[np.intp]]:
        """Returns the sorted strings among the `last` newest distinct values, and their codes."""
        names = self._distinct.names
        codes = range(len(names) - last, len(names))
        found = sorted((text, code) for code in codes if isinstance(text := names[code], str))
        texts = np.array([text for text, _ in found], object)
        return texts, np.array([code for _, code in found], np.intp)

    def _one_by_one(self, question: Hashable, holds: Callable[[Any], bool]) -> Mask:
        verdicts = self._verdicts.pop(question, None) or Column(bool)
        verdicts.extend([holds(key) for key in self._distinct.names[len(verdicts.values) :]])
        self._verdicts[question] = verdicts
        if len(self._verdicts) > MAX_VERDICTS:
            del self._verdicts[next(iter(self._verdicts))]
        return verdicts.values


def _value(document: Document, path: Path, user: User) -> Any:
    naming = document.naming or UNNAMED
    if path == AGENT:
        return naming.agent_key
    if path == SESSION:
        return session_key(document, user)
    if path == SOURCE:
        return document.source
    name, *inner = path
    value: Any
    if name in document.metadata:
        value = document.metadata[name]
    elif name in naming.filters:
        value = naming.filters[name]
    else:  # mem0's callers also write these inside `filters`.
        ids = {"agent_id": naming.agent, "session_id": naming.session, "run_id": naming.session}
        value = ids.get(name) or None
    for key in inner:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def session_key(document: Document, user: User) -> str:
    """Returns the key of the document's current session.

    `document.session` is not enough: it is the first revision's session, and a later revision may
    name another.
    """
    naming = document.naming or UNNAMED
    if naming.session_key:
        return naming.session_key
    # An earlier release stored no session key.
    if naming.id and naming.session and MASK not in naming.session:
        return user.session(naming.session)
    return document.session if naming.session or document.concept == "message" else ""


def _key(value: Any) -> Hashable:
    """Returns a hashable key that is equal for equal JSON values. In JSON, `true` is not 1."""
    if isinstance(value, dict):
        return _OBJECT, frozenset((name, _key(inner)) for name, inner in value.items())
    if isinstance(value, list):
        return _LIST, tuple(map(_key, value))
    key: Hashable = (_BOOL, value) if isinstance(value, bool) else value
    return key


def _number(key: Any) -> float:
    """As in LangGraph's stores, "10" counts as a number."""
    try:
        return float(key)
    except (TypeError, ValueError, OverflowError):
        return nan


def _predicate(name: str, operand: Any) -> Callable[[Any], bool]:
    def items(key: Any) -> tuple[Any, ...]:
        return key[1] if isinstance(key, tuple) and key[0] == _LIST else ()

    if name == "exists":
        return lambda key: (key is not None) == operand
    if name == "object":
        return lambda key: isinstance(key, tuple) and key[0] == _OBJECT
    if name == "icontains":
        folded = operand.casefold()
        return lambda key: (
            folded in key.casefold()
            if isinstance(key, str)
            else any(isinstance(item, str) and item.casefold() == folded for item in items(key))
        )
    wanted = _key(operand)
    return lambda key: (
        isinstance(wanted, str) and wanted in key if isinstance(key, str) else wanted in items(key)
    )


def _all(masks: Sequence[Mask], size: int) -> Mask:
    passing = np.ones(size, bool)
    for mask in masks:
        passing &= mask
    return passing
