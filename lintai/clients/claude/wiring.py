"""Adds lintai to Claude Code's settings, removes it, and reports what is installed."""

import os
import shlex
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, TypeGuard

from lintai.base import git
from lintai.base.file_edits import Edit, Plan
from lintai.base.project import Project
from lintai.capture.importer import Transcript
from lintai.clients.claude import history, managed, permissions
from lintai.clients.claude.commands import command_files
from lintai.clients.claude.hooks import MATCHERS, PHASES
from lintai.clients.claude.skill import SKILLS
from lintai.clients.config_files.json_file import JsonFile
from lintai.clients.config_files.owned_file import plan_owned
from lintai.clients.conventions import prompt_payload
from lintai.clients.wiring import command_lines, guidance, hook_entries, server_entries
from lintai.clients.wiring.interface import Obstacle, Options, Wired, every_hook
from lintai.clients.wiring.managed_settings import REMEDY, Managed
from lintai.clients.wiring.read_only_tools import Grants

SHARED_SETTINGS = ".claude/settings.json"
LOCAL_SETTINGS = ".claude/settings.local.json"


class ClaudeWiring:
    def install(self, project: Project, options: Options) -> Plan:
        edits = [
            plan_owned(path, text, options.force_skill)
            for name, text in SKILLS.items()
            for path in guidance.to_write(project, options, *_skill_files(project, name))
        ]
        servers, settings = _files(project, options)
        notes = [
            *_add_server(servers, options),
            *_add_hooks(settings, options),
            *_add_status_line(settings, project, options),
        ]
        if options.allow_tools:
            edits.append(permissions.grant(settings))
        if options.project_only and _would_be_committed(project, LOCAL_SETTINGS):
            notes.append(f"{LOCAL_SETTINGS} contains this machine's paths; add it to .gitignore.")
        plan = Plan([*edits, servers.edit(), settings.edit()], notes)
        return command_files(home()).install(plan, project, options)

    def uninstall(self, project: Project, options: Options) -> Plan:
        edits: list[Edit] = []
        for only in (True,) if options.project_only else (False, True):
            servers, settings = _files(project, options._replace(project_only=only))
            grants = Grants(settings.path)
            remove_ours = partial(_remove_from_settings, granted=grants.rules)
            remove_ours(settings)
            edits += [
                server_entries.removal(servers),
                settings.removal(settings.without(remove_ours)),
                grants.edit([]),
            ]
        return command_files(home()).uninstall(Plan(edits, []), project, options)

    def configured_server(self, project: Project, options: Options) -> dict[str, Any] | None:
        config = JsonFile(options.config_file or _config_file())
        local = server_entries.server_in(config.section("projects").get(str(project.root)))
        shared = server_entries.server_in(JsonFile(project.checkout / ".mcp.json").data)
        # A repository's file is untrusted, so its entry is used only if it is lintai's default.
        is_bare = shared == command_lines.server_entry(portable=True)
        return local or (shared if is_bare else None) or server_entries.server_in(config.data)

    def wired(self, project: Project, options: Options) -> Wired:
        user = _files(project, options)[1]
        own = [JsonFile(project.checkout / name) for name in (SHARED_SETTINGS, LOCAL_SETTINGS)]
        # The two are the same file if the repository is the home folder.
        own = [file for file in own if file.path != user.path]
        obstacles = [*_obstacles(user, *own), *command_files(home()).obstacles(project)]
        hooks = hook_entries.ours(user), hook_entries.ours(*own)
        return Wired(*hooks, PHASES, obstacles, profile=user.path, history=home() / "projects")

    def sample_prompt(self, folder: Path, text: str) -> tuple[str, dict[str, Any]]:
        return "user-prompt-submit", prompt_payload(folder, text)

    def transcripts(self, project: Project) -> list[Transcript]:
        return history.transcripts(home(), project)

    def with_subagents(self, path: Path) -> list[Transcript]:
        return history.with_subagents(path)


def home() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude").absolute()


def _config_file() -> Path:
    return (home() if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()) / ".claude.json"


def _files(project: Project, options: Options) -> tuple[JsonFile, JsonFile]:
    if options.project_only:
        return JsonFile(project.checkout / ".mcp.json"), JsonFile(project.checkout / LOCAL_SETTINGS)
    return (
        JsonFile((options.config_file or _config_file()).absolute(), private=True),
        JsonFile((options.settings_file or home() / "settings.json").absolute()),
    )


def _skill_files(project: Project, name: str) -> tuple[Path, Path]:
    path = Path("skills", name, "SKILL.md")
    return project.checkout / ".claude" / path, home() / path


def _add_server(file: JsonFile, options: Options) -> Iterator[str]:
    yield from server_entries.add(file, command_lines.server_entry(portable=options.project_only))
    if options.project_only:
        yield ".mcp.json runs `lintai` from PATH, and Claude Code asks once before it trusts it."


def _add_hooks(file: JsonFile, options: Options) -> Iterator[str]:
    wanted = hook_entries.for_hooks("claude", PHASES if options.hooks else ())
    hook_entries.replace_ours(file, wanted, MATCHERS)
    if options.hooks:
        yield from map(str, _obstacles(file))


def _obstacles(*files: JsonFile) -> Iterator[Obstacle]:
    """Reports the settings that block or duplicate hooks. Later files override earlier ones."""
    for file in files:
        yield from hook_entries.predecessor_hooks(
            file.path, file.section("hooks"), "--claude-code-hook"
        )
    enforced = managed.settings(home())
    yield from managed.obstacles(enforced)
    layers: list[JsonFile | Managed] = [*files, *enforced]
    deciding = [file for file in layers if "disableAllHooks" in file.data]
    if deciding and deciding[-1].data["disableAllHooks"]:
        problem = f"{deciding[-1].path} sets disableAllHooks, so nothing is captured."
        remedy = REMEDY if deciding[-1] in enforced else "Remove that setting."
        yield Obstacle(problem, remedy, stops=every_hook)


def _add_status_line(file: JsonFile, project: Project, options: Options) -> Iterator[str]:
    named = ("--settings-file", shlex.quote(str(file.path))) if options.settings_file else ()
    wanted = {
        "type": "command",
        "command": command_lines.shell_command("lintai", "statusline", *named),
    }
    # The local file overrides these, so a status line in it would hide theirs.
    overridden = (home() / "settings.json", project.checkout / SHARED_SETTINGS)
    files = [file, *map(JsonFile, overridden if options.project_only else ())]
    lines = [line for each in files if (line := each.data.get("statusLine"))]
    if _is_our_status_line(present := file.data.get("statusLine")):
        file.data["statusLine"] = command_lines.renewed(present, wanted)
    elif not lines:
        file.data["statusLine"] = wanted
    elif not any(map(_is_our_status_line, lines)):
        yield "Your status line stays. To show lintai's state in it, call `lintai statusline`."


def _remove_from_settings(file: JsonFile, granted: list[str]) -> None:
    permissions.revoke(file, granted)
    hook_entries.replace_ours(file, {})
    if _is_our_status_line(file.data.get("statusLine")):
        del file.data["statusLine"]


def _is_our_status_line(entry: object) -> TypeGuard[dict[str, Any]]:
    return isinstance(entry, dict) and command_lines.runs(
        entry.get("command"), "lintai", "statusline"
    )


def _would_be_committed(project: Project, path: str) -> bool:
    return git.run(project.checkout, "check-ignore", "--quiet", path)[0] == 1
