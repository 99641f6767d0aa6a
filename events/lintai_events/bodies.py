"""The event types. A body's class name and field names are part of the stored format."""

from typing import Any, Literal, get_args

from lintai_events.erasure import Erasure
from lintai_events.recorded import Recording
from lintai_events.value import Value

Role = Literal["user", "assistant"]
# Where a part of a request comes from. Only `typed` and `chosen` count as said by the user.
Origin = Literal[
    "typed",  # A prompt, a message during the turn, an answer, or words with an approval.
    "question",  # The agent's question, which the next part answers.
    "chosen",  # An option that the agent wrote and the user picked.
    "pasted",
    "plan",
    "agent",  # Another agent's message, or a subagent's task.
    "notification",
    "scheduled",
    "script",
]
# How a rule was accepted: the user ran a command or typed a clear rule, or the agent quoted the
# user correctly.
Acceptance = Literal["command", "typed", "quote"]


class Stamp(Value, frozen=True, kw_only=True):
    """The state of the checkout when something was captured."""

    branch: str = ""
    revision: str = ""
    files: dict[str, str] = {}  # Path to content hash; msgspec copies the default.


class Failure(Value, frozen=True, kw_only=True):
    """The one-line signature of a failed command."""

    command: str
    error: str
    resolved: bool = False  # The command, or a corrected form of it, succeeded later in the turn.
    passed_as: str = ""  # The corrected command, if it differs.


class RequestPart(Value, frozen=True, array_like=True, kw_only=False):
    """A span of a turn's request."""

    origin: Origin
    start: int
    end: int


class Commit(Value, frozen=True, kw_only=True):
    id: str
    subject: str = ""


class PullRequest(Value, frozen=True, kw_only=True):
    number: int
    action: Literal["opened", "merged"]
    title: str = ""


# Increase this when capture keeps more of a turn. An import then replaces the older revisions.
CAPTURE_VERSION = 1


class TurnCaptured(Value, frozen=True, kw_only=True):
    """One revision of a turn. The envelope's subject is the turn's document id."""

    at: int  # When the turn began, in Unix milliseconds.
    request: str = ""
    request_parts: tuple[RequestPart, ...] = ()  # Empty if an earlier release stored the turn.
    result: str = ""
    answer_at: int = 0  # Where in `result` the final answer begins.
    finished: bool = True
    extent: int = 0  # Grows as the turn goes on; the revision with the greatest one wins.
    capture_version: int = 0
    paths: tuple[str, ...] = ()
    failures: tuple[Failure, ...] = ()
    commits: tuple[Commit, ...] = ()
    pull_requests: tuple[PullRequest, ...] = ()
    tickets: tuple[str, ...] = ()  # Such as "ENT-221" and "#87".
    commands: tuple[str, ...] = ()  # The build, test and lint commands that worked.
    stamp: Stamp = Stamp()
    subagent: str = ""  # The kind of subagent whose task this was.
    follows: str = ""  # Digest of the message before; two turns share it after a rewind.
    replaces: str = ""  # After a rewind, the first turn that was taken back, if the client says.
    author: str = ""  # In a shared log, whose turn it was.


class Naming(Value, frozen=True, kw_only=True):
    """A caller's own labels for a document. The envelope has keyed hashes of `id` and `session`."""

    id: str = ""
    session: str = ""
    concept: str = ""
    author: str = ""
    headings: tuple[str, ...] = ()
    filters: dict[str, str] = {}
    agent: str = ""
    # Keyed hashes. They distinguish two names even if redaction has made them look the same.
    agent_key: str = ""
    session_key: str = ""  # Set if a revision may have another session than the first one.


class DocumentAdded(Value, frozen=True, kw_only=True):
    """Text that somebody asked to have remembered. The subject is its document id."""

    at: int
    content: str
    concept: Literal["note", "decision", "edit", "message", "plan"] = "note"
    title: str = ""
    source: str = ""
    role: Role = "user"
    speaker: str = ""
    paths: tuple[str, ...] = ()
    stamp: Stamp = Stamp()
    metadata: dict[str, Any] = {}
    copy_of: str = ""  # The turn or note that it comes from, and is erased with.
    naming: Naming | None = None
    expires: int | None = None  # The time from which reads no longer return it.
    revision: int = 0  # Among the events of one subject, the greatest revision wins.
    author: str = ""  # In a shared log, who added it.


class RequestAccepted(Value, frozen=True):
    """Its id is a digest of a request, which distinguishes a retry from a reused request id."""


class ScratchpadWritten(Value, frozen=True, kw_only=True):
    """A working note, kept out of recall. Each write has a subject of its own."""

    namespace: str
    key: str
    value: Any  # Any JSON value.


class ScratchpadRead(Value, frozen=True):
    """The subject, a scratchpad write, was read again."""


class ScratchpadClosed(Value, frozen=True, kw_only=True):
    """The subject, a scratchpad write, was promoted to a document, or else archived or replaced."""

    promoted: bool


class Pinned(Value, frozen=True):
    """The subject stays current, even if later turns seem to contradict it."""


class Unpinned(Value, frozen=True):
    pass


# The value of `Superseded.by` if nothing replaces the subject. No document has this id.
RETIRED = "retired"


class Superseded(Value, frozen=True, kw_only=True):
    """The subject is outdated, and the document `by` replaces it."""

    by: str


class RuleStated(Value, frozen=True, kw_only=True):
    """A standing instruction. The subject is its id. It has no effect until it is accepted."""

    at: int
    text: str
    quote: str = ""  # The original words, if `text` paraphrases them.
    copy_of: str = ""  # The turn that it comes from, and is erased with.
    author: str = ""  # In a shared log, whose rule it is.


class RuleAccepted(Value, frozen=True, kw_only=True):
    """The subject, a rule, is active on this node. This event is never exported or shared."""

    by: Acceptance
    text_digest: str  # Prevents another log from swapping the text of an accepted rule.


class RuleRemoved(Value, frozen=True):
    """The subject, a rule or a suggestion, is not wanted."""


class TurnSkipped(Value, frozen=True):
    """The subject was made while memory was off, and may never be captured."""


class TranscriptRead(Value, frozen=True, kw_only=True):
    """How far a client's transcript has been captured."""

    path: str
    resume: int = 0  # Offset of the last turn, which may still grow.
    end: int = 0  # Offset up to which the file was read.
    present: tuple[str, ...] = ()  # Other sessions' documents that are in this conversation.
    secrets_at: tuple[int, ...] = ()  # Offsets of the turns that revealed a secret.


class Considered(Value, frozen=True, kw_only=True):
    """A memory that a hook injected or held back, without any of its text."""

    id: str
    reason: str
    score: float = 0.0
    parts: dict[str, float] = {}
    confidence: float | None = None  # The relevance gate's confidence, if the gate was used.
    lines: tuple[int, ...] = ()  # Release 0.1.0 stored here what `LinesInjected` now holds.


class Piece(Value, frozen=True, array_like=True, kw_only=False):
    """A span of what a hook printed. Without a memory or a rule, it is lintai's own words."""

    text: str
    memory: str = ""  # The id of the memory that the text comes from.
    rule: str = ""


class HookRan(Value, frozen=True, kw_only=True):
    hook: str
    ms: int = 0
    turn: str = ""  # Digest of the client's id for the turn.
    agent: str = ""  # Set inside a subagent, which has a context of its own.
    reset: bool = False  # The conversation's context was emptied just before.
    shown: tuple[Considered, ...] = ()
    held: tuple[Considered, ...] = ()
    rules: tuple[str, ...] = ()  # The ids of the rules that the hook injected.
    phase: str = ""  # Why it recalled, such as "prompt". Empty if it did not, and in older events.
    prompt_hint: str = ""  # One byte of a digest of the prompt's start, in hex.
    printed: tuple[Piece, ...] = ()  # Only lintai's own words are stored with their text.


class LinesInjected(Value, frozen=True, kw_only=True):
    """Which lines of the subject the `HookRan` just before this event injected.

    A checksum can confirm a guess of its line, so these are erased with their memory.
    """

    place: int  # The subject's index in that event's `shown`.
    agent: str = ""
    checksums: tuple[int, ...]


class TextInjected(Value, frozen=True, kw_only=True):
    """The words that the `HookRan` before this event printed of one memory."""

    copy_of: str  # The memory, or the event of one of its revisions. It is erased with that.
    pieces: dict[int, str] = {}  # The texts, by their index in that event's `printed`.


class MemoryEnabled(Value, frozen=True, kw_only=True):
    # The events of release 0.1.0 lack this field, and they did start recording.
    starts_recording: bool = True


class MemoryDisabled(Value, frozen=True):
    # True if memory is off because the client is not installed here, so that `install` turns it on.
    # If the user paused memory, `install` leaves it off.
    until_install: bool = False


Body = (
    TurnCaptured
    | DocumentAdded
    | RequestAccepted
    | ScratchpadWritten
    | ScratchpadRead
    | ScratchpadClosed
    | Erasure
    | Pinned
    | Unpinned
    | Superseded
    | RuleStated
    | RuleAccepted
    | RuleRemoved
    | TurnSkipped
    | TranscriptRead
    | HookRan
    | LinesInjected
    | TextInjected
    | MemoryEnabled
    | MemoryDisabled
    | Recording
)
BODY_TYPES: dict[str, type[Body]] = {body.__name__: body for body in get_args(Body)}
BODY_VERSION = 1
