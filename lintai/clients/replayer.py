"""The interface through which a replay runs a client, and helpers for its implementations."""

import json
import re
import shlex
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

from msgspec import Struct

from lintai.base import git
from lintai.base.project import Project
from lintai.clients.conventions import event_name
from lintai.clients.fields import Json, text_of
from lintai.clients.wiring import command_lines
from lintai_events.recorded import Tokens

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


class Stage(Struct, frozen=True):
    """The folders and settings of one replay run."""

    provider: str
    origin: Project  # The user's real project. A replay only reads it.
    checkout: Path  # A throw-away copy of the project.
    folder: Path  # The client's working directory, within the checkout.
    scratch: Path  # A folder next to the checkout, which is deleted with it.
    memory: bool  # Whether the client gets lintai's hooks and server, bound to `checkout`.
    native_memory: bool  # Whether the client's built-in memory is on.
    model: str  # The baseline's model, if it is known. The user's arguments override it.
    arguments: Sequence[str]  # The arguments that the user gave for the client.
    # The whole environment. It includes `LINT_AI_REPLAY`, with which a hook answers only if its
    # project argument is `checkout`. That keeps the user's installed hooks silent.
    env: Mapping[str, str]

    def hooks(
        self, names: Iterable[str], timeout: Callable[[str], int], matchers: Mapping[str, str]
    ) -> Json:
        """Builds a settings file's `hooks`. `timeout` returns a value in the client's own unit."""
        groups = {}
        for hook in names if self.memory else ():
            entry = {"type": "command", "command": self._command(hook), "timeout": timeout(hook)}
            matcher = matchers.get(event := event_name(hook))
            groups[event] = [{"hooks": [entry]} | ({"matcher": matcher} if matcher else {})]
        return groups

    def server_entry(self) -> dict[str, Any]:
        arguments = ["mcp", str(self.checkout), "--provider", self.provider]
        return {
            "command": command_lines.script("lintai"),
            "args": arguments,
            "env": self._variables(),
        }

    def rewrite(self, path: Path, settings: Json) -> None:
        """Replaces a settings file in the checkout, and hides the change from git.

        It never writes through a symbolic link.
        """
        if not path.parent.resolve().is_relative_to(self.checkout):
            path.parent.unlink()  # This link leads to the user's real files.
            path.parent.mkdir()
        path.unlink(missing_ok=True)
        path.write_text(json.dumps(settings, indent=2))
        git.run(self.checkout, "update-index", "--skip-worktree", "--", str(path))

    def _command(self, hook: str) -> str:
        """Returns a hook's command with its variables inline, as a client may not pass them on."""
        variables = [f"{name}={shlex.quote(value)}" for name, value in self._variables().items()]
        own = command_lines.shell_command("lintai-hook", self.provider, hook)
        return " ".join([*variables, own, shlex.quote(str(self.checkout)), "|| true"])

    def _variables(self) -> dict[str, str]:
        return {name: value for name, value in self.env.items() if name.startswith("LINT_AI_")}


class Launch(Struct, frozen=True):
    argv: Sequence[str]
    stdin: str = ""
    env: Mapping[str, str] = {}  # Added to the stage's environment.


class Reply(Struct, frozen=True):
    """One turn's result, parsed from the client's output. Unknown values are None or empty."""

    conversation: str = ""  # The id with which the conversation can be resumed.
    answer: str = ""
    error: str = ""  # Set if the turn failed, whatever the exit status.
    first_response_ms: int | None = None
    parent_tokens: Tokens | None = None  # Without subagents.
    all_tokens: Tokens | None = None
    cost_usd: float | None = None
    denied: int | None = None  # The number of tool calls that were denied permission.


def conversation_in(rows: Iterable[Json], key: str) -> str:
    """Returns the conversation's id. It must be a UUID, as it goes into commands and globs."""
    return next(filter(_UUID.fullmatch, (text_of(row, key) for row in rows)), "")


def link(names: Iterable[str], source: Path, target: Path) -> None:
    """Links the named files in `source` into `target`.

    They are not copied, because a token that the client refreshes must reach the user's file.
    """
    for name in names:
        if (source / name).exists():
            (target / name).symlink_to(source / name)


def total(parts: Sequence[Tokens]) -> Tokens | None:
    """Sums token counts. A sum is None unless every part has that count."""
    columns = {name: [getattr(part, name) for part in parts] for name in Tokens.__struct_fields__}
    sums = {name: sum(counts) for name, counts in columns.items() if counts and None not in counts}
    return Tokens(**sums) if sums else None


class Replayer(Protocol):
    @property
    def program(self) -> str:
        """The client's name on PATH."""

    @property
    def cumulative(self) -> Collection[str]:
        """The `Reply` fields that are running totals for the conversation, not for one turn."""

    @property
    def commands(self) -> Collection[str]:
        """Slash commands that are replayed though no model answers them."""

    @property
    def refused(self) -> Collection[str]:
        """Flags that are refused because they would resume one of the user's real conversations."""

    def prepare(self, stage: Stage) -> list[str]:
        """Writes what `launch` needs, within the stage. Returns notes for the user."""

    def launch(self, stage: Stage, prompt: str, conversation: str) -> Launch:
        """Returns the command for one non-interactive turn. `conversation` is empty at first."""

    def reply(self, stdout: str) -> Reply:
        """Parses the client's output. Must not raise, even if that is truncated or malformed."""

    def transcripts(self, stage: Stage, conversation: str) -> list[Path]:
        """Returns the run's transcripts, without those of subagents."""

    def clean(self, stage: Stage, conversation: str) -> None:
        """Deletes the client's files from the run.

        They quote memories, and `forget` cannot reach them.
        """
