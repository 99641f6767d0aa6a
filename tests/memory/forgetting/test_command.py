"""`lintai forget`, and the routes by which forgotten text might return."""

import os
import pty
import shutil
import subprocess

import pytest

from tests.support.stores import holders, sql

WORD = "zanzibar"
SECRET = f"We decided to call the merger {WORD} until it is public."
LONG_AGO = "2020-01-01T00:00:00Z"


def contents(cli, **env):
    return [d["content"] for d in cli.json("inspect", "--inspect-view", "source-documents", **env)]


def test_a_forgotten_turn_returns_by_no_route(machine, talk, cli):
    """Reporting success is not enough: the text must be gone."""
    cli("record", "start")
    first = talk().turn(SECRET, f"Noted: {WORD}.").turn("Now rename the widget.", "Renamed it.")
    later = talk()
    assert WORD in later.ask("What do we call the merger until it is public?")
    assert "events.jsonl" in holders(machine.store, WORD)
    older = machine.home / "older.jsonl"
    cli("export", "--with-recordings", "-o", older)
    (id,) = [turn["doc_id"] for turn in machine.turns() if WORD in turn["content"]]

    said = cli("forget", id, "--yes")
    assert "transcript still holds" in said and WORD not in said
    assert not holders(machine.store, WORD)
    first.turn("And the gadget.", "Renamed that too.")
    assert WORD not in talk().start() + cli("why")
    assert cli.json("import")["imported"] == 0
    cli("import", LINT_AI_SCOPE="branch")
    cli("restore", older)
    cli("rebuild")
    assert WORD not in cli("search", "merger", "--as-of", "2999-01-01", "--history")
    assert not holders(machine.store, WORD) and len(machine.turns()) == 2
    assert "not found" in cli.refusal("forget", id, "--yes")


def test_a_turn_forgotten_while_it_grew_stays_gone_in_its_fork_too(machine, talk, cli):
    conversation = talk()
    conversation.user(SECRET)
    conversation.tool("Bash", {"command": "ls"})
    conversation.hook("pre-compact")
    assert cli.json("forget", "--matching", WORD, "--yes")["removed"] == 1
    conversation.assistant(f"It is {WORD} now.")
    conversation.stop(f"It is {WORD} now.")
    fork = talk()
    shutil.copy(conversation.path, fork.path)
    fork.turn("Go on with the widget.", "Went on.")
    assert not holders(machine.store, WORD) and len(machine.turns()) == 1


def test_it_previews_unless_told_yes(machine, cli):
    cli("remember", SECRET)
    shown = cli("forget", "--matching", WORD)
    assert SECRET in shown and "Nothing was erased" in shown
    facts = cli.json("forget", "--matching", WORD)
    assert (facts["dry_run"], facts["matched"], facts["removed"]) == (True, 1, 0)
    assert contents(cli) == [SECRET]


@pytest.mark.parametrize(("answer", "left"), [("y", []), ("", [SECRET])])
def test_a_terminal_is_asked(machine, cli, answer, left):
    cli("remember", SECRET)
    keyboard, terminal = pty.openpty()
    os.write(keyboard, f"{answer}\n".encode())
    command = ["lintai", "forget", "--matching", WORD]
    options = {"cwd": machine.repo, "env": machine.env, "check": True, "timeout": 60}
    subprocess.run(command, stdin=terminal, stdout=terminal, **options)
    assert b"Erase 1 item for good?" in os.read(keyboard, 65536)
    for end in (keyboard, terminal):
        os.close(end)
    assert contents(cli) == left


def test_an_unknown_id_is_not_found_and_nothing_else_is_erased(machine, cli):
    known = cli.json("remember", SECRET)["id"]
    assert "'feedface' was not found" in cli.refusal("forget", known, "feedface", "--yes")
    assert "not found" in cli.refusal("forget", "--session", "nobody", "--yes")
    assert contents(cli) == [SECRET]


@pytest.mark.parametrize(
    "arguments",
    [
        (),
        ("--matching", " "),
        ("--session", ""),
        ("abcd", "--matching", "x"),
        ("--older-than", "6m"),
        ("--older-than", "0d"),
        ("\udcff" * 4,),
    ],
)
def test_an_unclear_request_is_refused(cli, memory, arguments):
    cli("remember", SECRET)
    cli.refusal("forget", *arguments, "--yes")
    assert contents(cli) == [SECRET]


def test_without_a_store_nothing_matches_and_none_is_made(bare, cli):
    assert "Nothing matches" in cli("forget", "--matching", WORD, "--yes")
    assert not bare.store.exists()


def test_an_age_spares_the_pinned_and_conditions_narrow_each_other(machine, talk, cli):
    old = talk(at=LONG_AGO)
    for prompt in ("Old alpha.", "Old beta.", "Old pinned beta."):
        old.write(prompt, "Done.")
    cli("import")
    cli("remember", "New beta.")
    cli("pin", next(turn["doc_id"] for turn in machine.turns() if "pinned" in turn["content"]))
    both = cli.json("forget", "--older-than", "1y", "--matching", "beta")
    assert [item["preview"] for item in both["items"]] == ["Old beta."]
    assert cli.json("forget", "--older-than", "1 year", "--yes")["removed"] == 2


def test_it_keeps_to_its_scope_and_tells_of_the_others(machine, cli):
    cli("remember", SECRET)
    cli("remember", SECRET, LINT_AI_SCOPE="other")
    assert "--all-scopes" in cli("forget", "--matching", WORD, "--yes")
    assert contents(cli, LINT_AI_SCOPE="other") == [SECRET]
    cli("forget", "--matching", WORD, "--all-scopes", "--yes")
    assert not holders(machine.store, WORD)
    assert sql(machine, "SELECT count(*) FROM events WHERE type = 'DocumentAdded'") == [(2,)]


def test_uninstalling_with_purge_takes_the_recordings(machine, talk, cli):
    cli("record", "start")
    talk().turn(SECRET, "Noted.")
    assert "events.jsonl" in holders(machine.store, WORD)
    cli("uninstall", "--purge")
    assert not machine.store.exists()
