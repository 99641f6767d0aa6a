"""Hook latency against `python -c pass`, import and rebuild rates, and the server's footprint.

Run it from an installed, byte-compiled copy on an otherwise idle Linux machine.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from itertools import count
from pathlib import Path
from statistics import median

from lintai.store.disk_usage import disk_bytes
from metrics import filler
from metrics.bench import MINUTE, SCRIPTS, START, Bench, Session, bench, print_table
from metrics.plain_bm25 import PlainBm25

WARM_RUNS, COLD_RUNS = 200, 30
# People do not send prompts back to back. The server runs its maintenance in between.
PAUSE_SECONDS = 0.1
IDLE_SECONDS = 10
Row = tuple[str, str]


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def against_python(bench: Bench, event: str, payloads: Iterable[bytes]) -> tuple[float, str, int]:
    """Returns the median in seconds, its ratio to Python as text, and how many hooks injected."""
    hook, answers, hooks, bare = (SCRIPTS / "lintai-hook", "claude", event), [], [], []
    for payload in payloads:
        time.sleep(PAUSE_SECONDS)
        bare.append(timed(lambda: bench.run(sys.executable, "-c", "pass")))
        hooks.append(timed(lambda p=payload: answers.append(json.loads(bench.run(*hook, stdin=p)))))
    own, python = median(hooks), median(bare)
    text = f"{own / python:.2f}x ({own * 1000:.1f} ms against {python * 1000:.1f})"
    return own, text, sum(map(bool, answers))


def prompt_hook(bench: Bench, runs: int) -> str:
    payloads = map(bench.prompt_payload, filler.prompts(runs))
    _, text, injected = against_python(bench, "user-prompt-submit", payloads)
    return f"{text}; {injected} of {runs} injected"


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
    return against_python(bench, "stop", (next_turn() for _ in range(WARM_RUNS // 4)))[:2]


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


def measure(turns: int) -> Iterator[Row]:
    with bench() as here:
        sessions = list(filler.sessions(turns))
        folder = [here.transcript(session) for session in sessions][-1].parent
        texts = [f"{turn.prompt} {turn.answer}" for session in sessions for turn in session.turns]
        for name, work in (
            ("Import", lambda: here.run(SCRIPTS / "lintai", "import", folder)),
            ("Rebuild", lambda: here.run(SCRIPTS / "lintai", "rebuild")),
            ("Plain BM25, indexing in memory", lambda: PlainBm25(texts)),
        ):
            yield name, f"{turns / timed(work):,.0f} turns/s"
        yield "Store on disk", f"{disk_bytes(here.store) / 1e6:.0f} MB"
        yield "Prompt hook, cold", prompt_hook(here, COLD_RUNS)
        with here.server() as server:
            time.sleep(4)
            yield "Prompt hook, warm", prompt_hook(here, WARM_RUNS)
            yield from footprint(server)
            small, text = stop_hook(here, 100_000)
            yield "Stop hook, warm, 100 kB transcript", text
            large, text = stop_hook(here, 100_000_000)
            yield "Stop hook, warm, 100 MB transcript", f"{text}; {large / small:.2f} of the above"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("turns", type=int, nargs="*", default=[10_000, 100_000])
    sizes = parser.parse_args().turns
    columns = [dict(measure(turns)) for turns in sizes]
    rows = ([name, *(column[name] for column in columns)] for name in columns[0])
    print_table(["", *(f"{turns:,} turns" for turns in sizes)], rows)


if __name__ == "__main__":
    main()
