"""Sets up a run's temporary repository and its environment variables."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from math import inf
from pathlib import Path

from lintai.base import git, processes
from lintai.base.errors import LintaiError
from lintai.base.locate import STORE
from lintai.base.processes import Stop
from lintai.base.project import Project
from lintai.evaluation.replay.script import Script
from lintai.memory.service import MemoryService
from lintai.store.storage import ONLY_EMBEDDED
from lintai_projections.lock import locked

PREFIX = "lintai-replay-"
_IN_USE = "in-use"
# These variables would tie the client or its hooks to the user's store, or to the agent that
# started the replay.
_DROPPED = re.compile(
    r"LINT_AI_(?!HOOK_TIMEOUT_MS).*|GIT_(?:\w*DIR\w*|WORK_TREE|INDEX_FILE)|"
    r"CLAUDE_PROJECT_DIR|OLDPWD"
)
_SEARCH_PATHS = ("PATH", "VIRTUAL_ENV", "CONDA_PREFIX", "PYTHONPATH", "NODE_PATH")
_SHA1_DIGITS = 40


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Yields a private folder and deletes it afterwards. After a SIGKILL, the next replay does."""
    _remove_abandoned()
    with tempfile.TemporaryDirectory(prefix=PREFIX, ignore_cleanup_errors=True) as name:
        folder = Path(name).resolve()
        with locked(folder / _IN_USE, 1):
            (folder / "work").mkdir()
            yield folder / "work"


def revision_for(project: Project, script: Script, given: str | None) -> str:
    wanted = given or (script.start and script.start.revision)
    if not project.git_dir or not wanted:
        raise LintaiError(
            "A replay starts from a git commit, and this recording names none. "
            "Commit the project and pass --revision HEAD, or use --offline."
        )
    arguments = ("rev-parse", "--quiet", "--verify", "--end-of-options", f"{wanted}^{{commit}}")
    status, revision = git.run(project.checkout, *arguments)
    if status != 0:
        raise LintaiError(f"The repository has no commit {wanted[:50]}. Name one with --revision.")
    return revision


def environment(memory: MemoryService, env: Mapping[str, str], checkout: Path) -> dict[str, str]:
    return {name: value for name, value in env.items() if not _DROPPED.fullmatch(name)} | {
        "LINT_AI_REPLAY": str(checkout),
        "LINT_AI_SCOPE": "project",
        "LINT_AI_EMBEDDER": memory.settings.embedder,
        "LINT_AI_GRAPH": str(memory.settings.graph).lower(),
        **ONLY_EMBEDDED,
    }


def variables_into_checkout(project: Project, env: Mapping[str, str]) -> list[str]:
    """Returns the variables through which a program in the copy would find the user's checkout."""
    return [
        name
        for name in _SEARCH_PATHS
        if any(
            os.path.isabs(entry) and Path(os.path.realpath(entry)).is_relative_to(project.checkout)
            for entry in env.get(name, "").split(os.pathsep)
        )
    ]


def check_out(
    project: Project, revision: str, branch: str, to: Path, env: Mapping[str, str], stop: Stop
) -> None:
    """Checks out `revision` in a new repository that shares only the project's git objects.

    A `git worktree` would also share the branches, the stash and the store, and would show the
    commits made since.
    """

    def run_git(*arguments: str) -> None:
        command = ["git", "-c", f"core.hooksPath={os.devnull}", *arguments]
        ran = processes.run(command, to, env, inf, stop)
        stop.check()
        if ran.status:
            raise LintaiError(f"Cannot check out {revision[:12]}: {ran.stderr.strip()[-300:]}")

    assert project.shared_git_dir
    source, own = project.shared_git_dir, to / ".git"
    to.mkdir(parents=True)
    kind = "sha1" if len(revision) == _SHA1_DIGITS else "sha256"
    run_git("init", "--quiet", "--template=", f"--object-format={kind}")
    (own / "objects/info/alternates").write_bytes(os.fsencode(source / "objects") + b"\n")
    (own / "info").mkdir(exist_ok=True)
    for name in ("shallow", "info/exclude"):
        with suppress(FileNotFoundError):
            shutil.copyfile(source / name, own / name)
    if (source / "lfs").is_dir():
        run_git("config", "lfs.storage", str(source / "lfs"))
    is_named = branch and git.run(to, "check-ref-format", "--branch", branch)[0] == 0
    run_git("checkout", "--quiet", *(("-B", branch) if is_named else ("--detach",)), revision)
    if os.path.lexists(to / STORE):
        raise LintaiError(f"{revision[:12]} has {STORE} committed. Name another with --revision.")


def working_folder(script: Script, checkout: Path) -> Path:
    """Returns the folder where the baseline's client started, or else the checkout's root."""
    folder = (checkout / (script.start.folder if script.start else ".")).resolve()
    return folder if folder.is_relative_to(checkout) and folder.is_dir() else checkout


def _remove_abandoned() -> None:
    for folder in Path(tempfile.gettempdir()).glob(f"{PREFIX}*"):
        with suppress(OSError):
            is_replay_folder = (folder / _IN_USE).is_file() and (folder / "work").is_dir()
            if is_replay_folder and not folder.is_symlink():
                with locked(folder / _IN_USE, 0) as is_free:
                    if is_free:
                        shutil.rmtree(folder)
