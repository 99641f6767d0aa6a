import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from metrics.cluster import Cluster
from tests.support.released import COMMIT
from tools.upgrade_check.user import PARTS, Shape, User

ROOT = Path(__file__).parents[2]
# Each pattern matches a difference that docs/changelog.md lists, or that the release's docs allow.
ALLOWED = (
    r"\.(diagnostics|score|score_parts)\b",  # These are free to change.
    r"\.folder was .*/\.lint-ai/.*, and is .*/\.git/lintai/",  # Until the next install.
    r"was 'Decided.*, and is 'Asked",  # A summary no longer guesses decisions.
    r"tool search\.results\[\]\.(?!id |content |excerpt )\w+ is gone",
    r"http\.md 4 /add",  # A tool's message is skipped instead of refused.
    r"was 'Recalled from earlier conversations",  # The wording of `context` may change.
)


def differences(old: Any, new: Any, path: str, exact: bool = True) -> Iterator[str]:
    if isinstance(old, Shape):
        yield from differences(old.value, new.value, path, exact=False)
    elif isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            if key in new:
                yield from differences(value, new[key], f"{path}.{key}", exact)
            else:
                yield f"{path}.{key} is gone"
    elif isinstance(old, list) and isinstance(new, list):
        if len(old) != len(new) if exact else old and not new:
            yield f"{path} was {old!r:.300}, and is {new!r:.300}"
            return
        for number, each in enumerate(old):
            # A shape is compared with the item that is most like it, as the order may differ.
            others = new[number : number + 1] if exact else new
            yield from min(([*differences(each, o, f"{path}[]", exact)] for o in others), key=len)
    elif old != new if exact else None not in (old, new) and type(old) is not type(new):
        yield f"{path} was {old!r:.300}, and is {new!r:.300}"


def install(source: Path, environment: Path) -> None:
    again = ("--reinstall-package", "lintai-memory", "--compile-bytecode")
    wanted = f"{source}[postgres,langgraph]"
    subprocess.run(["uv", "pip", "install", "-q", "-p", environment, *again, wanted], check=True)


def main(work: Path, cluster: Cluster, parts: list[str]) -> int:
    release, environment, original = work / "release", work / "env", work / "original"
    subprocess.run(["git", "archive", "-o", work / "release.tar", COMMIT], cwd=ROOT, check=True)
    shutil.unpack_archive(work / "release.tar", release)
    subprocess.run(["uv", "venv", "-q", "-p", sys.executable, environment], check=True)
    install(release, environment)
    cluster.ask("CREATE DATABASE team")
    user = User(work / "home", environment / "bin", release / "docs", cluster.url("team"))
    user.fill()

    cluster.ask("CREATE DATABASE original TEMPLATE team")
    shutil.copytree(user.home.rename(original), user.home, symlinks=True)
    before = user.use(parts)
    shutil.rmtree(user.home)
    original.rename(user.home)
    cluster.ask("DROP DATABASE team WITH (FORCE)")
    cluster.ask("ALTER DATABASE original RENAME TO team")

    install(ROOT, environment)
    after = user.use(parts)
    found = dict.fromkeys(differences(before, after, ""))
    faults = [line for line in found if not any(re.search(each, line) for each in ALLOWED)]
    print(*faults, f"{len(before)} answers were compared. Differences: {len(faults)}.", sep="\n")
    return 1 if faults else 0


signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the database is stopped.
with TemporaryDirectory() as folder, closing(Cluster("fsync=off")) as postgres:
    sys.exit(main(Path(folder).resolve(), postgres, sys.argv[1:] or PARTS))
