"""Places where installing would do more than the user means."""

import os
from collections.abc import Iterable
from pathlib import Path

from lintai.base import git
from lintai.base.errors import LintaiError
from lintai.base.project import Project

_LINK_MODE = "120000"


def refuse_home(project: Project) -> None:
    """Whoever installs there means the projects below it, which a store there does not serve."""
    if Path.home().resolve().is_relative_to(project.root) and not project.git_dir:
        raise LintaiError(
            f"{project.root} holds your whole home, not one project. Run this in a project's "
            "folder, or pass --everywhere for every git repository."
        )


def refuse_planted_links(project: Project, paths: Iterable[Path]) -> None:
    """The user's own links are followed, but a cloned one could aim a write at any file."""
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
