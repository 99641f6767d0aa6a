"""Where a project, its store and its hook socket are. The relay uses this, so only `os` is."""

import os

STORE = ".lint-ai"
LOG = "log.db"
# A log that is being made from a copy, and the start of the name of a damaged one's folder.
NEW_LOG, DAMAGED = "log.db.new", "damaged-log-"
# `sun_path` holds 104 bytes on macOS and 108 on Linux.
MAX_SOCKET_PATH = 100
MAX_SETTINGS_BYTES = 1_000_000
# The folders in git's directory for copies of the log. The second is for a store in that directory.
COPIES, WORKTREE_COPIES = "lintai", "lintai-worktrees"

# The folder that holds the store, the checkout, and git's own and shared directories.
Location = tuple[str, str, str, str]


def locate(start: str) -> Location:
    """A submodule without a memory of its own is part of the nearest superproject that has one."""
    nearest = found = _nearest(os.path.realpath(start))
    while not _has_memory(found[0], found[3], COPIES):
        _, checkout, git_dir, _ = found
        if not git_dir:
            return nearest
        found = _nearest(os.path.dirname(checkout))
        path = os.path.relpath(checkout, found[1]).replace(os.sep, "/")
        if path == "." or f"path={path}" not in _settings(os.path.join(found[1], ".gitmodules")):
            return nearest
    return found


def is_bare(git_dir: str) -> bool:
    return bool(git_dir) and "bare=true" in _settings(os.path.join(git_dir, "config"))


def socket_path(root: str) -> str:
    """Outside the project, whose path may be too long and whose tools may choke on a socket.

    It is named after the project's folder, since the store may come and go while a server runs.
    """
    found = os.lstat(root)
    name = f"lintai-{os.getuid()}/{found.st_dev:x}-{found.st_ino:x}"
    path = os.path.join(os.environ.get("TMPDIR") or "/tmp", name)
    return path if len(os.fsencode(path)) <= MAX_SOCKET_PATH else os.path.join("/tmp", name)


def is_private(folder: str) -> bool:
    """Whether it is a real directory that only this user can enter."""
    found = os.lstat(folder)
    return found.st_uid == os.getuid() and found.st_mode & 0o170077 == 0o040000


def _nearest(start: str) -> Location:
    folder, with_store = start, ""
    while not (git_dir := _git_dir(folder)):
        if not with_store and os.path.exists(os.path.join(folder, STORE, LOG)):
            with_store = folder
        if (parent := os.path.dirname(folder)) == folder:
            root = with_store or start
            git_dir = root if os.path.exists(os.path.join(root, "HEAD")) and is_bare(root) else ""
            return root, root, git_dir, git_dir
        folder = parent
    shared = _read_path(git_dir, "commondir") or git_dir
    return _root(folder, git_dir, shared), folder, git_dir, shared


def _root(checkout: str, git_dir: str, shared: str) -> str:
    """The folder whose store all of a repository's checkouts use."""
    holder = os.path.dirname(shared)
    if git_dir != shared and os.path.basename(shared) == ".git":
        return holder
    if os.path.basename(shared) == ".git" or _git_dir(holder) != shared or not is_bare(shared):
        # The worktrees of a bare repository or of a submodule have no main checkout to share.
        return checkout if git_dir == shared else shared
    # The layout `project/.bare`, with a `project/.git` file. A store in `.bare` stays in use.
    if checkout == holder and os.path.lexists(os.path.join(holder, STORE)):
        return holder
    return shared if _has_memory(shared, shared, WORKTREE_COPIES) else holder


def _has_memory(root: str, shared: str, copies: str) -> bool:
    """A store that was deleted counts while it can be restored from its copy."""
    has_copy = bool(shared) and os.path.isdir(os.path.join(shared, copies))
    return has_copy or os.path.lexists(os.path.join(root, STORE))


def _git_dir(folder: str) -> str:
    path = os.path.join(folder, ".git")
    if os.path.isfile(path):
        path = _read_path(folder, ".git")
    return path if path and os.path.exists(os.path.join(path, "HEAD")) else ""


def _read_path(folder: str, name: str) -> str:
    try:
        with open(os.path.join(folder, name), "rb") as file:
            path = os.fsdecode(file.read(4096)).removeprefix("gitdir:").strip()
        return os.path.realpath(os.path.join(folder, path))
    except (OSError, ValueError):
        return ""


def _settings(file: str) -> list[str]:
    """The lines of a file in git's configuration format, without spaces around `=`."""
    try:
        with open(file, "rb") as opened:
            lines = os.fsdecode(opened.read(MAX_SETTINGS_BYTES)).splitlines()
    except (OSError, ValueError):
        return []
    return ["=".join(part.strip().strip('"') for part in line.split("=", 1)) for line in lines]
