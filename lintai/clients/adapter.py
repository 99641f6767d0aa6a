"""What an adapter provides, and the client-neutral form of a hook call."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from lintai.capture.entries import Translate
from lintai.capture.importer import Transcript
from lintai.clients.hook_call import Call

if TYPE_CHECKING:
    from lintai.clients.replayer import Replayer
    from lintai.clients.wiring.interface import Wiring


class Adapter(Struct, frozen=True):
    name: str
    title: str
    # From a hook's name, its payload and its environment. None if there is nothing to do or log.
    parse_call: Callable[[str, Mapping[str, Any], Mapping[str, str]], Call | None]
    # The answer that injects a text from a hook.
    injecting: Callable[[str, str], Mapping[str, Any]]
    # The folder that the input of a status line names.
    status_folder: Callable[[Mapping[str, Any]], str]
    translate: Translate
    # A function, so that hooks need not import the installer.
    wiring: Callable[[], Wiring]
    # The transcripts of the subagents that a conversation's transcript started.
    subagents: Callable[[Path], list[Transcript]] = lambda _transcript: []
    # None for a client that cannot be run without a person.
    replayer: Callable[[], Replayer] | None = None
    # The transcripts in a folder that is given to `import`.
    transcript_patterns: tuple[str, ...] = ("*.jsonl",)
    # The command that resumes a conversation, given its id as one more argument.
    resume: str = ""
    # The project's instructions file. Of several, the client reads the first that exists.
    instructions: tuple[str, ...] = ()
    # For a client that writes its subagents' turns into the conversation's own transcript: the
    # kind under which they are captured, whenever that transcript is read.
    inline_subagent: str = ""
    # The field of an answer that is shown to the user, and not to the model; empty if none is.
    notice_field: str = "systemMessage"
    # For a client that takes a notice as a line before the answer: that line's other fields.
    notice_line: Mapping[str, str] = {}
