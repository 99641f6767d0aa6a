"""Finds the project and the scope of a turn that is read some time after it happened."""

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

    def is_in_other_project(self, turn: Turn, transcript: Path) -> bool:
        """Whether the conversation moved between projects and this turn ran in the other one.

        A `cd` in the shell does not count as a move. Nor does a transcript from another machine,
        which has no folder in this project.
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
        """Returns the factory for the turn's own branch, if scopes follow branches."""
        factory, branch = self._factory, turn.prompt.branch
        if branch and kind_of(factory.scope) == BRANCH:
            return factory.in_scope(Place(self._remote, branch).scope(factory.log.node))
        return factory

    def is_in_other_scope(self, turn: Turn) -> bool:
        """Whether another scope already has the turn, and that scope or this one is named."""
        log, id = self._factory.log, self._factory.document_id(turn)
        events = (event for scope in self._other_scopes for event in log.about(scope, [id]))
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
    def _other_scopes(self) -> list[str]:
        own = self._factory.scope
        others = (scope for scope in self._factory.log.scopes() if scope != own)
        return [s for s in others if can_be_set(s) and NAME in (kind_of(s), kind_of(own))]
