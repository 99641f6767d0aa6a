"""`SyncMemory`, the library's blocking interface."""

import builtins
import dataclasses
import json
import logging
import os
import sys
import uuid
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any, Literal, Protocol, Self, TypedDict, Unpack

from lintai import WINDOWS_REFUSAL
from lintai.base.errors import LintaiError, Refused
from lintai.tenants.schemas import (
    CONTEXT_CHARS,
    AddResult,
    HistoryEntry,
    Message,
    SearchResult,
    SourceDocument,
)


class _SdkModel(Protocol):
    """A message or a part as OpenAI's and Anthropic's SDKs return it."""

    def model_dump(self, *, mode: Literal["json"], exclude_none: bool) -> Any: ...


class Narrowing(TypedDict, total=False):
    """Filters, all of which a memory must pass. Times have a zone, or are Unix milliseconds."""

    session_id: str | None
    run_id: str | None
    agent_id: str | None
    since: datetime | float | None
    until: datetime | float | None
    filters: Mapping[str, Any] | None


Messages = str | Iterable[Message | Mapping[str, Any] | _SdkModel]

DEFAULT_USER = "default"
TIMEOUT_SECONDS = 120.0
CONTEXT_SECONDS = 2.0

logger = logging.getLogger("lintai")


class _Transport(Protocol):
    def call(self, operation: str, body: bytes, timeout: float) -> Any: ...

    def close(self) -> None: ...


class SyncMemory:
    """Memory for many users, in a folder or on a server. Threads may share one instance."""

    def __init__(self, _transport: _Transport, _timeout: float, /) -> None:
        """Use `open`."""
        self._transport = _transport
        self._timeout = _timeout

    @classmethod
    def open(
        cls,
        path: str | os.PathLike[str],
        *,
        token: str | None = None,
        redact: bool = True,
        timeout: float = TIMEOUT_SECONDS,
    ) -> Self:
        """Opens the store in a folder, creating it if needed, or connects to a server by URL."""
        if sys.platform == "win32":
            raise LintaiError(WINDOWS_REFUSAL)
        if not os.fspath(path):
            raise LintaiError("The path is empty. Name a folder, or a server's URL.")
        if not (isinstance(path, str) and "://" in path):
            from lintai.library.embedded_backend import Embedded

            return cls(Embedded(path, redact), timeout)
        if not path.lower().startswith(("http://", "https://")):
            raise LintaiError("A server's URL starts with http:// or https://.")
        if not redact:
            raise LintaiError("redact=False needs a folder. For a server, use its --no-redact.")
        from lintai.library.http_backend import Remote

        return cls(Remote(path, token), timeout)

    def add(
        self,
        messages: Messages,
        *,
        user_id: str = DEFAULT_USER,
        session_id: str | None = None,
        request_id: str | None = None,
        run_id: str | None = None,
        agent_id: str | None = None,
        metadata: Mapping[str, Any] | None = None,
    ) -> AddResult:
        """Stores messages durably. A string is one message of the user's.

        Repeating a `request_id` adds nothing. Without a `session_id`, which mem0 calls `run_id`,
        the messages are a conversation by themselves.
        """
        if isinstance(messages, Message | Mapping) or hasattr(messages, "model_dump"):
            raise Refused("messages: Expected a list. Put the message in one.", "messages")
        request_id = uuid.uuid4().hex if request_id is None else request_id
        added: AddResult = self._call(
            "add",
            user_id=user_id,
            request_id=request_id,
            session_id=session_id,
            run_id=run_id,
            agent_id=agent_id,
            metadata=metadata,
            messages=[Message("user", messages)] if isinstance(messages, str) else [*messages],
        )
        return added

    def search(
        self,
        query: str,
        *,
        user_id: str = DEFAULT_USER,
        top_k: int = 10,
        max_chars: int | None = None,
        source_prefix: str = "",
        **narrowing: Unpack[Narrowing],
    ) -> builtins.list[SearchResult]:
        """Returns the best matches first. `max_chars` limits their total `content`."""
        bounds = {"top_k": top_k, "max_chars": max_chars, "source_prefix": source_prefix}
        return [*self._call("search", user_id=user_id, query=query, **bounds, **narrowing).data]

    def context(
        self,
        query: str,
        *,
        user_id: str = DEFAULT_USER,
        top_k: int = 10,
        max_chars: int = CONTEXT_CHARS,
        timeout: float = CONTEXT_SECONDS,
        source_prefix: str = "",
        **narrowing: Unpack[Narrowing],
    ) -> str:
        """Returns pins, matches and the user's profile as text for a prompt.

        On failure it logs a warning and returns "", so that the turn continues without memory.
        """
        bounds = {"top_k": top_k, "max_chars": max_chars, "source_prefix": source_prefix}
        try:
            body = _encoded({"user_id": user_id, "query": query, **bounds, **narrowing})
            return str(self._transport.call("context", body, timeout).context)
        except Exception as error:
            logger.warning("Going on without memory: %s", error)
            return ""

    def upsert(self, document: SourceDocument, *, user_id: str = DEFAULT_USER) -> None:
        """Stores a document under its `doc_id`, in place of any that has that id."""
        self._call("upsert", user_id=user_id, document=document)

    def get(self, doc_id: str, *, user_id: str = DEFAULT_USER) -> SourceDocument | None:
        """Returns a whole message or document, or None if it is unknown, forgotten or expired."""
        found: SourceDocument | None = self._call("get", user_id=user_id, doc_id=doc_id).data
        return found

    def list(
        self,
        *,
        user_id: str = DEFAULT_USER,
        source_prefix: str = "",
        limit: int = 100,
        offset: int = 0,
        order: Literal["newest", "oldest"] = "newest",
        **narrowing: Unpack[Narrowing],
    ) -> builtins.list[SourceDocument]:
        """Returns a user's memories, newest first by default, including superseded ones."""
        page = {"source_prefix": source_prefix, "limit": limit, "offset": offset, "order": order}
        return [*self._call("list", user_id=user_id, **page, **narrowing).data]

    def supersede(self, old_id: str, replacement_id: str, *, user_id: str = DEFAULT_USER) -> None:
        """Makes searches return the replacement in place of the old memory."""
        self._call("supersede", user_id=user_id, old_id=old_id, replacement_id=replacement_id)

    def history(self, doc_id: str, *, user_id: str = DEFAULT_USER) -> builtins.list[HistoryEntry]:
        """Returns the changes to a memory, oldest first, or [] if `get` finds nothing."""
        return [*self._call("history", user_id=user_id, doc_id=doc_id).data]

    def pin(self, doc_id: str, *, user_id: str = DEFAULT_USER) -> None:
        """Puts a memory at the top of every context whose filters it passes."""
        self._call("pin", user_id=user_id, doc_id=doc_id)

    def unpin(self, doc_id: str, *, user_id: str = DEFAULT_USER) -> None:
        """Removes a memory's pin."""
        self._call("unpin", user_id=user_id, doc_id=doc_id)

    def forget(
        self, doc_id: str, *, user_id: str = DEFAULT_USER, **narrowing: Unpack[Narrowing]
    ) -> bool:
        """Erases a memory if it passes the filters. Returns whether anything was erased."""
        return bool(self._call("delete", user_id=user_id, doc_id=doc_id, **narrowing).affected)

    def forget_user(self, user_id: str, **narrowing: Unpack[Narrowing]) -> int:
        """Erases all of a user's memories, or those that pass the filters. Returns how many.

        A filter that is None or empty is refused, since it would not limit the deletion.
        """
        return int(self._call("delete-user", user_id=user_id, **narrowing).affected)

    def expire(self, *, user_id: str = DEFAULT_USER, **narrowing: Unpack[Narrowing]) -> int:
        """Erases expired memories, which until then are only hidden. Returns how many."""
        return int(self._call("expire", user_id=user_id, **narrowing).affected)

    def close(self) -> None:
        """Closes the memory. An embedded store first removes erased text from its files."""
        self._transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

    def _call(self, operation: str, /, **fields: object) -> Any:
        return self._transport.call(operation, _encoded(fields), self._timeout)


def _encoded(fields: Mapping[str, object]) -> bytes:
    try:
        text = json.dumps(fields, ensure_ascii=False, separators=(",", ":"), default=_plain)
    except (TypeError, ValueError, RecursionError) as error:
        raise Refused(f"The arguments are not JSON: {error}.") from None
    return text.encode(errors="backslashreplace")  # A lone surrogate becomes its JSON escape.


def _plain(value: object) -> object:
    if isinstance(value, Message | SourceDocument):
        fields = ((field.name, getattr(value, field.name)) for field in dataclasses.fields(value))
        return {name: given for name, given in fields if given is not None}
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, Mapping):
        return dict(value)
    if dump := getattr(value, "model_dump", None):
        return dump(mode="json", exclude_none=True)
    raise TypeError(f"a {type(value).__name__} cannot be stored")
