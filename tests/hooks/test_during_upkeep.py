"""Hooks and search tools answer while the projections are far behind the log."""

import json
import time
from contextlib import contextmanager

import pytest

from lintai.base.project import find_project
from lintai.memory import status
from lintai.memory.forgetting import purge, select, write_tombstones
from lintai.memory.service import MemoryService
from lintai.servers.mcp.calls import Calls
from lintai.store import new_events
from lintai_events.bodies import RETIRED, Superseded
from lintai_events.erasure import Forgotten
from lintai_events.event import Draft, digest, event_id, tombstone
from lintai_projections.errors import Unavailable
from lintai_projections.generations import prompt_reader, recent, runner
from lintai_projections.generations.check import check
from lintai_projections.generations.folders import RECENT, in_use
from lintai_projections.lock import locked
from tests.support.stores import DECISION, QUESTION, captured, fill, holders, opened, turn_draft

LATEST = "We decided that the lantern exporter retries nine times."
ABOUT_LATEST = "How many times does the lantern exporter retry?"
BACKLOG = runner.SHORT_BACKLOG + 60


@pytest.fixture
def store(machine, monkeypatch):
    monkeypatch.setattr(runner, "LOCK_WAIT", 0)
    monkeypatch.setattr(recent, "MAX_DOCUMENTS", 20)
    fill(machine, 30)
    with opened(machine) as store:
        yield store


def backlog(store):
    store.log.append([turn_draft(f"Paint fence{n}.", f"b{n // 50}") for n in range(BACKLOG)])


@contextmanager
def another_process_folds(store):
    with locked(store.projections.folders.root / "lock", 5) as held:
        assert held
        yield


@contextmanager
def upgraded(store):
    """The live generation is empty, and stays so."""
    store.log.append([turn_draft(LATEST, "latest")])
    with another_process_folds(store):
        store.projections.start_over()
        yield


def prompt_service(store):
    return MemoryService(store, "claude", {}, timeout=100).promptly()


def found(store, query):
    return " ".join(result.document.content for result in prompt_service(store).search(query, 5))


def test_during_an_import_a_prompt_gets_what_is_folded_and_only_once(store, talk):
    backlog(store)
    with another_process_folds(store):
        conversation = talk()
        assert "integer cents" in conversation.ask(QUESTION)
        assert conversation.ask(QUESTION) == ""
        assert "integer cents" in talk().ask(QUESTION)


@pytest.mark.parametrize("withdrawal", ["forget", "retire", "supersede"])
def test_a_memory_that_an_unfolded_event_withdraws_is_not_shown(store, talk, withdrawal):
    backlog(store)
    id, successor = digest(DECISION), RETIRED if withdrawal == "retire" else digest(LATEST)
    superseded = Draft(Superseded(by=successor), event_id(), "project", "claude", "", id)
    forgotten = tombstone(Forgotten(), "project", id)
    store.log.append([turn_draft(LATEST), forgotten if withdrawal == "forget" else superseded])
    with another_process_folds(store):
        assert "cents" not in found(store, QUESTION) and "nine" in found(store, ABOUT_LATEST)
        assert "cents" not in talk().ask(QUESTION)


def test_a_request_spends_only_its_allowance_on_a_long_backlog(store, monkeypatch):
    monkeypatch.setattr(prompt_reader, "SHORT_SHARE", 0)
    backlog(store)
    memory = prompt_service(store)

    assert memory.search(QUESTION, 1) and memory.recent(1)
    assert store.projections.lag() == BACKLOG - runner.TIMED_BATCH


def test_a_write_leaves_a_long_backlog_to_others(store, monkeypatch):
    monkeypatch.setattr(runner, "SHORT_SHARE", 0)
    backlog(store)
    MemoryService(store, "claude", {}, timeout=100).remember(LATEST)
    assert store.projections.lag() > runner.SHORT_BACKLOG


def test_the_newest_records_are_embedded_ahead_of_a_long_backlog(store, monkeypatch):
    monkeypatch.setattr(prompt_reader, "SHORT_SHARE", 0)
    monkeypatch.setattr(prompt_reader, "SHORT_BACKLOG", 10)
    backlog(store)
    store.projections.flush()
    memory = prompt_service(store)
    newest = memory.search(f"fence{BACKLOG - 1}", 1)[0].document

    live = store.projections.read(lambda read_model: read_model)
    assert live.db.execute(
        "SELECT 1 FROM vector_rows WHERE row_id = ?", (newest.row_id,)
    ).fetchone()
    assert live.lacks_vectors(memory.embedder, 100)
    assert check(store.projections, embedder=memory.embedder) == []


def test_after_an_upgrade_the_first_prompt_gets_the_latest_work_and_only_once(store, talk):
    with upgraded(store):
        conversation = talk()
        assert "nine times" in conversation.ask(ABOUT_LATEST)
        assert conversation.ask(ABOUT_LATEST) == ""
        assert "cents" not in talk().ask(QUESTION)

    assert store.projections.flush() and store.projections.folders.others() == []
    assert conversation.ask(ABOUT_LATEST) == "" and "cents" in talk().ask(QUESTION)


def test_tools_answer_from_the_latest_work_and_report_the_lag(machine, store):
    calls = Calls(find_project(machine.repo), "claude", {})

    def call(tool, **arguments):
        return json.loads(calls.call(tool, arguments).content[0].text)

    with upgraded(store):
        searched = call("search", query=ABOUT_LATEST, corpus="memory")
        recalled, listed = call("memory.recall", query=ABOUT_LATEST), call("list_memories")
        whole = call("get_memory", id=searched["results"][0]["id"])
        refused = calls.call("memory.forget", {"target": {"matching": "cents"}, "dry_run": False})

    assert all("nine times" in str(answer) for answer in (searched, recalled, listed, whole))
    reports = (searched["diagnostics"], recalled, listed)
    assert {report["projection_lag"] for report in reports} == {store.log.head()}
    assert refused.is_error and "Try again" in refused.content[0].text


def test_an_old_pin_is_recalled_and_an_old_correction_holds_for_a_new_revision(store):
    retired = "Rename widget3 in gadget3."
    origin = ("project", "claude", "", digest(retired))
    store.log.append([new_events.pinned(digest(DECISION), "project", "claude", True)])
    store.log.append([Draft(Superseded(by=RETIRED), event_id(), *origin)])
    backlog(store)
    revised = turn_draft(retired, extent=9)
    store.log.append([Draft(revised.body, event_id(), *origin)])

    with upgraded(store):
        assert "cents" in found(store, QUESTION) and "widget3" not in found(store, "widget3")


def test_the_recent_generation_follows_the_log_and_capture_goes_on(machine, store, talk):
    conversation = talk().turn("Polish the kettle.", "Polished.")
    backlog(store)
    with upgraded(store):
        assert "nine" in found(store, ABOUT_LATEST)
        folder = store.projections.folders.named(RECENT)
        conversation.turn("Descale the samovar.", "Descaled.")
        store.log.append([tombstone(Forgotten(), "project", digest(LATEST))])

        assert "samovar" in found(store, "samovar") and "nine" not in found(store, ABOUT_LATEST)
        assert store.projections.folders.others() == [folder]
    own = [request for request in captured(machine) if " the " in request]
    assert own == ["Polish the kettle.", "Descale the samovar."]


def test_a_purge_deletes_the_recent_generation(store, monkeypatch):
    with upgraded(store):
        assert "nine" in found(store, ABOUT_LATEST)
    monkeypatch.setattr(store.projections.folders, "drop_recent", lambda: None)
    memory = MemoryService(store, "claude", {})
    write_tombstones(memory, select(memory, matching="lantern"))

    assert store.projections.folders.named(RECENT).exists()
    assert purge(store) and not holders(store.folder, "lantern")


@pytest.mark.parametrize("trouble", ["damaged", "in use"])
def test_a_recent_generation_that_cannot_be_read_is_made_again(store, monkeypatch, trouble):
    monkeypatch.setattr(prompt_reader, "RECENT_WAIT", 0)
    with upgraded(store):
        assert "nine" in found(store, ABOUT_LATEST)
        live, first = (store.projections.folders.named(role) for role in ("current", RECENT))
        if trouble == "damaged":
            (first / "state.db").write_bytes(b"junk" * 999)
        with in_use(first if trouble == "in use" else live):
            assert "nine" in found(store, ABOUT_LATEST)

    assert store.projections.folders.named(RECENT) != first and live.exists()


def test_an_applications_store_and_complete_reads_never_use_it(store):
    with upgraded(store):
        with pytest.raises(Unavailable):
            store.projections.read_complete(lambda _: None, time.monotonic())
        store.of_users = True
        assert found(store, ABOUT_LATEST) == ""
    assert store.projections.folders.named(RECENT) is None


def test_a_stale_answer_reports_its_lag_even_if_the_fold_catches_up_right_after(store):
    store.log.append([turn_draft(LATEST)])
    memory = MemoryService(store, "claude", {}, timeout=1).promptly()
    with another_process_folds(store):
        assert not any("nine" in document.content for document in memory.recent(50))
    store.projections.flush()
    assert status.lag(memory) == 1
