"""Recording is on only if somebody asked, and keeps no file's contents unless they asked too."""

import msgspec
import pytest

from lintai.clients import PROVIDERS
from lintai_events.bodies import MemoryEnabled
from lintai_events.event import Draft, event_id
from tests.support.recordings import Archive, Talk
from tests.support.stores import holders, opened

ROW = "Ada,Quillfeather,1815"


def work(talk):
    talk.user("Look at the customers.")
    talk.tool("Read", {"file_path": "customers.csv"}, ROW)
    talk.tool("Write", {"file_path": "copy.csv", "content": ROW})
    talk.tool("Edit", {"file_path": "copy.csv", "old_string": ROW, "new_string": ""}, ROW)
    talk.tool("Bash", {"command": f"cat > more.csv <<'EOF'\n{ROW}\nEOF\nwc -l more.csv"}, "1")
    talk.tool("mcp__db__query", {"sql": f"INSERT {ROW}"}, ROW)
    talk.tool("Bash", {"command": "./load"}, f"{ROW}\nValueError: bad year\n{ROW}", failed=True)
    talk.stop("One row is bad.")
    return talk


def test_a_call_keeps_its_name_target_size_and_error_line_but_no_contents(machine):
    archive = Archive(machine, work(Talk(machine)))

    assert not holders(machine.store, "Quillfeather")
    calls, results = archive.events("tool_call"), archive.events("tool_result")
    assert [(call["tool"], call["target"]) for call in calls[:4]] == [
        ("Read", "customers.csv"),
        ("Write", "copy.csv"),
        ("Edit", "copy.csv"),
        ("Bash", "cat > more.csv wc -l more.csv"),
    ]
    assert results[0]["bytes"] == len(ROW)
    assert [result["text"] for result in results] == [None] * 5 + ["ValueError: bad year"]


def test_the_setting_keeps_the_contents(machine, with_contents):
    archive = Archive(machine, work(Talk(machine)))

    assert archive.texts("tool_result")[0] == ROW
    assert ROW in archive.events("tool_call")[1]["input"]


def test_enabling_memory_as_the_first_release_stored_it_still_means_recording(machine, cli):
    cli("record", "stop")
    cli("enable")
    assert cli("record", "status") == "Lint-AI:ON | Record:OFF\n"

    with opened(machine) as store:
        stored = msgspec.json.decode("{}", type=MemoryEnabled)
        store.log.append([Draft(stored, event_id(), provider="claude")])
    assert cli("record", "status") == "Lint-AI:ON | Record:ON\n"


@pytest.mark.parametrize("provider", PROVIDERS)
def test_recording_in_a_project_without_memory_turns_on_nothing_else(bare, cli, provider):
    other = bare.new_repo("other")
    cli("record", "start", "--provider", "codex", cwd=other)

    state = cli.json("record", "status", "--provider", provider, cwd=other)
    assert (state["memory_enabled"], state["recording"]) == (False, provider == "codex")
