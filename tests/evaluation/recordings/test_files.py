"""A recording's files: safe, appended to, mended, and never in place of another's."""

import json
import shutil

import pytest

from tests.support.recordings import Archive, Talk


@pytest.mark.parametrize("id", ["../../evil", "/etc/x", "a\\b", "..", "NUL", "con", "é" * 300])
def test_a_session_id_never_becomes_an_unsafe_path(machine, cli, id):
    talk = Talk(machine)
    talk.session = id
    talk.whole(("Hello.", "Hi."))

    [folder] = (machine.store / "claude-sessions").iterdir()
    assert folder.name.lstrip("_").isalnum() and len(folder.name) < 20 and folder.name != id
    assert cli.json("sessions", "show", folder)["manifest"]["turns"] == 1


def test_new_steps_are_appended_to_the_file(machine, cli):
    talk = Talk(machine).turn("First.", "One.")
    path = Archive(machine, talk).folder / "events.jsonl"
    with path.open("rb") as held:
        before = held.read()
        talk.turn("Second.", "Two.")
        added = held.read()

    assert b"Second." in added
    assert path.read_bytes() == before + added


@pytest.mark.parametrize("name", ["events.jsonl", "manifest.json"])
@pytest.mark.parametrize("damage", ["cut", "deleted", "edited"])
def test_a_damaged_file_is_reported_and_written_again(machine, cli, name, damage):
    talk = Talk(machine).turn("First.", "One.")
    path = Archive(machine, talk).folder / name
    whole = path.read_bytes()
    path.write_bytes(whole[:-30] if damage == "cut" else whole.replace(b"main", b"mane"))
    if damage == "deleted":
        path.unlink()

    checked = cli.run("rebuild", "--check")
    assert checked.status == 1 and name in checked.out + checked.err
    if damage == "edited":
        cli("rebuild")
    talk.turn("Second.", "Two.")
    assert Archive(machine, talk).texts("prompt") == ["First.", "Second."]
    cli("rebuild", "--check")


def test_deleted_files_come_back_when_the_recording_is_asked_for(machine, cli):
    talk = Talk(machine).whole(("First.", "One."))
    shutil.rmtree(machine.store / "claude-sessions")

    [listed] = cli.json("sessions", "list")
    assert listed["folder"] == str(Archive(machine, talk).folder)
    assert Archive(machine, talk).texts("answer") == ["One."]


@pytest.mark.parametrize("linked", [False, True])
def test_another_programs_files_are_never_touched(machine, cli, tmp_path, linked):
    machine.commit(".gitignore", ".lint-ai/\n")
    talk = Talk(machine)
    folder = machine.views / "claude-sessions" / talk.session
    folder.parent.mkdir(parents=True)
    if linked:
        (tmp_path / "elsewhere").mkdir()
        folder.symlink_to(tmp_path / "elsewhere")
    else:
        folder.mkdir()
    (folder / "events.jsonl").write_text(theirs := json.dumps({"kind": "prompt"}))
    talk.whole(("First.", "One."))
    cli("rebuild")

    assert cli.json("sessions", "show", talk.session)["manifest"]["folder"] is None
    cli("uninstall", "--purge")
    assert {p.name: p.read_text() for p in folder.iterdir()} == {"events.jsonl": theirs}


def test_an_unknown_or_ambiguous_name_is_refused_in_one_line(machine, cli):
    assert "no recordings yet" in cli("sessions", "list")
    for session in ("abc1", "abc2"):
        Talk(machine, session=session).start()

    assert "Give more" in cli.refusal("sessions", "show", "abc")
    for name in ("", "zzz", "a\udc80", "x" * 5000):
        assert "sessions list" in cli.refusal("sessions", "show", name)
