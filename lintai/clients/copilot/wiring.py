"""Adds lintai to Copilot CLI's settings, removes it, and reports what is installed."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lintai.base.file_edits import Edit, Plan
from lintai.base.project import Project
from lintai.capture.importer import Transcript
from lintai.clients.config_files.json_file import JsonFile
from lintai.clients.conventions import prompt_payload
from lintai.clients.copilot import history
from lintai.clients.copilot.commands import command_files
from lintai.clients.copilot.history import HOOKS, home
from lintai.clients.copilot.hooks import MATCHERS, PHASES
from lintai.clients.fields import strings_in
from lintai.clients.wiring import (
    command_lines,
    guidance,
    hook_entries,
    managed_settings,
    server_entries,
)
from lintai.clients.wiring.interface import SERVER_NAME, Obstacle, Options, Wired, every_hook

PROVIDER = "copilot"
PROJECT_HOOKS, PROJECT_SERVERS = f".github/{HOOKS}", ".github/mcp.json"
# A later file overrides an earlier one, and all of them override the user's settings.
PROJECT_SETTINGS = (
    ".claude/settings.json",
    ".claude/settings.local.json",
    ".github/copilot/settings.json",
    ".github/copilot/settings.local.json",
)
INSTRUCTIONS, USER_INSTRUCTIONS = "AGENTS.md", "copilot-instructions.md"
HOOKS_FORMAT = {"version": 1}
_ONLY_MANAGED = "allowManagedHooksOnly"


class CopilotWiring:
    def install(self, project: Project, options: Options) -> Plan:
        block = guidance.add(project, options, INSTRUCTIONS, home(), USER_INSTRUCTIONS)
        servers, hooks = _files(project, options)
        notes = [*block.notes, *server_entries.add(servers, _server(options.project_only))]
        if options.hooks:
            hooks.data = HOOKS_FORMAT | hooks.data
            hook_entries.replace_ours(hooks, hook_entries.for_hooks(PROVIDER, PHASES), MATCHERS)
        notes += map(str, _obstacles(project))
        if options.project_only:
            notes.append(f"{PROJECT_SERVERS} runs `lintai` from PATH.")
            if options.hooks:
                notes.append(f"{PROJECT_HOOKS} has this machine's paths; do not commit it.")
            notes.append("Copilot CLI loads a project's hooks and servers only in trusted folders.")
        hooks_edit = hooks.edit() if options.hooks else _removal(hooks)
        plan = Plan([*block.edits, servers.edit(), hooks_edit], notes)
        return command_files(home()).install(plan, project, options)

    def uninstall(self, project: Project, options: Options) -> Plan:
        block = guidance.remove(project, options, INSTRUCTIONS, home(), USER_INSTRUCTIONS)
        edits: list[Edit] = []
        for only in (True,) if options.project_only else (True, False):
            servers, hooks = _files(project, options._replace(project_only=only))
            edits += [server_entries.removal(servers), _removal(hooks)]
        own = project.checkout / PROJECT_HOOKS
        emptied = own.parents[:2] if any(edit.changes for edit in edits[:2]) else ()
        plan = Plan([*edits, *block.edits], block.notes, tuple(emptied))
        return command_files(home()).uninstall(plan, project, options)

    def configured_server(self, project: Project, options: Options) -> dict[str, Any] | None:
        shared = server_entries.server_in(_json(project.checkout / PROJECT_SERVERS).data)
        # A repository's file is untrusted, so its entry is used only if it is lintai's default.
        if shared == _server(portable=True) and not options.config_file:
            return shared
        return server_entries.server_in(_files(project, options)[0].data)

    def wired(self, project: Project, options: Options) -> Wired:
        user, own = _files(project, options)[1], _json(project.checkout / PROJECT_HOOKS)
        in_project = hook_entries.ours(own)
        obstacles = [*_obstacles(project), *command_files(home()).obstacles(project)]
        obstacles += _distrust(project) if in_project else ()
        return Wired(
            hook_entries.ours(user),
            in_project,
            PHASES,
            obstacles,
            profile=user.path,
            history=history.sessions_folder(),
        )

    def sample_prompt(self, folder: Path, text: str) -> tuple[str, dict[str, Any]]:
        return "user-prompt-submit", prompt_payload(folder, text)

    def transcripts(self, project: Project) -> list[Transcript]:
        return history.transcripts(project)

    def with_subagents(self, path: Path) -> list[Transcript]:
        return history.with_subagents(path)


def _json(path: Path) -> JsonFile:
    return JsonFile(path.absolute(), comments=True)


def _server(portable: bool) -> dict[str, Any]:
    return command_lines.server_entry(portable, PROVIDER)


def _files(project: Project, options: Options) -> tuple[JsonFile, JsonFile]:
    """Returns the file for the servers and the file for the hooks."""
    if options.project_only:
        return _json(project.checkout / PROJECT_SERVERS), _json(project.checkout / PROJECT_HOOKS)
    servers = options.config_file or home() / "mcp-config.json"
    return _json(servers), _json(options.settings_file or home() / HOOKS)


def _remove_hooks(file: JsonFile) -> None:
    if hook_entries.ours(file):
        hook_entries.remove(file)
        if file.data == HOOKS_FORMAT:
            file.data.clear()


def _removal(file: JsonFile) -> Edit:
    _remove_hooks(file)
    return file.removal(file.without(_remove_hooks))


def _obstacles(project: Project) -> Iterator[Obstacle]:
    paths = (home() / "settings.json", *(project.checkout / name for name in PROJECT_SETTINGS))
    files = [_json(path) for path in paths]
    yield from _managed_obstacles()
    deciding = [file for file in files if "disableAllHooks" in file.data]
    if deciding and deciding[-1].data["disableAllHooks"]:
        problem = f"{deciding[-1].path} sets disableAllHooks, so nothing is captured."
        yield Obstacle(problem, "Remove that setting.", stops=every_hook)
    for file in files:
        if SERVER_NAME in strings_in(file.data.get("disabledMcpServers")):
            problem = f"{file.path} keeps `{SERVER_NAME}` from starting."
            yield Obstacle(problem, "Remove it from disabledMcpServers.")


def _managed_obstacles() -> Iterator[Obstacle]:
    """A device profile overrides the file. What an organisation's server sets cannot be read."""
    file = managed_settings.folder("github-copilot", "GitHubCopilot") / "managed-settings.json"
    layers = [
        *managed_settings.read(lambda path: _json(path).data, file),
        *managed_settings.preferences("com.github.copilot"),
    ]
    for path, data in [layer for layer in layers if _ONLY_MANAGED in layer.data][-1:]:
        if data[_ONLY_MANAGED] in (True, "true"):  # A device profile holds its values as text.
            problem = f"{path} sets {_ONLY_MANAGED}, so nothing is captured."
            yield Obstacle(problem, managed_settings.REMEDY, stops=every_hook)


def _distrust(project: Project) -> Iterator[Obstacle]:
    trusted = strings_in(_json(home() / "config.json").data.get("trustedFolders"))
    if not any(project.checkout.is_relative_to(os.path.realpath(path)) for path in trusted):
        yield Obstacle(
            "Copilot CLI does not trust this folder yet, so it skips the project's hooks.",
            "Start `copilot` here, and let it remember the folder.",
            is_certain=False,  # The user may still trust it for a single conversation.
            stops=lambda hook: hook.file == project.checkout / PROJECT_HOOKS,
        )
