"""`Memory`, the library's asynchronous interface."""

import builtins
import os
from collections.abc import Callable, Generator, Mapping
from functools import partial
from typing import Any, Literal, Self, TypeVar, Unpack

from anyio import CancelScope, to_thread

from lintai.library.synchronous import (
    CONTEXT_SECONDS,
    DEFAULT_USER,
    TIMEOUT_SECONDS,
    Messages,
    Narrowing,
    SyncMemory,
)
from lintai.tenants.schemas import (
    CONTEXT_CHARS,
    AddResult,
    HistoryEntry,
    SearchResult,
    SourceDocument,
)

T = TypeVar("T")


class Memory:
    """`SyncMemory` for asyncio and trio. A cancelled write may still take effect."""

    def __init__(self, _sync: SyncMemory, /) -> None:
        """Use `open`."""
        self._sync = _sync

    @classmethod
    def open(
        cls,
        path: str | os.PathLike[str],
        *,
        token: str | None = None,
        redact: bool = True,
        timeout: float = TIMEOUT_SECONDS,
    ) -> Self:
        """Opens a folder or a server's URL.

        Use the result directly, with `await` or `async with`.
        """
        return cls(SyncMemory.open(path, token=token, redact=redact, timeout=timeout))

    async def add(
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
        """Stores messages durably. Repeating a `request_id` adds nothing."""
        ids = {"user_id": user_id, "session_id": session_id, "request_id": request_id}
        labels = {"run_id": run_id, "agent_id": agent_id, "metadata": metadata}
        return await _run(self._sync.add, messages, **ids, **labels)

    async def search(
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
        return await _run(self._sync.search, query, user_id=user_id, **bounds, **narrowing)

    async def context(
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
        """Returns pins, matches and the user's profile as text for a prompt, or "" on failure."""
        bounds = {"top_k": top_k, "max_chars": max_chars, "source_prefix": source_prefix}
        return await _run(
            self._sync.context, query, user_id=user_id, timeout=timeout, **bounds, **narrowing
        )

    async def upsert(self, document: SourceDocument, *, user_id: str = DEFAULT_USER) -> None:
        """Stores a document under its `doc_id`, in place of any that has that id."""
        await _run(self._sync.upsert, document, user_id=user_id)

    async def get(self, doc_id: str, *, user_id: str = DEFAULT_USER) -> SourceDocument | None:
        """Returns a whole message or document, or None if it is unknown, forgotten or expired."""
        return await _run(self._sync.get, doc_id, user_id=user_id)

    async def list(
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
        return await _run(self._sync.list, user_id=user_id, **page, **narrowing)

    async def supersede(
        self, old_id: str, replacement_id: str, *, user_id: str = DEFAULT_USER
    ) -> None:
        """Makes searches return the replacement in place of the old memory."""
        await _run(self._sync.supersede, old_id, replacement_id, user_id=user_id)

    async def history(
        self, doc_id: str, *, user_id: str = DEFAULT_USER
    ) -> builtins.list[HistoryEntry]:
        """Returns the changes to a memory, oldest first, or [] if `get` finds nothing."""
        return await _run(self._sync.history, doc_id, user_id=user_id)

    async def pin(self, doc_id: str, *, user_id: str = DEFAULT_USER) -> None:
        """Puts a memory at the top of every context whose filters it passes."""
        await _run(self._sync.pin, doc_id, user_id=user_id)

    async def unpin(self, doc_id: str, *, user_id: str = DEFAULT_USER) -> None:
        """Removes a memory's pin."""
        await _run(self._sync.unpin, doc_id, user_id=user_id)

    async def forget(
        self, doc_id: str, *, user_id: str = DEFAULT_USER, **narrowing: Unpack[Narrowing]
    ) -> bool:
        """Erases a memory if it passes the filters. Returns whether anything was erased."""
        return await _run(self._sync.forget, doc_id, user_id=user_id, **narrowing)

    async def forget_user(self, user_id: str, **narrowing: Unpack[Narrowing]) -> int:
        """Erases all of a user's memories, or those that pass the filters. Returns how many."""
        return await _run(self._sync.forget_user, user_id, **narrowing)

    async def expire(self, *, user_id: str = DEFAULT_USER, **narrowing: Unpack[Narrowing]) -> int:
        """Erases expired memories, which until then are only hidden. Returns how many."""
        return await _run(self._sync.expire, user_id=user_id, **narrowing)

    async def close(self) -> None:
        """Closes the memory. An embedded store first removes erased text from its files."""
        with CancelScope(shield=True):
            await to_thread.run_sync(self._sync.close)

    def __await__(self) -> Generator[Any, None, Self]:
        return self.__aenter__().__await__()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_error: object) -> None:
        await self.close()


async def _run(method: Callable[..., T], /, *arguments: object, **options: object) -> T:
    return await to_thread.run_sync(partial(method, *arguments, **options), abandon_on_cancel=True)
