"""The index follows the tree, and outlasts whatever happens to it."""

import json
import os
import random
import shutil
import signal
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from lintai.memory.service import MemoryService
from lintai.memory.workspace import answers, builders, tree, workspace_search
from lintai.store.deletion import delete_store
from lintai.store.project_store import Store
from tests.support.processes import OBEYING_MODES
from tests.support.server import eventually, processes_of
from tests.support.stores import needs_proc, opened, write_lock


@pytest.fixture
def trusting(monkeypatch):
    """Files that were written a moment ago count as settled."""
    monkeypatch.setattr(tree, "FINE_TICK_NS", 0)


def many(shop, count=workspace_search.INLINE_FILES + 1, rows=1):
    text = "def light{0}():\n    return lantern\n"
    shop.write(
        {
            f"d{n % 9}/f{n}.py": "".join(text.format(f"{n}x{r}") for r in range(rows))
            for n in range(count)
        }
    )


def test_an_edit_that_keeps_size_and_time_is_found(shop, trusting):
    shop.write({"a.md": "lantern"})
    path = shop.machine.repo / "a.md"
    before = path.stat()
    assert shop.paths("lantern")
    time.sleep(0.02)
    path.write_text("wombats")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (shop.paths("wombats"), shop.paths("lantern")) == ({"a.md"}, set())


def test_an_edit_within_one_tick_of_the_clock_is_found(shop, monkeypatch):
    monkeypatch.setattr(tree, "FINE_TICK_NS", 60 * 10**9)
    monkeypatch.setattr(tree, "_STAT_FIELDS", lambda state: state.st_size)
    for word in ("lantern", "wombats"):
        shop.write({"a.md": word})
        assert shop.paths(word) == {"a.md"}


def test_only_what_changed_is_read(shop, trusting, monkeypatch):
    shop.sow("a.md", "b.md")
    shop.paths("nothing")
    read, real = [], tree.Tree.read
    monkeypatch.setattr(tree.Tree, "read", lambda *given: read.append(given[1]) or real(*given))
    shop.write({"b.md": "longer than it was"})
    shop.paths("nothing")
    shop.paths("nothing")
    assert read == [b"b.md"]


def test_after_any_changes_the_answers_are_those_of_a_fresh_index(shop, trusting):
    chance, repo = random.Random(3), shop.machine.repo
    words = ["lantern", "wombat", "quartz", "harbor", "violet"]
    for step in range(40):
        path = repo / f"{chance.choice('ab')}/{chance.randrange(4)}.md"
        if path.exists() and step % 3 == 0:
            path.unlink() if step % 2 else path.rename(path.with_name("moved.md"))
        else:
            rows = (f"# {step} {n}\n{' '.join(chance.choices(words, k=3))}\n" for n in range(3))
            shop.write({path: "".join(rows)})
        kept = shop.results("lantern wombat")
        if step % 10 == 9:
            shutil.move(shop.indexes()[0].parent, aside := repo.parent / "aside")
            assert kept and shop.results("lantern wombat") == kept
            shutil.rmtree(folder := shop.indexes()[0].parent)
            shutil.move(aside, folder)


def test_the_index_shrinks_with_the_tree(shop):
    many(shop, 300, 10)
    shop.paths("lantern")
    before = shop.indexes()[0].stat().st_size
    for folder in shop.machine.repo.glob("d[1-8]"):
        shutil.rmtree(folder)
    assert "d0/f9.py" in shop.paths("light9x3")
    assert shop.indexes()[0].stat().st_size < before / 2


def test_each_worktree_has_its_own_index_which_goes_after_it(shop):
    machine = shop.machine
    first, second = machine.home / "first", machine.home / "second"
    machine.git("worktree", "add", first)
    shop.sow("main.md", first / "first.md")
    assert (shop.paths("lantern"), shop.paths("lantern", cwd=first)) == ({"main.md"}, {"first.md"})
    machine.git("worktree", "remove", "--force", first)
    machine.git("worktree", "add", second)
    assert not shop.paths("lantern", cwd=second)
    assert len(shop.indexes()) == 2
    with opened(machine) as store:
        delete_store(store)
    assert not machine.store.exists()


@pytest.mark.parametrize(
    "ruin",
    [
        lambda content: b"",
        lambda content: content[: len(content) // 2],
        lambda content: random.Random(0).randbytes(len(content)),
        lambda content: content[:4096] + bytes(len(content) - 4096),
        lambda content: content.replace(b"\0d1/f1.py\0", b"\0d1/f1.pz\0"),
    ],
)
def test_a_ruined_index_heals(shop, ruin):
    many(shop, 20)
    before = shop.results("lantern")
    (path,) = shop.indexes()
    path.write_bytes(ruin(path.read_bytes()))
    assert len(before) == 20 and shop.results("lantern") == before


@pytest.mark.parametrize("loss", ["runs", "files WHERE first = 0", "dead", "buckets"])
def test_an_index_that_has_lost_rows_heals(shop, trusting, loss):
    """A wiped disk sector can remove rows from a table without any error from SQLite."""
    many(shop, 20)
    shop.paths("lantern")
    shop.write({"d7/f7.py": "wombat"})
    before = shop.results("lantern")
    with closing(sqlite3.connect(shop.indexes()[0], isolation_level=None)) as db:
        assert db.execute(f"DELETE FROM {loss}").rowcount
    assert len(before) == 19 and shop.results("lantern") == before


@pytest.mark.parametrize("index", ["sound", "missing", "ruined"])
def test_files_are_searched_while_the_git_directory_is_read_only(shop, index):
    shop.sow("kept.md", "edited.md")
    shop.paths("lantern")
    (path,) = shop.indexes()
    if index != "sound":
        path.unlink() if index == "missing" else path.write_bytes(b"ruined" * 1000)
    shop.write({"edited.md": "wombat", "new.md": "a new lantern"})
    shop.machine.run("chmod", "-R", "a-w", ".git")
    search = "lintai", "search", "lantern", "--corpus=workspace", "--json"
    answer = json.loads(shop.machine.run(*OBEYING_MODES, *search).stdout)
    assert {result["path"] for result in answer["results"]} == {"kept.md", "new.md"}
    assert answer["diagnostics"]["workspace"] == {"state": "ready"}


def test_a_read_only_index_is_used_for_what_there_is_no_time_to_read(shop, trusting, monkeypatch):
    shop.sow("kept.md")
    shop.paths("lantern")
    shop.write({"a.md": "wombat", "b.md": "quartz"})
    monkeypatch.setattr(Store, "is_read_only", lambda _: True)
    monkeypatch.setattr(workspace_search, "IN_MEMORY_SECONDS", 0)
    answer = shop.ask("lantern")
    assert [result["path"] for result in answer["results"]] == ["kept.md"]
    assert answer["diagnostics"]["workspace"]["state"] == "stale"


def test_a_stopped_writer_leaves_what_still_holds_and_a_word_about_the_rest(shop, monkeypatch):
    monkeypatch.setattr(workspace_search, "LOCK_WAIT_SECONDS", 0.05)
    shop.sow("kept.md", "edited.md", "ignored.md")
    shop.paths("lantern")
    shop.write({"edited.md": "wombat", ".gitignore": "ignored.md"})
    with write_lock(shop.indexes()[0]):
        answer = shop.ask("lantern")
    assert [result["path"] for result in answer["results"]] == ["kept.md"]
    assert answer["diagnostics"]["workspace"]["state"] == "stale"
    assert shop.paths("wombat") == {"edited.md"}


def test_processes_that_start_together_agree(shop):
    many(shop, 300)
    with ThreadPoolExecutor() as pool:
        runs = pool.map(
            lambda _: shop.machine.search("light7x0", "--corpus", "workspace"), range(3)
        )
    assert [[result["path"] for result in found] for found in runs] == [["d7/f7.py"]] * 3


def test_a_search_that_times_out_says_so_and_the_build_goes_on(shop):
    many(shop)
    with opened(shop.machine) as store:

        def ask():
            memory = MemoryService(store, "claude", {}, timeout=0)
            return answers.search(memory, "light7x0", 5, "all")

        state = ask()["diagnostics"]["workspace"]
        assert (
            state["state"] == "building" and state["pending_files"] > workspace_search.INLINE_FILES
        )
        eventually(lambda: not builders.are_running(shop.indexes()[0]))
        assert ask()["results"][0]["path"] == "d7/f7.py"


@needs_proc
def test_the_handshake_builds_nothing_and_builders_end_with_their_server(shop, serve):
    many(shop, rows=100)
    server = serve().shake_hands()
    assert not shop.indexes()
    assert server.call("info")["workspace"]["state"] == "building"
    assert len(processes_of(shop.machine)) > 1
    server.stop(signal.SIGKILL)
    eventually(lambda: not processes_of(shop.machine))
    for folder in shop.machine.repo.glob("d[!7]"):  # This keeps the rest of the build short.
        shutil.rmtree(folder)
    assert shop.results("light7x3")[0]["symbol"] == "light7x3"
