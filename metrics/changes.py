"""Checks that a changed fact's new version ranks first, and that unchanged facts are unaffected."""

import argparse
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from lintai_events.bodies import DocumentAdded
from metrics.bench import MINUTE, START, Bench, Session, Turn, bench, load, print_table
from metrics.plain_bm25 import PlainBm25

DAY = 86_400_000
TOP = 5
DAYS = {"old": 0, "new": 10}
# The tuning cases reuse subjects and would contradict each other, so they use several stores.
STORES = {"tuning": 6, "held-out": 1}
Case = dict[str, Any]


class Outcome(NamedTuple):
    """The order in which a case's two memories were returned, as "old" and "new", best first."""

    plain: list[str]
    searched: list[str]
    told: list[str]


def store(bench: Bench, scope: str, cases: list[Case]) -> None:
    """Stores the cases, with each new statement ten days after the old one."""
    for side in DAYS:
        for number, case in enumerate(cases):
            turn, at = Turn(**case[side]), said_at(side, number)
            if turn.answer:
                bench.import_sessions(scope, [Session(f"{scope}-{side}-{number}", [turn], at)])
            else:
                bench.memory(scope).add([DocumentAdded(at=at, content=turn.prompt)])


def said_at(side: str, number: int) -> int:
    return START + DAYS[side] * DAY + number * MINUTE


def outcomes(bench: Bench, scope: str, cases: list[Case]) -> Iterator[Outcome]:
    store(bench, scope, cases)
    memory = bench.memory(scope)
    stored = memory.recent(10**9)
    ids = {document.at: document.id for document in stored}
    index = PlainBm25([document.content for document in stored])
    for number, case in enumerate(cases):
        sides = {ids[said_at(side, number)]: side for side in DAYS}
        results = memory.search(case["query"], TOP)
        found = (
            [stored[row].id for row in index.search(case["query"], TOP)],
            [result.document.id for result in results],
            re.findall(r"^\[(\w+)\]", bench.told(scope, case["query"]), re.MULTILINE),
        )
        yield Outcome(*([sides[id] for id in own if id in sides] for own in found))


def counted(found: list[Outcome], holds: Callable[[Outcome], object]) -> str:
    count = sum(bool(holds(outcome)) for outcome in found)
    return f"{count / max(len(found), 1):.0%} ({count}/{len(found)})"


def measure(bench: Bench, name: str) -> dict[str, str]:
    data, changes, misses = load(f"changes-{name}.json"), [], []
    for part in range(STORES[name]):
        own, near = (data[kind][part :: STORES[name]] for kind in ("changes", "near_misses"))
        found = list(outcomes(bench, f"{name}-{part}", own + near))
        changes += found[: len(own)]
        misses += found[len(own) :]
    return {
        "Changes: newest first, plain BM25": counted(changes, lambda o: o.plain[:1] == ["new"]),
        "Changes: newest first, **search**": counted(changes, lambda o: o.searched[:1] == ["new"]),
        "Changes: newest first, **hook**": counted(changes, lambda o: o.told[:1] == ["new"]),
        "Changes: the hook tells neither": counted(changes, lambda o: not o.told),
        "Changes: the hook tells only the old": counted(changes, lambda o: o.told == ["old"]),
        "Near misses: not in the top 5, plain BM25": counted(
            misses, lambda o: "old" not in o.plain
        ),
        "Near misses: not in the top 5, **search**": counted(
            misses, lambda o: "old" not in o.searched
        ),
        "Near misses: the hook tells only the new": counted(misses, lambda o: o.told == ["new"]),
    }


def rows(bench: Bench, names: list[str]) -> Iterator[list[str]]:
    with bench.server():
        columns = [measure(bench, name) for name in names]
    yield from ([row, *(column[row] for column in columns)] for row in columns[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning-only", action="store_true", help="leave the held-out cases alone")
    names = ["tuning"] if parser.parse_args().tuning_only else ["tuning", "held-out"]
    with bench() as here:
        print_table(["", *names], rows(here, names))


if __name__ == "__main__":
    main()
