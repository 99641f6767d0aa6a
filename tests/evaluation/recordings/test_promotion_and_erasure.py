"""Recordings become memory only when asked, and keep nothing that was forgotten."""

import pytest

from lintai.base import times
from lintai_events.erasure import RecordingsErased
from lintai_events.event import Draft, event_id
from tests.support import stand_in
from tests.support.recordings import Archive, Talk
from tests.support.stores import DECISION, QUESTION, opened


@pytest.fixture
def recorded(machine, cli):
    """A conversation that memory knows nothing of."""
    cli("disable")
    talk = Talk(machine)
    talk.start()
    talk.user("Why is the quokka total short?")
    talk.tool("Bash", {"command": "make test"}, "AssertionError: 904 != 905", failed=True)
    talk.tool("Edit", {"file_path": str(machine.repo / "cart.py")})
    talk.assistant("A float truncated the wombat discount.")
    talk.stop("A float truncated the wombat discount.")
    return talk.turn("Paint the lanterns.", "They are blue.").end()


def replay_of(cli, session):
    stand_in.install(cli.machine)
    return cli.json("replay", session, "--memory", "off")[0]["session_id"]


def test_promoting_gives_what_a_capture_would_have_and_can_be_repeated(machine, cli, recorded):
    preview = cli.json("sessions", "promote", recorded.session, "--dry-run")
    assert cli.found("wombat") == []
    flags = ("--promote-session", recorded.session, "--session-provider", "claude")
    assert "Promoted 2 turns" in machine.run("lint-ai", *flags).stdout

    shown = cli.json("show", preview["promoted"][0])
    assert shown["content"] == (
        "Request: Why is the quokka total short?\n\n"
        "Result: A float truncated the wombat discount.\n\n"
        "Failed commands: `make test` -> AssertionError: 904 != 905\n\nFiles: cart.py"
    )
    assert machine.git("rev-parse", "HEAD") in str(shown)
    with opened(machine) as store:
        head = store.log.head()
        again = cli.json("sessions", "promote", recorded.session)
        assert (again["promoted"], again["already_present"], store.log.head()) == ([], 2, head)
    cli("rebuild", "--check")


def test_a_turn_that_memory_captured_is_not_promoted_again(machine, cli):
    talk = Talk(machine).whole((DECISION, "Noted."))

    assert "Promoted 0 turns; 1 already" in cli("sessions", "promote", talk.session)


@pytest.mark.parametrize("promoted", [False, True])
def test_forgetting_a_turn_erases_it_from_recording_replay_and_copies(
    machine, cli, recorded, promoted
):
    replay = replay_of(cli, recorded.session)
    for session in (recorded.session, replay) if promoted else ():
        assert len(cli.json("sessions", "promote", session)["promoted"]) == 2
    cli("forget", Archive(machine, recorded).events("prompt")[0]["turn"], "--yes")
    recorded.end()  # Its transcript is read again.
    cli("sessions", "promote", recorded.session)

    assert not any(word in machine.stored_bytes() for word in (b"quokka", b"wombat", b"904 != 905"))
    for archive in (Archive(machine, recorded), Archive(machine, replay)):
        assert archive.texts("prompt") == ["Paint the lanterns."]
        assert archive.manifest["incomplete"] == ["erased"]
    cli("rebuild", "--check")


def test_forgetting_a_memory_erases_the_record_of_its_injections(machine, cli):
    first = Talk(machine).whole(("Why do quokkas smile? We decided that they must.", "Their jaws."))
    for number in range(4):
        first.turn(f"Rename widget{number}.", "Done.")
    later = Talk(machine).whole((QUESTION, "Yes."), ("Why do quokkas smile?", "No idea."))
    assert Archive(machine, later).events("injection")
    cli("forget", Archive(machine, first).events("prompt")[0]["turn"], "--yes")

    assert b"they must" not in machine.stored_bytes() and b"jaws" not in machine.stored_bytes()
    assert Archive(machine, later).texts("answer") == ["Yes.", "No idea."]


def test_forgetting_a_session_removes_its_folder_but_not_what_it_was_told(machine, cli):
    cli("remember", DECISION)
    talk = Talk(machine).whole(("Feed the quokka.", "Fed."))
    cli("forget", "--session", talk.session, "--yes")

    assert not Archive(machine, talk).folder.exists() and cli.json("sessions", "list") == []
    assert cli.found("integer cents") == [DECISION]
    cli("rebuild", "--check")


def test_forgetting_a_replay_spares_its_baseline(machine, cli, recorded):
    replay = replay_of(cli, recorded.session)
    cli("forget", "--session", replay, "--yes")

    assert [found["session_id"] for found in cli.json("sessions", "list")] == [recorded.session]
    assert Archive(machine, recorded).manifest["complete"]


def test_a_turn_that_was_promoted_unfinished_is_completed_by_promoting_again(machine, cli):
    cli("disable")
    talk = Talk(machine)
    talk.user("Count the quokkas.")
    talk.hook("pre-compact")
    [id] = cli.json("sessions", "promote", talk.session)["promoted"]
    talk.stop("There are nine.")

    assert cli.json("sessions", "promote", talk.session)["promoted"] == [id]
    assert "There are nine." in cli("show", id)


def test_an_age_limit_on_recordings_spares_memory_and_later_steps(machine, cli, recorded):
    cli("sessions", "promote", recorded.session)
    with opened(machine) as store:
        store.log.append([Draft(RecordingsErased(before=times.now() + 1), event_id())])
    recorded.turn("Feed the emu.", "Fed.")

    assert Archive(machine, recorded).texts("prompt") == ["Feed the emu."]
    assert cli.found("wombat")
    cli("rebuild", "--check")
