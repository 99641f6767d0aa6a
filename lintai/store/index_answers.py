"""Remembers what git has said about a checkout's index, until the index changes.

Every hook checks whether the file views could be shipped. Without these files, a cold hook would
start git twice for that.
"""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from lintai.base import git
from lintai.base.project import Project
from lintai_events.event import digest
from lintai_projections import atomic
from lintai_projections.generations.runner import FOLDER

_in_memory: dict[str, tuple[str, str]] = {}


def remembered(project: Project, index: Path, question: str, ask: Callable[[], str]) -> str:
    """Returns the answer of `ask`, which must depend only on the index, and raise if git fails."""
    key = digest(str(index), question)
    state = str(git.signature(index))
    if _in_memory.get(key, ("",))[0] != state:
        is_trusted = project.store != project.views  # That may have come with the repository.
        path = project.store / FOLDER / f"git-{key}"
        _in_memory[key] = state, _from_file(path, state, ask) if is_trusted else ask()
    return _in_memory[key][1]


def _from_file(path: Path, state: str, ask: Callable[[], str]) -> str:
    with suppress(OSError, ValueError):
        noted, answer, end = path.read_bytes().decode().split("\n")
        if noted == state and end == ".":  # A power cut may have cut the file short.
            return answer
    answer = ask()
    with suppress(OSError):
        atomic.replace(path, f"{state}\n{answer}\n.".encode())
    return answer
