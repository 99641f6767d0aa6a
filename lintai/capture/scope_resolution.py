"""The project and the scope of a turn that is read some time after it was made."""

import os
from functools import cache, cached_property
from pathlib import Path

from lintai.base.locate import locate
from lintai.capture import project_folders
from lintai.capture.entries import PerFile, Translate
from lintai.capture.event_factory import Drafter
from lintai.capture.scopes import BRANCH, NAME, Place, can_be_set, kind_of, place_of
from lintai.capture.turns.turn import Turn


class Placer:
    def __init__(self, drafter: Drafter, translate: Translate) -> None:
        self._drafter = drafter
        self._homes = cache(translate.homes if isinstance(translate, PerFile) else lambda _: [])
        self._is_own = cache(self._belongs)
        root = str(drafter.project.root)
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

    def drafter_for(self, turn: Turn) -> Drafter:
        """Where scopes follow branches, that of the branch which the transcript names."""
        drafter, branch = self._drafter, turn.prompt.branch
        if branch and kind_of(drafter.scope) == BRANCH:
            return drafter.in_scope(Place(self._remote, branch).scope(drafter.log.node))
        return drafter

    def is_kept_apart(self, turn: Turn) -> bool:
        """Whether another scope has it, and one of the two is a named one."""
        log, id = self._drafter.log, self._drafter.document_id(turn)
        events = (event for scope in self._apart for event in log.about(scope, [id]))
        return any(event.type == "TurnCaptured" for event in events)

    def _belongs(self, folder: str) -> bool:
        return project_folders.belongs(
            project_folders.resolved(folder), self._drafter.project, self._checkouts
        )

    @cached_property
    def _checkouts(self) -> list[Path]:
        return project_folders.checkouts(self._drafter.project)

    @cached_property
    def _remote(self) -> str:
        return place_of(self._drafter.project).remote

    @cached_property
    def _apart(self) -> list[str]:
        own = self._drafter.scope
        others = (scope for scope in self._drafter.log.scopes() if scope != own)
        return [s for s in others if can_be_set(s) and NAME in (kind_of(s), kind_of(own))]
