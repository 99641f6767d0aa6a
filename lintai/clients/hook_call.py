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
    folder: str = ""  # The conversation's working folder.
    transcript: str = ""
    turn_id: str = ""
    text: str = ""  # By phase: the prompt, the answer, the path read, or a failed command's output.
    agent: str = ""  # The subagent's id, if the call is about a subagent.
    agent_kind: str = ""
    asked: str = ""  # The prompt that an answer replies to, if the payload includes it.
    # These two are for clients that can receive the briefing only with a prompt. The first is true
    # for the conversation's first prompt. The second is the time of the last compaction, in Unix
    # milliseconds.
    needs_briefing: bool = False
    compacted_at: int = 0
