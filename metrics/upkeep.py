"""Measures whether prompts are answered during an import, a purge and an upgrade, and how fast.

It runs the installed hook, cold and with a real MCP server. Run it from an installed, byte-compiled
copy. A prompt counts as answered if the hook injects the memory that it asks for.
"""

import argparse
import json
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from lintai.memory.forgetting import is_pending, select, write_tombstones
from lintai_projections import VERSION
from metrics.bench import SCRIPTS, Bench, Session, Turn, bench, print_table
from metrics.forgetting import call, command, fill, save, settle, write_turns

NOTE = "The staging database of the zeppelin service listens on port 6543."
OLD = "Which port does the staging database of the zeppelin service listen on?", "6543"
TURN = Turn(
    "Why does the lantern exporter drop rows on Fridays?",
    "The lantern exporter dropped rows because its cursor expired after 900 seconds.",
)
LATEST = "Why did the lantern exporter drop rows?", "900 seconds"
IDLE_PROMPTS = 9
PAUSE_SECONDS = 0.3
# The server loads what a search needs a few seconds after its start.
WARM_UP_SECONDS = 5
Prompt = tuple[float, bool]  # The elapsed seconds, and whether it was answered.
Row = tuple[str, ...]


def ask(here: Bench, prompt: str, expected: str) -> Prompt:
    started = time.perf_counter()
    told = here.told("project", prompt)
    return time.perf_counter() - started, expected in told


def ask_while(here: Bench, asked: tuple[str, str], is_busy: Callable[[], bool]) -> list[Prompt]:
    prompts = [ask(here, *asked)]
    while is_busy():
        time.sleep(PAUSE_SECONDS)
        prompts.append(ask(here, *asked))
    return prompts


def row(name: str, is_warm: bool, prompts: list[Prompt]) -> Row:
    ms = [seconds * 1000 for seconds, _ in prompts]
    answered = f"{sum(is_told for _, is_told in prompts)} of {len(prompts)}"
    name = f"{name}, {'warm' if is_warm else 'cold'}"
    return name, answered, f"{median(ms):.0f} ms", f"{max(ms):.0f} ms"


@contextmanager
def project(
    turns: int, keep: Path, is_warm: bool
) -> Iterator[tuple[Bench, subprocess.Popen[bytes] | None]]:
    with bench() as here:
        fill(here, turns, keep)
        command(here, "remember", NOTE)
        if not is_warm:
            yield here, None
            return
        with here.server() as server:
            time.sleep(WARM_UP_SECONDS)
            yield here, server


@contextmanager
def running(here: Bench, *arguments: str | Path) -> Iterator[Callable[[], bool]]:
    """Starts `lintai`, and yields a function that returns whether it still runs."""
    argv, quiet = [SCRIPTS / "lintai", *arguments], subprocess.DEVNULL
    with subprocess.Popen(argv, cwd=here.repo, env=here.env, stdout=quiet, stderr=quiet) as process:
        yield lambda: process.poll() is None
    assert process.returncode == 0


def during_import(turns: int, keep: Path, is_warm: bool) -> Iterator[Row]:
    with project(before := turns * 4 // 5, keep, is_warm) as (here, _):
        yield row("No upkeep", is_warm, [ask(here, *OLD) for _ in range(IDLE_PROMPTS)])
        with running(here, "import", write_turns(here, before, turns)) as is_busy:
            yield row("During an import", is_warm, ask_while(here, OLD, is_busy))
        if not is_warm:
            settle(here)
            save(here, keep / f"turns-{turns}")


def during_purge(turns: int, keep: Path, is_warm: bool) -> Iterator[Row]:
    with project(turns, keep, is_warm) as (here, server):
        memory = here.memory()
        id = next(document.id for document in memory.recent(9) if document.is_turn)
        if server:
            call(server, "memory.forget", target={"episode_id": id}, dry_run=False)
            prompts = ask_while(here, OLD, lambda: is_pending(here.store))
        else:
            write_tombstones(memory, select(memory, ids=[id]))
            with running(here, "status") as is_busy:
                prompts = ask_while(here, OLD, is_busy)
        yield row("During a purge", is_warm, prompts)


def after_upgrade(turns: int, keep: Path, is_warm: bool) -> Iterator[Row]:
    with project(turns, keep, is_warm=False) as (here, _):
        path = here.transcript(Session("latest", [TURN], time.time_ns() // 1_000_000))
        stop = {"session_id": "latest", "cwd": str(here.repo), "transcript_path": str(path)}
        here.run(SCRIPTS / "lintai-hook", "claude", "stop", stdin=json.dumps(stop).encode())
        # Each version has a pointer of its own, so this is what a new version finds.
        pointer = here.store.folder / "projections" / f"current-{VERSION}"
        pointer.rename(pointer.with_name(f"current-{VERSION - 1}"))

        def is_behind() -> bool:
            live = (projections := here.store.projections).live(time.monotonic() + 5)
            return bool(projections.lag()) or live.lacks_vectors(here.memory().embedder)

        if is_warm:
            with here.server():
                first, *later = ask_while(here, LATEST, is_behind)
        else:
            first, *later = (ask(here, *LATEST) for _ in range(IDLE_PROMPTS))
        yield row("First prompt after an upgrade", is_warm, [first])
        yield row("Later prompts after an upgrade", is_warm, later or [first])


def main() -> None:
    parts = {"import": during_import, "purge": during_purge, "upgrade": after_upgrade}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("turns", type=int, nargs="?", default=25_000, help="a fifth is imported")
    parser.add_argument("--keep", type=Path, help="a folder that keeps stores between runs")
    parser.add_argument("--only", choices=parts)
    given = parser.parse_args()
    with TemporaryDirectory(prefix="lintai-bench-") as scratch:
        rows = [
            each
            for name, part in parts.items()
            if given.only in (None, name)
            for is_warm in (False, True)
            for each in part(given.turns, given.keep or Path(scratch), is_warm)
        ]
    print_table([f"{given.turns:,} turns", "Answered", "Median", "Worst"], rows)


if __name__ == "__main__":
    main()
