"""Inspects one client: whether it is on this machine, has lintai, and would run a hook."""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from lintai.base.errors import LintaiError
from lintai.base.file_edits import state_folder
from lintai.base.project import Project
from lintai.clients import DEFAULT_PROVIDER, PROVIDERS
from lintai.clients.wiring import command_lines
from lintai.clients.wiring.interface import Hook, Obstacle, Options, Wired
from lintai.memory.json_views import Json
from lintai.memory.service import MemoryService
from lintai.memory.status import status_line
from lintai.setup import hooks_off
from lintai.store import known_projects
from lintai_projections.folds.switches import Switches


class Client:
    """Caches the client's settings, so create a new instance after changing them."""

    def __init__(self, memory: MemoryService, options: Options) -> None:
        self.memory, self.options = memory, options
        self.provider, self.title = memory.provider, memory.adapter.title
        self.wiring = memory.adapter.wiring()

    @cached_property
    def wired(self) -> Wired:
        return self.wiring.wired(self.memory.project, self.options._replace(project_only=False))

    @property
    def hooks(self) -> list[Hook]:
        return self.wired.user_hooks + self.wired.project_hooks

    @property
    def profile(self) -> bytes:
        return known_projects.profile_name(self.wired.profile or "default")

    def command(self, name: str, *flags: str) -> str:
        provider = () if self.provider == DEFAULT_PROVIDER else ("--provider", self.provider)
        return f"`{' '.join(['lintai', name, *provider, *flags])}`"

    def is_on_machine(self) -> bool:
        """Also looks for a history folder, as a client in an editor or an app is not on PATH."""
        if shutil.which(self.provider):
            return True
        with suppress(LintaiError):
            history = self.wired.history
            return bool(history and history.is_dir()) or self.is_installed()
        return False

    def is_installed(self) -> bool:
        server = self.wiring.configured_server(self.memory.project, self.options)
        return bool(self.hooks) or command_lines.is_our_server(server)

    def is_installed_for_all(self) -> bool:
        """Whether lintai's hooks or server are in the user-level settings, not just a project's."""
        nowhere = state_folder() / "no-project"
        outside = Project(nowhere, nowhere, None, None)
        options = self.options._replace(project_only=False)
        server = self.wiring.configured_server(outside, options)
        return bool(self.wired.user_hooks) or command_lines.is_our_server(server)

    def can_allow_tools(self) -> bool:
        """Whether `--allow-tools` would grant anything that the user has not decided on."""
        plain, allowing = (
            self.wiring.install(self.memory.project, self.options._replace(allow_tools=allow)).edits
            for allow in (False, True)
        )
        return [e for e in plain if e.changes] != [e for e in allowing if e.changes]

    def is_installed_here(self) -> bool:
        """Whether this project uses lintai. `lintai disable` does not count as an uninstall."""
        return self.is_installed() and not self.memory.switches().until_install

    def others(self) -> Iterator["Client"]:
        """Yields the other clients that have lintai. A client with broken settings is skipped."""
        for provider in PROVIDERS:
            with suppress(LintaiError):
                other = Client(self.memory.for_provider(provider), Options())
                if provider != self.provider and other.is_installed():
                    yield other

    def why_no_hook_runs(self) -> list[str]:
        """Returns each cause with its remedy, or nothing if at least one hook would run."""
        try:
            return list(map(str, self._causes()))
        except LintaiError as error:
            return [str(error).removesuffix("; nothing was changed.").removesuffix(".") + "."]

    def _causes(self) -> list[Obstacle]:
        install = f"Run {self.command('install')}"
        if not self.hooks and hooks_off.is_chosen(self.provider):
            return [Obstacle("Hooks are off, as you chose.", f"{install} to add them.")]
        if not self.hooks:
            return [Obstacle(f"{self.title} has no lintai hooks.", f"{install}.")]
        causes = [each for each in self.wired.obstacles if any(map(each.stops, self.hooks))]
        left = [hook for hook in self.hooks if not any(each.stops(hook) for each in causes)]
        programs = list(dict.fromkeys(command_lines.program_of(hook.command) for hook in left))
        if any(map(shutil.which, programs)):
            return []
        gone = (
            Obstacle(f"The hooks run {path}, which is missing.", f"{install}.") for path in programs
        )
        return [*causes, *gone]


def hook_status(memory: MemoryService, settings_file: Path | None = None) -> Json:
    """Returns the status line, which shows OFF if no hook would run, and the reasons.

    This reads the client's settings. An MCP server may lack the environment variables that are
    needed to find them.
    """
    problems = Client(memory, Options(settings_file=settings_file)).why_no_hook_runs()
    state = memory.switches()  # Read even if no hook runs, so that a damaged store is reported.
    line = status_line(Switches(memory=False) if problems else state)
    return {"status_line": line, "hooks_run": not problems, "hook_problems": problems}
