"""Checks whether the ignore files keep the memory out of packages, images and Helm charts.

`.lint-ai/` ignores itself in git, but hatchling reads only one `.gitignore`, Docker only a
`.dockerignore`, and Helm only `.helmignore`. A build in a parent folder includes the project, so
parent folders are checked too. Only simple patterns count as covering a folder: a wrong "no" costs
one more line in the file, but a wrong "yes" publishes conversations.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from lintai.base import git
from lintai.base.errors import LintaiError
from lintai.base.locate import MAX_SETTINGS_BYTES, STORE, git_dir_of, is_bare
from lintai.base.project import Project
from lintai.store.index_answers import remembered
from lintai_projections.language.patterns import lazy_pattern

GITIGNORE, DOCKERIGNORE, HELMIGNORE = ".gitignore", ".dockerignore", ".helmignore"
_IMAGE_FILE = lazy_pattern(r"(?i)(?:.*\.)?(?:docker|container)(?:file(?:[._-].*)?|ignore)")
# These names count only in the project's own folder. A parent often has many unrelated projects.
_IMAGE_HINT = lazy_pattern(r"(?i)(?:docker-)?compose(?:\..*)?\.ya?ml|\.?docker")
_IMAGE_IGNORE = lazy_pattern(r".*\.(?:docker|container)ignore")
# A later `!` line whose last part matches one of these may include lintai's files again.
_LINTAI_NAMES = (
    *(STORE, "claude-memory", "claude-sessions", "session-1.md", "note-1.md"),
    *("manifest.json", "events.jsonl", ".git", "lintai", "log.db", "projections"),
)


def needed(project: Project, is_thorough: bool = False) -> dict[Path, list[str]]:
    """Returns each ignore file that matters here, with the folders that it has to cover.

    `is_thorough` adds the project's `.gitignore` even if nothing reads that yet.
    """
    root, shared = project.root, project.shared_git_dir
    if shared and (root == shared or is_bare(str(shared))):  # Nothing is built from this folder.
        return {}
    files = {root / GITIGNORE: [STORE]} if shared or is_thorough else {}
    for top in (root, *_folders_above(root)):
        names: list[str] = []
        with suppress(OSError):
            names = os.listdir(top)
        if "pyproject.toml" in names or ".gitmodules" in names:
            files[root / GITIGNORE if top == root else _gitignore_for(top)] = [STORE]
        own = dict.fromkeys((project.views, project.store))
        folders = [_pattern(each.relative_to(top)) for each in own if each.is_relative_to(top)]
        files |= {top / name: folders for name in _image_ignores(project, top, names)}
        if "Chart.yaml" in names:
            files[top / HELMIGNORE] = folders
    return files


def missing(project: Project, is_thorough: bool = False) -> dict[Path, list[str]]:
    """Like `needed`, but returns only the folders that are not covered yet."""
    found = {}
    for path, folders in needed(project, is_thorough).items():
        content = b""
        with suppress(OSError):
            if path.is_file():
                with path.open("rb") as file:
                    content = file.read(MAX_SETTINGS_BYTES)
        if uncovered := uncovered_by(content, path, folders, project):
            found[path] = uncovered
    return found


def uncovered_by(content: bytes, path: Path, folders: list[str], project: Project) -> list[str]:
    at_any_depth = path.name == GITIGNORE and path.parent != project.root
    return [folder for folder in folders if not covers(content, folder, at_any_depth)]


def is_the_log(folder: str, project: Project) -> bool:
    """Whether a folder from `needed` has the log, and not only the file views."""
    return project.store == project.views or not folder.endswith(STORE)


def covers(content: bytes, folder: str, at_any_depth: bool = False) -> bool:
    parts, is_covered = folder.split("/"), False
    names = {"/".join(parts[: end + 1]) for end in range(len(parts))}
    # Not every tool skips a byte order mark, so a line that starts with one does not count.
    for line in content.decode(errors="replace").split("\n"):
        line = line.rstrip("\r ")
        if line.lstrip().startswith("!"):
            last = line.lstrip(" !").rstrip("/").rpartition("/")[2]
            is_covered &= not any(_matches(name, last) for name in _LINTAI_NAMES)
        elif at_any_depth and "/" in line.rstrip("/") and not line.startswith("**/"):
            continue
        elif "[" not in (pattern := re.sub(r"^(?:\*\*)?/|/$|(?<=\w)/\*{1,2}$", "", line)):
            depth = pattern.count("/")
            is_covered |= any(n.count("/") == depth and _matches(n, pattern) for n in names)
    return is_covered


def _matches(name: str, pattern: str) -> bool:
    """`fnmatchcase` compiles each pattern, so most lines are ruled out without it."""
    is_possible = "[" in pattern or all(p in name for p in pattern.replace("?", "*").split("*"))
    return is_possible and fnmatchcase(name, pattern)


def _folders_above(root: Path) -> Iterator[Path]:
    """Yields the parents, stopping before the home folder or a shared folder such as /tmp."""
    home = Path(os.path.realpath(os.path.expanduser("~")))
    with suppress(OSError):
        for folder in root.parents:
            found = folder.stat()
            is_shared = found.st_uid != root.stat().st_uid or found.st_mode & 0o002
            if is_shared or home.is_relative_to(folder) or folder == folder.parent:
                return
            yield folder


def _gitignore_for(top: Path) -> Path:
    """Returns the nearest `.gitignore`. hatchling reads only that, so a new one would hide it."""
    for folder in (top, *_folders_above(top)):
        if os.path.lexists(folder / GITIGNORE) or os.path.lexists(folder / ".git"):
            return folder / GITIGNORE
    return top / GITIGNORE


def _pattern(path: Path) -> str:
    """A `?` stands for each character that an ignore file might read as syntax."""
    return re.sub(r"[^\w./-]", "?", path.as_posix())


def _image_ignores(project: Project, top: Path, names: list[str]) -> list[str]:
    """A Dockerfile in any folder may be built with the whole repository as its context."""
    paths = list(filter(_is_image_file, names))
    if ".git" in names:
        paths += _tracked_image_files(project, top)
    if not (paths or (top == project.root and any(map(_hints_at_image, names)))):
        return []
    # `deploy/Dockerfile.dockerignore` replaces the context's own. `deploy/.dockerignore` does not.
    own = (p for p in paths if _IMAGE_IGNORE.fullmatch(p) and not re.search(r"/\.\w+$", p))
    return sorted({DOCKERIGNORE, *(path for path in own if (top / path).exists())})


def _hints_at_image(name: str) -> bool:
    lower = name.casefold()
    return ("docker" in lower or "compose" in lower) and bool(_IMAGE_HINT.fullmatch(name))


def _is_image_file(name: str) -> bool:
    lower = name.casefold()
    return ("docker" in lower or "container" in lower) and bool(_IMAGE_FILE.fullmatch(name))


def _tracked_image_files(project: Project, top: Path) -> list[str]:
    def ask() -> str:
        patterns = (f":(icase)*{name}*" for name in ("dockerfile", "containerfile"))
        status, listed = git.run(top, "ls-files", "-z", "--", *patterns)
        if status:
            raise LintaiError(f"git could not list the files in {top}.")
        return listed

    with suppress(LintaiError):
        index = Path(git_dir_of(str(top)), "index")
        paths = remembered(project, index, "image files", ask).split("\0")
        return [path for path in paths if _is_image_file(path.rpartition("/")[2])]
    return []
