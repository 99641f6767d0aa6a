"""`lintai install`. Every question is asked before anything is changed."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

import typer

from lintai.base.errors import LintaiError
from lintai.base.wording import counted
from lintai.cli import INTERRUPTED
from lintai.cli.commands.import_ import describe_import, run_import
from lintai.cli.commands.install_options import (
    NoInput,
    ProjectOnly,
    Providers,
    can_ask,
    check_options,
)
from lintai.cli.opening import open_memory
from lintai.cli.options import HERE, ConfigFile, DryRun, ProjectArgument, SettingsFile
from lintai.cli.output import is_terminal, say, warn
from lintai.clients import DEFAULT_PROVIDER
from lintai.clients.wiring.interface import Options
from lintai.setup import changes, environment
from lintai.setup import install as installer
from lintai.setup.client import Client


def install(
    project: ProjectArgument = HERE,
    providers: Providers = None,
    imports: Annotated[
        bool | None, typer.Option("--import/--no-import", help="Import past conversations.")
    ] = None,
    allow_tools: Annotated[
        bool | None,
        typer.Option(
            "--allow-tools/--no-allow-tools", help="Let the agent read memory without asking you."
        ),
    ] = None,
    no_input: NoInput = False,
    dry_run: DryRun = False,
    hooks: Annotated[
        Literal["on", "off"], typer.Option(help="With off, install only the MCP tools.")
    ] = "on",
    force_skill: Annotated[
        bool,
        typer.Option("--force-skill", help="Overwrite a skill or guidance block that was edited."),
    ] = False,
    project_only: ProjectOnly = False,
    everywhere: Annotated[
        bool, typer.Option("--everywhere", help="Capture in every git repository.")
    ] = False,
    config_file: ConfigFile = None,
    settings_file: SettingsFile = None,
) -> None:
    """Add lintai's hooks and MCP server to a client's settings, and start this project's memory.

    In a terminal it asks about each client that it finds, about importing past conversations, and
    about allowing the read-only tools. Elsewhere it does only what the options say, by default for
    Claude Code.

    Run it once in each project, and again if lintai has moved. Each changed file is backed up.

    Examples:
      lintai install            # offers each client that it finds
      lintai install --provider codex --import --allow-tools
      lintai install --dry-run  # see the changes first
    """
    from lintai.cli.commands import first_briefing, install_questions

    options = Options(
        hooks == "on", force_skill, project_only, everywhere, config_file, settings_file
    )
    chosen = list(dict.fromkeys(providers or [DEFAULT_PROVIDER]))
    check_options(options, chosen)
    memory = open_memory(chosen[0], project)
    clients = [Client(memory.for_provider(provider), options) for provider in chosen]
    installer.check_project(clients[0])
    is_project, declined = installer.is_project(clients[0]), list[Client]()
    if asks := can_ask(no_input or dry_run):
        if not (providers or config_file or settings_file):
            clients, declined = install_questions.ask_clients(memory, options)
        if not clients:
            say("Nothing was changed.")
            return
        if imports is None and is_project:
            imports = install_questions.ask_import(clients)
        if allow_tools is None:
            allow_tools = install_questions.ask_allow_tools(clients)
    options = options._replace(allow_tools=bool(allow_tools))
    clients = [Client(client.memory, options) for client in clients]
    report = _install(clients, declined, dry_run)
    if is_project and not (imports and not dry_run) and not asks:
        report += map(_import_advice, clients)
    if not dry_run:
        environment.compile_bytecode()
    say("\n".join(report))
    if cache := environment.cache_holding(Path(sys.prefix)):
        warn(
            f"This copy runs from the cache {cache}, and memory stops when that is cleaned. "
            "Install it with `uv tool install` or `pipx install`, then run `lintai install` again."
        )
    if is_project and not dry_run and (asks or imports):
        try:
            all_read = not imports or _import_past(clients)
            first_briefing.show(clients[0])
        except KeyboardInterrupt:
            rest = f" {clients[0].command('import')} imports the rest." if imports else ""
            warn(f"Interrupted, but lintai is installed.{rest}")
            raise typer.Exit(INTERRUPTED) from None
        if not all_read:
            raise typer.Exit(1)


def _install(clients: list[Client], declined: list[Client], dry_run: bool) -> list[str]:
    memory = clients[0].memory
    store, titles = memory.store, " and ".join(client.title for client in clients)
    plans = list(map(installer.plan, clients))  # A broken file raises before any change.
    is_new = installer.is_project(clients[0]) and not store.exists()
    is_changed = is_new or any(plan.edits for plan in plans)
    is_changed = is_changed or any(client.memory.switches().until_install for client in clients)
    folder = changes.short(store.folder, memory.project) if is_terminal() else store.folder
    report = [f"{'Would create' if dry_run else 'Created'} {folder}"] if is_new else []
    for client, plan in zip(clients, plans, strict=True):
        if dry_run:
            report += changes.carry_out(plan, dry_run)
        else:  # Planned again, because two clients may share a file.
            report += installer.carry_out(client, installer.plan(client), is_terminal())
    for client in declined:
        with suppress(LintaiError):
            if client.hooks:  # Hooks installed for another project would capture here too.
                client.memory.disable_until_install()
    if not is_changed:
        report.append("Already installed; nothing changed.")
    elif not dry_run:
        report.append(f"New {titles} conversations will use it; `lintai doctor` checks.")
    for client in clients:
        state = client.memory.switches()
        if store.exists() and not (state.memory or state.until_install):
            report.append(f"Memory is switched off here. {client.command('enable')} turns it on.")
    return report


def _import_advice(client: Client) -> str:
    transcripts = client.wiring.transcripts(client.memory.project)
    if past := sum(not transcript.subagent for transcript in transcripts):
        found = counted(past, "past conversation")
        return f"{found} can be imported: run {client.command('import')}."
    return "There are no past conversations to import."


def _import_past(clients: list[Client]) -> bool:
    """Imports each client's past conversations. Returns whether every file could be read."""
    all_read, is_empty = True, True
    for client in clients:
        if transcripts := client.wiring.transcripts(client.memory.project):
            say(f"\nPast conversations in {client.title}:")
            report = run_import(client.memory, transcripts, dry_run=False)
            describe_import(report, dry_run=False)
            for problem in (*report.warnings, *report.errors):
                warn(problem)
            all_read, is_empty = all_read and not report.errors, False
    if is_empty:
        say("There are no past conversations to import.")
    return all_read
