"""What a terminal gets, what a pipe gets, and that no mistake ends in a traceback."""

import json
import os
import signal
import subprocess

import pytest
from rich.cells import cell_len
from typer.core import TyperOption

from lintai.base import times
from lintai.base.wording import ago
from lintai.cli import app
from lintai.cli.command_table import ENTRIES
from tests.cli.terminal import shown, terminal
from tests.support.conversation import Conversation

# They would go on serving, or leave the test's process.
NOT_IN_PROCESS = {"demo", "hook", "http", "mcp", "ui"}
ODD_VALUES = ("", "\udcff\x1b[2J", "x" * 300, "-1", "README.md/x")


def test_only_a_terminal_that_wants_colour_gets_it(cli, bare):
    words = "list"
    cli("remember", "Money is integer cents.")
    assert "\x1b[1m" in shown(bare, words)
    for plain in (shown(bare, words, NO_COLOR="1"), shown(bare, words, TERM="dumb"), cli(words)):
        assert plain and "\x1b" not in plain


def test_a_list_fits_the_window_and_is_whole_in_a_pipe(cli, bare):
    id = cli.json("remember", "金额以整数分存储。" * 8 + "\nEnd.")["id"]
    cli("pin", id)
    heading, row = shown(bare, "list", columns=60, NO_COLOR="1").splitlines()
    assert heading.split() == ["ID", "WHEN", "KIND", "TEXT"] and cell_len(row) == 60
    assert row.startswith(f"{id[:8]}  ") and "note, pinned" in row and row.endswith("…")
    (row,) = cli("list").splitlines()
    assert row.startswith(id) and row.endswith("End.")


def test_search_is_for_reading_in_a_terminal_and_json_otherwise(cli, bare):
    old, new = (cli.json("remember", f"The shop uses {x}.")["id"] for x in ("SSH", "HTTPS"))
    cli("supersede", old, new)
    page = shown(bare, "search", "shop", "--history", NO_COLOR="1")
    assert "note  superseded\n    The shop uses SSH.\n" in page and "README.md:1-1  Shop" in page
    assert json.loads(shown(bare, "search", "shop", "--json"))["results"]
    assert json.loads(cli("search", "shop"))["results"]


def test_text_has_local_time(cli, bare):
    Conversation(bare, at="2026-03-01T23:30:00Z").write("How is money kept?", "As integer cents.")
    cli("import")
    assert "2026-03-02 08:30" in bare.lintai("list", TZ="JST-9").stdout


@pytest.mark.parametrize(
    ("seconds", "said"),
    [(5, "just now"), (90, "1 minute ago"), (7300, "2 hours ago"), (3 * 86_400 + 9, "3 days ago")],
)
def test_a_recent_time_is_given_by_its_distance(seconds, said):
    assert ago(times.now() - seconds * 1000) == said
    assert ago(times.now() + 3_600_000).startswith("on 20")


def test_disabling_one_client_names_those_that_still_capture(cli, bare):
    cli("install")
    Conversation(bare).turn("How do we store money?", "As integer cents.")
    assert "still on for Claude Code" in cli.run("disable", "--provider", "codex").err
    assert cli.run("disable").err == ""


def test_purging_asks_in_a_terminal_unless_told_not_to(cli, bare):
    cli("install")
    with terminal(bare, "lintai", "uninstall", "--purge") as screen:
        screen.read(r"\[y/N\]")
        screen.type("n\n")
        assert "nothing was changed" in screen.read() and screen.process.wait() == 130
    assert bare.store.exists()
    assert "Deleted" in shown(bare, "uninstall", "--purge", "--yes") and not bare.store.exists()


def test_ctrl_c_gives_one_line(bare):
    os.mkfifo(pipe := bare.home / "pipe")
    with terminal(bare, "lintai", "restore", pipe) as screen, pipe.open("w"):
        screen.wait_until_blocked()
        screen.process.send_signal(signal.SIGINT)
        assert (screen.read(), screen.process.wait()) == ("lintai: Interrupted.\n", 130)


@pytest.mark.parametrize("words", ["--help", "list", "export", "doctor", "completion bash"])
def test_a_reader_that_has_gone_ends_a_command_silently(cli, bare, words):
    cli("remember", "cents " * 5000)
    reading, writing = os.pipe()
    os.close(reading)
    options = {"cwd": bare.repo, "env": bare.env, "stderr": subprocess.PIPE}
    done = subprocess.run(["lintai", *words.split()], stdout=writing, **options)
    os.close(writing)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.parametrize(
    ("script", "said"),
    [
        ("lintai forget --matching cents <&-", ""),
        ("lintai export >&- 2>&-", ""),
        ("lintai restore <&-", "Nothing was restored"),
        ("ulimit -f 0; lintai --help > out", "Cannot write the output"),
        ("mkdir gone; cd gone; rmdir ../gone; lintai list", "has been deleted"),
    ],
)
def test_odd_surroundings_give_at_most_one_line(cli, bare, script, said):
    cli("remember", "Money is integer cents.")
    done = bare.run("sh", "-c", script, check=False)
    assert said in done.stderr and done.stderr.count("\n") == done.returncode == bool(said)


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("search x --top-k many", "'--top-k': Input should be a valid integer"),
        ("search x --corpus code", "'--corpus': 'code' is not one of 'all', 'memory'"),
        ("search --top-k", "'--top-k' requires an argument."),
        ("search --force", "put -- before it. See `lintai search --help`."),
        ("--json sessions list", "options go after the command."),
        ("list -C .", "-C goes before the command."),
        ("install codex", "--provider codex"),
        ("pin 4de", "4 or more characters"),
    ],
)
def test_a_mistake_is_put_in_plain_words(cli, words, said):
    assert said in cli.refusal(*words.split())


@pytest.mark.parametrize("name", sorted(ENTRIES.keys() - NOT_IN_PROCESS))
def test_no_value_of_any_parameter_raises(cli, name):
    id = cli.json("remember", "Money is integer cents.")["id"]
    parameters = app.load(name).params
    required = {each.name: id for each in parameters if each.required}
    for parameter in parameters:
        for value in () if getattr(parameter, "is_flag", False) else ODD_VALUES:
            if isinstance(parameter, TyperOption):
                words = [parameter.opts[0], value, *required.values()]
            else:
                words = ["--", *(required | {parameter.name: value}).values()]
            done = cli.run(*name.split(), *words)
            assert "\x1b" not in done.out + done.err
            assert done.status == 0 or done.out or done.err.count("\n") == 1, (words, done)
