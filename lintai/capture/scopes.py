"""From the `scope` setting to the scope that events carry."""

import re
from typing import NamedTuple

from lintai.base import git
from lintai.base.project import Project
from lintai.capture.redaction.redactor import Redactor
from lintai_events.event import PROJECT_SCOPE, digest

BRANCH, NAME = "branch", "name"
_BRANCH_SCOPE = re.compile(rf"{BRANCH}:[0-9a-f]{{16}}")


class Place(NamedTuple):
    """What a branch's scope is made from."""

    remote: str
    branch: str

    def scope(self, node: str) -> str:
        # Without a remote the store stands for the folder, and goes with it when that moves.
        return f"{BRANCH}:{digest(self.remote or node, self.branch)}"


def place_of(project: Project) -> Place:
    return Place(git.remote(project), git.working_branch(project))


def follows_branch(setting: str) -> bool:
    return setting.strip().lower() == BRANCH


def resolve_scope(setting: str, project: Project, node: str) -> str:
    """A scope's full name resolves to itself, unless it is that of an HTTP user."""
    setting = setting.strip()
    # Taken for a name, `Project` would hide all memory without a word.
    if setting.lower() == PROJECT_SCOPE:
        return PROJECT_SCOPE
    if follows_branch(setting):
        return place_of(project).scope(node)
    if _BRANCH_SCOPE.fullmatch(setting):
        return setting
    name = setting.removeprefix(f"{NAME}:")
    # A scope stands in envelopes, which nothing can erase.
    return f"{NAME}:{name if Redactor().name(name) == name else digest(name)}"


def kind_of(scope: str) -> str:
    return scope.partition(":")[0]


def can_be_set(scope: str) -> bool:
    """Whether the setting leads to it. The scopes of HTTP users are nobody else's business."""
    return kind_of(scope) in (PROJECT_SCOPE, BRANCH, NAME)
