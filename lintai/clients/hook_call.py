"""A hook call in a form that is the same for every client."""

from typing import Literal

from msgspec import Struct

HookPhase = Literal[
    "start",
    "resume",
    "compacted",
    "prompt",
    "subagent-start",
    "file-read",
    "command-failed",
    "answered",
    "subagent-answered",
    "compacting",
    "end",
    "other",
]


class Call(Struct, frozen=True):
    hook: str
    phase: HookPhase
    session: str = ""
    folder: str = ""  # Where the conversation takes place.
    transcript: str = ""
    turn_id: str = ""
    text: str = ""  # The prompt, the answer, the path that was read or the failed output.
    agent: str = ""  # A subagent's id, and its kind.
    agent_kind: str = ""
    asked: str = ""  # With an answer, its prompt, if the payload has that.
    # For a client that can be briefed only with a prompt: whether this is the conversation's
    # first, and when its context was last compacted, in Unix milliseconds.
    opens: bool = False
    compacted_at: int = 0
