"""Queries git about a checkout. Answers are cached until the files behind them change."""

import os
import re
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from lintai.base.errors import LintaiError
from lintai.base.locate import is_in_repository, locate
from lintai.base.project import Project
from lintai_projections.language.patterns import lazy_pattern

if TYPE_CHECKING:
    from subprocess import CompletedProcess

Relation = Literal["exact", "ancestor", "diverged", "unknown"]

TIMEOUT = 5.0
# Git lists this many commits in about 30 ms. Older commits are queried one by one.
HISTORY_COMMITS = 5000
KEPT_DIGITS = 20
_history: dict[str, frozenset[str]] = {}
_POINTS_ELSEWHERE = lazy_pattern("GIT_(?!CONFIG_|EXEC_PATH)")
_REVISION = lazy_pattern(r"[0-9a-f]{40}(?:[0-9a-f]{24})?")
# During a rebase or a bisection, one of these files names the branch that HEAD will return to.
_RETURNS_TO = ("rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START")


class Head(NamedTuple):
    branch: str = ""  # Empty when detached.
    revision: str = ""  # Empty before the first commit.


def head(project: Project) -> Head:
    """Reads HEAD from git's files if possible. Starting git would double a warm hook's work."""
    if not project.git_dir or not project.shared_git_dir:
        return Head()
    named = _text(project.git_dir / "HEAD")
    if _REVISION.fullmatch(named):
        return Head("", named)
    ref = named.removeprefix("ref: ")
    if _REVISION.fullmatch(revision := _text(project.shared_git_dir / ref)):
        return Head(ref.removeprefix("refs/heads/"), revision)
    others = ("packed-refs", "reftable/tables.list")
    files = (
        f"{folder}/{n}" for folder in (project.git_dir, project.shared_git_dir) for n in others
    )
    return _ask_head(project.checkout, (named, *map(signature, files)))


def working_branch(project: Project) -> str:
    """The branch that is checked out, or being rebased or bisected. Else empty."""
    if (branch := head(project).branch) or not project.git_dir:
        return branch
    named = next(filter(None, (_text(project.git_dir / name) for name in _RETURNS_TO)), "")
    is_detached = named == "detached HEAD" or _REVISION.fullmatch(named)
    return "" if is_detached else named.removeprefix("refs/heads/")


def relation(project: Project, captured: str, current: str) -> Relation:
    """Returns how a captured revision relates to the current one."""
    if not _REVISION.fullmatch(captured) or not current:
        return "unknown"
    if captured == current:
        return "exact"
    if captured[:KEPT_DIGITS] in _history.get(current, ()):
        return "ancestor"
    return _ask_relation(project.checkout, captured, current)


def learn_history(project: Project) -> None:
    """Lists the current revision's ancestors, so that `relation` seldom has to start git."""
    current = head(project).revision
    if current and current not in _history:
        listed = run(project.checkout, "rev-list", f"--max-count={HISTORY_COMMITS}", current)[1]
        _history.clear()
        _history[current] = frozenset(revision[:KEPT_DIGITS] for revision in listed.split())


def tracks(path: Path) -> bool:
    """Whether git tracks the path. Raises if git fails: a guard must not take that for "no"."""
    if not is_in_repository(str(path.parent)):
        return False
    status, listed = run(path.parent, "ls-files", "--", f":(icase,literal){path.name}")
    if status:
        raise LintaiError(
            f"git could not say whether {path} came with the repository, so lintai does not use "
            "it. Run `git status` there, and follow its advice."
        )
    return bool(listed)


def remote(project: Project) -> str:
    """Returns the canonical URL of `origin`, or else of the first remote by name, or else ""."""
    if not project.shared_git_dir:
        return ""
    return _ask_remote(project.checkout, signature(project.shared_git_dir / "config"))


def repository_names(checkout: Path) -> set[str]:
    """The last part of each remote's address, in lower case. A fork shares it with its origin."""
    shared = locate(os.fspath(checkout))[3]
    urls = re.findall(r"(?m)^\s*url\s*=\s*(\S+)", _text(Path(shared, "config")) if shared else "")
    return {re.split("[/:]", url.rstrip("/"))[-1].removesuffix(".git").lower() for url in urls}


def has_commit(checkout: Path, id: str) -> bool:
    return run(checkout, "cat-file", "-e", f"{id}^{{commit}}")[0] == 0


def run(folder: Path, *arguments: str) -> tuple[int, str]:
    """Returns git's exit status and output. The status is -1 if git is missing or too slow."""
    from subprocess import TimeoutExpired

    try:
        done = call(folder, *arguments)
    except (OSError, TimeoutExpired):
        return -1, ""
    return done.returncode, done.stdout.decode(errors="replace").strip()


def call(folder: Path, *arguments: str) -> "CompletedProcess[bytes]":
    """Raises OSError if git is missing, and TimeoutExpired if it is too slow."""
    import subprocess  # Most hooks start no process, and are spared the import.

    # Variables such as GIT_DIR, set when a git hook started the agent, would point elsewhere.
    # Those that configure git stay: containers grant `safe.directory` with them.
    env = {name: value for name, value in os.environ.items() if not _POINTS_ELSEWHERE.match(name)}
    return subprocess.run(
        ["git", "-C", folder, "-c", "core.fsmonitor=false", *arguments],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        env=env | {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1"},
        timeout=TIMEOUT,
    )


def signature(path: str | Path) -> tuple[int, ...]:
    """Returns a value that changes when the file changes. It is empty if there is no file."""
    try:
        found = os.stat(path)
    except (OSError, ValueError):
        return ()
    return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns


@lru_cache(maxsize=16)
def _ask_head(checkout: Path, _state: object) -> Head:
    # `--short` would give `heads/v1` where a tag has the branch's name.
    branch = run(checkout, "symbolic-ref", "--quiet", "HEAD")[1].removeprefix("refs/heads/")
    return Head(branch, run(checkout, "rev-parse", "--quiet", "--verify", "HEAD")[1])


@lru_cache(maxsize=4096)
def _ask_relation(checkout: Path, captured: str, current: str) -> Relation:
    status, _ = run(checkout, "merge-base", "--is-ancestor", captured, current)
    return "ancestor" if status == 0 else "diverged" if status == 1 else "unknown"


@lru_cache(maxsize=16)
def _ask_remote(checkout: Path, _state: object) -> str:
    from lintai.base.remotes import canonical, names_a_host

    status, rows = run(checkout, "config", "--get-regexp", r"^remote\..*\.url$")
    if status not in (0, 1):  # Taking this for "no remote" would choose another scope.
        raise LintaiError(
            "git could not name the remote, which the `branch` scope needs. Check `git remote -v`."
        )
    # A remote with several URLs fetches from the first.
    urls = dict(row.partition(" ")[::2] for row in reversed(rows.splitlines()))
    if not urls:
        return ""
    url = urls.get("remote.origin.url") or urls[min(urls)]
    # Apply `insteadOf` only to expand a shorthand. On a full URL it would give a local mirror.
    if not names_a_host(canonical(url)):
        url = run(checkout, "ls-remote", "--get-url", "--", url)[1] or url
    return canonical(url)


def _text(path: Path) -> str:
    try:
        return path.read_bytes().decode(errors="replace").strip()
    except (OSError, ValueError):
        return ""
