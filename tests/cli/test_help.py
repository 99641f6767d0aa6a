"""Help, and the pages that must keep up with the commands."""

import re
import shlex
import sys
from itertools import takewhile
from pathlib import Path

import pytest

from lintai.cli import app
from lintai.cli.command_table import ENTRIES
from lintai.cli.commands.config import KEYS

ROOT = Path(__file__).resolve().parents[2]


def test_the_reference_is_current(bare):
    bare.run(sys.executable, ROOT / "tools/reference", made := bare.home / "commands.md")
    is_current = made.read_bytes() == (ROOT / "docs/reference/commands.md").read_bytes()
    assert is_current, "Run tools/reference, and commit docs/reference/commands.md."


def test_every_setting_and_variable_is_on_the_settings_page():
    source = "".join(path.read_text("utf-8") for path in ROOT.glob("lintai/**/*.py"))
    variables = set(re.findall(r'(?:environ\.get|getenv)\("([A-Z_]+)"', source))
    variables |= set(re.findall(r'"(LINT_AI_[A-Z_]+)"', source))
    page = (ROOT / "docs/reference/settings.md").read_text("utf-8")
    assert [name for name in (*KEYS, *variables) if f"`{name}`" not in page] == []


def test_the_first_page_lists_every_command_in_eighty_columns(cli):
    page = cli("--help", COLUMNS="80")
    assert page == cli(COLUMNS="80") == cli("-h", COLUMNS="80") == cli("help", COLUMNS="80")
    for entry in ENTRIES.values():
        assert re.search(f"^  {entry.name} +{re.escape(entry.summary)}$", page, re.MULTILINE)
    assert max(map(len, page.splitlines())) <= 80


@pytest.mark.parametrize("entry", ENTRIES.values(), ids=ENTRIES)
def test_a_command_explains_each_option_and_takes_its_own_examples(cli, entry):
    page, command = cli("help", *entry.name.split()), app.load(entry.name)
    assert page == cli(*entry.name.split(), "-h")
    assert page.startswith(f"Usage: lintai {entry.name}")
    assert all(each.help or each.type_descriptor.choices for each in command.params)
    assert not entry.page or (ROOT / f"docs/{entry.page}.md").exists()
    examples = page.partition("Examples:\n")[2].splitlines()
    assert examples
    for example in examples:
        assert f"lintai {entry.name.split()[0]}" in example
        typed = example.partition(f"lintai {entry.name}")[2].partition(')"')[0]
        words = takewhile(lambda word: word not in "|<>", shlex.split(typed, comments=True))
        command.make_context(entry.name, list(words))  # Raises on wrong usage.


def test_help_loads_no_command_and_nothing_heavy(bare):
    imported = bare.lintai("--help", PYTHONPROFILEIMPORTTIME="1").stderr
    assert " typer\n" in imported
    assert not re.findall(r" (?:rich|pydantic|numpy|sqlite3|lintai\.memory)\n", imported)
    imported = bare.lintai("search", "--help", PYTHONPROFILEIMPORTTIME="1").stderr
    assert not re.findall(r" (?:rich|pydantic|numpy)\n", imported)


@pytest.mark.parametrize(
    ("words", "hint"),
    [
        ("serach x", "'search'"),
        ("rm 96da", "'forget'"),
        ("version", "'--version'"),
        ("sessions lst", "'list'? See `lintai sessions --help`"),
        ("list --limt 3", "--limit"),
        ("help nothing", "No such command 'nothing'"),
    ],
)
def test_a_slip_is_answered_with_what_was_meant(cli, words, hint):
    assert hint in cli.refusal(*words.split())
    assert cli.run(*words.split()).status == 2
