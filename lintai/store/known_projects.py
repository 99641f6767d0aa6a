"""The projects in which each client uses lintai, noted in the user's state folder.

A client's hooks serve all projects, so `uninstall` needs to know whether another still uses them.
`install`, `enable`, `import` and the hooks add a project, and only `uninstall` removes one.
"""

import os
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from lintai.base.locate import holds_log
from lintai.base.project import Project, find_project
from lintai.base.user_folders import user_folder
from lintai_events.event import digest
from lintai_projections import atomic

# The profile name for `install --project`, whose hooks are in the project's own files.
PROJECT_FILES = "project"


class KnownProject(msgspec.Struct, frozen=True):
    provider: str
    root: bytes  # A path need not be UTF-8.
    node: str  # Its store's id, by which it is recognised after a move.
    # A profile is a client's hook settings file. These are the ones that `install` used here.
    profiles: frozenset[bytes] = frozenset()

    @property
    def path(self) -> Path:
        return Path(os.fsdecode(self.root))

    def is_missing(self) -> bool:
        """Whether it was moved or deleted. The two look the same until it is next used."""
        if not os.path.isdir(self.path):
            return True
        project = find_project(self.path)
        return not (holds_log(str(project.store)) or holds_log(str(project.views)))


def profile_name(profile: Path | str) -> bytes:
    return os.fsencode(os.path.realpath(profile) if isinstance(profile, Path) else profile)


def note(provider: str, project: Project, node: str) -> None:
    """Adds an unknown project. Hooks call this, so it is quick and ignores file errors."""
    with suppress(OSError):
        if not _file(provider, os.fsencode(project.root)).exists():
            add(provider, project, node)


def add(provider: str, project: Project, node: str, *profiles: bytes) -> None:
    """Adds or updates the project's entry, and merges any entry from before the project moved."""
    earlier = _of_project(provider, project, node)
    known = KnownProject(provider, os.fsencode(project.root), node, _profiles(earlier))
    known = replace(known, profiles=known.profiles.union(profiles))
    if earlier != [known]:
        _write(known)
    for each in earlier:
        if each.root != known.root:
            _delete(each)


def profiles_of(provider: str, project: Project, node: str) -> frozenset[bytes]:
    return _profiles(_of_project(provider, project, node))


def others(provider: str, project: Project, node: str) -> list[KnownProject]:
    own = _of_project(provider, project, node)
    return [each for each in _read(provider) if each not in own]


def remove(provider: str, project: Project, node: str) -> None:
    for each in _of_project(provider, project, node):
        _delete(each)


def remove_profile(provider: str, profile: bytes) -> None:
    """Drops a profile after its hooks were removed. Other hooks add their projects back later."""
    for each in _read(provider):
        if rest := each.profiles - {profile}:
            _write(replace(each, profiles=rest))
        else:
            _delete(each)
    _completeness_mark(provider, profile).unlink(missing_ok=True)


def is_complete(provider: str, profile: bytes) -> bool:
    """Whether the list of projects has been kept ever since the profile got lintai's hooks."""
    return _completeness_mark(provider, profile).exists()


def mark_complete(provider: str, profile: bytes) -> None:
    _folder(provider).mkdir(mode=0o700, parents=True, exist_ok=True)
    _completeness_mark(provider, profile).touch()


def _of_project(provider: str, project: Project, node: str) -> list[KnownProject]:
    """Returns the entries at this path, and those from which the project has moved.

    A copy of a project has the same node too, but then the original is not missing.
    """
    root = os.fsencode(project.root)
    return [
        each
        for each in _read(provider)
        if each.root == root or (each.node == node and each.is_missing())
    ]


def _profiles(entries: list[KnownProject]) -> frozenset[bytes]:
    return frozenset(profile for each in entries for profile in each.profiles)


def _read(provider: str) -> list[KnownProject]:
    found = []
    for path in _folder(provider).glob("*.project"):
        with suppress(FileNotFoundError, msgspec.DecodeError):
            found.append(msgspec.msgpack.decode(path.read_bytes(), type=KnownProject))
    return sorted(found, key=lambda each: each.root)


def _write(known: KnownProject) -> None:
    path = _file(known.provider, known.root)
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    atomic.replace(path, msgspec.msgpack.encode(known))


def _delete(known: KnownProject) -> None:
    _file(known.provider, known.root).unlink(missing_ok=True)


def _file(provider: str, root: bytes) -> Path:
    return _folder(provider) / f"{digest(root.hex())}.project"


def _completeness_mark(provider: str, profile: bytes) -> Path:
    return _folder(provider) / f"{digest(profile.hex())}.complete"


def _folder(provider: str) -> Path:
    return user_folder("state") / "projects" / provider
