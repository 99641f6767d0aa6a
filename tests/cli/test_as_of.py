"""`--as-of` goes by when something was said, so it works on imported history."""

from contextlib import closing

import pytest
from msgspec.structs import replace

from lintai.base import times
from lintai.base.project import find_project
from lintai.memory.agent import hits
from lintai.memory.service import MemoryService
from lintai.store.project_store import Store
from lintai_events.event import event_id
from tests.support.conversation import Conversation
from tests.support.stores import turn_draft

JANUARY, FEBRUARY = "Set the gateway timeout to 10 seconds.", "Raise the gateway timeout to 30."
THEN = ("--as-of", "2026-02-01")


def imported(machine, cli, prompt, day, session=None):
    conversation = Conversation(machine, session=session, at=f"{day}T12:00:00Z")
    conversation.write(prompt, "Done.")
    cli("import")
    return conversation.session


def found(cli, *options):
    return cli.json("search", "gateway timeout", "--corpus", "memory", *options)["results"]


def view(cli, name, *options):
    return cli.json("inspect", "--inspect-view", name, *options)


@pytest.fixture
def memory(bare):
    with closing(Store(find_project(bare.repo))) as store:
        store.create()
        yield MemoryService(store, "claude", {})


@pytest.fixture
def ids(bare, cli):
    """Imports February before January, so that the past is no prefix of the log."""
    imported(bare, cli, FEBRUARY, "2026-02-20")
    imported(bare, cli, JANUARY, "2026-01-10")
    return [result["id"] for result in sorted(found(cli), key=lambda r: r["created_at"])]


def test_every_view_has_what_had_been_said_by_then(cli, ids):
    january = ids[:1]
    assert [result["id"] for result in found(cli, *THEN)] == january
    assert found(cli, "--as-of", "2026-01-08") == []
    assert len(found(cli, "--as-of", "2026-02-22")) == 2
    assert [event["subject"] for event in view(cli, "events", *THEN)] == january
    assert [record["doc_id"] for record in view(cli, "records", *THEN)][-1:] == january
    assert [segment["doc_ids"][-1:] for segment in view(cli, "segments", *THEN)] == [january]
    assert view(cli, "summary", *THEN)["event_types"] == {"TurnCaptured": 1}


def test_what_was_said_later_changes_no_result(bare, cli):
    session = imported(bare, cli, JANUARY, "2026-01-10")
    imported(bare, cli, "The gateway lives in Frankfurt.", "2026-01-12")
    before = found(cli, *THEN), view(cli, "records", *THEN)
    imported(bare, cli, FEBRUARY, "2026-02-20", session)
    cli("remember", "Every timeout is logged.")
    assert len(before[0]) == 2
    assert (found(cli, *THEN), view(cli, "records", *THEN)) == before


def test_pins_corrections_and_switches_count_from_when_they_were_made(cli, ids):
    cli("pin", ids[0])
    cli("supersede", *ids)
    cli("disable")
    late_february = ("--as-of", "2026-02-22")
    states = [(r["pinned"], r["superseded_by"]) for r in found(cli, *late_february)]
    assert states == [(False, None)] * 2
    assert view(cli, "summary", *late_february)["switches"]["claude"]["memory_enabled"]


def test_what_is_forgotten_today_is_in_no_past(cli, ids):
    cli("forget", ids[0], "--yes")
    assert found(cli, *THEN, "--history") == view(cli, "events", *THEN) == []


def test_a_turn_counts_whole_from_its_prompt(cli, memory):
    draft = turn_draft(JANUARY)
    begun = replace(draft.body, at=times.parse_time("2026-01-10"), result="", finished=False)
    finished = replace(begun, result="It is set.", finished=True, extent=1)
    revision = replace(draft, body=finished, id=event_id())
    memory.store.log.append([replace(draft, body=begun), revision])
    (result,) = found(cli, *THEN)
    assert result["content"].endswith("It is set.")


def test_a_note_counts_from_its_own_time_but_no_later_than_its_storing(cli, memory):
    days = {JANUARY: "2026-01-10", FEBRUARY: "2999-01-01"}
    memory.add(memory.document(text, "chat", times.parse_time(day)) for text, day in days.items())
    assert [result["content"] for result in found(cli, *THEN)] == [JANUARY]
    assert len(found(cli, "--as-of", times.rfc3339(times.now()))) == 2


def test_the_recall_tool_still_goes_by_the_time_of_storing(memory, ids):
    assert len(hits.recall(memory, "gateway timeout", 5)) == 2
    assert hits.recall(memory, "gateway timeout", 5, as_of=times.parse_time("2026-02-22")) == []
