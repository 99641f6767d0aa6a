"""Requests and answers. They are the API's JSON, its OpenAPI schemas and the library's types."""

from dataclasses import KW_ONLY, dataclass, field
from datetime import datetime
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

# Lint-AI's limits, or above them, so that its clients fit.
MAX_BODY_BYTES = 16 << 20
MAX_CONTENT_CHARS = 1 << 20
MAX_ID_CHARS = 256
MAX_TOP_K = 100
# A 5 MB conversation of one-line messages has about 40,000.
MAX_MESSAGES = 100_000
MAX_NESTING = 32
MAX_LABEL_CHARS = 2000
MAX_LABELS = 1000
MAX_METADATA_BYTES = 1 << 20
MAX_PAGE = 1000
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


@dataclass(frozen=True, slots=True)
class Message:
    """One message of a conversation. `timestamp` is Unix milliseconds or a time with a zone."""

    role: Literal["user", "assistant"]
    content: Text
    _: KW_ONLY
    name: Annotated[str, Meta(max_length=MAX_ID_CHARS)] | None = None
    timestamp: Time | None = None
    expires_at_ms: Ms | None = None
    supersedes_id: Id | None = None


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


@dataclass(frozen=True, slots=True, kw_only=True)
class SearchResult:
    """`changed_by` names the memory that a caller put in this one's place, if any."""

    id: str
    content: str
    score: float
    created_at: Annotated[datetime, Meta(tz=True)]
    session_id: str | None
    role: str | None
    name: str | None
    source: str
    metadata: dict[str, Any]
    changed_by: tuple[str, ...]
    truncated: bool


@dataclass(frozen=True, slots=True, kw_only=True)
class AddResult:
    """`ids` has one id for each message, and `redactions` counts the secrets that were hidden."""

    success: bool
    request_id: str
    user_id: str
    session_id: str
    ids: tuple[str, ...]
    redactions: int


class UserRequest(Struct, frozen=True):
    user_id: Id


class AddRequest(UserRequest, frozen=True):
    request_id: Id
    session_id: Id
    messages: Annotated[list[Message], Meta(min_length=1, max_length=MAX_MESSAGES)]


class UpsertRequest(UserRequest, frozen=True):
    document: SourceDocument


class SearchRequest(UserRequest, frozen=True):
    query: Annotated[str, Meta(max_length=MAX_CONTENT_CHARS)]
    top_k: Annotated[int, Meta(ge=1, description=f"More than {MAX_TOP_K} counts as that.")] = 10
    max_chars: Annotated[int, Meta(ge=1, description="Of all `content` together.")] | None = None
    source_prefix: Label = ""


class ListRequest(UserRequest, frozen=True):
    source_prefix: Label = ""
    limit: Annotated[int, Meta(ge=1, le=MAX_PAGE)] = 100
    offset: Annotated[int, Meta(ge=0, le=1 << 31)] = 0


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
    refusals: tuple[int, ...] = ()  # The statuses that only it gives.


OPERATIONS = {
    "add": Operation(AddRequest, AddResult, "Store messages of a conversation", (409,)),
    "search": Operation(SearchRequest, Results, "Rank the user's memories"),
    "upsert": Operation(UpsertRequest, Upserted, "Store a document, or replace it"),
    "get": Operation(DocumentRequest, Found, "Read one memory"),
    "list": Operation(ListRequest, Documents, "List the user's memories, newest first"),
    "supersede": Operation(SupersedeRequest, Changed, "Put one memory in another's place", (404,)),
    "delete": Operation(DocumentRequest, Changed, "Erase one memory"),
    "expire": Operation(UserRequest, Changed, "Erase the user's expired memories"),
    "delete-user": Operation(UserRequest, Changed, "Erase all that the user stored"),
}
