"""What a hook printed is erased with every memory that it comes from, and never leaves the log."""

from datetime import UTC, datetime, timedelta

import pytest
from msgspec.structs import replace

from lintai.hooks.running_hook import RunningHook
from lintai_events.bodies import TurnCaptured
from lintai_events.erasure import Forgotten
from lintai_events.event import Draft, digest, event_id, tombstone
from lintai_events.shared.sharing import is_shared
from lintai_events.sqlite.sqlite_log import SqliteLog
from tests.support.recordings import Talk
from tests.support.stores import holders, opened

TITLE = "Migrate the zanzibar invoice exporter to parquet."
ANSWER = "The harbour cache now holds 512 ships. " * 10


def texts(machine):
    with opened(machine) as store:
        events = store.log.read(types=["TextInjected"])
        return "\n".join(text for e in events if e.body for text in e.body.pieces.values())


@pytest.fixture
def ids(machine):
    """A conversation whose first turn gives the title, and whose second a briefing quotes."""
    talk = Talk(machine, at=(datetime.now(UTC) - timedelta(days=40)).isoformat())
    talk.turn(TITLE, "Started.")
    talk.at = None
    talk.turn("Now tune the harbour cache.", ANSWER)
    turns = sorted(machine.turns(), key=lambda turn: TITLE not in turn["content"])
    return [turn["doc_id"] for turn in turns]


@pytest.mark.parametrize("by", ["id", "text", "age"])
def test_a_title_goes_with_the_turn_that_it_comes_from(machine, cli, ids, by):
    told = Talk(machine).start()
    assert f'"{TITLE}"' in told and f"[{ids[1]}]" in told and TITLE in texts(machine)
    how = {"id": [ids[0]], "text": ["--matching", "zanzibar"], "age": ["--older-than", "30d"]}[by]

    assert cli.json("forget", *how, "--yes")["removed"] == 1

    assert not holders(machine.store, "zanzibar") and not holders(
        machine.home / ".local", "zanzibar"
    )
    (recall,) = cli.json("why")["recalls"]
    assert recall["printed"] == told.replace(f'"{TITLE}"', "[forgotten since]")


def test_an_age_limit_takes_the_text_and_shares_no_tombstone(machine, cli, ids):
    Talk(machine).start()
    cli("config", "retention", "30d")
    cli("list")
    assert TITLE not in texts(machine) and "512 ships" in texts(machine)
    with opened(machine) as store:
        assert not any(is_shared(event.body) for event in store.log.read(types=["Forgotten"]))


def test_a_conversation_takes_all_that_was_told_of_it(machine, cli, ids):
    Talk(machine).start()
    session = cli.json("show", ids[0])["session_id"]
    cli("forget", "--session", session, "--yes")
    assert texts(machine) == "" and not holders(machine.store, "512 ships")


@pytest.mark.parametrize("erased", ["turn", "revision"])
@pytest.mark.parametrize("when", ["after the hook", "before the hook's append"])
def test_another_nodes_tombstone_takes_the_text(machine, ids, tmp_path, monkeypatch, erased, when):
    def arrive():
        with opened(machine) as store:
            (revision,) = (
                e for e in store.log.about("project", ids[1:]) if e.type == "TurnCaptured"
            )
            other = SqliteLog(tmp_path / "other.db")
            subject = revision.id if erased == "revision" else ids[1]
            store.log.merge(other.append([tombstone(Forgotten(), "project", subject)]))
            other.close()

    append = RunningHook.append

    def append_late(hook, drafts):
        if any(getattr(draft.body, "printed", ()) for draft in drafts):
            arrive()
        append(hook, drafts)

    if when != "after the hook":
        monkeypatch.setattr(RunningHook, "append", append_late)
    assert "512 ships" in Talk(machine).start()
    if when == "after the hook":
        arrive()
    assert texts(machine) == f'"{TITLE}"'


def test_a_secret_goes_with_its_revision_and_the_next_revision_is_kept(machine, cli):
    old = TurnCaptured(at=1_700_000_000_000, request="Log in.", result="I used hunter2xyz for it.")
    draft = Draft(old, event_id(), "project", "claude", "earlier", digest("turn"))
    new = replace(old, result="I used [redacted] for it.", extent=1)
    with opened(machine) as store:
        store.log.append([draft])
    assert "hunter2xyz" in Talk(machine).start()
    with opened(machine) as store:
        store.log.append([replace(draft, body=new, id=event_id())])

    cli("list")  # Its maintenance erases the old revision.

    assert not holders(machine.store, "hunter2xyz")
    assert Talk(machine).start() == cli.json("why")["recalls"][0]["printed"]
    assert "I used [redacted]" in texts(machine)


def test_a_text_that_only_an_injection_holds_is_found_and_takes_no_memory(machine, cli, ids):
    Talk(machine).start()
    done = cli.json("forget", "--matching", "Result: The harbour", "--yes")
    assert [item["kind"] for item in done["items"]] == ["injection"]
    assert "Result: The harbour" not in texts(machine) and len(machine.turns()) == len(ids)


def test_it_is_neither_exported_nor_shared(machine, cli, ids):
    Talk(machine).start()
    assert "TextInjected" not in cli("export") and texts(machine)
    with opened(machine) as store:
        assert not any(is_shared(e.body) for e in store.log.read(types=["HookRan", "TextInjected"]))
