"""Turns whose tools took or gave megabytes. `metrics/growth.py` measures them at 1 GB."""

import tracemalloc
from math import inf

import pytest

from lintai.capture.live_capture import Capture, Ending
from lintai.capture.turns import turn_reader
from lintai.capture.turns.turn_reader import Reader
from lintai.clients.claude.transcript import translate
from lintai.memory.service import MemoryService
from lintai_events.bodies import TranscriptRead
from lintai_projections.folds.cursors import Cursor
from tests.capture.made_up import key_rows, pem
from tests.support.recordings import Archive, Talk
from tests.support.stores import captured, holders, opened

LOG = "worker served /cart\n" * 25_000


def test_a_turn_keeps_only_the_ends_of_what_its_tools_took_and_gave(machine):
    chat = Talk(machine)
    chat.user("Read the logs.")
    for number in range(30):
        chat.tool("Write", {"file_path": f"{number}.log", "content": LOG}, LOG)
    tracemalloc.start()
    with chat.path.open("rb") as file:
        assert not list(reader := Reader(file, translate, 0, 0))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert len(reader.last.effects.edited_paths()) == 30
    assert peak < chat.path.stat().st_size / 4


def test_a_huge_output_is_recorded_with_its_size_its_ends_and_no_part_of_a_key(machine, cli):
    cli("record", "start")
    cli("config", "recording-contents", "true")
    chat, rows = Talk(machine), key_rows(600)
    output = f"First.\n{LOG}{pem(rows)}\nError: last"
    chat.user("Run it.")
    chat.tool("Bash", {"command": "run"}, output, failed=True)
    chat.stop("It fails.")

    (result,) = Archive(machine, chat).events("tool_result")
    assert result["bytes"] == len(output) and not holders(machine.store, rows[-1])
    assert result["text"].startswith("First.") and "Error: last" in machine.turns()[0]["content"]


@pytest.mark.parametrize("is_last", [True, False])
def test_hooks_that_are_out_of_time_get_past_a_huge_turn(machine, cli, monkeypatch, is_last):
    monkeypatch.setattr(turn_reader, "LONG_TURN_BYTES", 2 * len(LOG))
    chat = Talk(machine)
    chat.user("Read the logs.")
    for _ in range(8):
        chat.tool("Bash", {"command": "cat log"}, LOG)
    later = [] if is_last else ["Tidy up.", "Ship it."]
    for request in later:
        chat.write(request, "Done.")
    cursor, ends = Cursor(str(chat.path), "project", "claude", chat.session), []
    with opened(machine) as store:
        factory = MemoryService(store, "claude", {}).event_factory()
        while cursor.end < chat.path.stat().st_size and len(ends) < 10:
            stored = store.log.append(
                Capture(factory, translate, cursor, Ending("unknown")).run(-inf)
            )
            (read,) = [event.body for event in stored if isinstance(event.body, TranscriptRead)]
            cursor = Cursor(cursor.path, "project", "claude", chat.session, read.resume, read.end)
            ends.append(read.end)

    assert ends[0] < 4 * len(LOG) and ends[-1] == chat.path.stat().st_size
    assert sorted(captured(machine)) == sorted(later)
    assert cli.json("import")["imported"] == 1
