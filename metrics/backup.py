"""Measures hooks with and without the log's backup copy, and the time to make and restore it.

Run it from an installed, byte-compiled copy on an otherwise idle Linux machine.
"""

import argparse
import json
import time
from collections.abc import Iterator
from contextlib import ExitStack
from statistics import median

from lintai.base.locate import LOG
from lintai.store.log_copy import COPY
from metrics import filler
from metrics.bench import MINUTE, SCRIPTS, START, Bench, Session, bench, print_table
from metrics.speed import PAUSE_SECONDS, Row, timed

RUNS = 40


def hooks(pair: list[Bench], name: str) -> Iterator[Row]:
    turns = [turn for session in filler.sessions(RUNS, len(name)) for turn in session.turns]
    took: dict[str, list[list[float]]] = {"user-prompt-submit": [[], []], "stop": [[], []]}
    for number, turn in enumerate(turns):
        for side in (0, 1) if number % 2 else (1, 0):
            here = pair[side]
            path = here.home / f"{name}.jsonl"
            with path.open("a") as file:
                file.writelines(here.rows(Session(name, [turn], START + number * MINUTE)))
            payload = {"session_id": name, "cwd": str(here.repo), "transcript_path": str(path)}
            stdin = json.dumps(payload | {"prompt": turn.prompt}).encode()
            for event, times in took.items():
                time.sleep(PAUSE_SECONDS)
                started = time.perf_counter()
                here.run(SCRIPTS / "lintai-hook", "claude", event, stdin=stdin)
                times[side].append(time.perf_counter() - started)
    for title, (kept, without) in zip(("Prompt", "Stop"), took.values(), strict=True):
        ms = median(kept) * 1000, median(without) * 1000
        yield f"{title} hook, {name}", f"{ms[0] / ms[1]:.2f}x ({ms[0]:.1f} ms against {ms[1]:.1f})"


def measure(turns: int) -> Iterator[Row]:
    with ExitStack() as stack:
        kept, without = pair = [stack.enter_context(bench()) for _ in range(2)]
        for here in pair:
            (copy := here.store.folder / COPY).unlink()
            copy.symlink_to("nowhere")  # lintai makes no copy through a symbolic link.
            here.import_sessions("project", filler.sessions(turns))
            here.memory().flush(vectors=True)
        (copy := kept.store.folder / COPY).unlink()
        yield "The first copy", f"{timed(kept.store.back_up):.2f} s"
        yield "Its size", f"{copy.stat().st_size / 1e6:.1f} MB"
        yield from hooks(pair, "cold")
        with kept.server(), without.server():
            time.sleep(4)
            yield from hooks(pair, "warm")
        (kept.store.folder / LOG).unlink()
        seconds = timed(lambda: kept.run(SCRIPTS / "lintai", "restore"))
        yield "`lintai restore`, with its indexing", f"{seconds:.1f} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("turns", type=int, nargs="?", default=10_000)
    turns = parser.parse_args().turns
    print_table(["", f"{turns:,} turns"], measure(turns))


if __name__ == "__main__":
    main()
