"""The bodies of recordings, as in docs/reference/formats.md. None means "not known"."""

from typing import Literal

from lintai_events.value import Value

Outcome = Literal["finished", "failed", "timeout", "interrupted", "client-missing"]


class Tokens(Value, frozen=True, kw_only=True):
    """The four counts do not overlap: `input` excludes cache reads and cache writes."""

    input: int | None = None
    cache_write: int | None = None
    cache_read: int | None = None
    output: int | None = None


class _Step(Value, frozen=True, kw_only=True, tag_field="type"):
    at: int  # Unix milliseconds.
    turn: str | None = None
    agent: str | None = None  # Set inside a subagent.


# From hooks


class CheckoutStep(_Step, frozen=True, kw_only=True, tag="checkout"):
    root: str
    folder: str = "."  # Where the client was started, from the root.
    branch: str | None = None
    revision: str | None = None


class HookStep(_Step, frozen=True, kw_only=True, tag="hook"):
    hook: str
    moment: str
    ms: int
    context_bytes: int = 0
    injected: int = 0
    held: int = 0


class InjectionStep(_Step, frozen=True, kw_only=True, tag="injection"):
    """Its subject is the memory."""

    hook: str
    memory: str
    reason: str
    score: float
    text: str | None = None


# From transcripts


class PromptStep(_Step, frozen=True, kw_only=True, tag="prompt"):
    text: str
    cut: bool = False
    redacted: bool = False
    attachments: int = 0
    subagent: str | None = None
    client_version: str | None = None


class InterjectionStep(_Step, frozen=True, kw_only=True, tag="interjection"):
    text: str | None = None


class MessageStep(_Step, frozen=True, kw_only=True, tag="message"):
    text: str | None = None


class AnswerStep(_Step, frozen=True, kw_only=True, tag="answer"):
    text: str | None = None


class ToolCallStep(_Step, frozen=True, kw_only=True, tag="tool_call"):
    call: str
    tool: str
    kind: str
    fingerprint: str
    own: bool = False
    target: str | None = None
    input: str | None = None


class ToolResultStep(_Step, frozen=True, kw_only=True, tag="tool_result"):
    call: str
    state: str
    bytes: int
    ms: int | None = None
    text: str | None = None


class UsageStep(_Step, frozen=True, kw_only=True, tag="usage"):
    model: str | None = None
    tokens: Tokens = Tokens()


class CompactionStep(_Step, frozen=True, kw_only=True, tag="compaction"):
    pass


class InterruptionStep(_Step, frozen=True, kw_only=True, tag="interruption"):
    error: str | None = None


class GapStep(_Step, frozen=True, kw_only=True, tag="gap"):
    reason: Literal["recording-off", "too-many-steps", "forgetting"]


# From a replay


class ReplayStartStep(_Step, frozen=True, kw_only=True, tag="replay_start"):
    baseline: str
    memory: bool
    native_memory: bool = False
    batch: str
    run: int
    prompts: int
    left_out: int = 0
    client_arguments: str = ""
    mcp_startup_ms: int | None = None


class ReplayTurnStep(_Step, frozen=True, kw_only=True, tag="replay_turn"):
    baseline_turn: str
    outcome: Outcome
    ms: int
    altered: tuple[str, ...] = ()
    first_response_ms: int | None = None
    parent_tokens: Tokens | None = None
    all_tokens: Tokens | None = None
    cost_usd: float | None = None
    denied: int | None = None
    error: str | None = None


class ValidationStep(_Step, frozen=True, kw_only=True, tag="validation"):
    command: str
    passed: bool
    exit_code: int | None = None
    ms: int
    output: str = ""


class ReplayEndStep(_Step, frozen=True, kw_only=True, tag="replay_end"):
    outcome: Outcome
    error: str | None = None


Step = (
    CheckoutStep
    | HookStep
    | InjectionStep
    | PromptStep
    | InterjectionStep
    | MessageStep
    | AnswerStep
    | ToolCallStep
    | ToolResultStep
    | UsageStep
    | CompactionStep
    | InterruptionStep
    | GapStep
    | ReplayStartStep
    | ReplayTurnStep
    | ValidationStep
    | ReplayEndStep
)


class StepRecorded(Value, frozen=True, kw_only=True):
    """One line of a recording.

    The subject is the document id of the step's turn. In a replay, that is the baseline turn whose
    prompt is repeated. For an injection it is the memory's id, and otherwise the recording's id.
    """

    step: Step


class RecordingSet(Value, frozen=True, kw_only=True):
    on: bool


Recording = RecordingSet | StepRecorded
# The types that hold a recording. They never become memory, and have an age limit of their own.
RECORDED_TYPES: tuple[str, ...] = (StepRecorded.__name__,)
# The fields of a step that hold somebody's words; the other fields are lintai's bookkeeping.
STEP_TEXTS = (
    "text",
    "input",
    "target",
    "error",
    "command",
    "output",
    "client_arguments",
    "branch",
    "root",
    "folder",
)
