"""Times the interactive commands against `python -c pass`.

Run it from an installed, byte-compiled copy. Exits 1 if a `--help` takes over 300 ms.
"""

import argparse
import sys
from functools import partial
from statistics import median

from lintai.cli import COMPLETING
from lintai.cli.command_table import ENTRIES
from metrics import filler
from metrics.bench import SCRIPTS, Bench, bench, print_table
from metrics.speed import timed

HELP_SECONDS = 0.3
RUNS, SURVEY_RUNS = 20, 3


def seconds(here: Bench, words: list[str], runs: int, **env: str) -> tuple[float, float]:
    """Returns the median times of the command and of a bare Python, run alternately."""
    command = partial(here.run, SCRIPTS / "lintai", *words, **env)
    python = partial(here.run, sys.executable, "-c", "pass")
    own, bare = zip(*((timed(command), timed(python)) for _ in range(runs)), strict=True)
    return median(own), median(bare)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("turns", type=int, nargs="?", default=10_000)
    with bench() as here:
        paths = [here.transcript(session) for session in filler.sessions(parser.parse_args().turns)]
        here.run(SCRIPTS / "lintai", "import", paths[0].parent)
        slowest = max(ENTRIES, key=lambda n: seconds(here, [*n.split(), "--help"], SURVEY_RUNS)[0])
        helps = {
            "`--help`": seconds(here, ["--help"], RUNS),
            f"`{slowest} --help`, the slowest": seconds(here, [*slowest.split(), "--help"], RUNS),
        }
        others = {
            "Completing a command": seconds(here, ["se"], RUNS, **{COMPLETING: "1"}),
            "Completing an id": seconds(here, ["show", "a"], RUNS, **{COMPLETING: "1"}),
            "`list`": seconds(here, ["list"], RUNS),
        }
    rows = (
        [name, f"{own * 1000:,.0f} ms", f"{own / bare:.1f}x"]
        for name, (own, bare) in (helps | others).items()
    )
    print_table(["", "Median", "Against `python -c pass`"], rows)
    if any(own > HELP_SECONDS for own, _ in helps.values()):
        sys.exit(f"Help takes more than {HELP_SECONDS * 1000:.0f} ms.")


if __name__ == "__main__":
    main()
