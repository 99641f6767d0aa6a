"""Where a project, its store and its hook socket are. The relay uses this, so only `os` is."""

import os

STORE = ".lint-ai"
LOG = "log.db"
# A log that is being made from a copy, and the start of the name of a damaged one's folder.
NEW_LOG, DAMAGED = "log.db.new", "damaged-log-"
# `sun_path` holds 104 bytes on macOS and 108 on Linux.
MAX_SOCKET_PATH = 100
MAX_SETTINGS_BYTES = 1_000_000


def locate(start: str) -> tuple[str, str, str, str]:
    """The folder that holds the store, the checkout, and git's own and shared directories."""
    folder = start = os.path.realpath(start)
    with_store = ""
    while True:
        if git_dir := _git_dir(folder):
            shared = _read_path(git_dir, "commondir")
            if not shared:
                return folder, folder, git_dir, git_dir
            # A worktree. Those of a bare repository have no main checkout to share.
            main = os.path.dirname(shared) if os.path.basename(shared) == ".git" else shared
            return main, folder, git_dir, shared
        if not with_store and os.path.exists(os.path.join(folder, STORE, LOG)):
            with_store = folder
        if (parent := os.path.dirname(folder)) == folder:
            return with_store or start, with_store or start, "", ""
        folder = parent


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
