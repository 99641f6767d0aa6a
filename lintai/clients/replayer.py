"""What a replay needs to know of a client."""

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
    """Where and how one run takes place."""

    provider: str
    origin: Project  # The user's own, which is only ever read.
    checkout: Path  # A throw-away copy of the project.
    folder: Path  # The client's working directory, within the checkout.
    scratch: Path  # Beside the checkout, and deleted with it.
    memory: bool  # Whether the client gets our hooks and server, bound to `checkout`.
    native_memory: bool
    model: str  # The baseline's, if it is known. The user's arguments outrank it.
    arguments: Sequence[str]  # The user's own, for the client.
    # The whole environment, with `LINT_AI_REPLAY`: a hook that sees it answers only if its
    # project argument is `checkout`, so the user's installed hooks stay silent.
    env: Mapping[str, str]

    def hooks(
        self, names: Iterable[str], timeout: Callable[[str], int], matchers: Mapping[str, str]
    ) -> Json:
        """A settings file's `hooks`. `timeout` gives each one's, in the client's own unit."""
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
        """Replaces a settings file of the copy, unseen by git, and never through a link."""
        if not path.parent.resolve().is_relative_to(self.checkout):
            path.parent.unlink()  # It leads to the user's own files.
            path.parent.mkdir()
        path.unlink(missing_ok=True)
        path.write_text(json.dumps(settings, indent=2))
        git.run(self.checkout, "update-index", "--skip-worktree", "--", str(path))

    def _command(self, hook: str) -> str:
        """With its variables, as a client may not pass them on."""
        variables = [f"{name}={shlex.quote(value)}" for name, value in self._variables().items()]
        own = command_lines.shell_command("lintai-hook", self.provider, hook)
        return " ".join([*variables, own, shlex.quote(str(self.checkout)), "|| true"])

    def _variables(self) -> dict[str, str]:
        return {name: value for name, value in self.env.items() if name.startswith("LINT_AI_")}


class Launch(Struct, frozen=True):
    argv: Sequence[str]
    stdin: str = ""
    env: Mapping[str, str] = {}  # Added to the stage's.


class Reply(Struct, frozen=True):
    """What the client's output says of one turn. What it does not say is None, or empty."""

    conversation: str = ""  # The id that resumes it.
    answer: str = ""
    error: str = ""  # Set if the turn failed, whatever the exit status.
    first_response_ms: int | None = None
    parent_tokens: Tokens | None = None  # Without subagents.
    all_tokens: Tokens | None = None
    cost_usd: float | None = None
    denied: int | None = None  # Tool calls that lacked a permission.


def conversation_in(rows: Iterable[Json], key: str) -> str:
    """The id goes into a command line and file patterns, so only a UUID counts."""
    return next(filter(_UUID.fullmatch, (text_of(row, key) for row in rows)), "")


def link(names: Iterable[str], theirs: Path, ours: Path) -> None:
    """Linked and not copied, so that a token which the client renews reaches the user's file."""
    for name in names:
        if (theirs / name).exists():
            (ours / name).symlink_to(theirs / name)


def total(parts: Sequence[Tokens]) -> Tokens | None:
    """A count is known only if it is for every part."""
    columns = {name: [getattr(part, name) for part in parts] for name in Tokens.__struct_fields__}
    sums = {name: sum(counts) for name, counts in columns.items() if counts and None not in counts}
    return Tokens(**sums) if sums else None


class Replayer(Protocol):
    @property
    def program(self) -> str:
        """The client's name on PATH."""

    @property
    def cumulative(self) -> Collection[str]:
        """Those of a reply's tokens and cost that count from the start of the conversation."""

    @property
    def commands(self) -> Collection[str]:
        """Slash commands that are replayed though no model answers them."""

    @property
    def refused(self) -> Collection[str]:
        """Flags that would have the client continue one of the user's own conversations."""

    def prepare(self, stage: Stage) -> list[str]:
        """Writes what `launch` needs, within the stage. Returns notes for the user."""

    def launch(self, stage: Stage, prompt: str, conversation: str) -> Launch:
        """One non-interactive turn. `conversation` is empty for the first."""

    def reply(self, stdout: str) -> Reply:
        """Must not raise: the output may be cut short, or be anything at all."""

    def transcripts(self, stage: Stage, conversation: str) -> list[Path]:
        """The run's own transcripts, without those of subagents."""

    def clean(self, stage: Stage, conversation: str) -> None:
        """Deletes what the client kept of the run. It quotes memories, out of `forget`'s reach."""
