"""What can happen. A class's name is the event type that is stored."""

from typing import Any, Literal, get_args

from lintai_events.erasure import Erasure
from lintai_events.recorded import Recording
from lintai_events.value import Value

Role = Literal["user", "assistant"]
# Where a part of a request comes from. Only `typed` and `chosen` are the user's own word.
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
# The user ran a command, typed an unmistakable rule, or was rightly quoted by the agent.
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


# Rises when capture keeps more of a turn, so that an import replaces what was stored before.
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
    """A caller's own names for a document. The envelope has keyed hashes of the first two."""

    id: str = ""
    session: str = ""
    concept: str = ""
    author: str = ""
    headings: tuple[str, ...] = ()
    filters: dict[str, str] = {}
    agent: str = ""
    # Keyed hashes. They tell two names apart even if redaction has made them look the same.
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
    expires: int | None = None  # From then on no read shows it.
    revision: int = 0  # Of those that share a subject, the greatest wins.
    author: str = ""  # In a shared log, who added it.


class RequestAccepted(Value, frozen=True):
    """Its id is a digest of a request's content, and so tells a retry from a reused request id."""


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
    """The subject holds, whatever later turns seem to say."""


class Unpinned(Value, frozen=True):
    pass


# For `Superseded.by`, if nothing stands in the subject's place. No document has this id.
RETIRED = "retired"


class Superseded(Value, frozen=True, kw_only=True):
    """The subject no longer holds, and the document `by` stands in its place."""

    by: str


class RuleStated(Value, frozen=True, kw_only=True):
    """A standing instruction. The subject is its id. It has no effect until it is accepted."""

    at: int
    text: str
    quote: str = ""  # The words that it rests on, if it is worded differently.
    copy_of: str = ""  # The turn that it comes from, and is erased with.
    author: str = ""  # In a shared log, whose rule it is.


class RuleAccepted(Value, frozen=True, kw_only=True):
    """The subject holds on this node. No export or shared log carries this event."""

    by: Acceptance
    text_digest: str  # So that no other log can put another text in the rule's place.


class RuleRemoved(Value, frozen=True):
    """The subject, a rule or a suggestion, is not wanted."""


class TurnSkipped(Value, frozen=True):
    """The subject was made while memory was off, and may never be captured."""


class TranscriptRead(Value, frozen=True, kw_only=True):
    """How far a client's transcript has been captured."""

    path: str
    resume: int = 0  # Offset of the last turn, which may still grow.
    end: int = 0  # Offset up to which the file was read.
    present: tuple[str, ...] = ()  # Other sessions' documents that this conversation holds.
    secrets_at: tuple[int, ...] = ()  # Offsets of the turns that gave a secret away.


class Considered(Value, frozen=True, kw_only=True):
    """A memory that a hook injected or held back, without any of its text."""

    id: str
    reason: str
    score: float = 0.0
    parts: dict[str, float] = {}
    confidence: float | None = None  # The gate's, where one was asked.
    lines: tuple[int, ...] = ()  # Release 0.1.0 stored here what `LinesInjected` now holds.


class HookRan(Value, frozen=True, kw_only=True):
    hook: str
    ms: int = 0
    turn: str = ""  # Digest of the client's id for the turn.
    agent: str = ""  # Set inside a subagent, which has a context of its own.
    reset: bool = False  # The conversation's context was emptied just before.
    shown: tuple[Considered, ...] = ()
    held: tuple[Considered, ...] = ()
    rules: tuple[str, ...] = ()  # The ids of those that it injected.


class LinesInjected(Value, frozen=True, kw_only=True):
    """Which lines of the subject the `HookRan` just before this event injected.

    A checksum can confirm a guess of its line, so these are erased with their memory.
    """

    place: int  # In that event's `shown`.
    agent: str = ""
    checksums: tuple[int, ...]


class MemoryEnabled(Value, frozen=True, kw_only=True):
    # The default is what the events of the first release, which lack this field, mean.
    starts_recording: bool = True


class MemoryDisabled(Value, frozen=True):
    # The client is not installed here, so `install` turns memory on. A pause outlasts `install`.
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
    | MemoryEnabled
    | MemoryDisabled
    | Recording
)
BODY_TYPES: dict[str, type[Body]] = {body.__name__: body for body in get_args(Body)}
BODY_VERSION = 1
