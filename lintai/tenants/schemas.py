"""Requests and answers. They are the API's JSON, its OpenAPI schemas and the library's types."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from datetime import datetime
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

# These limits are at least Lint-AI's, so that its clients keep working.
MAX_BODY_BYTES = 16 << 20
MAX_CONTENT_CHARS = 1 << 20
MAX_ID_CHARS = 256
MAX_TOP_K = 100
# A 5 MB conversation of one-line messages has about 40,000.
MAX_MESSAGES = 100_000
MAX_NESTING = 32
# A parsed value takes up to 250 bytes, however short its JSON is. Metadata is in memory 3 times.
MAX_VALUES, MAX_METADATA_VALUES = 700_000, 200_000
MAX_LABEL_CHARS = 2000
MAX_LABELS = 1000
MAX_METADATA_BYTES = 1 << 20
MAX_PAGE = 1000
CONTEXT_CHARS = 2000
# The years 1 to 9999, which is all that RFC 3339 can write.
MIN_MS, MAX_MS = -62_135_596_800_000, 253_402_300_799_999

# A lone surrogate becomes U+FFFD, so two different ids with one would be the same user.
ID_PATTERN = r"^[^\u0000\ufffd]*$"
NOT_BLANK = r"\S"
Id = Annotated[str, Meta(min_length=1, max_length=MAX_ID_CHARS, pattern=ID_PATTERN)]
Label = Annotated[str, Meta(max_length=MAX_LABEL_CHARS)]
Labels = Annotated[tuple[Label, ...], Meta(max_length=MAX_LABELS)]
Text = Annotated[str, Meta(max_length=MAX_CONTENT_CHARS, pattern=NOT_BLANK)]
Ms = Annotated[int, Meta(ge=MIN_MS, le=MAX_MS, description="Unix milliseconds.")]
Time = Annotated[float, Meta(ge=MIN_MS, le=MAX_MS)] | Annotated[datetime, Meta(tz=True)]
Query = Annotated[str, Meta(max_length=MAX_CONTENT_CHARS)]
TopK = Annotated[int, Meta(ge=1, description=f"Larger values are capped at {MAX_TOP_K}.")]
ZonedTime = Annotated[datetime, Meta(tz=True)]


def milliseconds(time: float | datetime) -> int:
    return round(time.timestamp() * 1_000_000) // 1000 if isinstance(time, datetime) else int(time)


@dataclass(frozen=True, slots=True)
class Message:
    """One message of a conversation. Only the user's and the assistant's text is stored."""

    role: Literal["user", "assistant", "system", "developer", "tool", "function"]
    content: str | Sequence[str | Mapping[str, Any]] | None = None
    _: KW_ONLY
    name: Annotated[str, Meta(max_length=MAX_ID_CHARS)] | None = None
    timestamp: Time | None = None
    expires_at_ms: Ms | None = None
    supersedes_id: Id | None = None
    agent_id: Id | None = None
    metadata: dict[str, Any] | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class SourceDocument:
    """A memory under an id. Only `content` is searched; `superseded_by` is set by reads."""

    doc_id: Id
    content: Text
    source: Label = ""
    concept: Label = "note"
    group_id: Id | None = None
    headings: Labels = ()
    links: Labels = ()
    timestamp: Time | None = None
    author_agent: Label | None = None
    filters: Annotated[dict[str, Label], Meta(max_length=MAX_LABELS)] = field(default_factory=dict)
    metadata: dict[str, Any] = field(default_factory=dict)
    expires_at_ms: Ms | None = None
    superseded_by: str | None = None
    agent_id: Id | None = None
    pinned: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class SearchResult:
    """One search result. `changed_by` names the memory that superseded it, if any."""

    id: str
    content: str
    score: float
    created_at: ZonedTime
    session_id: str | None
    role: str | None
    name: str | None
    source: str
    metadata: dict[str, Any]
    changed_by: tuple[str, ...]
    truncated: bool
    agent_id: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class AddResult:
    """`ids` has an entry for each message, which is null if the message was skipped.

    `skipped` counts the skipped messages, `skipped_parts` the parts left out of the other messages,
    and `redactions` the secrets that were masked.
    """

    success: bool
    request_id: str
    user_id: str
    session_id: str
    ids: tuple[str | None, ...]
    redactions: int
    skipped: int = 0
    skipped_parts: int = 0


@dataclass(frozen=True, slots=True)
class HistoryEntry:
    """One thing that happened to a memory, and when it was stored."""

    event: Literal["added", "revised", "superseded", "restored", "pinned", "unpinned"]
    at: ZonedTime
    content: str | None = None
    metadata: dict[str, Any] | None = None
    superseded_by: str | None = None


class UserRequest(Struct, frozen=True):
    user_id: Id


class Narrowed(UserRequest, frozen=True, kw_only=True):
    """A request with filters. A memory must pass every filter that is given."""

    session_id: Id | None = None
    run_id: Annotated[Id, Meta(description="Another name for `session_id`.")] | None = None
    agent_id: Id | None = None
    since: Time | None = None
    until: Time | None = None
    filters: Annotated[dict[str, Any], Meta(description="Conditions on metadata.")] | None = None
    source_prefix: Label = ""

    @property
    def needs_fields(self) -> bool:
        """Whether the request has any filter other than `source_prefix`."""
        has_range = self.since is not None or self.until is not None
        return has_range or bool(self.session_id or self.run_id or self.agent_id or self.filters)


class AddRequest(UserRequest, frozen=True):
    request_id: Id
    messages: Annotated[list[Message], Meta(min_length=1, max_length=MAX_MESSAGES)]
    session_id: Id | None = None
    run_id: Annotated[Id, Meta(description="Another name for `session_id`.")] | None = None
    agent_id: Id | None = None
    metadata: dict[str, Any] | None = None

    @property
    def session(self) -> str:
        return self.session_id or self.run_id or self.request_id


class UpsertRequest(UserRequest, frozen=True):
    document: SourceDocument


class SearchRequest(Narrowed, frozen=True):
    query: Query
    top_k: TopK = 10
    max_chars: Annotated[int, Meta(ge=1, description="Limits the total `content`.")] | None = None


class ContextRequest(Narrowed, frozen=True):
    query: Query
    top_k: TopK = 10
    max_chars: Annotated[int, Meta(ge=0, description="Limits the whole text.")] = CONTEXT_CHARS


class ListRequest(Narrowed, frozen=True):
    limit: Annotated[int, Meta(ge=1, le=MAX_PAGE)] = 100
    offset: Annotated[int, Meta(ge=0, le=1 << 31)] = 0
    order: Literal["newest", "oldest"] = "newest"


class EraseRequest(Narrowed, frozen=True):
    """A filter that is null or empty is refused, since it would not limit the deletion."""


class DeleteRequest(EraseRequest, frozen=True):
    """A deletion needs `doc_id`, a filter, or both."""

    doc_id: Id | None = None


class DocumentRequest(UserRequest, frozen=True):
    doc_id: Id


class SupersedeRequest(UserRequest, frozen=True):
    old_id: Id
    replacement_id: Id


class Results(Struct, frozen=True):
    data: list[SearchResult]


class Documents(Struct, frozen=True):
    data: list[SourceDocument]


class Found(Struct, frozen=True):
    data: SourceDocument | None


class History(Struct, frozen=True):
    data: list[HistoryEntry]


class Context(Struct, frozen=True):
    """`context` is text for a prompt, and `ids` names the memory behind each of its rows."""

    context: str
    ids: list[str]


class Upserted(Struct, frozen=True):
    success: bool
    redactions: int


class Changed(Struct, frozen=True):
    """`affected` is 0 if there was nothing left to do."""

    success: bool
    affected: int


class Problem(Struct, frozen=True):
    """`field` is the path of the field at fault, such as `messages[2].role`."""

    detail: str
    field: str | None = None


class Operation(Struct, frozen=True):
    request: type[UserRequest]
    answer: type[Any]
    summary: str
    refusals: tuple[int, ...] = ()  # The error statuses that are specific to this operation.


OPERATIONS = {
    "add": Operation(AddRequest, AddResult, "Store messages of a conversation", (409,)),
    "search": Operation(SearchRequest, Results, "Rank the user's memories"),
    "context": Operation(ContextRequest, Context, "Write matches and a profile for a prompt"),
    "upsert": Operation(UpsertRequest, Upserted, "Store a document, or replace it"),
    "get": Operation(DocumentRequest, Found, "Read one memory"),
    "list": Operation(ListRequest, Documents, "List the user's memories, newest first"),
    "history": Operation(DocumentRequest, History, "List what happened to one memory"),
    "supersede": Operation(SupersedeRequest, Changed, "Replace one memory with another", (404,)),
    "pin": Operation(DocumentRequest, Changed, "Put a memory in every context", (404,)),
    "unpin": Operation(DocumentRequest, Changed, "Undo a pin", (404,)),
    "delete": Operation(DeleteRequest, Changed, "Erase one memory, or all that match filters"),
    "expire": Operation(EraseRequest, Changed, "Erase the user's expired memories"),
    "delete-user": Operation(EraseRequest, Changed, "Erase a user's memories, or those that match"),
}

# Fields that are accepted and not used. Any other unknown field is refused.
IGNORED: dict[type[Any], tuple[str, ...]] = {
    # Lint-AI's clients send these. Lint-AI does not filter by any of them either.
    AddRequest: ("options",),
    SearchRequest: ("options", "reference_date", "scope"),
    SourceDocument: ("doc_length",),
    # OpenAI's and Anthropic's messages have these, as do those of compatible APIs.
    Message: (
        *("tool_calls", "tool_call_id", "function_call", "refusal", "audio", "annotations"),
        *("id", "type", "status", "phase", "parsed", "reasoning", "reasoning_content"),
        *("model", "stop_reason", "stop_sequence", "stop_details", "usage", "container"),
        *("context_management", "cache_control", "provider_specific_fields", "thinking_blocks"),
        "diagnostics",
    ),
}
# OpenAI's Responses API lists tool calls, their output and reasoning as items without a role.
ITEM_TYPES = r"^(reasoning|compaction|item_reference|[a-z_]+_(call|output|request|response|tools))$"
