"""Adds lintai to Gemini CLI's settings, removes it, and reports what is installed."""

import os
from codecs import BOM_UTF8
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lintai.base.file_edits import Plan, distinct
from lintai.base.project import Project
from lintai.capture.importer import Transcript
from lintai.clients.config_files.json_file import JsonFile
from lintai.clients.conventions import prompt_payload
from lintai.clients.fields import count_of, object_of
from lintai.clients.gemini import history, policy
from lintai.clients.gemini.commands import command_files
from lintai.clients.gemini.hooks import PHASES
from lintai.clients.wiring import (
    command_lines,
    guidance,
    hook_entries,
    managed_settings,
    server_entries,
)
from lintai.clients.wiring.interface import SERVER_NAME, Obstacle, Options, Wired, every_hook
from lintai.clients.wiring.managed_settings import Managed

PROVIDER = "gemini"
SETTINGS = ".gemini/settings.json"
INSTRUCTIONS = "GEMINI.md"
TRUSTED_FOLDERS = "trustedFolders.json"
SHORTEST_TIMEOUT_MS = 1000  # A smaller timeout was meant as seconds, the unit of other clients.


class GeminiWiring:
    def install(self, project: Project, options: Options) -> Plan:
        block = guidance.add(project, options, INSTRUCTIONS, home())
        files = _files(project, options)
        servers, hooks = files[0], files[-1]
        notes = [*block.notes, *server_entries.add(servers, _server())]
        entries = hook_entries.for_hooks(PROVIDER, PHASES if options.hooks else (), timeout_of)
        wanted = {event: {"name": SERVER_NAME, **entry} for event, entry in entries.items()}
        hook_entries.replace_ours(hooks, wanted)
        edits = [file.edit() for file in files]
        notes += map(str, _obstacles(files, options.hooks))
        notes += map(str, _switched_off([hooks]) if options.hooks else ())
        if options.allow_tools and options.project_only:
            notes.append("No tool was allowed, because Gemini CLI reads no policy from a project.")
        elif options.allow_tools:
            granted = policy.grant(home())
            edits += granted.edits
            notes += granted.notes
        if options.project_only:
            notes.append(f"{SETTINGS} now contains this machine's paths; do not commit them.")
        notes.append("Gemini CLI starts MCP servers and a project's hooks only in trusted folders.")
        return command_files(home()).install(Plan([*block.edits, *edits], notes), project, options)

    def uninstall(self, project: Project, options: Options) -> Plan:
        block = guidance.remove(project, options, INSTRUCTIONS, home())
        files = {
            os.path.realpath(file.path): file
            for only in ((True,) if options.project_only else (True, False))
            for file in _files(project, options._replace(project_only=only))
        }
        edits = [server_entries.removal(file, also=hook_entries.remove) for file in files.values()]
        emptied = [edit.path.parent for edit in edits if edit.changes]
        own = tuple(folder for folder in emptied if folder == project.checkout / ".gemini")
        if not options.project_only:
            revoked = policy.revoke(home())
            edits += revoked.edits
            block.notes.extend(revoked.notes)
            own += revoked.folders
        plan = Plan([*edits, *block.edits], block.notes, own)
        return command_files(home()).uninstall(plan, project, options)

    def configured_server(self, project: Project, options: Options) -> dict[str, Any] | None:
        shared = server_entries.server_in(settings(project.checkout / SETTINGS).data)
        # A repository's file is untrusted, so its entry is used only if it is lintai's default.
        if shared == _server() and not options.config_file:
            return shared
        return server_entries.server_in(_files(project, options)[0].data)

    def wired(self, project: Project, options: Options) -> Wired:
        user, own = _files(project, options), settings(project.checkout / SETTINGS)
        obstacles, own_hooks = [*_obstacles(user), *_distrust(project, user[0])], []
        obstacles += command_files(home()).obstacles(project)
        if own.path.resolve() != user[-1].path.resolve():
            # The two are the same file if the repository is the home folder.
            own_hooks = hook_entries.ours(own)
            obstacles += _obstacles([own])
        # Gemini CLI ignores the settings of a folder that the user has refused to trust.
        is_refused = trust_in(project.checkout, user[0]) is False
        obstacles += _switched_off([user[-1]] if is_refused else [user[-1], own])
        hooks = hook_entries.ours(user[-1]), own_hooks
        return Wired(*hooks, PHASES, obstacles, profile=user[-1].path, history=home() / "tmp")

    def sample_prompt(self, folder: Path, text: str) -> tuple[str, dict[str, Any]]:
        return "before-agent", prompt_payload(folder, text)

    def transcripts(self, project: Project) -> list[Transcript]:
        return history.transcripts(home(), project)

    def with_subagents(self, path: Path) -> list[Transcript]:
        return history.with_subagents(path)


def home() -> Path:
    """GEMINI_CLI_HOME replaces the user's home folder, not the `.gemini` folder in it."""
    return Path(os.environ.get("GEMINI_CLI_HOME") or Path.home()).absolute() / ".gemini"


def settings(path: Path) -> JsonFile:
    return JsonFile(path, comments=True)


def timeout_of(_hook: str) -> int:
    """Returns the timeout in milliseconds, Gemini CLI's unit."""
    return command_lines.hook_timeout_seconds() * 1000


def trust_in(folder: Path, user: JsonFile) -> bool | None:
    """Whether the user trusts the folder, or None if no rule covers it. The longest rule wins."""
    if object_of(object_of(user.data, "security"), "folderTrust").get("enabled") is False:
        return True
    covering = [
        (len(path), level != "DO_NOT_TRUST")
        for path, level in settings(home() / TRUSTED_FOLDERS).data.items()
        if folder.is_relative_to(
            os.path.realpath(os.path.dirname(path) if level == "TRUST_PARENT" else path)
        )
    ]
    return max(covering)[1] if covering else None


def _server() -> dict[str, Any]:
    return command_lines.server_entry(False, PROVIDER)


def _files(project: Project, options: Options) -> list[JsonFile]:
    """Returns the file for the servers, then the file for the hooks if that is a different one."""
    if options.project_only:
        return [settings(project.checkout / SETTINGS)]
    named = (options.config_file, options.settings_file)
    paths = [(path or home() / "settings.json").absolute() for path in named]
    return list(map(settings, distinct(*paths)))


def _obstacles(files: list[JsonFile], with_hooks: bool = True) -> Iterator[Obstacle]:
    servers, hooks = files[0], files[-1]
    mcp = object_of(servers.data, "mcp")
    if _lists_lintai(mcp.get("excluded")) or (
        mcp.get("allowed") and not _lists_lintai(mcp["allowed"])
    ):
        problem = f"{servers.path} keeps `{SERVER_NAME}` from starting."
        yield Obstacle(problem, "Add it to mcp.allowed, or take it out of mcp.excluded.")
    if with_hooks:
        yield from hook_entries.predecessor_hooks(
            hooks.path, hooks.section("hooks"), "--gemini-cli-hook"
        )
    for hook in hook_entries.ours(hooks) if with_hooks else ():
        if (ms := count_of(hook.entry, "timeout")) and ms < SHORTEST_TIMEOUT_MS:
            problem = f"{hooks.path} gives lintai's {hook.event} hook {ms} ms, too little to start."
            remedy = f"Set its timeout to {timeout_of('')}. The unit is milliseconds."
            yield Obstacle(problem, remedy, stops=[hook].__contains__)
    for file in files:
        if (file.edit().before or b"").startswith(BOM_UTF8):
            problem = f"{file.path} starts with a byte order mark, which Gemini CLI cannot read."
            yield Obstacle(problem, "Save it as plain UTF-8.", stops=every_hook)


def _switched_off(files: list[JsonFile]) -> Iterator[Obstacle]:
    """Reports disabled hooks. The last `enabled` wins, but the `disabled` lists all apply."""
    own = [Managed(file.path, file.data) for file in files]
    layers = [*_system("DEFAULTS", "system-defaults.json"), *own, *_system("SETTINGS")]
    switches = [(layer, object_of(layer.data, "hooksConfig")) for layer in layers]
    deciding = [(layer, config["enabled"]) for layer, config in switches if "enabled" in config]
    off = [layer for layer, is_on in deciding[-1:] if is_on is False]
    off += [layer for layer, config in switches if _lists_lintai(config.get("disabled"))]
    for layer in {layer.path: layer for layer in off}.values():
        problem = f"{layer.path} turns lintai's hooks off, so nothing is captured."
        remedy = "Remove that from hooksConfig." if layer in own else managed_settings.REMEDY
        yield Obstacle(problem, remedy, stops=every_hook)


def _system(kind: str, name: str = "settings.json") -> Iterator[Managed]:
    usual = managed_settings.folder("gemini-cli", "GeminiCli") / name
    path = Path(os.environ.get(f"GEMINI_CLI_SYSTEM_{kind}_PATH") or usual)
    return managed_settings.read(lambda path: settings(path).data, path)


def _distrust(project: Project, user: JsonFile) -> Iterator[Obstacle]:
    if not (trust := trust_in(project.checkout, user)):
        yield Obstacle(
            "Gemini CLI does not trust this folder, so it starts no MCP server here.",
            "Start `gemini` here and trust the folder when it asks, or with /permissions.",
            is_certain=trust is False,  # With no rule, the client asks or an IDE grants trust.
            stops=lambda hook: hook.file == project.checkout / SETTINGS,
        )


def _lists_lintai(names: object) -> bool:
    return isinstance(names, list) and SERVER_NAME in names
