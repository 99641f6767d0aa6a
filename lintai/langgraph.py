"""A LangGraph store. It needs the `langgraph` extra. Only what `__all__` names is public."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from itertools import chain, islice
from typing import Any

from anyio import to_thread

from lintai.base.errors import LintaiError
from lintai.capture.redaction.json_values import storable
from lintai.capture.redaction.redactor import Redactor
from lintai.library.synchronous import Narrowing, SyncMemory
from lintai.tenants.conditions import FIELDS
from lintai.tenants.schemas import MAX_METADATA_BYTES, MAX_PAGE, SourceDocument
from lintai_events.event import digest

try:
    from langgraph.store import base
except ModuleNotFoundError as error:
    message = "LangGraph is missing. Run `pip install 'lintai-memory[langgraph]'`."
    raise ModuleNotFoundError(message, name=error.name) from error

__all__ = ["LintaiStore"]

Namespace = tuple[str, ...]
Stored = dict[str, Any]  # A document's metadata, as `_put` writes it.

# The content of an item with nothing to index. It has no term, so no query matches it.
_NO_TEXT = "-"
_FIRST_PAGE = 32
_OPERATORS = ("$eq", "$ne", "$gt", "$gte", "$lt", "$lte")


class LintaiStore(base.BaseStore):
    """Stores a graph's items as documents of one lintai user. The caller closes `memory`.

    With an `agent_id`, the store labels its items with that id and sees no other agent's items.
    """

    def __init__(
        self, memory: SyncMemory, *, user_id: str = "langgraph", agent_id: str | None = None
    ) -> None:
        if not isinstance(memory, SyncMemory):
            raise LintaiError("LintaiStore takes a SyncMemory, also for an async graph.")
        self._memory = memory
        self._user_id = user_id
        self._agent_id = agent_id

    def batch(self, ops: Iterable[base.Op]) -> list[base.Result]:
        """As in LangGraph's own stores, reads see what was there before the batch's writes."""
        ops = list(ops)
        results = [self._read(op) for op in ops]
        puts = {(op.namespace, op.key): op for op in ops if isinstance(op, base.PutOp)}
        for op in puts.values():
            if op.value is None:
                self._memory.forget(self._id(op.namespace, op.key), user_id=self._user_id)
            else:
                self._put(op)
        return results

    async def abatch(self, ops: Iterable[base.Op]) -> list[base.Result]:
        return await to_thread.run_sync(self.batch, list(ops))

    def _read(self, op: base.Op) -> base.Result:
        match op:
            case base.GetOp():
                stored = self._get(op.namespace, op.key)
                return base.Item(**_fields(stored)) if stored else None
            case base.SearchOp():
                return self._search(op)
            case base.ListNamespacesOp():
                return self._namespaces(op)
        return None

    def _get(self, namespace: Namespace, key: str) -> Stored | None:
        found = self._memory.get(self._id(namespace, key), user_id=self._user_id)
        return found.metadata if found else None

    def _put(self, op: base.PutOp) -> None:
        value, now = dict(op.value or {}), datetime.now(UTC).isoformat()
        old = self._get(op.namespace, op.key)
        times = {"created": old["created"] if old else now, "updated": now}
        document = SourceDocument(
            doc_id=self._id(op.namespace, op.key),
            content="\n".join(_texts(value, op.index)).strip() or _NO_TEXT,
            source=self._source(op.namespace),
            timestamp=datetime.fromisoformat(times["created"]),
            agent_id=self._agent_id,
            metadata={"path": [*op.namespace, op.key], "data": value, **times},
        )
        self._memory.upsert(document, user_id=self._user_id)

    def _search(self, op: base.SearchOp) -> list[base.SearchItem]:
        """As in LangGraph's own stores, items that do not match follow those that do."""
        prefix, end = self._source(op.namespace_prefix), op.offset + op.limit
        narrowing = Narrowing(filters={"data": _with_fields(op.filter)} if op.filter else None)
        ranked = []
        if op.query and end:
            ranked = self._memory.search(
                op.query, user_id=self._user_id, top_k=end, source_prefix=prefix, **narrowing
            )
        seen = {result.id for result in ranked}
        found: Iterator[tuple[Stored, float | None]] = chain(
            ((result.metadata, result.score) for result in ranked),
            ((d.metadata, None) for d in self._all(prefix, narrowing) if d.doc_id not in seen),
        )
        page = islice(found, op.offset, end)
        return [base.SearchItem(**_fields(stored), score=score) for stored, score in page]

    def _namespaces(self, op: base.ListNamespacesOp) -> list[Namespace]:
        every = {tuple(d.metadata["path"][:-1]) for d in self._all(self._source(()), Narrowing())}
        kept = (n for n in every if all(_meets(n, wanted) for wanted in op.match_conditions or ()))
        return sorted({n[: op.max_depth] for n in kept})[op.offset : op.offset + op.limit]

    def _all(self, prefix: str, narrowing: Narrowing) -> Iterator[SourceDocument]:
        """Yields all matching documents, oldest first."""
        offset, size = 0, _FIRST_PAGE
        while True:
            page = self._memory.list(
                user_id=self._user_id,
                source_prefix=prefix,
                limit=size,
                offset=offset,
                order="oldest",
                **narrowing,
            )
            yield from page
            if len(page) < size:
                return
            offset, size = offset + size, MAX_PAGE

    def _id(self, namespace: Namespace, key: str) -> str:
        return digest(self._source(namespace), key, size=12)

    def _source(self, namespace: Namespace) -> str:
        """Returns the namespace as a path of digests.

        Redaction leaves digests alone, and no digest is a prefix of another.
        """
        agent = f"-{digest(self._agent_id, size=12)}" if self._agent_id else ""
        return "".join([f"langgraph{agent}/", *(f"{digest(n, size=12)}/" for n in namespace)])


def _fields(stored: Stored) -> dict[str, Any]:
    *namespace, key = stored["path"]
    created, updated = (datetime.fromisoformat(stored[name]) for name in ("created", "updated"))
    times = {"created_at": created, "updated_at": updated}
    return {"namespace": tuple(namespace), "key": key, "value": stored["data"], **times}


def _texts(value: Stored, index: bool | list[str] | None) -> Iterator[str]:
    # Redact first: a field's name can mark its value as a secret, and the names are dropped below.
    clean = storable(value, Redactor(by_look=False), "value", MAX_METADATA_BYTES)
    if index is None:
        yield from _leaves(clean)
    elif isinstance(index, list):
        yield from chain.from_iterable(base.get_text_at_path(clean, path) for path in index)


def _leaves(value: object) -> Iterator[str]:
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _leaves(inner)
    elif value is not None and not isinstance(value, bool):
        yield str(value)


def _with_fields(wanted: Mapping[str, Any]) -> dict[str, Any]:
    """Converts a LangGraph filter to lintai's, so that a field named `in` is not an operator."""
    return {FIELDS: {name: _condition(inner) for name, inner in wanted.items()}}


def _condition(wanted: Any) -> Any:
    if not isinstance(wanted, Mapping):
        return wanted
    if not any(name.startswith("$") for name in wanted):
        return _with_fields(wanted)
    if unknown := wanted.keys() - set(_OPERATORS):
        raise ValueError(f"Unsupported operator {min(unknown)}. Use {', '.join(_OPERATORS)}.")
    return wanted


def _meets(namespace: Namespace, condition: base.MatchCondition) -> bool:
    path = condition.path
    if len(path) > len(namespace):
        return False
    start = 0 if condition.match_type == "prefix" else len(namespace) - len(path)
    return all(
        wanted in ("*", label) for wanted, label in zip(path, namespace[start:], strict=False)
    )
