"""Uninstalling lintai for one client: in this project, and for all if no other needs it.

Hooks that stay behind are harmless, but removing them ends memory in every project. So they stay
whenever it is not certain that this project was the last.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from lintai.base import git
from lintai.base.errors import LintaiError
from lintai.base.file_edits import Plan
from lintai.base.project import Project, find_project
from lintai.base.wording import counted
from lintai.capture import project_folders
from lintai.clients.wiring.interface import Options
from lintai.setup import changes, hooks_off
from lintai.setup.client import Client
from lintai.store import ignore_lines, known_projects, settings_writer
from lintai.store.known_projects import KnownProject
from lintai_events.log import LogError

PROJECTS_NAMED = 3
_PROJECT_FILES = known_projects.profile_name(known_projects.PROJECT_FILES)


class Uninstall:
    """Decides everything when it is made, and changes nothing before `carry_out`."""

    def __init__(self, client: Client, all_projects: bool, purge: bool) -> None:
        self._client, self._purge = client, purge
        self._project, self._provider = client.memory.project, client.provider
        self._only_files = client.options.project_only
        self._node = ""
        with suppress(LintaiError, LogError):  # A store that cannot be opened stops no uninstall.
            self._node = client.memory.store.node
        self._has_entries = client.is_installed_for_all()
        is_open = self._has_entries and not (all_projects or self._only_files)
        self._needed_because = self._why_needed() if is_open else ""
        self._clears_profile = not (self._needed_because or self._only_files)
        self._staying = self._staying_profiles()
        # A client's profiles share one switch. If this one's hooks stay, only that can stop them.
        self._ends_memory = not self._staying or bool(self._needed_because)
        self._was_last = is_open and self._clears_profile
        self.plan = self._plan()

    @cached_property
    def remaining(self) -> list[Client]:
        """The other clients that still have lintai in this project."""
        found = []
        for other in self._client.others():
            with suppress(LintaiError, LogError):
                found += [other] if other.is_installed_here() else []
        return found

    def carry_out(self, dry_run: bool, is_brief: bool) -> list[str]:
        report = changes.carry_out(self.plan, dry_run, self._project if is_brief else None)
        if not self.plan.edits and not self._has_entries:
            report.append("Nothing of lintai's was in the client's settings.")
        if not dry_run:
            known_projects.remove(self._provider, self._project, self._node)
            if self._staying and not self._purge:
                known_projects.add(self._provider, self._project, self._node, *self._staying)
            if self._clears_profile:
                known_projects.remove_profile(self._provider, self._client.profile)
                hooks_off.choose(self._provider, False)
        return [*report, *self._end_memory(dry_run), *self._verdict(dry_run)]

    def _end_memory(self, dry_run: bool) -> Iterator[str]:
        client = self._client
        if self._purge:
            return
        named = " and ".join(_profile_title(name) for name in sorted(self._staying))
        if not self._ends_memory:
            yield f"Memory stays on here for {client.title}, through {named}."
            return
        try:
            memory = client.memory.for_provider(self._provider)  # `everywhere` may have ended.
            if not memory.has_consent():
                return
            if not dry_run:
                memory.disable_until_install()
        except (LintaiError, LogError) as error:
            if not self._clears_profile:
                yield f"Memory could not be switched off here: {error}"
            return
        yield f"Memory {'would end' if dry_run else 'has ended'} here for {client.title}."
        if self._staying:
            yield f"Profiles share that switch, so it is also off for {named}."

    def _verdict(self, dry_run: bool) -> Iterator[str]:
        client = self._client
        if self._needed_because:
            yield f"lintai stays in {client.title}'s own settings, because {self._needed_because}."
            yield f"{client.command('uninstall', '--all')} takes it out for all projects."
        elif self._clears_profile and self._has_entries:
            done = f"lintai {'would be' if dry_run else 'was'} taken out of {client.title}'s"
            why = ", because no other project uses it" if self._was_last else ", for all projects"
            yield f"{done} own settings{why}."

    def _why_needed(self) -> str:
        client = self._client
        if settings_writer.plan("everywhere", None).changes and client.memory.settings.everywhere:
            return "it is installed with --everywhere"
        known = known_projects.others(self._provider, self._project, self._node)
        users = list(filter(self._may_use_profile, known))
        if present := [each for each in users if not each.is_missing()]:
            verb = "uses" if len(present) == 1 else "use"
            return f"{counted(len(present), 'other project')} {verb} it: {_listed(present)}"
        if users:
            return f"{_listed(users)} may have been moved, and may still use it"
        if not known_projects.is_complete(self._provider, client.profile):
            return "it was installed before lintai kept a list of projects, so others may use it"
        return ""

    def _may_use_profile(self, other: KnownProject) -> bool:
        """A profile's hooks serve every project with a store, whichever profile installed it."""
        if not other.profiles or self._client.profile in other.profiles:
            return True
        if other.is_missing():
            return False
        project, wiring = find_project(other.path), self._client.wiring
        with suppress(LintaiError):
            if _PROJECT_FILES in other.profiles and wiring.wired(project, Options()).project_hooks:
                return False
        return bool(wiring.transcripts(project))

    def _staying_profiles(self) -> frozenset[bytes]:
        """Those that this project was installed with, and that are not being uninstalled."""
        profiles = known_projects.profiles_of(self._provider, self._project, self._node)
        own = self._client.profile
        if not self._only_files:
            return profiles - {_PROJECT_FILES, own}
        is_unlisted = not profiles or not known_projects.is_complete(self._provider, own)
        return (profiles | {own} if is_unlisted and self._has_entries else profiles) - {
            _PROJECT_FILES
        }

    def _plan(self) -> Plan:
        client, project = self._client, self._project
        options = client.options if self._clears_profile else Options(project_only=True)
        own = client.wiring.uninstall(project, options)
        shared = self._still_read()
        kept = [edit for edit in own.edits if edit.changes and edit.path.resolve() in shared]
        own.notes.extend(f"Kept {e.path}, which {shared[e.path.resolve()]} uses." for e in kept)
        if not self._clears_profile and project.checkout == Path.home().resolve():
            # In a repository of dotfiles, the project's files are the client's own.
            folder = client.wired.profile.parent.resolve() if client.wired.profile else None
            kept += [edit for edit in own.edits if folder in edit.path.parents]
        plans = [own._replace(edits=[edit for edit in own.edits if edit not in kept])]
        if not (self._only_files or self._staying):
            plans += self._in_other_worktrees()
        if self._clears_profile and not any(other.wired.user_hooks for other in client.others()):
            plans.append(Plan([settings_writer.plan("everywhere", None)], []))
        if self._purge or not (self.remaining or self._staying):
            memory_stays = client.memory.store.exists() and not self._purge
            plans.insert(0, ignore_lines.plan_removal(project, memory_stays))
        return changes.checked(changes.joined(*plans), project)

    def _still_read(self) -> dict[Path, str]:
        """The files that another client or profile has its guidance in, each with who that is."""
        project, found = self._project, {}
        for other in self._client.others():
            is_here = any(each.provider == other.provider for each in self.remaining)
            with suppress(LintaiError):
                for edit in other.wiring.uninstall(project, Options()).edits:
                    if is_here or not edit.path.is_relative_to(project.checkout):
                        found[edit.path.resolve()] = other.title
        if self._staying:
            wiring = self._client.wiring
            wanted = wiring.install(project, Options(force_skill=True)).edits
            local = wiring.uninstall(project, Options(project_only=True)).edits
            paths = {edit.path for edit in wanted} & {edit.path for edit in local}
            found |= {path.resolve(): "another installation" for path in paths}
        return found

    def _in_other_worktrees(self) -> Iterator[Plan]:
        """Files that git tracks there belong to that branch, and are left alone."""
        for path in project_folders.checkouts(self._project):
            other = find_project(path) if path.is_dir() else self._project
            if other.root == self._project.root and other.checkout != self._project.checkout:
                with suppress(LintaiError):
                    yield self._in_worktree(other)

    def _in_worktree(self, other: Project) -> Plan:
        options = Options(project_only=True)
        plan = self._client.wiring.uninstall(other, options)
        theirs = (each.wiring.uninstall(other, options) for each in self.remaining)
        shared = {edit.path.resolve() for each in theirs for edit in each.edits}
        edits = [
            edit
            for edit in plan.edits
            if edit.changes and edit.path.resolve() not in shared
            if edit.path.resolve().is_relative_to(other.checkout)
            or not edit.path.is_relative_to(other.checkout)
            if not git.run(other.checkout, "ls-files", "--", f":(literal){edit.path}")[1]
        ]
        return changes.checked(plan._replace(edits=edits), other)


def _listed(projects: list[KnownProject]) -> str:
    named = ", ".join(str(each.path) for each in projects[:PROJECTS_NAMED])
    more = len(projects) - PROJECTS_NAMED
    return f"{named} and {more} more" if more > 0 else named


def _profile_title(name: bytes) -> str:
    return os.fsdecode(name) if os.path.isabs(name) else "its own settings"
