"""Checks that stop `install` from changing more than the user intends."""

import os
from collections.abc import Iterable
from pathlib import Path

from lintai.base import git
from lintai.base.errors import LintaiError
from lintai.base.project import Project

_LINK_MODE = "120000"


def refuse_home(project: Project) -> None:
    """Refuses the home folder and its parents: a store there would not serve the projects below."""
    if Path.home().resolve().is_relative_to(project.root) and not project.git_dir:
        raise LintaiError(
            f"{project.root} holds your whole home, not one project. Run this in a project's "
            "folder, or pass --everywhere for every git repository."
        )


def refuse_planted_links(project: Project, paths: Iterable[Path]) -> None:
    """Refuses a link that git tracks and that leads out of the checkout.

    Such a link came with the clone, and could redirect a write to any file. The user's own links
    are allowed.
    """
    checkout = project.checkout
    for path in paths:
        if not path.is_relative_to(checkout) or path.resolve().is_relative_to(checkout):
            continue
        for link in filter(os.path.islink, (path, *path.parents)):
            listed = git.run(checkout, "ls-files", "--stage", "--", f":(literal){link}")[1]
            if listed.startswith(_LINK_MODE):
                raise LintaiError(
                    f"{link} is a link that came with the repository and leads out of it. "
                    "Remove it and try again; nothing was changed."
                )
