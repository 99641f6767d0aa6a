"""The project and the scope of a turn that is read some time after it was made."""

import os
from functools import cache, cached_property
from pathlib import Path

from lintai.base.locate import locate
from lintai.capture import project_folders
from lintai.capture.entries import PerFile, Translate
from lintai.capture.event_factory import EventFactory
from lintai.capture.scopes import BRANCH, NAME, Place, can_be_set, kind_of, place_of
from lintai.capture.turns.turn import Turn


class ScopeResolver:
    def __init__(self, factory: EventFactory, translate: Translate) -> None:
        self._factory = factory
        self._homes = cache(translate.homes if isinstance(translate, PerFile) else lambda _: [])
        self._is_own = cache(self._belongs)
        root = str(factory.project.root)
        self._is_checkout = cache(lambda cwd: os.path.isdir(cwd) and locate(cwd)[0] == root)

    def is_elsewhere(self, turn: Turn, transcript: Path) -> bool:
        """Whether its conversation moved between this project and another, and it is the other's.

        A shell's `cd` is no move. Nor is a transcript from another machine, which has no folder
        in this project.
        """
        cwd = turn.prompt.cwd
        if not cwd or self._is_checkout(cwd):  # The usual case, which must not read the file.
            return False
        homes = self._homes(transcript)
        around = [home for home in homes if Path(cwd).is_relative_to(home)]
        if len(homes) < 2 or not around or self._is_own(cwd):
            return False
        return not self._is_own(max(around, key=len)) and any(map(self._is_own, homes))

    def factory_for(self, turn: Turn) -> EventFactory:
        """Where scopes follow branches, that of the branch which the transcript names."""
        factory, branch = self._factory, turn.prompt.branch
        if branch and kind_of(factory.scope) == BRANCH:
            return factory.in_scope(Place(self._remote, branch).scope(factory.log.node))
        return factory

    def is_kept_apart(self, turn: Turn) -> bool:
        """Whether another scope has it, and one of the two is a named one."""
        log, id = self._factory.log, self._factory.document_id(turn)
        events = (event for scope in self._apart for event in log.about(scope, [id]))
        return any(event.type == "TurnCaptured" for event in events)

    def _belongs(self, folder: str) -> bool:
        return project_folders.belongs(
            project_folders.resolved(folder), self._factory.project, self._checkouts
        )

    @cached_property
    def _checkouts(self) -> list[Path]:
        return project_folders.checkouts(self._factory.project)

    @cached_property
    def _remote(self) -> str:
        return place_of(self._factory.project).remote

    @cached_property
    def _apart(self) -> list[str]:
        own = self._factory.scope
        others = (scope for scope in self._factory.log.scopes() if scope != own)
        return [s for s in others if can_be_set(s) and NAME in (kind_of(s), kind_of(own))]
