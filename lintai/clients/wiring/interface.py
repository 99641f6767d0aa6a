"""What an adapter provides for its client's files."""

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
    """An entry of ours in a client's file."""

    file: Path
    event: str  # As the client spells it.
    entry: dict[str, Any]
    group: int = 0
    place: int = 0  # In its group.
    matcher: object = None

    @property
    def command(self) -> str:
        return str(self.entry["command"])


def every_hook(_hook: Hook) -> bool:
    return True


class Obstacle(NamedTuple):
    """A setting of the user's that keeps ours from working. It is named, never changed."""

    problem: str
    remedy: str
    is_certain: bool = True
    stops: Callable[[Hook], bool] = lambda _hook: False  # Whether it keeps a hook from running.

    def __str__(self) -> str:
        return f"{self.problem} {self.remedy}"


class Wired(NamedTuple):
    """What the client finds of ours when it starts in a project."""

    user_hooks: list[Hook]
    project_hooks: list[Hook]  # These may have come with the repository.
    wanted: Collection[str]  # The names of the hooks that `install` writes.
    obstacles: list[Obstacle]
    needs_server: bool = True
    profile: Path | None = None  # The user's file of hooks, which tells two profiles apart.
    history: Path | None = None  # A folder that the client makes when it is first used.


class Wiring(Protocol):
    def install(self, project: Project, options: Options) -> Plan: ...

    def uninstall(self, project: Project, options: Options) -> Plan:
        """Of the project's files and the user's; with `project_only`, just the former."""

    def configured_server(self, project: Project, options: Options) -> dict[str, Any] | None:
        """The `command`, `args` and `env` with which the client starts our MCP server."""

    def wired(self, project: Project, options: Options) -> Wired: ...

    def sample_prompt(self, folder: Path, text: str) -> tuple[str, dict[str, Any]]:
        """The hook and payload for a prompt in a scratch folder, which may get a transcript."""

    def transcripts(self, project: Project) -> list[Transcript]:
        """The project's past conversations, oldest first."""

    def with_subagents(self, path: Path) -> list[Transcript]:
        """A transcript, and those of its subagents."""
