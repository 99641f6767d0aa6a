"""Uninstalls lintai for one client from this project.

The client's user-level hooks are removed too if no other project needs them. Leftover hooks are
harmless, but removing them turns memory off in every project. So they stay unless it is certain
that this project was the last to use them.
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
from lintai.clients import PROVIDERS
from lintai.clients.wiring.interface import Options
from lintai.memory.service import MemoryService
from lintai.setup import changes, hooks_off
from lintai.setup.client import Client
from lintai.store import ignore_lines, known_projects, settings_writer
from lintai.store.deletion import delete_store
from lintai.store.known_projects import KnownProject
from lintai_events.log import LogError

PROJECTS_NAMED = 3
_PROJECT_FILES = known_projects.profile_name(known_projects.PROJECT_FILES)


class Uninstall:
    """The constructor makes every decision. Nothing changes until `carry_out` is called."""

    def __init__(self, client: Client, all_projects: bool, purge: bool) -> None:
        self._client, self._purge = client, purge
        self._project, self._provider = client.memory.project, client.provider
        self._project_only = client.options.project_only
        self._node = ""
        with suppress(LintaiError, LogError):
            # The uninstall must work even if the store is damaged.
            self._node = client.memory.store.node
        self._has_entries = client.is_installed_for_all()
        may_be_needed = self._has_entries and not (all_projects or self._project_only)
        self._needed_because = self._why_needed() if may_be_needed else ""
        self._clears_profile = not (self._needed_because or self._project_only)
        self._kept_profiles = self._profiles_to_keep()
        # A client's profiles share one memory switch. If this profile's hooks stay installed, only
        # that switch can stop them in this project.
        self._ends_memory = not self._kept_profiles or bool(self._needed_because)
        self._was_last = may_be_needed and self._clears_profile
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
            report.append("The client's settings had no lintai entries.")
        if not dry_run:
            known_projects.remove(self._provider, self._project, self._node)
            if self._kept_profiles and not self._purge:
                known_projects.add(self._provider, self._project, self._node, *self._kept_profiles)
            if self._clears_profile:
                known_projects.remove_profile(self._provider, self._client.profile)
                hooks_off.choose(self._provider, False)
        return [*report, *self._end_memory(dry_run), *self._user_settings_outcome(dry_run)]

    def _end_memory(self, dry_run: bool) -> Iterator[str]:
        client = self._client
        if self._purge:
            return
        named = " and ".join(_profile_title(name) for name in sorted(self._kept_profiles))
        if not self._ends_memory:
            yield f"Memory stays on here for {client.title}, through {named}."
            return
        try:
            # Created anew, because the plan may have removed the `everywhere` setting.
            memory = client.memory.for_provider(self._provider)
            if not memory.has_consent():
                return
            if not dry_run:
                memory.disable_until_install()
        except (LintaiError, LogError) as error:
            if not self._clears_profile:
                yield f"Memory could not be switched off here: {error}"
            return
        yield f"Memory {'would end' if dry_run else 'has ended'} here for {client.title}."
        if self._kept_profiles:
            yield f"All profiles share one memory switch, so memory is also off for {named}."

    def _user_settings_outcome(self, dry_run: bool) -> Iterator[str]:
        client = self._client
        if self._needed_because:
            yield f"lintai stays in {client.title}'s own settings, because {self._needed_because}."
            yield f"{client.command('uninstall', '--all')} takes it out for all projects."
        elif self._clears_profile and self._has_entries:
            done = f"lintai {'would be' if dry_run else 'was'} taken out of {client.title}'s"
            why = ", because no other project uses it" if self._was_last else ", for all projects"
            yield f"{done} own settings{why}."

    def _why_needed(self) -> str:
        """Returns why the user-level settings must keep lintai, or "" if they need not."""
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
        """Whether another project may rely on this profile's hooks.

        They serve every project that has a store, whichever profile it was installed with.
        """
        if not other.profiles or self._client.profile in other.profiles:
            return True
        if other.is_missing():
            return False
        project, wiring = find_project(other.path), self._client.wiring
        with suppress(LintaiError):
            if _PROJECT_FILES in other.profiles and wiring.wired(project, Options()).project_hooks:
                return False
        return bool(wiring.transcripts(project))

    def _profiles_to_keep(self) -> frozenset[bytes]:
        """Returns the profiles that this project was installed with and that stay installed."""
        profiles = known_projects.profiles_of(self._provider, self._project, self._node)
        own = self._client.profile
        if not self._project_only:
            return profiles - {_PROJECT_FILES, own}
        is_unlisted = not profiles or not known_projects.is_complete(self._provider, own)
        return (profiles | {own} if is_unlisted and self._has_entries else profiles) - {
            _PROJECT_FILES
        }

    def _plan(self) -> Plan:
        client, project = self._client, self._project
        options = client.options if self._clears_profile else Options(project_only=True)
        own = client.wiring.uninstall(project, options)
        shared = self._shared_files()
        kept = [edit for edit in own.edits if edit.changes and edit.path.resolve() in shared]
        own.notes.extend(f"Kept {e.path}, which {shared[e.path.resolve()]} uses." for e in kept)
        if not self._clears_profile and project.checkout == Path.home().resolve():
            # The repository is the home folder, so the project's files are the user-level ones.
            folder = client.wired.profile.parent.resolve() if client.wired.profile else None
            kept += [edit for edit in own.edits if folder in edit.path.parents]
        plans = [own._replace(edits=[edit for edit in own.edits if edit not in kept])]
        if not (self._project_only or self._kept_profiles):
            plans += self._in_other_worktrees()
        if self._clears_profile and not any(other.wired.user_hooks for other in client.others()):
            plans.append(Plan([settings_writer.plan("everywhere", None)], []))
        if self._purge or not (self.remaining or self._kept_profiles):
            memory_stays = client.memory.store.exists() and not self._purge
            plans.insert(0, ignore_lines.plan_removal(project, memory_stays))
        return changes.checked(changes.joined(*plans), project)

    def _shared_files(self) -> dict[Path, str]:
        """Maps each file that another client or profile still uses to who uses it."""
        project, found = self._project, {}
        for other in self._client.others():
            is_here = any(each.provider == other.provider for each in self.remaining)
            with suppress(LintaiError):
                for edit in other.wiring.uninstall(project, Options()).edits:
                    if is_here or not edit.path.is_relative_to(project.checkout):
                        found[edit.path.resolve()] = other.title
        if self._kept_profiles:
            wiring = self._client.wiring
            wanted = wiring.install(project, Options(force_skill=True)).edits
            local = wiring.uninstall(project, Options(project_only=True)).edits
            paths = {edit.path for edit in wanted} & {edit.path for edit in local}
            found |= {path.resolve(): "another installation" for path in paths}
        return found

    def _in_other_worktrees(self) -> Iterator[Plan]:
        """Plans the removal from other worktrees.

        Tracked files belong to their branch, and stay.
        """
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


def delete_memory(memory: MemoryService) -> None:
    """Deletes the project's store, and turns memory off for every client until an install."""
    if memory.store.places():
        delete_store(memory.store)
    for provider in PROVIDERS:
        known_projects.remove(provider, memory.project, "")
        # Under --everywhere, the next hook would start a new memory.
        with suppress(LintaiError):
            memory.for_provider(provider).disable_until_install()
