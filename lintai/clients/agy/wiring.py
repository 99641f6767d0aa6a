"""Adds lintai to Antigravity's settings, removes it, and reports what is installed."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lintai.base.errors import LintaiError
from lintai.base.file_edits import Edit, Plan
from lintai.base.project import Project
from lintai.capture.importer import Transcript
from lintai.clients.agy import history
from lintai.clients.agy.hooks import PHASES
from lintai.clients.config_files.json_file import JsonFile
from lintai.clients.wiring import command_lines, server_entries
from lintai.clients.wiring.hook_entries import for_hooks, is_ours
from lintai.clients.wiring.interface import Hook, Obstacle, Options, Wired

PROVIDER = "agy"
# The hooks file maps a name to that name's events. lintai's hooks are under this name.
HOOK_NAME = "lintai"
PROJECT_HOOKS = ".agents/hooks.json"
UNVERIFIED = Obstacle(
    "Antigravity support is unverified: it follows published reports, and has never been run "
    "against the client.",
    "After a conversation, check with `lintai list` that it was captured.",
    is_certain=False,
)


class AgyWiring:
    def install(self, project: Project, options: Options) -> Plan:
        notes, hooks = [str(UNVERIFIED)], _hooks(project, options)
        _replace_ours(hooks, options.hooks)
        if options.hooks:
            notes += map(str, _obstacles(hooks))
        if options.project_only:
            if not options.hooks:
                raise LintaiError("With --project, Antigravity gets only hooks. Omit --project.")
            notes.append(f"{PROJECT_HOOKS} now contains this machine's paths; do not commit them.")
            notes.append("No MCP server was added, as that is a setting for all projects.")
            return Plan([hooks.edit()], notes)
        servers = _servers(options)
        notes += server_entries.add(servers, command_lines.server_entry(False, PROVIDER))
        return Plan([servers.edit(), hooks.edit()], notes)

    def uninstall(self, project: Project, options: Options) -> Plan:
        own = _removal(_hooks(project, options._replace(project_only=True)))
        edits = [own]
        if not options.project_only:
            edits += [_removal(_hooks(project, options)), server_entries.removal(_servers(options))]
        return Plan(edits, [], (own.path.parent,) if own.changes else ())

    def configured_server(self, project: Project, options: Options) -> dict[str, Any] | None:
        return server_entries.server_in(_servers(options).data)

    def wired(self, project: Project, options: Options) -> Wired:
        user, own = _hooks(project, options), _hooks(project, Options(project_only=True))
        obstacles = [*_obstacles(user), *_obstacles(own), UNVERIFIED]
        wired = Wired(_ours(user), _ours(own), PHASES, obstacles, needs_server=bool(_ours(user)))
        return wired._replace(profile=user.path, history=_home() / "antigravity-cli")

    def sample_prompt(self, folder: Path, text: str) -> tuple[str, dict[str, Any]]:
        row = {"type": "USER_INPUT", "content": f"<USER_REQUEST>{text}</USER_REQUEST>"}
        (transcript := folder / "transcript.jsonl").write_text(json.dumps(row) + "\n")
        return "pre-invocation", {
            "conversationId": "sample",
            "workspacePaths": [str(folder)],
            "transcriptPath": str(transcript),
        }

    def transcripts(self, project: Project) -> list[Transcript]:
        return history.transcripts(_home() / "antigravity-cli", project)

    def with_subagents(self, path: Path) -> list[Transcript]:
        return [Transcript(history.fullest(path))]


def _home() -> Path:
    return Path.home() / ".gemini"


def _servers(options: Options) -> JsonFile:
    path = options.config_file or _home() / "config/mcp_config.json"
    return JsonFile(path.absolute(), comments=True)


def _hooks(project: Project, options: Options) -> JsonFile:
    path = options.settings_file or _home() / "config/hooks.json"
    path = project.checkout / PROJECT_HOOKS if options.project_only else path.absolute()
    return JsonFile(path, comments=True)


def _ours(file: JsonFile) -> list[Hook]:
    return [
        Hook(file.path, event, entry)
        for event, entries in file.section(HOOK_NAME).items()
        if isinstance(entries, list)
        for entry in filter(is_ours, entries)
    ]


def _obstacles(file: JsonFile) -> Iterator[Obstacle]:
    if file.section(HOOK_NAME).get("enabled") is False:
        problem = f"{file.path} has `{HOOK_NAME}` disabled, so nothing is captured."
        yield Obstacle(
            problem, "Remove its `enabled` field.", stops=lambda hook: hook.file == file.path
        )


def _replace_ours(file: JsonFile, is_wanted: bool = False) -> None:
    """Adds or removes lintai's hooks. Events list their entries directly, without groups."""
    events = file.section(HOOK_NAME, create=is_wanted)
    had_ours = False
    for event, wanted in for_hooks(PROVIDER, PHASES).items():
        entries = events.get(event, [])
        if not isinstance(entries, list):
            raise file.refusal(f'has a "{HOOK_NAME}.{event}" that is not a list')
        ours = list(filter(is_ours, entries))
        kept = [entry for entry in entries if entry not in ours]
        if is_wanted and ours:
            kept.insert(entries.index(ours[0]), command_lines.renewed(ours[0], wanted))
        elif is_wanted:
            kept.append(wanted)
        if kept:
            events[event] = kept
        elif ours:
            del events[event]
        had_ours = had_ours or bool(ours)
    if had_ours and events.keys() <= {"enabled"}:
        del file.data[HOOK_NAME]


def _removal(file: JsonFile) -> Edit:
    _replace_ours(file)
    return file.removal(file.without(_replace_ours))
