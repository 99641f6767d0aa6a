"""Measures forgetting (tombstones, and a purge against a rebuild), export, restore and disk use."""

import argparse
import time
import uuid
from collections.abc import Callable, Iterator
from statistics import median
from tempfile import TemporaryFile

from lintai.memory.forgetting import purge, select, write_tombstones
from lintai.memory.transfer.export import export
from lintai.memory.transfer.restore import restore
from lintai.store.disk_usage import disk_parts
from lintai_events.bodies import HookRan
from lintai_events.event import Draft, digest, event_id
from metrics import filler
from metrics.bench import Bench, bench, print_table
from metrics.speed import Row, timed

DELETIONS = 50
HOOK_EVENTS = 20_000
# A turn of a conversation with a few tool calls.
HOOKS = ("user-prompt-submit", "post-tool-use", "post-tool-use", "stop")


def seconds(work: Callable[[], object]) -> str:
    started = time.process_time()
    return f"{timed(work):.2f} s ({time.process_time() - started:.2f} s CPU)"


def disk(here: Bench) -> str:
    here.store.close()  # Closing merges SQLite's write-ahead logs into the databases.
    parts = disk_parts(here.store)
    return f"{sum(parts.values()) / 1e6:.1f} MB (log {parts['log'] / 1e6:.1f})"


def measure(turns: int) -> Iterator[Row]:
    with bench() as here, bench() as there, TemporaryFile() as file:
        here.import_sessions("project", filler.sessions(turns))
        memory, store = here.memory(), here.store
        yield "Rebuild", seconds(lambda: store.projections.rebuild(embedder=memory.embedder))
        yield "Disk, at first", disk(here)
        yield "Export", seconds(lambda: export(store.log, file))
        file.seek(0)
        yield (
            "Restore, before indexing",
            seconds(lambda: restore(there.memory(), file, "export", False, print)),
        )
        yield "Select by text", seconds(lambda: select(memory, matching="no such words"))
        ids = [document.id for document in memory.recent(turns)]
        single = [
            timed(lambda id=id: write_tombstones(memory, select(memory, ids=[id])))
            for id in ids[:: len(ids) // DELETIONS]
        ]
        yield "Hide one turn, median", f"{median(single) * 1000:.1f} ms"
        yield f"One purge for {DELETIONS}", seconds(lambda: purge(store, embedder=memory.embedder))
        yield "Of that, compacting the log", seconds(store.log.compact)
        yield (
            "Hide half",
            seconds(lambda: write_tombstones(memory, select(memory, ids=ids[turns // 2 :]))),
        )
        yield "Purge after that", seconds(lambda: purge(store, embedder=memory.embedder))
        yield "Disk, with half forgotten", disk(here)
    yield "Bare hook event", f"{hook_event_bytes():.0f} bytes"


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
    parser.add_argument("turns", type=int, nargs="?", default=10_000)
    turns = parser.parse_args().turns
    print_table(["", f"{turns:,} turns"], measure(turns))


if __name__ == "__main__":
    main()
