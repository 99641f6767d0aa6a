"""Runs scenarios, each in a project of its own. Exits 1 if a promise was broken."""

import argparse
import subprocess
import sys
import time
from contextlib import closing
from random import Random

from tools.harness.audit import audit
from tools.harness.crowd import Crowd
from tools.harness.scenarios import SCENARIOS, small_disk
from tools.harness.site import new_site

# Seconds that a hook may exceed its budget. The short run must pass even on an overloaded machine.
LONG_GRACE, SHORT_GRACE = 0.5, 4.0
OWN_MOUNTS = ("unshare", "--map-root-user", "--mount")


def run(name: str, times: int, seed: int, grace: float) -> bool:
    scenario, started = SCENARIOS[name], time.monotonic()
    with new_site(seed, grace) as site, scenario.setting(site), closing(Crowd(site)) as crowd:
        site.machine.lintai("enable")
        site.machine.lintai("record", "start")
        crowd.work(until=lambda: bool(site.book.written))
        scenario.harm(crowd, Random(seed), times)
        broken = list(dict.fromkeys(audit(crowd)))
    counts = ", ".join(f"{count:,} {what}" for what, count in sorted(site.book.counts.items()))
    took = f"slowest hook {site.book.slowest_hook:.2f} s; {time.monotonic() - started:.0f} s"
    print(f"{'FAILED' if broken else 'ok':7}{name}: {counts}; {took}", *broken, sep="\n  ")
    sys.stdout.flush()
    return not broken


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/faults", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="SCENARIO", help=", ".join(SCENARIOS))
    parser.add_argument("--long", action="store_true", help="10,000 kills, and more of the rest")
    parser.add_argument("--times", type=int, metavar="N", help="how often to do each harm")
    parser.add_argument("--seed", type=int, default=1, metavar="N")
    parser.add_argument("--has-own-mounts", action="store_true", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if unknown := set(given.names) - SCENARIOS.keys():
        parser.error(f"there is no scenario {unknown.pop()!r}")
    results = []
    for name in given.names or SCENARIOS:
        scenario = SCENARIOS[name]
        times = given.times or (scenario.long if given.long else scenario.short)
        if scenario.setting is small_disk and not given.has_own_mounts:
            flags = [f"--times={times}", f"--seed={given.seed}", *["--long"] * given.long]
            again = [sys.executable, "-m", __package__, name, "--has-own-mounts", *flags]
            results.append(subprocess.call([*OWN_MOUNTS, *again]) == 0)
        else:
            results.append(run(name, times, given.seed, LONG_GRACE if given.long else SHORT_GRACE))
    sys.exit(not all(results))


main()
