"""Measures `memory.forget`, its purge against a rebuild, export and disk use.

It runs the installed commands and a real MCP server. Run it from an installed, byte-compiled copy.
"""

import argparse
import json
import resource
import shutil
import subprocess
import time
import uuid
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Any

from lintai.memory.forgetting import is_pending
from lintai.store.disk_usage import disk_parts
from lintai_events.bodies import HookRan
from lintai_events.event import Draft, digest, event_id
from lintai_projections.lock import locked
from metrics import filler
from metrics.bench import SCRIPTS, Bench, bench, print_table
from metrics.history_player import unpack
from metrics.speed import Row

FORGETS = 9
HOOK_EVENTS = 20_000
# A turn of a conversation with a few tool calls.
HOOKS = ("user-prompt-submit", "post-tool-use", "post-tool-use", "stop")


def command(here: Bench, *arguments: str | Path) -> tuple[float, float]:
    """Runs `lintai`, and returns the elapsed seconds and those of CPU."""

    def clocks() -> tuple[float, float]:
        return time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = clocks()
    here.run(SCRIPTS / "lintai", *arguments)
    after = clocks()
    return after[0] - before[0], after[1] - before[1]


def call(server: subprocess.Popen[bytes], tool: str, **arguments: object) -> tuple[float, Any]:
    """Calls a tool, and returns the elapsed seconds and its answer."""
    assert server.stdin and server.stdout
    params = {"name": tool, "arguments": arguments}
    request = {"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": params}
    started = time.perf_counter()
    server.stdin.write(json.dumps(request).encode() + b"\n")
    server.stdin.flush()
    result = json.loads(server.stdout.readline())["result"]
    assert not result.get("isError"), result
    return time.perf_counter() - started, result["structuredContent"]


def write_turns(here: Bench, first: int, end: int) -> Path:
    """Writes the transcripts of a range of made-up turns, and returns their folder."""
    sessions = islice(filler.sessions(end), first // filler.TURNS_PER_SESSION, None)
    return [here.transcript(session) for session in sessions][-1].parent


def save(here: Bench, kept: Path) -> None:
    here.store.close()
    if not kept.exists():
        shutil.copytree(here.store.folder, kept)


def fill(here: Bench, turns: int, keep: Path) -> None:
    """Gives the project a store of made-up turns. It is made once, and then copied from `keep`."""
    here.store.close()
    if (kept := keep / f"turns-{turns}").exists():
        shutil.rmtree(here.store.folder)
        shutil.copytree(kept, here.store.folder)
    else:
        command(here, "import", folder := write_turns(here, 0, turns))
        shutil.rmtree(folder)
    settle(here)
    save(here, kept)


def settle(here: Bench) -> None:
    """Does all upkeep, so that none is left for the measurement."""
    command(here, "status")
    assert here.memory().flush(vectors=True)
    here.store.close()


def measure(here: Bench) -> Iterator[Row]:
    latest = [each for each in here.memory().recent(FORGETS * 20) if each.is_turn]
    ids = [document.id for document in latest[:: max(len(latest) // FORGETS, 1)]][:FORGETS]
    word = "Quokkadelta"
    here.memory().remember(f"The vendor is {word}.")
    yield "Disk", disk(here)
    # The lock keeps the server from purging, so that a command's purge can be timed.
    with locked(here.store.folder / "projections/purge-lock", 5), here.server() as server:
        targets = [*({"episode_id": id} for id in ids), {"matching": word}]
        answers = [call(server, "memory.forget", target=t, dry_run=False) for t in targets]
        server.kill()  # A server that exits normally would leave a process to finish the purge.
        server.wait()
        time.sleep(1)  # Its worker ends with it.
    assert all(answer["removed"] for _, answer in answers)
    assert is_pending(here.store)
    *by_id, by_text = (seconds for seconds, _ in answers)
    yield "`memory.forget` by id, median and worst", f"{median(by_id):.2f} s, {max(by_id):.2f} s"
    yield "`memory.forget` by text", f"{by_text:.2f} s"
    # `status` finishes a pending purge. Its time without one is taken off both commands.
    with_purge, idle, with_rebuild = (command(here, n) for n in ("status", "status", "rebuild"))
    for clock, name in enumerate(("elapsed", "CPU")):
        purge, rebuild = (each[clock] - idle[clock] for each in (with_purge, with_rebuild))
        yield (
            f"Purge against rebuild, {name}",
            f"{purge / rebuild:.2f}x ({purge:.2f} s against {rebuild:.2f})",
        )
    yield "Export", f"{command(here, 'export', '--output', here.home / 'export.jsonl')[0]:.2f} s"


def disk(here: Bench) -> str:
    here.store.close()  # Closing merges SQLite's write-ahead logs into the databases.
    parts = disk_parts(here.store)
    return f"{sum(parts.values()) / 1e6:.1f} MB (log {parts['log'] / 1e6:.1f})"


def hook_event_bytes() -> float:
    with bench() as here:
        here.store.close()
        log_file = here.store.folder / "log.db"
        empty, session = log_file.stat().st_size, str(uuid.uuid4())
        turn = digest("turn", size=4)
        ran = (HookRan(hook=HOOKS[n % len(HOOKS)], ms=12, turn=turn) for n in range(HOOK_EVENTS))
        here.store.log.append([Draft(r, event_id(), "project", "claude", session) for r in ran])
        here.store.close()
        return (log_file.stat().st_size - empty) / HOOK_EVENTS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("turns", type=int, nargs="?", default=25_000)
    parser.add_argument("--history", type=Path, help="also measure on this real history")
    parser.add_argument("--keep", type=Path, help="a folder that keeps stores between runs")
    given, columns = parser.parse_args(), {}
    if given.history:
        with bench() as here:
            unpack(given.history, here.repo, here.home / "history")
            command(here, "import", here.home / "history")
            settle(here)
            columns[given.history.name] = dict(measure(here))
    with bench() as here:
        fill(here, given.turns, given.keep or here.home)
        columns[f"{given.turns:,} turns"] = last = dict(measure(here))
    rows = ([name, *(column[name] for column in columns.values())] for name in last)
    print_table(["", *columns], rows)
    print(f"A bare hook event takes {hook_event_bytes():.0f} bytes.")


if __name__ == "__main__":
    main()
