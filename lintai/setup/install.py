"""Installs lintai for one client in one project: `check_project`, `plan`, then `carry_out`."""

from lintai.base import edit_guards
from lintai.base.file_edits import Plan
from lintai.setup import changes, hooks_off
from lintai.setup.client import Client
from lintai.store import ignore_lines, known_projects, settings_writer


def is_project(client: Client) -> bool:
    """Whether the current folder gets a store.

    With `--everywhere` it must be in a git repository, because a store outside git would cover
    every folder below it.
    """
    return bool(client.memory.project.git_dir) or not client.options.everywhere


def check_project(client: Client) -> None:
    if is_project(client):
        edit_guards.refuse_home(client.memory.project)
    client.memory.store.check_trust()
    _ = client.memory.settings  # Report invalid settings now, before every hook fails on them.


def plan(client: Client) -> Plan:
    project = client.memory.project
    planned = client.wiring.install(project, client.options)
    if client.options.everywhere:
        planned.edits.append(settings_writer.plan("everywhere", True))
    if is_project(client):
        planned = changes.joined(ignore_lines.plan(project), planned)
    return changes.checked(planned, project)


def carry_out(client: Client, planned: Plan, is_brief: bool) -> list[str]:
    memory, options = client.memory, client.options
    if options.project_only:
        profile = known_projects.profile_name(known_projects.PROJECT_FILES)
    else:
        profile = client.profile
    is_first = not options.project_only and not client.is_installed_for_all()
    report = changes.carry_out(planned, False, memory.project if is_brief else None)
    if is_first:
        known_projects.mark_complete(client.provider, profile)
    hooks_off.choose(client.provider, not options.hooks)
    if is_project(client):
        memory.store.create(with_subfolders=True)
        memory.store.follow_views()
        known_projects.add(client.provider, memory.project, memory.store.node, profile)
        if memory.switches().until_install:
            memory.enable()
    return report
