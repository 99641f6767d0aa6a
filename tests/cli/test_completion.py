"""Completion: the candidates, and what Tab does with them in a real shell."""

import shlex

import pytest

from tests.cli.terminal import terminal
from tests.real_clients.isolated import program
from tests.support.command_line import put, snapshot
from tests.support.conversation import Conversation


def offered(cli, line):
    done = cli.run(*line.split(" "), _LINTAI_COMPLETE="1")
    assert (done.status, done.err) == (0, "")
    return [row.partition("\t")[0] for row in done.out.splitlines()]


# A line editor turns on bracketed paste when it takes the terminal.
AT_PROMPT = r"\x1b\[\?2004h"
SETUP = {
    "bash": (".bashrc", 'eval "$(lintai completion bash)"'),
    "zsh": (
        ".zshrc",
        'bindkey -e; autoload compinit; compinit -u; eval "$(lintai completion zsh)"',
    ),
    "fish": (
        ".config/fish/config.fish",
        # Without that folder, fish starts to read every manual page.
        "lintai completion fish | source; mkdir -p ~/.local/share/fish/generated_completions",
    ),
}


@pytest.mark.parametrize(
    "name", ["bash", *(pytest.param(name, marks=pytest.mark.shells) for name in ("zsh", "fish"))]
)
def test_tab_completes_in_a_real_shell(cli, bare, name):
    id = cli.json("remember", "Money: is $(integer) cents.")["id"]
    put(bare.repo / "old talk.jsonl", "")
    put(bare.repo / "older/file", "")
    typed = {
        "lintai supers\t": "lintai supersede ",
        "lint-ai sessions pro\t": "lint-ai sessions promote ",
        "lintai install --dry\t": "lintai install --dry-run ",
        "lintai install --provider ge\t": "lintai install --provider gemini ",
        "lintai install --provider=cod\t": "lintai install --provider=codex ",
        "lintai install --hooks=off --provider=a\t": "lintai install --hooks=off --provider=agy ",
        "lintai search 'two words' --corpus w\t": "lintai search 'two words' --corpus workspace ",
        f"lintai show {id[:2]}\t": f"lintai show {id} ",
        "lintai import old\\ t\t": "lintai import old\\ talk.jsonl ",
        "lintai export --output=READ\t": "lintai export --output=README.md ",
        "lintai status ol\t": "lintai status older",
        "lintai search ol\t": "lintai search ol",
        "lintai doc --json" + "\x02" * 7 + "\t": "lintai doctor --json",
    }
    file, setup = SETUP[name]
    put(bare.home / file, setup)
    tell = put(bare.home / "bin/tell", '#!/bin/sh\nprintf "<<%s>>" "$*"\n')
    tell.chmod(0o755)
    with terminal(bare, program(name), "-i", PATH=f"{bare.env['PATH']}:{tell.parent}") as shell:
        shell.read(AT_PROMPT)
        for keys, line in typed.items():
            shell.type(f"{keys}\x01tell \r")
            told = shell.read(f"(?s)>>.*{AT_PROMPT}").partition("<<")[2].partition(">>")[0]
            assert told.rstrip("/") == " ".join(shlex.split(line))


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("sessions ", ["list", "show", "promote"]),
        ("help unp", ["unpin"]),
        ("record st", ["start", "stop", "status"]),
        ("record start ", [":folders"]),
        ("list --json --s", ["--session", "--since"]),
        ("replay x --memory ", ["on", "off", "both"]),
        ("replay x -- --m", []),
        ("export -o ", [":files"]),
        ("config reda", ["redact-patterns"]),
        ("config graph ", ["true", "false"]),
        ("hook c", ["claude", "codex", "copilot"]),
        ("show ", []),
        ("nothing ", []),
        ("sessions nothing ", []),
        ("rules a", ["add", "accept"]),
        ("--version unp", ["unpin"]),
        ("search --corpus=m", ["--corpus=memory"]),
        ("config graph true ", []),
        ("-C missing show ", []),
    ],
)
def test_candidates_follow_the_words_before_and_nothing_is_run(cli, bare, line, expected):
    before = snapshot(bare.home)
    assert offered(cli, line) == expected
    assert snapshot(bare.home) == before


def test_ids_come_from_the_project_that_is_named(cli, bare):
    other = bare.new_repo("other")
    old, new = (cli.json("remember", text, cwd=other)["id"] for text in ("Tabs.", "Spaces."))
    assert offered(cli, "show ") == []
    assert offered(cli, "-C ~/other forget ") == [new, old]
    assert offered(cli, f"-C ~/other supersede {old} ") == [new]


def test_conversations_and_recordings_are_offered(cli, bare):
    cli("enable")
    cli("record", "start")
    talk = Conversation(bare)
    talk.turn("How do we store money?", "As integer cents.")
    assert offered(cli, "why --session ") == offered(cli, "report ") == [talk.session]
