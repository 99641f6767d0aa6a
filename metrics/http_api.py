"""`lintai http` on loopback: recall and latency on LoCoMo, throughput, filters and other users.

Larger stores repeat LoCoMo's messages as new sessions on later dates. Run it on an otherwise idle
Linux machine.
"""

import argparse
import http.client
import json
import os
import random
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count, groupby, islice
from pathlib import Path
from statistics import mean, median, quantiles
from typing import Any

from metrics import datasets
from metrics.bench import SCRIPTS, Bench, bench, print_table
from metrics.datasets import Corpus, Message

PARTS = ("locomo", "load", "filters", "crowd")
CLIENTS = 10
ONE_USER = 25_000
PER_USER = 250
YEAR = 365 * 86_400_000
# Searches with and without a writer alternate, so that both see the same background load.
TURNS = 3
Row = tuple[str, str]
Json = dict[str, Any]


class Server:
    def __init__(self, port: int, pid: int) -> None:
        self.port = port
        self._pid = str(pid)
        self._connection = http.client.HTTPConnection("127.0.0.1", port)

    def post(self, route: str, **body: object) -> Any:
        self._connection.request("POST", route, json.dumps(body))
        response = self._connection.getresponse()
        answer = json.load(response)
        if response.status != 200:
            raise SystemExit(f"{route} answered {response.status}: {answer}")
        return answer

    def add(self, user: str, messages: Iterable[Message]) -> dict[str, str]:
        """Sends one request for each session.

        Returns the data set's message ids by lintai's ids.
        """
        ids: dict[str, str] = {}
        for session, group in groupby(messages, lambda message: message.session):
            own = list(group)
            names = {"user_id": user, "session_id": session, "request_id": session}
            answer = self.post("/add", messages=[sent(message) for message in own], **names)
            ids |= zip(answer["ids"], (message.id for message in own), strict=True)
        return ids

    def reconnect(self) -> None:
        """The server closes a connection that was idle for long."""
        self._connection.close()

    def search(self, user: str, query: str, **narrowing: object) -> tuple[list[Json], float]:
        started = time.perf_counter()
        found = self.post("/search", user_id=user, query=query, top_k=10, **narrowing)["data"]
        return found, (time.perf_counter() - started) * 1000

    def load(self, clients: Sequence[tuple[str, list[Json]]], seconds: float) -> Json:
        plan = json.dumps({"port": self.port, "seconds": seconds, "clients": clients})
        command = [sys.executable, Path(__file__).with_name("load.py")]
        done = subprocess.run(command, input=plan, stdout=subprocess.PIPE, text=True, check=True)
        return dict(json.loads(done.stdout))

    def cpu_ms(self) -> float:
        files = (file for process in self._family() for file in process.glob("task/*/schedstat"))
        return sum(int(file.read_text().split()[0]) for file in files) / 1e6

    def megabytes(self) -> float:
        pages = sum(int((process / "statm").read_text().split()[1]) for process in self._family())
        return pages * os.sysconf("SC_PAGE_SIZE") / 1e6

    def _family(self) -> Iterator[Path]:
        for stat in Path("/proc").glob("[0-9]*/stat"):
            with suppress(OSError):
                if self._pid in (stat.parent.name, stat.read_text().rpartition(")")[2].split()[1]):
                    yield stat.parent


@contextmanager
def serving(here: Bench, name: str) -> Iterator[Server]:
    command = [SCRIPTS / "lintai", "http", "--bind", "127.0.0.1:0", "--index", here.home / name]
    with subprocess.Popen(command, env=here.env, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stderr
            server = Server(int(process.stderr.readline().rpartition(":")[2]), process.pid)
            server.search("nobody", "ready")
            yield server
        finally:
            process.terminate()


def sent(message: Message) -> Json:
    content = f"{message.speaker}: {message.text}"
    return {"role": message.role, "content": content, "timestamp": message.at}


def endless(corpora: Sequence[Corpus]) -> Iterator[Message]:
    for turn in count():
        for corpus in corpora:
            for message in corpus.messages:
                session = f"{turn} {corpus.name} {message.session}"
                yield message._replace(session=session, at=message.at + turn * YEAR)


def locomo(server: Server, corpora: Sequence[Corpus]) -> Iterator[Row]:
    started = time.perf_counter()
    ids = {corpus.name: server.add(corpus.name, corpus.messages) for corpus in corpora}
    seconds, recalls, latencies = time.perf_counter() - started, [], []
    for corpus in corpora:
        for question in corpus.questions:
            found, ms = server.search(corpus.name, question.text)
            shown = {ids[corpus.name][result["id"]] for result in found}
            recalls.append(len(question.messages & shown) / len(question.messages))
            latencies.append(ms)
    yield f"LoCoMo, recall@10 of {len(recalls)} questions", f"{mean(recalls):.1%}"
    yield "LoCoMo, search p50", f"{median(latencies):.1f} ms"
    yield f"LoCoMo, adding all {sum(map(len, ids.values())):,} messages", f"{seconds:.1f} s"


def throughput(server: Server, corpora: Sequence[Corpus], seconds: float) -> Iterator[Row]:
    server.add("one", islice(endless(corpora), ONE_USER))
    asked = [q.text for corpus in corpora for q in corpus.questions]
    searches = [{"user_id": "one", "query": text, "top_k": 10} for text in asked]
    searchers = [("/search", searches[client::CLIENTS]) for client in range(CLIENTS)]
    said = [{"role": m.role, "content": sent(m)["content"]} for m in corpora[0].messages]
    writers = [
        ("/add", [{"user_id": "one", "session_id": f"live {n}", "messages": [m]} for m in said])
        for n in range(CLIENTS)
    ]
    server.load(searchers, 2)
    alone, beside, added, cpu = [], [], [], 0.0
    for _ in range(TURNS):
        cpu -= server.cpu_ms()
        alone += server.load(searchers, seconds / TURNS)["/search"]
        cpu += server.cpu_ms()
        both = server.load([*searchers, writers[0]], seconds / TURNS)
        beside += both["/search"]
        added += both["/add"]
    size = f"{ONE_USER:,} messages of one user, {CLIENTS} clients"
    yield f"Searches, {size}", f"{_rate(alone, seconds)}; {cpu / len(alone):.2f} ms of CPU each"
    share = f"{len(beside) / len(alone):.0%} of the above"
    yield "The same with one writer adding", f"{_rate(beside, seconds)}; {share}"
    yield "That writer's adds", _rate(added, seconds)
    adds = server.load(writers, seconds)["/add"]
    yield f"Durable single adds, {CLIENTS} clients", _rate(adds, seconds)


def filtered(server: Server, corpora: Sequence[Corpus]) -> Iterator[Row]:
    """Asks each question with each kind of filter, varying the filter's values each time."""
    messages = list(islice(endless(corpora), ONE_USER))
    for first in range(0, ONE_USER, PER_USER):
        labelled = [
            sent(message) | {"agent_id": f"agent {n % 4}", "metadata": _metadata(n)}
            for n, message in enumerate(messages[first : first + PER_USER], first)
        ]
        server.post("/add", user_id="one", request_id=f"s{first}", messages=labelled)
    times = sorted(message.at for message in messages)
    ways: dict[str, Callable[[int], Json]] = {
        "nothing": lambda n: {},
        "a session": lambda n: {"session_id": f"s{n % 100 * PER_USER}"},
        "an agent": lambda n: {"agent_id": f"agent {n % 4}"},
        "a time range": lambda n: {"since": times[n], "until": times[-n - 1]},
        "equal metadata": lambda n: {"filters": {"topic": f"topic {n % 20}"}},
        "a range of numbers": lambda n: {"filters": {"number": {"gte": n}}},
        "a range of strings": lambda n: {"filters": {"label": {"lt": f"no. {9 * n + 999:06}"}}},
        "an agent and three conditions": lambda n: {
            "agent_id": f"agent {n % 4}",
            "filters": {
                "OR": [{"topic": {"in": ["topic 1", "topic 2"]}}, {"tags": {"contains": "new"}}],
                "number": {"gt": n},
            },
        },
    }
    asked = [question.text for corpus in corpora for question in corpus.questions][:300]
    latencies: dict[str, list[float]] = {way: [] for way in ways}
    contexts = []
    for n, query in enumerate(asked, 1):
        for way in random.Random(n).sample(list(ways), len(ways)):
            latencies[way].append(server.search("one", query, **ways[way](n))[1])
        started = time.perf_counter()
        server.post("/context", user_id="one", query=query)
        contexts.append((time.perf_counter() - started) * 1000)
    plain = median(latencies.pop("nothing"))
    yield f"One client's search of {ONE_USER:,} messages, p50", f"{plain:.1f} ms"
    for way, own in latencies.items():
        yield f"Narrowed by {way}", f"{median(own) / plain:.2f}x; the first took {own[0]:.0f} ms"
    yield "A context", f"{median(contexts) / plain:.2f}x; the first took {contexts[0]:.0f} ms"


def _metadata(n: int) -> Json:
    tags = ["new"] if n % 3 else ["old", "long"]
    return {"topic": f"topic {n % 20}", "number": n, "label": f"no. {n:06}", "tags": tags}


def crowd(alone: Server, among: Server, corpora: Sequence[Corpus], users: int) -> Iterator[Row]:
    own = corpora[0].messages[:PER_USER]
    others = endless(corpora)
    for number in range(1, users):
        if number == users // 2:
            among.add("one", own)
        # Each user gets one long session, since adding is not what is measured here.
        among.add(f"user {number}", (m._replace(session="s") for m in islice(others, PER_USER)))
    asked = [question.text for question in corpora[0].questions]
    first = [among.search(f"user {n}", asked[n % len(asked)])[1] for n in range(1, users)]
    alone.reconnect()
    alone.add("one", own)
    ours, theirs, same = [], [], 0
    for query in asked * TURNS:
        (found, ms), (other, other_ms) = alone.search("one", query), among.search("one", query)
        same += _comparable(found) == _comparable(other)
        ours.append(ms)
        theirs.append(other_ms)
    size = f"{users:,} users and {users * PER_USER:,} messages"
    medians = f"{median(theirs):.2f} ms against {median(ours):.2f}"
    yield (
        f"One user's search among {size}, against that user alone",
        f"{median(theirs) / median(ours):.2f}x ({medians})",
    )
    yield "Of those, with the same results and scores", f"{same} of {len(ours)}"
    yield "Each other user's first search, p50", f"{median(first):.1f} ms"
    yield "Resident memory, after all have searched", f"{among.megabytes():.0f} MB"


def _rate(latencies: list[float], seconds: float) -> str:
    p50, p99 = (quantiles(latencies, n=100)[at] * 1000 for at in (49, 98))
    return f"{len(latencies) / seconds:,.0f}/s (p50 {p50:.0f} ms, p99 {p99:.0f} ms)"


def _comparable(results: list[Json]) -> list[tuple[str, float]]:
    return [(result["content"], result["score"]) for result in results]


def measure(
    parts: Sequence[str], corpora: Sequence[Corpus], seconds: float, users: int, kept: str | None
) -> Iterator[Row]:
    with bench() as here:
        if "locomo" in parts:
            with serving(here, "locomo") as server:
                yield from locomo(server, corpora)
        if "load" in parts:
            with serving(here, "large") as server:
                yield from throughput(server, corpora, seconds)
        if "filters" in parts:
            with serving(here, "filters") as server:
                yield from filtered(server, corpora)
        if "crowd" in parts:
            with serving(here, "alone") as alone, serving(here, kept or "among") as among:
                yield from crowd(alone, among, corpora, users)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("locomo", type=Path, help="LoCoMo's JSON file, or a part of it")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--seconds", type=float, default=9, help="of each kind of load")
    parser.add_argument("--users", type=int, default=1000)
    parser.add_argument("--keep", type=os.path.abspath, help="a folder for their store, to reuse")
    given = parser.parse_args()
    corpora = list(datasets.locomo(given.locomo))
    rows = measure(given.only, corpora, given.seconds, given.users, given.keep)
    print_table(["Measure", "Result"], rows)


if __name__ == "__main__":
    main()
