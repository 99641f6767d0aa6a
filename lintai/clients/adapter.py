"""The interface between one client's adapter and the rest of lintai."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from lintai.clients.hook_call import Call

if TYPE_CHECKING:
    from lintai.capture.entries import Translate
    from lintai.capture.importer import Transcript
    from lintai.clients.replayer import Replayer
    from lintai.clients.wiring.interface import Wiring


class Adapter(Struct, frozen=True):
    name: str
    title: str
    # Parses a hook's name, payload and environment. Returns None if there is nothing to do or log.
    parse_call: Callable[[str, Mapping[str, Any], Mapping[str, str]], Call | None]
    # Given a hook's name and a text, returns the hook's answer that injects the text.
    injecting: Callable[[str, str], Mapping[str, Any]]
    # Returns the project folder from the JSON that the client passes to a status line command.
    status_folder: Callable[[Mapping[str, Any]], str]
    # These two are functions, so that a hook imports the installer never, and the transcript reader
    # only if it has something to read.
    translator: Callable[[], Translate]
    wiring: Callable[[], Wiring]
    # Given a conversation's transcript, returns the transcripts of its subagents.
    subagents: Callable[[Path], list[Transcript]] = lambda _transcript: []
    # None if the client cannot be run non-interactively.
    replayer: Callable[[], Replayer] | None = None
    # Glob patterns that find the transcripts in a folder that is given to `lintai import`.
    transcript_patterns: tuple[str, ...] = ("*.jsonl",)
    # The command that resumes a conversation, given its id as one more argument.
    resume: str = ""
    # The names of a project's instructions file. The client reads the first that exists.
    instructions: tuple[str, ...] = ()
    # An environment variable that the client sets in the shell that it gives its model. A command
    # that finds it set knows that an agent runs it, and not the user.
    shell_variable: str = ""
    # Set if the client writes its subagents' turns into the conversation's own transcript. They are
    # captured under this kind of subagent whenever that transcript is read.
    inline_subagent: str = ""
    # The field of a hook's answer that only the user sees. Empty if the client has no such field.
    notice_field: str = "systemMessage"
    # Set if a notice must be a JSON line of its own before the answer: that line's other fields.
    notice_line: Mapping[str, str] = {}

    @property
    def translate(self) -> Translate:
        """Turns the rows of a transcript into entries."""
        return self.translator()
