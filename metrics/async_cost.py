"""What anyio and aiosqlite would cost a cold hook and a fold, which are synchronous."""

import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from statistics import median

import aiosqlite
import anyio

from metrics.bench import print_table, timed

RUNS, QUERIES = 20, 5000
HANDLER = "import lintai.hooks.handler"
STARTS = {
    "`python -c pass`": "pass",
    "Loading a hook's handler": HANDLER,
    "The same, and starting anyio with aiosqlite": f"{HANDLER}, aiosqlite, anyio; "
    "anyio.run(anyio.sleep, 0)",
}


def start_seconds() -> dict[str, float]:
    def start(code: str) -> float:
        return timed(lambda: subprocess.run([sys.executable, "-Pc", code], check=True))

    rounds = [{name: start(code) for name, code in STARTS.items()} for _ in range(RUNS)]
    return {name: median(each[name] for each in rounds) for name in STARTS}


async def query_seconds() -> dict[str, float]:
    with closing(sqlite3.connect(":memory:")) as db:
        direct = timed(lambda: [db.execute("SELECT 1").fetchall() for _ in range(QUERIES)])
    async with aiosqlite.connect(":memory:") as threaded:
        started = time.perf_counter()
        for _ in range(QUERIES):
            await threaded.execute_fetchall("SELECT 1")
        hopping = time.perf_counter() - started
    return {"A trivial query": direct / QUERIES, "The same through aiosqlite": hopping / QUERIES}


def main() -> None:
    rows = [(name, f"{seconds * 1e3:.0f} ms") for name, seconds in start_seconds().items()]
    rows += [(name, f"{each * 1e6:.1f} µs") for name, each in anyio.run(query_seconds).items()]
    print_table(["", "Takes"], rows)


if __name__ == "__main__":
    main()
