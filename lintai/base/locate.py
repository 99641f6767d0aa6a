"""Finds a project, its store and its hook socket. Every hook runs this, so it imports only `os`."""

import os

STORE = ".lint-ai"
LOG = "log.db"
# The draft of a new log, and the prefix of a folder that has a damaged log.
NEW_LOG, DAMAGED = "log.db.new", "damaged-log-"
# `sun_path` holds 104 bytes on macOS and 108 on Linux.
MAX_SOCKET_PATH = 100
MAX_SETTINGS_BYTES = 1_000_000
# The store in git's directory. The second is for worktrees that have no main checkout to share.
IN_GIT, WORKTREES_IN_GIT = "lintai", "lintai-worktrees"
# The size of the empty log that is left in place of a moved one. Any real log is larger.
SEALED_BYTES = 512
# In a store outside git: `install` was run there, so the folders below it are part of it.
WITH_SUBFOLDERS = "with-subfolders"
# In a store: random bytes that are replaced at each change of its settings.
SETTINGS_ID = "settings-id"

# The project's top folder, the checkout, and git's own and shared directories.
Location = tuple[str, str, str, str]


def locate(start: str) -> Location:
    """Finds the project of a folder.

    A submodule without a memory of its own is part of the nearest superproject that has one.
    """
    nearest = found = _nearest(os.path.realpath(start))
    while not _has_memory(found[0], found[3], IN_GIT):
        _, checkout, git_dir, _ = found
        if not git_dir:
            return nearest
        found = _nearest(os.path.dirname(checkout))
        path = os.path.relpath(checkout, found[1]).replace(os.sep, "/")
        if path == "." or f"path={path}" not in _config_lines(
            os.path.join(found[1], ".gitmodules")
        ):
            return nearest
    return found


def store_of(root: str, checkout: str, shared: str) -> str:
    """Returns the store's folder.

    It is under the git directory, unless there is none or a commit could put files into it.
    """
    is_inside = shared.startswith(os.path.join(checkout, ""))
    if not shared or (
        is_inside and shared != os.path.join(checkout, ".git") and not is_bare(shared)
    ):
        return os.path.join(root, STORE)
    return os.path.join(shared, WORKTREES_IN_GIT if root == shared else IN_GIT)


def holds_log(folder: str) -> bool:
    try:
        return os.stat(os.path.join(folder, LOG)).st_size != SEALED_BYTES
    except OSError:
        return False


def is_in_repository(folder: str) -> bool:
    parent = os.path.dirname(folder)
    return bool(git_dir_of(folder)) or (parent != folder and is_in_repository(parent))


def is_bare(git_dir: str) -> bool:
    return bool(git_dir) and "bare=true" in _config_lines(os.path.join(git_dir, "config"))


def takes_subfolders(folder: str, is_checkout: bool) -> bool:
    """Whether the folders below a project's top folder are part of the project."""
    home = os.path.realpath(os.path.expanduser("~"))
    if is_checkout or os.path.join(home, "").startswith(os.path.join(folder, "")):
        return is_checkout and folder != home
    # Release 0.1.0 left no mark in the store, but its `install` wrote one of the other files.
    marks = os.path.join(STORE, WITH_SUBFOLDERS), ".claude/skills/lint-ai-memory/SKILL.md"
    return any(os.path.exists(os.path.join(folder, mark)) for mark in marks) or any(
        line.startswith("<!-- lintai:begin")
        for name in ("AGENTS.md", "GEMINI.md")
        for line in _config_lines(os.path.join(folder, name))
    )


def socket_path(root: str) -> str:
    """Returns the path of the socket on which a server answers the project's hooks.

    It is outside the project, whose path may be too long and whose tools may fail on a socket. Its
    name comes from the project's folder, because the store may be deleted while a server runs.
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
    """Walks up to the nearest repository or store.

    The home folder counts only if it is `start`, even if it is a repository of dotfiles.
    """
    folder, home = start, ""
    while True:
        if folder != home:
            if git_dir := git_dir_of(folder):
                shared = _read_path(git_dir, "commondir") or git_dir
                return _root(folder, git_dir, shared), folder, git_dir, shared
            if holds_log(os.path.join(folder, STORE)) and (
                folder == start or takes_subfolders(folder, is_checkout=False)
            ):
                break
        if (parent := os.path.dirname(folder)) == folder:
            folder = start
            break
        folder, home = parent, home or os.path.realpath(os.path.expanduser("~"))
    # A commit can hold a folder that looks like a bare repository, with a store in it.
    looks_bare = os.path.exists(os.path.join(folder, "HEAD")) and is_bare(folder)
    holder = os.path.dirname(folder)
    git_dir = folder if looks_bare and not is_in_repository(holder) else ""
    if looks_bare and git_dir_of(holder) == folder:
        return _nearest(holder)
    return folder, folder, git_dir, git_dir


def _root(checkout: str, git_dir: str, shared: str) -> str:
    """The folder whose store all of a repository's checkouts use."""
    holder = os.path.dirname(shared)
    if git_dir != shared and os.path.basename(shared) == ".git":
        return holder
    if os.path.basename(shared) == ".git" or git_dir_of(holder) != shared or not is_bare(shared):
        # The worktrees of a bare repository or of a submodule have no main checkout to share.
        return checkout if git_dir == shared else shared
    # The layout `project/.bare`, with a `project/.git` file. A store in `.bare` stays in use.
    if checkout == holder and _has_memory(holder, shared, IN_GIT):
        return holder
    return shared if _has_memory(shared, shared, WORKTREES_IN_GIT) else holder


def _has_memory(root: str, shared: str, name: str) -> bool:
    is_in_git = bool(shared) and os.path.isdir(os.path.join(shared, name))
    return is_in_git or os.path.lexists(os.path.join(root, STORE))


def git_dir_of(folder: str) -> str:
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


def _config_lines(file: str) -> list[str]:
    """The lines of a file in git's configuration format, without spaces around `=`."""
    try:
        with open(file, "rb") as opened:
            lines = os.fsdecode(opened.read(MAX_SETTINGS_BYTES)).splitlines()
    except (OSError, ValueError):
        return []
    return ["=".join(part.strip().strip('"') for part in line.split("=", 1)) for line in lines]
