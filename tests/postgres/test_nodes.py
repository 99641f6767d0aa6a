"""Several `lintai http` processes on one database."""

import itertools
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress

import pytest

from lintai.servers.http.search_worker import Searcher
from lintai.tenants.checking import parse
from lintai.tenants.tenant_store import open_store
from tests.library.test_forks import POOL, run
from tests.support.postgres import ask, rows_of
from tests.support.server import eventually
from tests.support.serving import serving, stored_bytes

pytestmark = pytest.mark.postgres


def is_ready(server):
    return server.send("GET", "/health").status == 200


def is_clean(server, word):
    with suppress(FileNotFoundError):  # The purge is under way.
        return word not in stored_bytes(server.index)


def adding(request_id, text, user="ada"):
    messages = [{"role": "user", "content": text}]
    return {"user_id": user, "session_id": "s", "request_id": request_id, "messages": messages}


def held(server, user="ada"):
    return sorted(hit["content"] for hit in server.search(user, "harbour", top_k=100))


@pytest.fixture
def start(tmp_path, database):
    with ExitStack() as stack:

        def start_node(name, url=database, **env):
            (tmp_path / name).mkdir(exist_ok=True)
            return stack.enter_context(serving(tmp_path / name, LINT_AI_STORAGE=url, **env))

        yield start_node


def stop(server):
    server.process.kill()
    server.process.wait()


def test_a_write_on_one_node_is_seen_by_the_next_search_on_another(start):
    with ThreadPoolExecutor(2) as threads:
        one, two = threads.map(start, ("one", "two"))
    for number in range(10):
        [id] = one.add("ada", f"The harbour has berth{number}.")
        assert two.search("ada", f"berth{number}")[0]["id"] == id
        one, two = two, one
    assert one.search("ada", "harbour berth3") == two.search("ada", "harbour berth3")

    one.ok("/delete", user_id="ada", doc_id=id)
    assert id not in [hit["id"] for hit in two.search("ada", "berth9")]
    assert start("apart", LINT_AI_STORAGE_NAME="eu").search("ada", "harbour") == []


def test_a_retry_on_another_node_adds_nothing_and_other_content_is_refused(start):
    nodes = start("one"), start("two")
    with ThreadPoolExecutor(2) as threads:
        for number in range(15):
            body = adding(f"same{number}", f"The harbour, {number}.")
            first, second = threads.map(lambda node, body=body: node.ok("/add", **body), nodes)
            assert first == second
            bodies = (adding(f"clash{number}", f"The harbour, {number}{side}.") for side in "ab")
            answers = threads.map(lambda node, body: node.post("/add", **body), nodes, bodies)
            assert sorted(answer.status for answer in answers) == [200, 409]
    assert len(held(nodes[0])) == 30 and held(nodes[0]) == held(nodes[1])


def test_erasure_reaches_the_rows_an_idle_node_and_one_that_was_down(cluster, database, start):
    one, idle, down = start("one"), start("idle"), start("down")
    one.ok("/add", **adding("r", "The albatross is in the harbour."))
    one.add("bob", "The harbour is full.")
    assert held(idle) and held(down) and not is_clean(down, b"albatross")
    stop(down)
    one.ok("/delete-user", user_id="ada")

    assert "albatross" not in rows_of(cluster, database)
    down = start("down")
    assert held(down) == []
    for server in (one, idle, down):
        eventually(lambda server=server: is_clean(server, b"albatross"))

    eventually(lambda: not down.metric("lintai_purge_pending"))  # It would outlive a kill.
    stop(down)
    shutil.rmtree(down.index)
    wiped = start("down")
    wiped.ok("/add", **adding("r", "The albatross is in the harbour."))
    assert (held(wiped), held(wiped, "bob")) == ([], ["user: The harbour is full."])


def test_a_new_node_is_not_ready_until_it_has_caught_up(start, line):
    start("one").add("ada", *(f"The harbour has berth{n}." for n in range(900)))
    line.set("cut")
    new = start("new", line.url)
    assert new.post("/search", user_id="ada", query="harbour").status == 503
    assert not is_ready(new)

    line.set("open")
    eventually(lambda: is_ready(new))
    assert "berth899" in new.search("ada", "berth899")[0]["content"]


def test_without_the_database_writes_get_503_and_searches_go_on(cluster, start, line):
    server = start("one", line.url)
    server.add("ada", "The harbour is full.")
    line.set("mute")
    refused = server.post("/add", **adding("r", "The harbour is empty."))

    assert (refused.status, refused.headers["Retry-After"]) == (503, "2")
    assert held(server) == ["user: The harbour is full."] and not is_ready(server)
    line.set("open")
    eventually(lambda: is_ready(server))
    server.ok("/add", **adding("r", "The harbour is empty."))
    server.process.terminate()
    output = server.process.stderr.read().decode()
    assert "does not answer" in output and cluster.password not in output + str(refused.body)


def test_a_crash_of_the_database_under_load_loses_nothing_acknowledged(cluster, database, start):
    nodes, done = (start("one"), start("two")), threading.Event()
    acknowledged, statuses = [], set()

    def write(user):
        turns = itertools.cycle(nodes)
        for number in itertools.takewhile(lambda _: not done.is_set(), itertools.count()):
            body = adding(str(number), f"The harbour has berth{number}.", user)
            while (answer := next(turns).post("/add", **body)).status != 200:
                statuses.add(answer.status)
                if done.wait(0.05):
                    return
            acknowledged.append((user, answer.body["ids"][0]))

    with ThreadPoolExecutor(4) as threads:
        writers = [threads.submit(write, user) for user in "abcd"]
        try:
            for _ in range(2):
                goal = len(acknowledged) + 40
                eventually(lambda goal=goal: len(acknowledged) > goal)
                cluster.crash()
                cluster.start()
            goal = len(acknowledged) + 40
            eventually(lambda: len(acknowledged) > goal)
        finally:
            done.set()
    assert [writer.result() for writer in writers] == [None] * 4 and statuses == {503}

    query = "SELECT subject FROM lintai.events WHERE type = 'DocumentAdded'"
    stored = [subject for (subject,) in ask(cluster, database, query)]
    assert len(stored) == len(set(stored)) and set(stored) >= {id for _, id in acknowledged}
    for server in (*nodes, start("new")):
        user, id = acknowledged[-1]
        assert server.ok("/get", user_id=user, doc_id=id)


def test_a_search_process_declines_while_its_node_lacks_a_write(start, database):
    one, two = start("one"), start("two")
    two.add("ada", "The harbour is full.")
    stop(two)
    with closing(open_store(two.index, online=False)) as store:
        store.use({"LINT_AI_STORAGE": database})
        searcher = Searcher(store)
        request = parse("search", b'{"user_id": "ada", "query": "harbour"}')
        assert b"is full" in searcher.answer(0, "search", request)
        one.add("ada", "The harbour is empty.")
        assert searcher.answer(0, "search", request) == b""
        store.sync()  # Copied, and not folded.
        assert searcher.answer(0, "search", request) == b""


def test_an_embedded_store_is_refused_until_it_is_moved_with_its_users(start, bare, database):
    old = start("old", "embedded")
    old.add("ada", "The harbour is full.")
    stop(old)
    assert start("old").post("/search", user_id="ada", query="harbour").status == 503

    running, export = start("running"), bare.lintai("export", "--index", old.index).stdout
    assert held(running) == []
    bare.lintai("restore", "--index", bare.home / "new", stdin=export, LINT_AI_STORAGE=database)
    assert held(running) == ["user: The harbour is full."]


def test_forked_workers_lose_no_write_to_a_shared_log(start, database, tmp_path):
    assert run(POOL, tmp_path, "memory", "ada", LINT_AI_STORAGE=database) == "100\n"
    assert len(start("other").ok("/list", user_id="ada", limit=1000)["data"]) == 100
