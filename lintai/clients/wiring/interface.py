"""The interface through which install, uninstall, doctor and import reach a client's files."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from lintai.base.file_edits import Plan
from lintai.base.project import Project
from lintai.capture.importer import Transcript

SERVER_NAME = "lint-ai"


class Options(NamedTuple):
    hooks: bool = True
    force_skill: bool = False
    project_only: bool = False
    everywhere: bool = False
    config_file: Path | None = None
    settings_file: Path | None = None
    allow_tools: bool = False  # Let the client call the read-only tools without asking.


class Hook(NamedTuple):
    """A hook entry in a client's settings file."""

    file: Path
    event: str  # As the client spells it.
    entry: dict[str, Any]
    group: int = 0  # The index of its group in the event's list.
    place: int = 0  # Its index in that group.
    matcher: object = None

    @property
    def command(self) -> str:
        return str(self.entry["command"])


def every_hook(_hook: Hook) -> bool:
    return True


class Obstacle(NamedTuple):
    """A setting that keeps lintai from working. lintai reports it, and never changes it."""

    problem: str
    remedy: str
    is_certain: bool = True  # If false, doctor reports a note instead of a problem.
    stops: Callable[[Hook], bool] = lambda _hook: False  # Whether it keeps a hook from running.

    def __str__(self) -> str:
        return f"{self.problem} {self.remedy}"


class Wired(NamedTuple):
    """The hooks and obstacles that the client finds when it starts in a project."""

    user_hooks: list[Hook]
    project_hooks: list[Hook]  # These may have come with the repository.
    wanted: Collection[str]  # The names of the hooks that `install` writes.
    obstacles: list[Obstacle]
    needs_server: bool = True
    profile: Path | None = None  # The user's hooks file, which identifies the client's profile.
    history: Path | None = None  # A folder that the client makes when it is first used.


class Wiring(Protocol):
    def install(self, project: Project, options: Options) -> Plan: ...

    def uninstall(self, project: Project, options: Options) -> Plan:
        """Plans the removal from the project's files and, unless `project_only`, the user's."""

    def configured_server(self, project: Project, options: Options) -> dict[str, Any] | None:
        """Returns the `command`, `args` and `env` with which the client starts the MCP server."""

    def wired(self, project: Project, options: Options) -> Wired: ...

    def sample_prompt(self, folder: Path, text: str) -> tuple[str, dict[str, Any]]:
        """Returns the hook's name and payload for a prompt. May write a transcript in `folder`."""

    def transcripts(self, project: Project) -> list[Transcript]:
        """Returns the project's past conversations, oldest first."""

    def with_subagents(self, path: Path) -> list[Transcript]:
        """Returns the transcript at `path` and those of its subagents."""
