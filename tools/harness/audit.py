"""Checks the store against the book after a scenario has ended."""

import json
import os
import re
import signal
import sqlite3
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress

from lintai.store import error_log
from lintai_projections.folds import documents, segments
from lintai_projections.folds.documents import SUMMARY
from tests.support.copies import copy_of, rows
from tests.support.server import processes_of
from tests.support.stores import opened
from tools.harness.book import WORD
from tools.harness.crowd import Crowd
from tools.harness.site import Site

# An MCP server that is closed during a purge leaves a process to finish it.
LINGER_SECONDS = 60.0
NAMED = 5


def audit(crowd: Crowd, linger: float = LINGER_SECONDS) -> Iterator[str]:
    site, book = crowd.site, crowd.site.book
    crowd.close()
    yield from book.broken
    yield from _processes_left(site, linger)
    if not book.counts["writes"] or not book.counts["hooks"]:
        yield "nothing was acknowledged, so nothing is shown"
    yield from _each_once(site, book.written, "acknowledged")
    for fault in error_log.recent(site.store):
        if fault["message"] != error_log.ERASED and not re.search(book.excuses, fault["message"]):
            yield f"{fault['where']} swallowed a fault: {fault['message']}"
    # A missed hook must lose nothing, and rereading a transcript must not restore forgotten text.
    for talk in (talk for worker in crowd.hooks for talk in worker.conversations):
        talk.hook("session-end")
    yield from _each_once(site, book.said - book.forgotten - book.doubtful, "said")
    yield from _files(site)


def _processes_left(site: Site, linger: float) -> Iterator[str]:
    give_up = time.monotonic() + linger
    while (left := processes_of(site.machine)) and time.monotonic() < give_up:
        time.sleep(0.05)
    for pid in left:
        yield f"process {pid} was left"
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


def _each_once(site: Site, wanted: set[str], what: str) -> Iterator[str]:
    with opened(site.machine) as store:
        events = store.log.read(types=["TurnCaptured", "DocumentAdded"])
        shown = store.projections.read(
            lambda read_model: [
                d.content
                for scope in segments.all_scopes(read_model.db)
                for d in documents.of_scope(read_model.db, scope.number)
                if d.concept != SUMMARY
            ]
        )
    places = {"the log": [repr(event.body) for event in events], "the projections": shown}
    for place, texts in places.items():
        found = Counter(word for text in texts for word in set(WORD.findall(text)))
        yield from _named(f"{what}, but not in {place}", wanted - found.keys())
        yield from _named(f"twice in {place}", (word for word in found if found[word] > 1))
        yield from _named(f"forgotten, but in {place}", site.book.forgotten & found.keys())


def _files(site: Site) -> Iterator[str]:
    """Checks the store's files. The first command finishes any work that a kill interrupted."""
    machine = site.machine
    checked = machine.lintai("rebuild", "--check", check=False)
    if checked.returncode:
        yield f"`rebuild --check` failed: {checked.stdout}{checked.stderr}"
    status = json.loads(machine.lintai("status", "--json").stdout)
    if status["purge_pending"]:
        yield "a purge is still due"
    for path in site.files():
        if path.is_file():
            held = site.book.forgotten.intersection(WORD.findall(path.read_text("latin-1")))
            yield from _named(f"forgotten, but in {os.path.relpath(path, machine.repo)}", held)
    with closing(sqlite3.connect(site.log)) as db:
        if (verdict := db.execute("PRAGMA integrity_check").fetchone()[0]) != "ok":
            yield f"the log is damaged: {verdict}"
        steps = "SELECT position, lsn > lag(lsn, 1, 0) OVER (ORDER BY position) FROM events"
        if any(row != (number, 1) for number, row in enumerate(db.execute(steps), 1)):
            yield "the log has a gap, or an LSN that does not rise"
    if rows(copy_of(machine)) != rows(site.log):
        yield "the copy differs from the log"


def _named(what: str, words: Iterable[str]) -> Iterator[str]:
    if found := sorted(words):
        yield f"{len(found)} {what}: {', '.join(found[:NAMED])}"
