"""Adds lintai to Codex's settings, removes it, and reports what is installed."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lintai.base import git, settings
from lintai.base.file_edits import Edit, Plan
from lintai.base.project import Project
from lintai.capture.importer import Transcript
from lintai.clients.codex import history, managed, trust
from lintai.clients.codex.commands import command_files
from lintai.clients.codex.hooks import MATCHERS, PHASES
from lintai.clients.config_files.json_file import JsonFile
from lintai.clients.config_files.toml_file import TomlFile
from lintai.clients.conventions import prompt_payload
from lintai.clients.wiring import command_lines, guidance, hook_entries
from lintai.clients.wiring.interface import SERVER_NAME, Hook, Obstacle, Options, Wired
from lintai.clients.wiring.server_entries import DISPLACED

SERVER = ("mcp_servers", SERVER_NAME)
INSTRUCTIONS, OVERRIDE = "AGENTS.md", "AGENTS.override.md"
PROJECT_HOOKS, PROJECT_CONFIG = ".codex/hooks.json", ".codex/config.toml"
_FALLBACKS = "project_doc_fallback_filenames"
# Codex gives hooks the user's whole environment, but gives a server only the variables that are
# listed. The hooks and the server must see the same settings.
PASSED_ON = sorted({*settings.VARIABLES.values(), "XDG_CONFIG_HOME", "PGPASSWORD", "PGPASSFILE"})


class CodexWiring:
    def install(self, project: Project, options: Options) -> Plan:
        block = _unless_it_hides_fallback(
            guidance.add(project, options, INSTRUCTIONS, home()), options
        )
        config, hooks = _files(project, options)
        notes = [*block.notes, *_add_server(config, options), *_add_hooks(hooks, options)]
        if options.hooks:
            records = _files(project, Options())[0] if options.project_only else config
            untrusted = trust.obstacles(hook_entries.ours(hooks), records)
            notes += map(str, [*_obstacles(config, hooks), *managed.obstacles(config), *untrusted])
        for override in (edit.path.with_name(OVERRIDE) for edit in block.edits):
            if override.exists():
                notes.append(
                    f"Codex reads {override} instead of {INSTRUCTIONS}, without lintai's block."
                )
        if options.project_only:
            notes.append("Codex reads .codex/ only in a trusted project; `lintai` must be on PATH.")
            if options.hooks and git.run(project.checkout, "check-ignore", PROJECT_HOOKS)[0] == 1:
                notes.append(f"{PROJECT_HOOKS} has this machine's paths; add it to .gitignore.")
        plan = Plan([*block.edits, config.edit(), hooks.edit()], notes)
        return command_files(home()).install(plan, project, options)

    def uninstall(self, project: Project, options: Options) -> Plan:
        block = guidance.remove(project, options, INSTRUCTIONS, home())
        # Keyed by path, because a repository in the home folder shares the user's .codex.
        edits: dict[Path, Edit] = {}
        notes = list(block.notes)
        for only in (True,) if options.project_only else (False, True):
            config, hooks = _files(project, options._replace(project_only=only))
            before = _other_hooks(hooks)
            for edit in (_server_removal(config), hook_entries.removal(hooks)):
                edits.setdefault(edit.path.resolve(), edit)
            notes += _moved(hooks, before)
        own = project.checkout / ".codex"
        is_emptied = any(edit.changes and edit.path.parent == own for edit in edits.values())
        plan = Plan([*edits.values(), *block.edits], notes, (own,) if is_emptied else ())
        return command_files(home()).uninstall(plan, project, options)

    def configured_server(self, project: Project, options: Options) -> dict[str, Any] | None:
        shared = TomlFile(project.checkout / PROJECT_CONFIG).get(SERVER)
        # A repository's file is untrusted, so its entry is used only if it is lintai's default.
        bare = command_lines.server_entry(portable=True, provider="codex")
        if isinstance(shared, dict) and {k: shared[k] for k in shared if k != "env_vars"} == bare:
            return bare
        entry = TomlFile(options.config_file or home() / "config.toml").get(SERVER)
        return entry if isinstance(entry, dict) else None

    def wired(self, project: Project, options: Options) -> Wired:
        config, hooks = _files(project, options)
        user, own = hook_entries.ours(hooks), list[Hook]()
        obstacles = [*_server_obstacles(config), *_obstacles(config, hooks)]
        obstacles += command_files(home()).obstacles(project)
        configs = [config]
        if (project.checkout / PROJECT_HOOKS).resolve() != hooks.path.resolve():
            files = _files(project, Options(project_only=True))
            own = hook_entries.ours(files[1])
            obstacles += [*_server_obstacles(files[0]), *_obstacles(*files)]
            configs.append(files[0])
        if own and not trust.trusts_project(config, project.checkout, project.root):
            problem = f"Codex reads {PROJECT_HOOKS} only in a project that you trust."
            remedy = "Start `codex` here and trust the folder."
            obstacles.append(Obstacle(problem, remedy, stops=own.__contains__))
        obstacles += [*managed.obstacles(*configs), *trust.obstacles(user + own, config)]
        return Wired(user, own, PHASES, obstacles, profile=hooks.path, history=home() / "sessions")

    def sample_prompt(self, folder: Path, text: str) -> tuple[str, dict[str, Any]]:
        return "user-prompt-submit", prompt_payload(folder, text)

    def transcripts(self, project: Project) -> list[Transcript]:
        return history.transcripts(home(), project)

    def with_subagents(self, path: Path) -> list[Transcript]:
        return history.with_subagents(path)


def home() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex").absolute()


def timeout_of(hook: str) -> int:
    return (
        trust.SESSION_END_SECONDS if hook == "session-end" else command_lines.hook_timeout_seconds()
    )


def _files(project: Project, options: Options) -> tuple[TomlFile, JsonFile]:
    if options.project_only:
        hooks = project.checkout / PROJECT_HOOKS
        return TomlFile(hooks.with_name("config.toml")), JsonFile(hooks)
    return (
        TomlFile((options.config_file or home() / "config.toml").absolute(), private=True),
        JsonFile((options.settings_file or home() / "hooks.json").absolute()),
    )


def _unless_it_hides_fallback(block: Plan, options: Options) -> Plan:
    """Drops the creation of an AGENTS.md that would hide a fallback file, such as CLAUDE.md.

    Codex reads a fallback only in a folder that has no AGENTS.md.
    """
    edits, notes = [], list(block.notes)
    user = TomlFile(options.config_file or home() / "config.toml")
    for edit in block.edits:
        folder, names = edit.path.parent, list[object]()
        if edit.before is None and folder != home():
            for config in (user, TomlFile(folder / PROJECT_CONFIG)):
                names += found if isinstance(found := config.data.get(_FALLBACKS), list) else []
        if read := next((name for name in names if (folder / str(name)).is_file()), None):
            notes.append(f"Wrote no {INSTRUCTIONS}, because Codex would stop reading {read}.")
        else:
            edits.append(edit)
    return Plan(edits, notes)


def _server_entry(portable: bool) -> dict[str, Any]:
    return command_lines.server_entry(portable, "codex") | {"env_vars": PASSED_ON}


def _add_server(config: TomlFile, options: Options) -> Iterator[str]:
    present, entry = config.get(SERVER), _server_entry(options.project_only)
    if command_lines.is_our_server(present):  # The user may have added a scope or variables.
        config.change((*SERVER, "command"), entry["command"])
        named = present.get("env_vars")
        if isinstance(named, list) and all(isinstance(name, str) for name in named):
            added = [name for name in PASSED_ON if name not in named]  # New since the install.
            config.change((*SERVER, "env_vars"), named + added)
        yield from map(str, _server_obstacles(config))
        return
    if present is not None:
        config.remove(SERVER)
        yield DISPLACED
    config.add(SERVER, entry)


def _server_removal(config: TomlFile) -> Edit:
    ours = config.get(SERVER)
    if not command_lines.is_our_server(ours):
        return config.edit()
    found = config.as_found(lambda backup: not command_lines.is_our_server(backup.get(SERVER)))
    if found and isinstance(displaced := found.get(SERVER), dict):
        found.remove(SERVER)
    else:
        displaced = None
    if found:
        found.add(SERVER, ours)
        if found.text == config.text:  # Nothing else has changed since.
            config.revert_to(found)
            return config.edit()
    config.remove(SERVER)
    if displaced:
        config.add(SERVER, displaced)
    should_delete = not found and not config.text.strip() and not config.path.is_symlink()
    return config.edit()._replace(after=None) if should_delete else config.edit()


def _add_hooks(file: JsonFile, options: Options) -> Iterator[str]:
    wanted = hook_entries.for_hooks("codex", PHASES if options.hooks else (), timeout_of)
    before = _other_hooks(file)
    hook_entries.replace_ours(file, wanted, MATCHERS)
    yield from _moved(file, before)


def _server_obstacles(config: TomlFile) -> Iterator[Obstacle]:
    if config.get((*SERVER, "enabled")) is False:
        problem = f"{config.path} has `enabled = false` for `{SERVER_NAME}`, so it will not start."
        yield Obstacle(problem, "Remove that line.")


def _obstacles(config: TomlFile, hooks: JsonFile) -> Iterator[Obstacle]:
    yield from hook_entries.predecessor_hooks(hooks.path, hooks.data, "--codex-hook")
    yield from hook_entries.predecessor_hooks(config.path, config.data.get("hooks"), "--codex-hook")
    if "lintai-hook" in json.dumps(config.data.get("hooks"), default=str):
        problem = f"{config.path} also has lintai's hooks."
        yield Obstacle(problem, "Remove them from that file, or each hook runs twice.")
    if any(hook.entry.get("type") == "http" for hook in _other_hooks(hooks)):
        problem = f"{hooks.path} has an `http` hook, so Codex ignores the whole file."
        yield Obstacle(problem, "Remove that hook.", stops=lambda hook: hook.file == hooks.path)


def _other_hooks(file: JsonFile) -> list[Hook]:
    return [hook for hook in hook_entries.entries(file) if not hook_entries.is_ours(hook.entry)]


def _moved(file: JsonFile, before: list[Hook]) -> Iterator[str]:
    if _other_hooks(file) != before:
        yield f"Other hooks in {file.path} have moved, so Codex will ask you to trust them again."
