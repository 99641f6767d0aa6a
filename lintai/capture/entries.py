"""The entries that every client's transcript is translated into."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO, Literal

from msgspec import Struct

from lintai_events.bodies import Origin
from lintai_events.recorded import Tokens


class Prompt(Struct, frozen=True):
    """The entry that begins a turn. `text` is empty when nobody typed what the model answers."""

    id: str  # The client's own id for the message; forks keep it.
    text: str
    turn_id: str = ""  # The id that hook payloads use.
    follows: str = ""  # The id of the previous message. Prompts that share it are alternatives.
    replaces: str = ""  # After a rewind, the id of the first prompt that was taken back.
    session: str = ""
    branch: str = ""
    cwd: str = ""
    # The id of a tool call that this prompt reports on. If that call is in the open turn, the turn
    # continues and no new one begins.
    reports_on: str = ""
    client_version: str = ""
    attachments: int = 0  # The number of images and the like, which are never stored.
    origin: Origin = "typed"  # Who sent `text`. Typed text is later searched for pastes.


class Interjection(Struct, frozen=True):
    """Something that the user typed while the turn ran."""

    text: str


class RequestText(Struct, frozen=True):
    """A part of the request whose origin the client states, such as an answer or a plan."""

    origin: Origin
    text: str


class Prose(Struct, frozen=True):
    """A block of text that the model wrote. `may_be_last` says that it may be the final answer."""

    text: str
    may_be_last: bool = True


class ToolCall(Struct, frozen=True):
    id: str
    kind: Literal["read", "edit", "command", "search", "delegate", "other"] = "other"
    target: str = ""  # A path, a command line or a subagent's task.
    name: str = ""
    input: Mapping[str, Any] = {}
    own: bool = False  # Whether the tool belongs to lintai's MCP server.


class ToolResult(Struct, frozen=True):
    id: str
    state: Literal["done", "failed", "refused"] = "done"
    output: str = ""
    whole_bytes: int = 0  # The original size, if `output` was truncated to its two ends.


class Later(Struct, frozen=True):
    """Gives the row's remaining entries a later time, for a row with a call and its result."""

    at: int


class Switched(Struct, frozen=True):
    """The agent now works on another branch, perhaps in another worktree."""

    branch: str


class Usage(Struct, frozen=True):
    """The tokens of one model call, never a running total. The last entry for an id counts."""

    id: str  # The client's id for that call.
    model: str
    tokens: Tokens


class Interrupted(Struct, frozen=True):
    """The turn was stopped by the user or by an error."""

    error: str = ""  # Empty if the user stopped it.


class Injected(Struct, frozen=True):
    """Text that a hook added to the conversation."""

    text: str


class Compacted(Struct, frozen=True):
    """The client replaced the conversation so far with a summary."""


Entry = (
    Prompt
    | Interjection
    | RequestText
    | Prose
    | ToolCall
    | ToolResult
    | Later
    | Switched
    | Usage
    | Interrupted
    | Injected
    | Compacted
)
# Takes a parsed row and whether the file is a subagent's. Returns the row's time (or 0) and its
# entries.
RowTranslate = Callable[[Mapping[str, Any], bool], tuple[int, Iterable[Entry]]]
# Each row comes with the offset at which to read it again.
Rows = Iterator[tuple[int, Mapping[str, Any]]]


def _no_homes(_transcript: Path) -> list[str]:
    return []


class PerFile(Struct, frozen=True):
    """Describes a transcript format whose rows depend on earlier rows.

    It is pickled for an import's worker processes, so none of its functions may be a lambda.
    """

    # Makes the translator for one read, given the file and the offset at which reading starts.
    begin: Callable[[BinaryIO, int], RowTranslate]
    # In some formats later rows replace or cancel earlier ones. This yields the rows that remain.
    sift: Callable[[Rows], Rows] = iter
    # Whether a file may also be one indented JSON document, which is then its only row.
    documents: bool = False
    # Lists the folders that a transcript's conversation has run in, if the client can move it.
    homes: Callable[[Path], list[str]] = _no_homes


Translate = RowTranslate | PerFile


def with_results_at(at: int, entries: Iterable[Entry]) -> list[Entry]:
    """Dates the tool results `at`, for a row whose own time is when its calls began."""
    given = list(entries)
    results = [entry for entry in given if type(entry) is ToolResult]
    others = [entry for entry in given if type(entry) is not ToolResult]
    return [*others, Later(at), *results] if results else others
