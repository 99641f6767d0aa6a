"""Measures the shared log: appends, the warm hook against SQLite, catching up, and node costs.

The server is a throw-away one on loopback with PostgreSQL's defaults, so every commit is flushed.
Run it from an installed copy on an otherwise idle Linux machine.
"""

import argparse
import http.client
import os
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, closing
from functools import cache, partial
from multiprocessing import get_context
from statistics import mean, median, quantiles
from threading import Barrier

import msgspec
import psycopg

from lintai.store.project_store import Store
from lintai_events.bodies import DocumentAdded
from lintai_events.event import Draft, digest, event_id
from lintai_events.postgres.postgres_log import PostgresLog
from metrics import filler
from metrics.bench import SCRIPTS, Bench, bench, print_table
from metrics.cluster import Cluster
from metrics.http_api import Server, serving
from metrics.speed import PAUSE_SECONDS, timed

PROCESSES, SECONDS = 4, 4
ROUNDS, ROUND_SECONDS = 7, 0.3
BODY = DocumentAdded(at=1, content="x" * 1000)
MESSAGES, PER_USER, MESSAGE_CHARS = 20_000, 100, 150
TURNS, HOOK_RUNS = 2000, 100
Row = tuple[str, str]


def _appender(url: str, size: int) -> Callable[[], int]:
    log = PostgresLog(url, "appends", "0a")

    def append() -> int:
        ids = [event_id() for _ in range(size)]
        return len(log.append([Draft(BODY, id, subject=digest(id)) for id in ids]))

    return append


def _row_inserter(url: str, size: int) -> Callable[[], int]:
    """Stores what an append does, in one statement, in one table without an index or a lock."""
    db, text = psycopg.connect(url, autocommit=True).cursor(), msgspec.json.encode(BODY).decode()
    row = "(1, 1, 1, 1, 1, %s, 'DocumentAdded', '0a', 'project', '', '', %s, %s)"
    query = f"INSERT INTO plain_rows VALUES {', '.join([row] * size)}"

    def insert() -> int:
        ids = [event_id() for _ in range(size)]
        return db.execute(query, [value for id in ids for value in (id, digest(id), text)]).rowcount

    return insert


def _text_inserter(url: str, size: int) -> Callable[[], int]:
    """Stores the text alone, which is the least that any log could do."""
    db = psycopg.connect(url, autocommit=True).cursor()
    query = f"INSERT INTO plain_texts VALUES {', '.join(['(%s)'] * size)}"
    return lambda: db.execute(query, [BODY.content] * size).rowcount


WRITERS = (_appender, _row_inserter, _text_inserter)


@cache
def _warm_writer(kind: int, url: str, size: int) -> Callable[[], int]:
    write = WRITERS[kind](url, size)
    for _ in range(15):  # By then the statements are prepared, and their plans are cached.
        write()
    return write


def _rate(url: str, size: int, together: Barrier, kind: int) -> float:
    """Returns how many events this process stored in a second."""
    write, done = _warm_writer(kind, url, size), 0
    together.wait()
    start = time.perf_counter()
    while (took := time.perf_counter() - start) < ROUND_SECONDS:
        done += write()
    return done / took


def appends(cluster: Cluster) -> Iterator[Row]:
    """Appends and `INSERT`s take turns, with the same writers, batches and durability."""
    url = cluster.new_database()
    PostgresLog(url, "appends", "0a").head()
    tables = """CREATE TABLE plain_rows (LIKE lintai.events, body text);
        CREATE TABLE plain_texts (body text)"""
    cluster.ask(tables, url.rpartition("/")[2])
    spawn = get_context("spawn")
    for writers in (1, PROCESSES):
        with ProcessPoolExecutor(writers, spawn) as pool, spawn.Manager() as manager:
            for size in (1, 10):
                work = partial(_rate, url, size, manager.Barrier(writers))
                rounds, flushes = [], []
                for _ in range(ROUNDS):
                    kinds = range(len(WRITERS))
                    rounds.append([sum(pool.map(work, [kind] * writers)) for kind in kinds])
                    flushes.append(_flush_ms(cluster))
                flush = f"a flush took {min(flushes):.2f} to {max(flushes):.2f} ms"
                yield f"Appends of {size}, {writers} at a time", f"{_compared(rounds)}; {flush}"


def _flush_ms(cluster: Cluster) -> float:
    """The mean, because a throttled disk delays only some flushes. The ratios depend on it."""
    with (cluster.folder / "probe").open("wb", buffering=0) as file:

        def flush() -> None:
            os.pwrite(file.fileno(), os.urandom(8192), 0)
            os.fdatasync(file.fileno())

        flush()
        return mean(timed(flush) for _ in range(50)) * 1000


def _compared(rounds: list[list[float]]) -> str:
    """Each ratio is the median of the rounds' own ratios, because a disk's speed drifts."""
    own, rows, texts = (median(rates) for rates in zip(*rounds, strict=True))
    to_rows, to_texts = (median(rates[0] / rates[kind] for rates in rounds) for kind in (1, 2))
    return (
        f"{own:,.0f} events a second: {to_rows:.2f}x `INSERT`s of the same rows ({rows:,.0f}), "
        f"{to_texts:.2f}x those of the text alone ({texts:,.0f})"
    )


def hooks(cluster: Cluster) -> Iterator[Row]:
    """Times the hooks alternately in two projects that have the same turns."""
    url, took = cluster.new_database(), {}
    with ExitStack() as stack:
        places = {name: stack.enter_context(bench()) for name in ("embedded", url)}
        for storage, here in places.items():
            here.env |= {"LINT_AI_STORAGE": storage, "LINT_AI_STORAGE_NAME": "team"}
            folder = [here.transcript(session) for session in filler.sessions(TURNS)][-1].parent
            here.run(SCRIPTS / "lintai", "import", folder)

        def prompts(kind: str, runs: int) -> Row:
            for prompt in filler.prompts(runs):
                for storage, here in places.items():
                    time.sleep(PAUSE_SECONDS / 2)
                    seconds = timed(partial(here.told, "project", prompt))
                    took.setdefault((kind, storage), []).append(seconds * 1000)
            own, shared = (median(took[kind, storage]) for storage in places)
            return f"Prompt hook, {kind}", f"{shared:.1f} ms, against {own:.1f} embedded"

        yield prompts("cold", HOOK_RUNS // 10)
        for here in places.values():
            stack.enter_context(here.server())
        time.sleep(5)
        yield prompts("warm", HOOK_RUNS)
        new = stack.enter_context(bench())
        with closing(Store(new.store.project, places[url].env, online=False)) as store:
            copying = timed(store.sync)
            folding = timed(store.projections.flush)
            events = store.log.head()
        rates = (
            f"{events / (copying + folding):,.0f} a second; copying alone {events / copying:,.0f}"
        )
        yield f"A new clone copies, folds and indexes {events:,} coding turns", rates


def _wait_until_ready(server: Server) -> None:
    with closing(http.client.HTTPConnection("127.0.0.1", server.port)) as connection:
        while True:
            connection.request("GET", "/health")
            with connection.getresponse() as answer:
                if answer.read() and answer.status == 200:
                    return
            time.sleep(0.05)


def _fill(server: Server, messages: Iterator[dict[str, str]]) -> None:
    for user in range(MESSAGES // PER_USER):
        names = {"user_id": f"u{user}", "session_id": "s", "request_id": "r"}
        server.post("/add", messages=[next(messages) for _ in range(PER_USER)], **names)


def _spread(seconds: list[float]) -> str:
    ms = [1000 * one for one in seconds]
    return f"{median(ms):.1f} ms, 95% within {quantiles(ms, n=20)[-1]:.1f}"


def nodes(cluster: Cluster) -> Iterator[Row]:
    url = cluster.new_database()
    turns = [turn for session in filler.sessions(MESSAGES) for turn in session.turns]
    said = [{"role": "user", "content": turn.answer[:MESSAGE_CHARS]} for turn in turns]
    with bench() as here, ExitStack() as stack:
        own = stack.enter_context(serving(here, "embedded"))
        here.env["LINT_AI_STORAGE"] = url
        one = stack.enter_context(serving(here, "one"))
        _fill(own, iter(said))
        seconds = timed(partial(_fill, one, iter(said)))
        yield f"`/add`, {PER_USER} messages a request", f"{MESSAGES / seconds:,.0f} a second"
        yield from _sizes(cluster, url, here)

        started = time.perf_counter()
        two = stack.enter_context(serving(here, "two"))
        _wait_until_ready(two)
        rate = PostgresLog(url, "users:default", "").head() / (time.perf_counter() - started)
        yield "A new node, from its start to its first answer", f"{rate:,.0f} events a second"
        time.sleep(3)

        took: dict[Server, list[float]] = {own: [], one: []}
        for number, message in enumerate(said[:600]):
            for server, times in took.items():
                times.append(server.search(f"u{number % 20}", message["content"][:60])[1] / 1000)
        yield "`/search`", f"{_spread(took[one])}; embedded {_spread(took[own])}"

        users = [{"user_id": f"u{n}", "session_id": "s", "messages": [said[n]]} for n in range(100)]
        for name, server in (("embedded", own), ("shared, another node following", one)):
            before = two.cpu_ms()
            done = server.load([("/add", users[n::10]) for n in range(10)], SECONDS)["/add"]
            rate = f"{len(done) / SECONDS:,.0f} a second; {_spread(done)}"
            yield f"`/add` of one message, 10 clients, {name}", rate
        yield "CPU of the following node", f"{(two.cpu_ms() - before) / len(done):.2f} ms a request"
        yield "A node's memory", f"{two.megabytes():.0f} MB"


def _sizes(cluster: Cluster, url: str, here: Bench) -> Iterator[Row]:
    query = (
        "SELECT pg_total_relation_size('lintai.events') + pg_total_relation_size('lintai.bodies')"
    )
    [(stored,)] = cluster.ask(query, url.rpartition("/")[2])
    time.sleep(3)
    files = (path for path in (here.home / "one").rglob("*") if not path.name.endswith("-wal"))
    local = sum(path.stat().st_size for path in files if path.is_file())
    sizes = f"{stored / MESSAGES:,.0f} bytes in the database, {local / MESSAGES:,.0f} on each node"
    yield f"A message of {MESSAGE_CHARS} characters", sizes


PARTS: dict[str, Callable[[Cluster], Iterator[Row]]] = {
    "appends": appends,
    "hooks": hooks,
    "nodes": nodes,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=PARTS, help="Default: all.")
    parser.add_argument("--disk", default="/tmp", help="The folder for the database's files.")
    given = parser.parse_args()
    with closing(Cluster(parent=given.disk)) as cluster:
        parts = [part for name, part in PARTS.items() if given.part in (None, name)]
        print_table(["", "Measured"], (row for part in parts for row in part(cluster)))


if __name__ == "__main__":
    main()
