"""Lists the files of a checkout. git itself applies the ignore rules."""

import os
import re
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from lintai.base import git
from lintai.base.locate import STORE
from lintai_projections.errors import Unavailable

# These folders hold dependencies and caches, which a new project may not yet have in `.gitignore`.
UNWANTED_FOLDERS = (STORE, "node_modules", "site-packages", "__pycache__", ".venv", ".tox")
_UNTRACKED = ("--others", "--exclude-standard", *(f"--exclude={n}/" for n in UNWANTED_FOLDERS))
_SUBMODULE = re.compile(rb"\x00160000 \w+ \d\t([^\x00]+)")


def list_files(checkout: Path, is_repository: bool) -> bytes:
    """Returns relative paths, each ended by a zero byte. Not all are existing, regular files."""
    if is_repository:
        return _of_repository(checkout)
    if not shutil.which("git"):
        return _walked(checkout)
    # An empty repository elsewhere lets git read a plain folder's ignore files.
    with TemporaryDirectory(prefix="lintai") as empty:
        for name in ("objects", "refs"):
            Path(empty, name).mkdir()
        Path(empty, "HEAD").write_bytes(b"ref: refs/heads/main\n")
        options = f"--git-dir={empty}", "--work-tree=."
        return _with_nested(checkout, _git(checkout, *options, "ls-files", "-z", *_UNTRACKED), [])


def _of_repository(folder: Path) -> bytes:
    listed = _git(folder, "ls-files", "-z", "--cached", *_UNTRACKED)
    has_submodules = (folder / ".gitmodules").exists()
    staged = _git(folder, "ls-files", "-z", "--stage") if has_submodules else b""
    return _with_nested(folder, listed, _SUBMODULE.findall(b"\0" + staged))


def _with_nested(folder: Path, listed: bytes, submodules: list[bytes]) -> bytes:
    """Adds the files of submodules and nested clones, of which git lists only the folder."""
    clones = (
        [path for path in listed.split(b"\0") if path.endswith(b"/")] if b"/\0" in listed else []
    )
    for name in dict.fromkeys(submodules + clones):
        inner = folder / os.fsdecode(name)
        # A worktree inside the checkout would duplicate its files. Unlike a clone, it has a file
        # named `.git` and not a folder.
        is_wanted = os.path.exists if name in submodules else os.path.isdir
        if is_wanted(inner / ".git") and inner.resolve() == inner:
            prefix = name.rstrip(b"/") + b"/"
            paths = _of_repository(inner).split(b"\0")[:-1]
            listed += b"".join(prefix + path + b"\0" for path in paths)
    return listed


def _git(folder: Path, *arguments: str) -> bytes:
    try:
        done = git.call(folder, *arguments)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Unavailable("git is missing or too slow, so the ignore rules are unknown") from error
    if done.returncode:
        raise Unavailable(f"git cannot list the files; see what `git status` says in {folder}")
    return done.stdout


def _walked(root: Path) -> bytes:
    found: list[bytes] = []
    for folder, inner, names in os.walk(root):
        if ".gitignore" in names:
            raise Unavailable("git is needed to follow .gitignore; install it")
        inner[:] = sorted(n for n in inner if n not in UNWANTED_FOLDERS and n[0] != ".")
        place = Path(folder).relative_to(root)
        found += (os.fsencode((place / name).as_posix()) + b"\0" for name in sorted(names))
    return b"".join(found)
