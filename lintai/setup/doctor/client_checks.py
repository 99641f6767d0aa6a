"""Checks each client's settings, hooks, MCP server and recent activity."""

import os
from collections.abc import Iterator
from pathlib import Path

from lintai import __version__
from lintai.base.hook_protocol import budget_ms
from lintai.base.wording import ago, counted
from lintai.clients.conventions import event_name
from lintai.clients.wiring import command_lines
from lintai.clients.wiring.handshake import verify
from lintai.clients.wiring.interface import Hook
from lintai.memory.json_views import Json
from lintai.memory.service import MemoryService
from lintai.memory.status import storage_status
from lintai.setup import environment, hooks_off
from lintai.setup.doctor.activity import Activity
from lintai.setup.doctor.checks import CheckContext, Finding, guarded
from lintai.setup.doctor.smoke_test import Failed, SmokeTest, smoke_test
from lintai_projections.folds import cursors

HANDSHAKE_MS = 30_000
# A client writes a conversation's last rows after its last hook.
SLACK_MS = 60_000


def clients(context: CheckContext) -> Iterator[Finding]:
    found = False
    with smoke_test() as scratch:
        for provider in context.providers:
            for finding in guarded("settings", lambda p: _examine(context, p, scratch), provider):
                found = True
                yield finding._replace(provider=provider)
    if not found:
        remedy = f"Run {context.command('install', context.providers[0])}"
        if context.provider:
            message = f"lintai is not in the settings of {context.memory.adapter.title}."
            yield Finding("settings", "problem", message, f"{remedy}.", context.provider)
        else:
            remedy += ", with --provider for another client than Claude Code."
            yield Finding("clients", "problem", "lintai is in no client's settings.", remedy)


def _examine(context: CheckContext, provider: str, scratch: SmokeTest) -> Iterator[Finding]:
    client = _Client(context, provider, scratch)
    if client.hooks or client.server:
        for check in CHECKS:
            yield from guarded(check.__name__.lstrip("_"), check, client)


class _Client:
    def __init__(self, context: CheckContext, provider: str, scratch: SmokeTest) -> None:
        self.context, self.provider, self.scratch = context, provider, scratch
        self.memory = MemoryService(context.memory.store, provider, os.environ)
        self.wiring = self.memory.adapter.wiring()
        self.wired = self.wiring.wired(self.memory.project, context.options)
        self.hooks = self.wired.user_hooks + self.wired.project_hooks
        self.server = self.wiring.configured_server(self.memory.project, context.options)
        # Lint-AI, a separate program, registers its server under the same name.
        if not self.hooks and "lintai" not in str(self.server):
            self.server = None

    def install(self, hook: Hook | None = None, hooks: bool = True) -> str:
        """Returns the command that reinstalls `hook`, or everything that is installed."""
        wired, options = self.wired, self.context.options
        in_project = hook in wired.project_hooks or (wired.project_hooks and not wired.user_hooks)
        flags: list[str | Path] = ["--project"] if in_project else []
        if not in_project:
            flags += ["--config-file", options.config_file] if options.config_file else []
            flags += ["--settings-file", options.settings_file] if options.settings_file else []
        return self.context.command(
            "install", self.provider, *flags, *("--hooks", "off") * (not hooks)
        )


def _settings(client: _Client) -> Iterator[Finding]:
    hooks, wanted, install = client.hooks, client.wired.wanted, f"Run {client.install()}"
    missing = [
        event_name(name)
        for name in wanted
        if not any(
            hook.event == event_name(name)
            and command_lines.runs(hook.command, "lintai-hook", client.provider, name)
            for hook in hooks
        )
    ]
    if not hooks and hooks_off.is_chosen(client.provider):
        message = "Hooks are off, as you chose, so nothing is captured or injected."
        yield Finding("settings", "note", message, f"{install} to add them.")
    elif not hooks:
        remedy = f"{install}; or {client.install(hooks=False)}, if you want only the MCP tools."
        yield Finding("settings", "problem", "There are no hooks, so nothing is captured.", remedy)
    elif missing:
        yield Finding("settings", "problem", f"No hook for {', '.join(missing)}.", f"{install}.")
    else:
        files = " and ".join(dict.fromkeys(str(hook.file) for hook in hooks))
        yield Finding("settings", "ok", f"{counted(len(hooks), 'hook')} in {files}.")
    for each in client.wired.obstacles:
        yield Finding(
            "settings", "problem" if each.is_certain else "note", each.problem, each.remedy
        )


def _hook(client: _Client) -> Iterator[Finding]:
    own = command_lines.script("lintai-hook")
    programs = {(command_lines.program_of(hook.command), hook.file): hook for hook in client.hooks}
    tested = set()
    for (program, file), hook in programs.items():
        remedy = f"Run {client.install(hook)}."
        if program != own and hook in client.wired.project_hooks:
            message = f"{file} runs {program}, which is not this lintai. Doctor did not run it."
            yield Finding("hook", "problem", message, remedy)
        elif program not in tested:
            tested.add(program)
            yield from _run_hook(client, program, remedy, is_own=program == own)


def _run_hook(client: _Client, program: str, remedy: str, is_own: bool) -> Iterator[Finding]:
    try:
        ms = client.scratch.recall(program, client.provider)
    except Failed as failure:
        if is_own:
            remedy = f"Reinstall lintai with uv, pipx or pip, then run {client.install()}."
        yield Finding("hook", "problem", f"{program} {failure}.", remedy)
        return
    message = f"Recalled a sample memory in {ms:,} ms, without the MCP server."
    if ms > budget_ms():
        message += f" A hook's time limit is {budget_ms():,} ms."
        yield Finding("hook", "note", message, "If hooks time out, raise LINT_AI_HOOK_TIMEOUT_MS.")
    else:
        yield Finding("hook", "ok", message)
    if cache := environment.cache_holding(Path(program).parent.parent):
        message = f"Hooks run from the cache {cache}, and will stop when it is cleaned."
        remedy = f"Install lintai with `uv tool install` or pipx, then run {client.install()}."
        yield Finding("hook", "note", message, remedy)
    elif not is_own:
        message = f"Hooks run another copy of lintai: {program}."
        yield Finding("hook", "note", message, f"{remedy.removesuffix('.')} to use this one.")


def _server(client: _Client) -> Iterator[Finding]:
    has_hooks = bool(client.hooks) or not hooks_off.is_chosen(client.provider)
    remedy = f"Run {client.install(hooks=has_hooks)}."
    if client.server is None:
        if client.wired.needs_server:
            yield Finding("server", "problem", "No MCP server is registered.", remedy)
        return
    report = verify(client.server, client.memory.project.checkout, HANDSHAKE_MS)
    if report["status"] != "healthy":
        if "tool_count" in report:  # The server runs, so the error comes from the project.
            remedy = "Fix that, and try again."
        elif client.server.get("command") == "lintai":
            remedy = f"Put {Path(command_lines.script('lintai')).parent} on PATH."
        last = report.get("stderr", "").strip().rpartition("\n")[2]
        yield Finding("server", "problem", f"{report['error']} {last}".strip(), remedy)
        return
    ms, facts = report["timings"]["initialize_ms"], report["diagnostics"]
    yield Finding("server", "ok", f"Connected in {ms:,} ms; {report['tool_count']} tools.")
    if (version := facts.get("version")) != __version__:
        message = f"The server is version {version}, but this lintai is {__version__}."
        yield Finding("server", "note", message, remedy)
    server_log = _log_of(facts.get("storage", {}))
    hooks_log = _log_of(storage_status(client.memory.store))
    if client.hooks and server_log != hooks_log:
        message = f"The server uses {server_log}, but hooks run from this shell use {hooks_log}."
        remedy = (
            f"Unset LINT_AI_STORAGE for both, and use {client.context.command('config')} instead."
        )
        yield Finding("server", "problem", message, remedy)
    if client.hooks and (scope := facts.get("scope")) != client.memory.scope:
        message = f"The server uses the scope {scope}, but hooks use {client.memory.scope}."
        remedy = f"Set it for both with {client.context.command('config')} instead."
        yield Finding("server", "note", message, remedy)


def _log_of(storage: Json) -> str:
    return f"{storage['name']} in {storage['url']}" if storage.get("url") else "the embedded log"


def _activity(client: _Client) -> Iterator[Finding]:
    if not client.hooks or not client.memory.store.exists():
        return
    context = client.context
    activity = context.history.clients.get(client.provider, Activity())
    if not client.memory.switches().memory:
        command = "install" if client.memory.switches().until_install else "enable"
        remedy = f"Run {context.command(command, client.provider)} to turn it on."
        yield Finding("activity", "note", "Memory is switched off here.", remedy)
    if activity.hook:
        times = {
            "hook": activity.hook,
            "captured": activity.captured,
            "recalled": activity.recalled,
        }
        parts = (f"last {what} {ago(at)}" if at else f"never {what}" for what, at in times.items())
        yield Finding("activity", "ok", f"{'; '.join(parts).capitalize()}.")
    else:
        remedy = f"Start a new {client.memory.adapter.title} conversation here, then check again."
        yield Finding("activity", "note", "The hooks have not run in this project yet.", remedy)
    if missed_at := _missed_conversation(client, activity):
        message = f"A conversation that was last active {ago(missed_at)} has run no hook."
        remedy = f"Restart the client, and run {context.command('import', client.provider)}."
        yield Finding("activity", "note", message, remedy)


def _missed_conversation(client: _Client, activity: Activity) -> int:
    """Returns when the latest conversation was last active if no hook saw it, or else 0."""
    store = client.memory.store
    past = [each.path for each in client.wiring.transcripts(store.project) if not each.subagent]
    if not past:
        return 0
    written, path = max((_modified_ms(path), str(path)) for path in past)
    installed = max(_modified_ms(hook.file) for hook in client.hooks)
    if written < max(activity.hook, activity.captured, installed) + SLACK_MS:
        return 0
    known = store.projections.read(
        lambda read_model: cursors.find(read_model.db, store.node, path), 0
    )
    return 0 if known else written


def _modified_ms(path: Path) -> int:
    return path.stat().st_mtime_ns // 1_000_000


CHECKS = [_settings, _hook, _server, _activity]
