"""What agents were told, and recordings."""

from tests.servers.ui.visitor import keep
from tests.support import stand_in
from tests.support.command_line import CommandLine
from tests.support.recordings import Talk
from tests.support.stores import DECISION, QUESTION


def articles(shown):
    return shown.all("<article.*?</article>")


def play(talk, *prompts):
    """Returns what each prompt was told."""
    told = []
    for prompt in prompts:
        told.append(talk.ask(prompt))
        talk.turn(prompt, "Answered.")
    return told


def test_each_prompt_shows_what_it_was_told_and_what_was_held_back(machine, ui):
    keep(machine, DECISION)
    talk, again = Talk(machine), "So is all money kept as integer cents?"
    first, second = play(talk, QUESTION, again)
    assert DECISION in first and not second

    later, earlier = articles(ui.get("injections"))
    assert f"“{QUESTION}” Told 1" in earlier
    assert f"> Request: {DECISION}" in earlier and "because it matches the prompt" in earlier
    assert f"“{again}” Silent" in later and "the conversation already holds it" in later
    assert articles(ui.get("injections", show="told")) == [earlier]
    assert articles(ui.get("injections", show="silent")) == [later]
    assert articles(ui.get("injections", session="another")) == []

    one, two = articles(ui.get("conversation", session=talk.session))
    assert "was told 1 memory" in one and DECISION in one and "was told nothing" in two


def test_a_briefing_and_a_running_prompt_are_not_given_anothers_words(machine, ui):
    keep(machine, DECISION)
    talk = Talk(machine)
    talk.start()
    play(talk, "Rename the widget.")
    talk.ask(QUESTION)
    running, *_, briefing = articles(ui.get("injections"))
    assert "still running" in running and "“" not in running
    assert "At the start of a conversation" in briefing and "it is the latest work" in briefing
    whole = ui.get("conversation", session=talk.session).text
    assert "At the start of a conversation, the agent was told 1 memory" in whole


def test_an_interrupted_turn_keeps_its_own_injection(machine, ui):
    keep(machine, DECISION)
    talk = Talk(machine)
    talk.ask(QUESTION)
    talk.write(QUESTION, "Let me look.")  # No Stop hook follows.
    play(talk, "Do we keep integer cents in invoices too?")
    (told,) = articles(ui.get("injections", show="told"))
    assert f"“{QUESTION}”" in told


def test_a_forgotten_memory_leaves_only_the_fact_that_one_was_told(machine, ui):
    id = keep(machine, DECISION)
    play(Talk(machine), QUESTION)
    ui.forget(id=id)
    shown = ui.get("injections")
    assert "has been forgotten since" in shown.text and "We decided" not in shown.html


def test_a_recording_shows_its_steps_and_the_report_on_its_replays(machine, ui, monkeypatch):
    stand_in.install(machine)
    monkeypatch.setattr("tempfile.tempdir", machine.env["TMPDIR"])
    cli = CommandLine(machine)
    cli("record", "start")
    session = Talk(machine).whole((QUESTION, "Yes, we do.")).session
    steps = ui.get("recording", session=session).text
    assert f"prompt {QUESTION}" in steps and "answer Yes, we do." in steps
    assert f"lintai replay {session}" in steps

    cli("replay", session, "--memory", "both")
    listed = ui.get("recordings")
    assert listed.titles == [QUESTION] and "replayed 2 times" in listed.text
    assert "<iframe" in ui.get("recording", session=session).main
    cli("report", session, "--html", machine.home / "report.html")
    assert ui.get("report", session=session).html == (machine.home / "report.html").read_text()


def test_a_replay_is_still_listed_when_its_baseline_has_gone(machine, ui, monkeypatch):
    stand_in.install(machine)
    monkeypatch.setattr("tempfile.tempdir", machine.env["TMPDIR"])
    cli = CommandLine(machine)
    cli("record", "start")
    session = Talk(machine).whole(("Hello.", "Hi.")).session
    [run] = cli.json("replay", session, "--memory", "off")
    assert run["session_id"] not in ui.get("recordings").main
    cli("forget", "--session", session, "--yes")
    assert run["session_id"] in ui.get("recordings").main


def test_a_sessions_id_stays_one_word_in_the_commands_that_are_offered(machine, ui):
    cli, talk = CommandLine(machine), Talk(machine)
    cli("record", "start")
    talk.session = "a;$(b)"
    talk.whole(("Hello.", "Hi."))
    for text in (ui.get("recording", session=talk.session).text, cli("report", talk.session)):
        assert "lintai replay 'a;$(b)' --memory" in text
