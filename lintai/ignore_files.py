"""Whether the project's own ignore files keep memory out of its packages and images.

`.lint-ai/` ignores itself in git, but hatchling reads only the root `.gitignore`, and Docker reads
only `.dockerignore`. Only plain spellings count as covering a folder, since a wrong "no" costs a
line in the file, and a wrong "yes" ships conversations.
"""

import os
import re
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from lintai.locate import MAX_SETTINGS_BYTES, STORE, is_bare
from lintai.project import Project

GITIGNORE, DOCKERIGNORE = ".gitignore", ".dockerignore"
BUILDS_IMAGES = re.compile(
    r"(?i)(?:.*\.)?(?:docker|container)(?:file(?:[._-].*)?|ignore)"
    r"|(?:docker-)?compose(?:\..*)?\.ya?ml|\.?docker"
)
_IMAGE_IGNORE = re.compile(r".*\.(?:docker|container)ignore")
# A later `!` line whose last part fits one of these may bring our files back in.
_OUR_NAMES = (
    *(STORE, "claude-memory", "claude-sessions", "session-1.md", "note-1.md"),
    *("manifest.json", "events.jsonl", ".git", "lintai", "log.db", "projections"),
)


def needed(project: Project, builds_images: bool = False) -> dict[Path, list[str]]:
    """Each ignore file that matters here, with the folders that it has to cover."""
    root, shared = project.root, project.shared_git_dir
    if shared and (root == shared or is_bare(str(shared))):  # Nothing is built from this folder.
        return {}
    names: list[str] = []
    with suppress(OSError):
        names = os.listdir(root)
    files = {root / GITIGNORE: [STORE]} if shared or "pyproject.toml" in names else {}
    if builds_images or any(map(BUILDS_IMAGES.fullmatch, names)):
        folders = [STORE]
        if project.store != project.views and project.store.is_relative_to(root):
            folders.append(project.store.relative_to(root).as_posix())
        for name in sorted({DOCKERIGNORE, *filter(_IMAGE_IGNORE.fullmatch, names)}):
            files[root / name] = folders
    return files


def missing(project: Project, builds_images: bool = False) -> dict[Path, list[str]]:
    """The same, of the folders that are not covered yet."""
    found = {}
    for path, folders in needed(project, builds_images).items():
        content = b""
        with suppress(OSError):
            if path.is_file():
                with path.open("rb") as file:
                    content = file.read(MAX_SETTINGS_BYTES)
        if uncovered := [folder for folder in folders if not covers(content, folder)]:
            found[path] = uncovered
    return found


def covers(content: bytes, folder: str) -> bool:
    names, is_covered = {folder, folder.partition("/")[0]}, False
    # Not every tool skips a byte order mark, so a line that starts with one does not count.
    for line in content.decode(errors="replace").split("\n"):
        line = line.rstrip("\r ")
        if line.lstrip().startswith("!"):
            last = line.lstrip(" !").rstrip("/").rpartition("/")[2]
            is_covered &= not any(fnmatchcase(name, last) for name in _OUR_NAMES)
        elif "[" not in (pattern := re.sub(r"^(?:\*\*)?/|/$|(?<=\w)/\*{1,2}$", "", line)):
            depth = pattern.count("/")
            is_covered |= any(n.count("/") == depth and fnmatchcase(n, pattern) for n in names)
    return is_covered
