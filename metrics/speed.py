"""Hook latency against `python -c pass`, import and rebuild rates, and the server's footprint.

Run it from an installed, byte-compiled copy on an otherwise idle Linux machine.
"""

import argparse
import json
import os
import shutil
import subprocess
import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from pathlib import Path
from statistics import median

from lintai.store.disk_usage import disk_bytes
from metrics import filler
from metrics.bench import MINUTE, SCRIPTS, START, Bench, Session, Timing, bench, print_table, ratios
from metrics.bench import PAUSE_SECONDS as PAUSE_SECONDS
from metrics.bench import timed as timed
from metrics.plain_bm25 import PlainBm25

WARM_RUNS, COLD_RUNS, STOP_RUNS = 100, 15, 30
PROMPT, CONTINUED = "user-prompt-submit", "continued"
IDLE_SECONDS = 10
Row = tuple[str, str]


def summary(timings: Sequence[Timing]) -> str:
    if not timings:
        return "no such call"
    usual, slow, python = ratios(timings)
    return f"{usual}; 95th percentile {slow} ({len(timings)} calls, against {python})"


def time_hooks(bench: Bench, event: str, payloads: Iterable[bytes]) -> Iterator[Timing]:
    for payload in payloads:
        time.sleep(PAUSE_SECONDS)
        yield bench.time_hook(event, payload)


def prompt_hooks(bench: Bench, mode: str, runs: int) -> Iterator[Row]:
    """Questions open new conversations, and instructions continue the latest imported one."""
    asked = list(time_hooks(bench, PROMPT, map(bench.prompt_payload, filler.prompts(runs))))
    payload = {"session_id": CONTINUED, "cwd": str(bench.repo)}
    orders = (payload | {"prompt": f"Add a test for case {n}."} for n in range(runs))
    ordered = list(time_hooks(bench, PROMPT, (json.dumps(order).encode() for order in orders)))
    yield f"Prompt hook, {mode}, told something", summary([t for t in asked if t.has_injected])
    yield f"Prompt hook, {mode}, told nothing", summary([t for t in ordered if not t.has_injected])


def stop_hook(bench: Bench, transcript_bytes: int) -> tuple[float, str]:
    """Times the Stop hook. One large row per turn stands in for tool output and bookkeeping."""
    name = f"stop-{transcript_bytes}"
    turns = (turn for session in filler.sessions(10**6, transcript_bytes) for turn in session.turns)
    path, minutes = bench.transcript(Session(name, [])), count()
    bulk = json.dumps({"type": "api-request-blob", "text": "x" * 20_000}) + "\n"

    def next_turn() -> bytes:
        turn = next(turns)
        with path.open("a") as file:
            file.writelines(
                [*bench.rows(Session(name, [turn], START + next(minutes) * MINUTE)), bulk]
            )
        payload = {"session_id": name, "cwd": str(bench.repo), "transcript_path": str(path)}
        return json.dumps(payload | {"last_assistant_message": turn.answer}).encode()

    while path.stat().st_size < transcript_bytes:
        payload = next_turn()
    for _ in range(10):  # The hooks capture the backlog first.
        bench.run(SCRIPTS / "lintai-hook", "claude", "stop", stdin=payload)
    bench.run(SCRIPTS / "lintai", "search", "settled")
    timings = list(time_hooks(bench, "stop", (next_turn() for _ in range(STOP_RUNS))))
    return median(timing.hook for timing in timings), summary(timings)


def footprint(server: subprocess.Popen[bytes]) -> Iterator[Row]:
    process = Path(f"/proc/{server.pid}")

    def cpu_ns() -> int:
        # This is Linux's id for a process's CPU clock, as from clock_getcpuclockid(3). It counts
        # threads that have ended, and is finer than the 10 ms ticks in /proc/PID/stat.
        return time.clock_gettime_ns(~server.pid << 3 | 2)

    pages = int((process / "statm").read_text().split()[1])
    yield "MCP server, resident", f"{pages * os.sysconf('SC_PAGE_SIZE') / 1e6:.0f} MB"
    time.sleep(1)
    before = cpu_ns()
    time.sleep(IDLE_SECONDS)
    yield "MCP server, CPU when idle", f"{(cpu_ns() - before) / 1e7 / IDLE_SECONDS:.3f}%"


def fill(here: Bench, turns: int) -> Iterator[Row]:
    sessions = list(filler.sessions(turns))
    sessions[-1] = sessions[-1]._replace(id=CONTINUED)
    folder = [here.transcript(session) for session in sessions][-1].parent
    texts = [f"{turn.prompt} {turn.answer}" for session in sessions for turn in session.turns]
    for name, work in (
        ("Import", lambda: here.run(SCRIPTS / "lintai", "import", folder)),
        ("Rebuild", lambda: here.run(SCRIPTS / "lintai", "rebuild")),
        ("Plain BM25, indexing in memory", lambda: PlainBm25(texts)),
    ):
        yield name, f"{turns / timed(work):,.0f} turns/s"


def measure(turns: int, keep: Path | None) -> Iterator[Row]:
    with bench() as here:
        here.store.close()
        kept = keep / str(turns) if keep else None
        if kept and kept.exists():
            shutil.rmtree(here.store.folder)
            shutil.copytree(kept, here.store.folder)
            here.run(SCRIPTS / "lintai", "search", "settled")  # Folds again if the code is newer.
        else:
            yield from fill(here, turns)
            if kept:
                shutil.copytree(here.store.folder, kept)
        yield "Store on disk", f"{disk_bytes(here.store) / 1e6:.0f} MB"
        os.sync()  # Otherwise the hooks' commits would wait for the store to reach the disk.
        yield from prompt_hooks(here, "cold", COLD_RUNS)
        with here.warm_server() as server:
            yield from prompt_hooks(here, "warm", WARM_RUNS)
            yield from footprint(server)
            small, text = stop_hook(here, 100_000)
            yield "Stop hook, warm, 100 kB transcript", text
            large, text = stop_hook(here, 100_000_000)
            yield "Stop hook, warm, 100 MB transcript", f"{text}; {large / small:.2f} of the above"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("turns", type=int, nargs="*", default=[10_000, 100_000])
    reuse = "saves each store there; a later run reuses it, and skips the import and the rebuild"
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help=reuse)
    given = parser.parse_args()
    columns = [dict(measure(turns, given.keep)) for turns in given.turns]
    names = max(columns, key=len)
    rows = ([name, *(column.get(name, "") for column in columns)] for name in names)
    print_table(["", *(f"{turns:,} turns" for turns in given.turns)], rows)


if __name__ == "__main__":
    main()
