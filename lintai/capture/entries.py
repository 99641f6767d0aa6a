"""What a transcript can say, in no client's terms."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO, Literal

from msgspec import Struct

from lintai_events.bodies import Origin
from lintai_events.recorded import Tokens


class Prompt(Struct, frozen=True):
    """Begins a turn. `text` is empty when the model answers something that nobody typed."""

    id: str  # The client's own id for the message; forks keep it.
    text: str
    turn_id: str = ""  # The id that hook payloads use.
    follows: str = ""  # The message before it. Prompts that share one are alternatives.
    replaces: str = ""  # After a rewind, the id of the first prompt that was taken back.
    session: str = ""
    branch: str = ""
    cwd: str = ""
    reports_on: str = ""  # A tool call of the open turn, which then simply goes on.
    client_version: str = ""
    attachments: int = 0  # Images and the like, which are never stored.
    origin: Origin = "typed"  # Who sent `text`. Typed text is later searched for pastes.


class Interjection(Struct, frozen=True):
    """Something that the user typed while the turn ran."""

    text: str


class RequestText(Struct, frozen=True):
    """A part of the request whose origin the client states, such as an answer or a plan."""

    origin: Origin
    text: str


class Prose(Struct, frozen=True):
    text: str
    may_be_last: bool = True


class ToolCall(Struct, frozen=True):
    id: str
    kind: Literal["read", "edit", "command", "search", "delegate", "other"] = "other"
    target: str = ""  # A path, a command line or a subagent's task.
    name: str = ""
    input: Mapping[str, Any] = {}
    own: bool = False  # A tool of our own MCP server.


class ToolResult(Struct, frozen=True):
    id: str
    state: Literal["done", "failed", "refused"] = "done"
    output: str = ""
    whole_bytes: int = 0  # Set where `output` has only its two ends.


class Later(Struct, frozen=True):
    """The rest of the row happened then, as in one that has both a call and its result."""

    at: int


class Switched(Struct, frozen=True):
    """The agent now works on another branch, perhaps in another worktree."""

    branch: str


class Usage(Struct, frozen=True):
    """What one call of the model took; never a running total. Of several, the last counts."""

    id: str  # The client's id for that call.
    model: str
    tokens: Tokens


class Interrupted(Struct, frozen=True):
    error: str = ""  # Empty if it was the user.


class Injected(Struct, frozen=True):
    text: str


class Compacted(Struct, frozen=True):
    pass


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
# One parsed row, and whether the file is a subagent's, to the row's time (or 0) and its entries.
RowTranslate = Callable[[Mapping[str, Any], bool], tuple[int, Iterable[Entry]]]
Rows = Iterator[tuple[int, Mapping[str, Any]]]  # Each with the offset to read it again from.


class PerFile(Struct, frozen=True):
    """For a format whose rows depend on earlier ones: makes a translator for one read."""

    begin: Callable[[BinaryIO, int], RowTranslate]  # From the file, and the offset read from.
    # For a change log, where later rows replace or void earlier ones: the rows that stand.
    sift: Callable[[Rows], Rows] = iter
    # Whether a file may also be one indented JSON document. That is then its only row.
    documents: bool = False
    # For a client whose conversations can move: the folders that a transcript's has been in.
    homes: Callable[[Path], list[str]] = lambda _transcript: []


Translate = RowTranslate | PerFile


def with_results_at(at: int, entries: Iterable[Entry]) -> list[Entry]:
    """For a row whose own time is when its calls began."""
    given = list(entries)
    results = [entry for entry in given if type(entry) is ToolResult]
    others = [entry for entry in given if type(entry) is not ToolResult]
    return [*others, Later(at), *results] if results else others
