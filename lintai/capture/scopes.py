"""Resolves the `scope` setting to the scope that events carry."""

from typing import NamedTuple

from lintai.base import git
from lintai.base.project import Project
from lintai.capture.redaction.redactor import Redactor
from lintai_events.event import PROJECT_SCOPE, digest
from lintai_projections.language.patterns import lazy_pattern

BRANCH, NAME = "branch", "name"
_BRANCH_SCOPE = lazy_pattern(rf"{BRANCH}:[0-9a-f]{{16}}")


class Place(NamedTuple):
    """The remote and the branch name, which together identify a branch's scope."""

    remote: str
    branch: str

    def scope(self, node: str) -> str:
        # Without a remote, the store's node id identifies the project. It survives a move of the
        # folder.
        return f"{BRANCH}:{digest(self.remote or node, self.branch)}"


def place_of(project: Project) -> Place:
    return Place(git.remote(project), git.working_branch(project))


def follows_branch(setting: str) -> bool:
    return setting.strip().lower() == BRANCH


def resolve_scope(setting: str, project: Project, node: str) -> str:
    """Returns the scope's full name. A full name resolves to itself, except an HTTP user's."""
    setting = setting.strip()
    # Ignore case: as a named scope, `Project` would silently hide all memory.
    if setting.lower() == PROJECT_SCOPE:
        return PROJECT_SCOPE
    if follows_branch(setting):
        return place_of(project).scope(node)
    if _BRANCH_SCOPE.fullmatch(setting):
        return setting
    name = setting.removeprefix(f"{NAME}:")
    # The scope is stored in event envelopes, which cannot be erased. So a name that looks like a
    # secret is hashed.
    return f"{NAME}:{name if Redactor().name(name) == name else digest(name)}"


def kind_of(scope: str) -> str:
    return scope.partition(":")[0]


def can_be_set(scope: str) -> bool:
    """Whether the `scope` setting can select this scope. It cannot select an HTTP user's."""
    return kind_of(scope) in (PROJECT_SCOPE, BRANCH, NAME)
