"""Projections are disposable: however they are ruined, the next reader mends them."""

import random
import shutil

import pytest

from lintai.memory.service import MemoryService
from lintai_projections.generations.check import check
from tests.support.server import ask_listener, eventually
from tests.support.stores import QUESTION, fill, opened, recorded_faults, turn_draft

# Enough for the text index to be written.
TURNS = 60
RUINS = {
    "emptied": lambda path: path.write_bytes(b""),
    "halved": lambda path: path.write_bytes(path.read_bytes()[: path.stat().st_size // 2]),
    "garbage": lambda path: path.write_bytes(random.Random(1).randbytes(path.stat().st_size + 64)),
    "zeroed": lambda path: path.write_bytes(bytes(path.stat().st_size)),
    "deleted": lambda path: path.unlink(),
}


def projection_files(machine, pattern="*"):
    return sorted(p for p in (machine.store / "projections").rglob(pattern) if p.is_file())


def differences(machine):
    with opened(machine) as store:
        return check(store.projections)


def is_found(machine, word):
    """Whether a search, run in this process, gives a memory with the word."""
    with opened(machine) as store:
        memory = MemoryService(store, "claude", {})
        return any(word in result.document.content for result in memory.search(word, 5))


@pytest.mark.parametrize(
    "ruin",
    [pytest.param(name, marks=[] if name == "halved" else pytest.mark.slow) for name in RUINS],
)
def test_each_file_can_be_ruined_by_itself(machine, ruin):
    fill(machine, TURNS)
    sound = shutil.copytree(machine.store, machine.home / "sound")
    files = projection_files(machine)
    assert {"state.db", "meta.json", "lock"} <= {path.name for path in files}
    for path in files:
        shutil.rmtree(machine.store)
        shutil.copytree(sound, machine.store)
        RUINS[ruin](path)

        assert is_found(machine, "cents"), path.name
        with opened(machine) as store:
            store.log.append([turn_draft(f"Polish lantern{n}.", "later") for n in range(TURNS)])
            assert store.projections.flush(), path.name
        assert is_found(machine, "lantern7"), path.name
        assert differences(machine) == [], path.name


@pytest.mark.parametrize("comes_first", ["search", "write"])
@pytest.mark.parametrize("pattern", ["*.rows", "*.signs"])
@pytest.mark.parametrize("ruin", RUINS)
def test_ruined_vectors_are_made_again(machine, ruin, pattern, comes_first):
    fill(machine, 3)
    assert is_found(machine, "cents")
    [path] = projection_files(machine, pattern)
    RUINS[ruin](path)

    with opened(machine) as store:
        memory = MemoryService(store, "claude", {})
        if comes_first == "write":
            store.log.append([turn_draft("Polish the lantern.", "later")])
        assert memory.search("cents", 5)
        assert check(store.projections, embedder=memory.embedder) == []


@pytest.mark.parametrize("ruin", RUINS)
def test_a_cold_hook_answers_although_every_file_is_ruined(machine, talk, ruin):
    fill(machine, TURNS)
    for path in projection_files(machine):
        RUINS[ruin](path)

    assert "integer cents" in talk().ask(QUESTION)


def test_a_running_server_answers_although_the_files_that_it_has_open_are_ruined(
    machine, talk, serve
):
    def is_told():
        return "integer cents" in ask_listener(talk(), "user-prompt-submit", prompt=QUESTION)

    def is_indexed():
        with opened(machine) as store:
            return store.projections.flush()

    fill(machine, TURNS)
    server = serve().shake_hands()
    for ruin in RUINS:
        for pattern in ("text/*", "state.db", "*"):
            eventually(is_indexed)
            assert is_told()
            # SQLite maps this one into memory, where no program outlives its truncation.
            for path in projection_files(machine, pattern):
                if not path.name.endswith("-shm"):
                    RUINS[ruin](path)

            assert is_told(), (ruin, pattern)
            assert "integer cents" in str(server.call("search", query="cents")), (ruin, pattern)
    assert recorded_faults(machine) == []


def test_projections_of_another_log_are_not_used(machine, talk):
    fill(machine, TURNS)
    for path in machine.store.glob("*.db*"):
        path.unlink()
    machine.lintai("remember", "Lanterns are polished on Fridays.")

    assert talk().ask(QUESTION) == ""
    assert not is_found(machine, "cents")


@pytest.mark.parametrize("length", [0, 20, 100])
def test_a_markdown_file_that_was_cut_short_is_written_again(machine, length):
    fill(machine, 0)
    [path] = machine.store.glob("claude-memory/*.md")
    whole = path.read_bytes()
    path.write_bytes(whole[:length])
    with opened(machine) as store:
        store.projections.rebuild()

    assert path.read_bytes() == whole


@pytest.mark.slow
def test_the_oldest_memory_of_a_large_store_is_found_right_after_a_ruin(machine):
    fill(machine, 3200, flush=False)
    assert "integer cents" in str(machine.search("cents"))
