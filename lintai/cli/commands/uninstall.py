"""`lintai uninstall`."""

import sys
from contextlib import suppress
from typing import Annotated

import typer

from lintai.base.errors import LintaiError
from lintai.cli.commands.install_options import (
    NoInput,
    ProjectOnly,
    Providers,
    can_ask,
    check_options,
)
from lintai.cli.opening import open_memory
from lintai.cli.options import HERE, ConfigFile, DryRun, ProjectArgument, SettingsFile
from lintai.cli.output import is_terminal, say
from lintai.clients import DEFAULT_PROVIDER
from lintai.clients.wiring.interface import Options
from lintai.memory.service import MemoryService
from lintai.setup.client import Client
from lintai.setup.uninstall import Uninstall, delete_memory
from lintai_events.log import LogError


def uninstall(
    project: ProjectArgument = HERE,
    providers: Providers = None,
    all_projects: Annotated[
        bool, typer.Option("--all", help="Remove lintai from the client for all projects.")
    ] = False,
    dry_run: DryRun = False,
    purge: Annotated[bool, typer.Option("--purge", help="Delete this project's memory.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="With --purge, do not ask.")] = False,
    no_input: NoInput = False,
    project_only: ProjectOnly = False,
    config_file: ConfigFile = None,
    settings_file: SettingsFile = None,
) -> None:
    """Remove lintai from this project. Stored memory stays, unless you pass --purge.

    lintai is removed from the client's own settings when no other project uses it, or with --all.

    Examples:
      lintai uninstall        # the memory stays
      lintai uninstall --all  # for all projects
      lintai uninstall --purge
    """
    options = Options(
        project_only=project_only, config_file=config_file, settings_file=settings_file
    )
    chosen = list(dict.fromkeys(providers or [DEFAULT_PROVIDER]))
    check_options(options, chosen, all_projects)
    memory = open_memory(chosen[0], project)

    def plan_for(provider: str) -> Uninstall:
        return Uninstall(Client(memory.for_provider(provider), options), all_projects, purge)

    first = plan_for(chosen[0])
    if can_ask(no_input or yes or dry_run) and not providers and options == Options():
        others = Client(memory, options).others() if all_projects else first.remaining
        chosen += [c.provider for c in others if typer.confirm(f"Also for {c.title}?", True)]
    for provider in chosen[1:]:
        plan_for(provider)  # Raises on a broken settings file, before anything is changed.
    if purge and memory.store.places():
        memory.store.check_trust()
        if sys.stdin.isatty() and not (dry_run or yes):
            typer.confirm(f"Delete all memory of {memory.project.root}?", abort=True)
    report = []
    try:
        for provider in chosen:
            last = plan_for(provider)
            report += last.carry_out(dry_run, is_terminal())
        for other in last.remaining:
            if other.provider not in chosen:
                command = other.command("uninstall")
                report.append(f"{other.title} still has lintai here; {command} removes it.")
        report += _delete(memory, dry_run) if purge else _keep(memory, dry_run)
    finally:
        say("\n".join(report))


def _keep(memory: MemoryService, dry_run: bool) -> list[str]:
    if not dry_run:
        with suppress(LintaiError, LogError):  # A damaged store must not stop the uninstall.
            memory.store.follow_views()
    places = _places(memory)
    return [f"The memory in {places} stays; --purge deletes it."] if places else []


def _delete(memory: MemoryService, dry_run: bool) -> list[str]:
    places = _places(memory)
    if not dry_run:
        delete_memory(memory)
    return [f"{'Would delete' if dry_run else 'Deleted'} the memory in {places}"] if places else []


def _places(memory: MemoryService) -> str:
    return " and ".join(map(str, memory.store.places()))
