"""Times `lintai import` of a history against one `json.loads` pass over the same files.

Each is a whole process, and they run in turn. CPU time includes the import's worker processes.
Run it with the Python of an installed copy, whose modules are byte-compiled.
"""

import argparse
import resource
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import NamedTuple

from metrics.bench import SCRIPTS, Bench, bench, print_table
from metrics.history_player import unpack

PARSE = """
import json, sys
for name in sys.argv[1:]:
    with open(name, "rb") as file:
        for line in file:
            json.loads(line)
"""
STEPS = ("`json.loads` of every row", "`lintai import`", "`lintai rebuild`")


class Seconds(NamedTuple):
    wall: float
    cpu: float


def _now() -> Seconds:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return Seconds(time.perf_counter(), usage.ru_utime + usage.ru_stime)


def timed(here: Bench, *argv: str | Path) -> Seconds:
    start = _now()
    here.run(*argv)
    end = _now()
    return Seconds(end.wall - start.wall, end.cpu - start.cpu)


def rounds(history: Path, count: int) -> Iterator[tuple[Seconds, ...]]:
    with bench() as here:
        here.store.close()
        folder, lintai = here.home / "transcripts", SCRIPTS / "lintai"
        files = unpack(history, here.repo, folder)
        megabytes = sum(file.stat().st_size for file in files) / 1e6
        print(f"{len(files)} transcripts, {megabytes:.0f} MB. The median of {count} runs.\n")
        for _ in range(count):
            here.run("rm", "-r", here.store.folder)
            yield (
                timed(here, sys.executable, "-c", PARSE, *files),
                timed(here, lintai, "import", folder),
                timed(here, lintai, "rebuild"),
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("history", type=Path, help="A folder of *.jsonl.xz transcripts.")
    parser.add_argument("--runs", type=int, default=5)
    given = parser.parse_args()
    runs = list(rounds(given.history, given.runs))
    rows = []
    for step, name in enumerate(STEPS):
        row = [name]
        for clock in range(len(Seconds._fields)):
            ratio = median(run[step][clock] / run[0][clock] for run in runs)
            row += [f"{median(run[step][clock] for run in runs):.2f} s", f"{ratio:.1f}x"]
        rows.append(row)
    print_table(["", "Wall time", "Ratio", "CPU time", "Ratio"], rows)


if __name__ == "__main__":
    main()
