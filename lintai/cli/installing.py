"""Wiring a client to lintai, and taking that back."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

import typer

from lintai.agents import DEFAULT_PROVIDER, PROVIDERS, adapter_for
from lintai.cli.common import (
    HERE,
    ConfigFile,
    DryRun,
    ProjectArgument,
    Provider,
    SettingsFile,
    open_memory,
)
from lintai.cli.output import say, warn
from lintai.errors import LintaiError
from lintai.install import edits, environment, guards, hooks_off, ignore_lines
from lintai.install.edits import Edit
from lintai.install.wiring import Options, Plan
from lintai.project import Project
from lintai.wording import counted
from lintai_events.log import LogError

ProjectOnly = Annotated[bool, typer.Option("--project", help="Only the project's own files.")]


def install(
    project: ProjectArgument = HERE,
    provider: Provider = DEFAULT_PROVIDER,
    dry_run: DryRun = False,
    hooks: Annotated[
        Literal["on", "off"], typer.Option(help="With off, only the MCP tools.")
    ] = "on",
    force_skill: Annotated[
        bool, typer.Option("--force-skill", help="Replace a skill or block that was changed.")
    ] = False,
    project_only: ProjectOnly = False,
    everywhere: Annotated[
        bool, typer.Option("--everywhere", help="Capture in every git repository.")
    ] = False,
    config_file: ConfigFile = None,
    settings_file: SettingsFile = None,
) -> None:
    """Add lintai's hooks and MCP server to a client's settings, and start this project's memory.

    Run it once in each project, and again if lintai has moved. Each changed file is backed up.
    """
    from lintai import settings_writer

    options = Options(
        hooks == "on", force_skill, project_only, everywhere, config_file, settings_file
    )
    _check_options(options)
    memory = open_memory(provider, project)
    store, wiring = memory.store, memory.adapter.wiring()
    # Outside git a store would take in every folder below it, which `--everywhere` never does.
    is_project = bool(memory.project.git_dir) or not everywhere
    if is_project:
        guards.refuse_home(memory.project)
    store.check_trust()
    _ = memory.settings  # Settings that every hook would refuse are better refused now.
    plan = wiring.install(memory.project, options)
    if everywhere:
        plan.edits.append(settings_writer.plan("everywhere", True))
    if is_project:
        _extend(plan, ignore_lines.plan(memory.project))
    changes = _checked_changes(plan, memory.project)
    is_new = is_project and not store.exists()
    report = _carry_out(changes, plan, dry_run)
    if is_project and not dry_run:
        store.create(with_subfolders=True)
        store.follow_views()
    if is_new:
        report.insert(0, f"{'Would create' if dry_run else 'Created'} {store.folder}")
    if not changes and not is_new:
        report.append("Already installed; nothing changed.")
    elif not dry_run:
        report.append(
            f"New {memory.adapter.title} conversations will use it; `lintai doctor` checks."
        )
    if store.exists() and not memory.switches().memory:
        report.append(f"Memory is switched off here. `{_command('enable', provider)}` turns it on.")
    if is_project:
        past = sum(not transcript.subagent for transcript in wiring.transcripts(memory.project))
        found = f"{counted(past, 'past conversation')} can be imported"
        advice = f"{found}: run `{_command('import', provider)}`."
        report.append(advice if past else "There are no past conversations to import.")
    if not dry_run:
        hooks_off.choose(provider, not options.hooks)
        environment.compile_bytecode()
    say("\n".join(report))
    if cache := environment.cache_holding(Path(sys.prefix)):
        warn(
            f"This copy runs from the cache {cache}, and memory stops when that is cleaned. "
            "Install it with `uv tool install` or `pipx install`, then run `lintai install` again."
        )


def uninstall(
    project: ProjectArgument = HERE,
    provider: Provider = DEFAULT_PROVIDER,
    dry_run: DryRun = False,
    purge: Annotated[bool, typer.Option("--purge", help="Delete this project's memory.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="With --purge, do not ask.")] = False,
    project_only: ProjectOnly = False,
    config_file: ConfigFile = None,
    settings_file: SettingsFile = None,
) -> None:
    """Take lintai's entries out of the client's settings, for every project.

    To pause one project, use `lintai disable`.
    """
    from lintai import settings_writer

    options = Options(
        project_only=project_only, config_file=config_file, settings_file=settings_file
    )
    _check_options(options)
    memory = open_memory(provider, project)
    store = memory.store
    plan = memory.adapter.wiring().uninstall(memory.project, options)
    others = [] if project_only else list(_other_clients(memory.project, provider))
    if not project_only and not others:
        plan.edits.append(settings_writer.plan("everywhere", None))
    if purge or not others:
        _extend(plan, ignore_lines.plan_removal(memory.project, store.exists() and not purge))
    changes = _checked_changes(plan, memory.project)
    if purge and store.places():
        store.check_trust()
        if sys.stdin.isatty() and not (dry_run or yes):
            typer.confirm(f"Delete all memory of {memory.project.root}?", abort=True)
    report = _carry_out(changes, plan, dry_run)
    if not (dry_run or project_only):
        hooks_off.choose(provider, False)
    if not changes:
        report.append("Nothing of lintai's was in the client's settings.")
    for other in others:
        title, command = adapter_for(other).title, f"lintai uninstall --provider {other}"
        report.append(f"{title} still has lintai's hooks; `{command}` takes them out.")
    if not (purge or dry_run):
        with suppress(LintaiError, LogError):  # A store that cannot be opened stops no uninstall.
            store.follow_views()
    places = " and ".join(map(str, store.places()))
    try:
        if purge and places:
            if not dry_run:
                store.purge()
            report.append(f"{'Would delete' if dry_run else 'Deleted'} the memory in {places}")
        elif places:
            report.append(f"The memory in {places} stays; --purge deletes it.")
    finally:
        say("\n".join(report))


def _extend(plan: Plan, more: Plan) -> None:
    plan.edits[:0] = more.edits
    plan.notes.extend(more.notes)


def _other_clients(project: Project, provider: str) -> Iterator[str]:
    for other in PROVIDERS:
        with suppress(LintaiError):  # Another client's broken file is no reason to stop.
            wiring = adapter_for(other).wiring()
            if other != provider and wiring.wired(project, Options()).user_hooks:
                yield other


def _command(name: str, provider: str) -> str:
    return f"lintai {name}" + ("" if provider == DEFAULT_PROVIDER else f" --provider {provider}")


def _check_options(options: Options) -> None:
    if options.project_only and (
        options.everywhere or options.config_file or options.settings_file
    ):
        raise LintaiError("--project is for the project's files. Drop it, or the other option.")


def _checked_changes(plan: Plan, project: Project) -> list[Edit]:
    changes = [edit for edit in plan.edits if edit.changes]
    if len({edit.path.resolve() for edit in changes}) < len(changes):
        raise LintaiError("Servers and hooks cannot share one file. Name a file for each.")
    guards.refuse_planted_links(project, (edit.path for edit in changes))
    edits.check(changes)
    return changes


def _carry_out(changes: list[Edit], plan: Plan, dry_run: bool) -> list[str]:
    """Returns what to print, so that a closed pipe cannot stop the work half-way."""
    notes = [f"Note: {note}" for note in plan.notes]
    if dry_run:
        return [*(edit.diff() for edit in changes), *notes]
    report = [
        f"{'Removed' if edit.after is None else 'Wrote'} {edit.path}"
        + (f"\n  backup: {backup}" if backup else "")
        for edit, backup in zip(changes, edits.apply(changes), strict=True)
    ]
    for folder in plan.folders:
        with suppress(OSError):
            folder.rmdir()
    return report + notes
