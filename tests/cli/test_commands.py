"""Each command, as a user meets it."""

import json
import os
import shutil
import sqlite3
import time
from contextlib import closing

import pytest

from lintai.base import times
from lintai.cli import output
from tests.cli.terminal import shown
from tests.support.command_line import put, snapshot
from tests.support.conversation import Conversation
from tests.support.waiting import next_millisecond


@pytest.fixture
def filled(cli, bare):
    """One imported conversation."""
    Conversation(bare).write("How do we store money?", "As integer cents, in shop/cart.py.")
    cli("import")


def test_a_note_can_be_listed_searched_and_shown(cli):
    id = cli.json("remember", "Money", "is integer cents.")["id"]
    assert id in cli("list")
    (result,) = cli.json("search", "cent", "--top-k", "1")["results"]
    assert result.keys() >= {"id", "content", "score", "session_id", "created_at"}
    assert cli("show", id[:6]).endswith("\nMoney is integer cents.\n")


def test_memory_starts_on_recording_off_and_the_switches_are_independent(cli):
    cli("install")
    steps = [
        ("record status", "ON", "OFF"),
        ("record start", "ON", "ON"),
        ("disable", "OFF", "ON"),
        ("record stop", "OFF", "OFF"),
        ("record start", "OFF", "ON"),
        ("record stop", "OFF", "OFF"),
        ("enable", "ON", "OFF"),
        ("record start", "ON", "ON"),
        ("disable", "OFF", "ON"),
        ("enable", "ON", "ON"),
    ]
    for words, memory, recording in steps:
        line = f"Lint-AI:{memory} | Record:{recording}\n"
        assert cli(*words.split()) == cli("statusline") == line
        assert cli("status").startswith(line)


def test_switches_belong_to_one_project(cli, bare):
    cli("install")
    other = bare.new_repo("other")
    cli("enable")
    cli("record", "start", other)
    assert cli("statusline", other) == "Lint-AI:OFF | Record:ON\n"
    assert cli("statusline") == "Lint-AI:ON | Record:OFF\n"


@pytest.mark.parametrize(
    "words",
    [
        "status",
        "list",
        "search x",
        "config",
        "statusline",
        "disable",
        "record stop",
        "import",
        "uninstall",
    ],
)
def test_without_a_store_reading_creates_nothing(cli, bare, words):
    before = snapshot(bare.home)
    assert cli(*words.split())
    assert snapshot(bare.home) == before


def test_the_status_line_follows_the_clients_project_and_shows_faults(cli, bare):
    cli("install")
    cli("enable")
    status = json.dumps({"workspace": {"project_dir": str(bare.repo)}})
    bare.run("lintai-hook", "claude", "stop", stdin="not json")
    line = bare.lintai("statusline", cwd=bare.home, stdin=status).stdout
    assert line == "Lint-AI:ON | Record:OFF | fault: see `lintai status`\n"
    assert "not a JSON object" in cli("status")


def test_the_status_line_survives_a_ruined_store(cli, bare):
    put(bare.store / "log.db", "not a database" * 100)
    assert cli("statusline").startswith("Lint-AI:ERROR")
    assert "log.db" in cli.refusal("status")


@pytest.mark.parametrize(
    ("view", "query", "expected"),
    [
        ("summary", ".segments", 1),
        ("events", 'any(.[]; .position == 1 and (.lsn | contains(":")))', True),
        ("source-documents", "map(.concept) | sort", ["outcome", "session-summary"]),
        ("records", 'all(.[]; .terms | any(. == "cent"))', True),
        ("segments", "map(.doc_ids | length)", [2]),
    ],
)
@pytest.mark.skipif(not shutil.which("jq"), reason="The next test reads the views without jq.")
def test_jq_can_filter_each_view(cli, bare, filled, view, query, expected):
    printed = cli("inspect", "--inspect-view", view)
    assert json.loads(bare.run(shutil.which("jq"), query, stdin=printed).stdout) == expected


def test_the_views_agree_with_each_other(cli, filled):
    summary, events, documents, records, segments = (
        cli.json("inspect", "--inspect-view", view)
        for view in ("summary", "events", "source-documents", "records", "segments")
    )
    assert (summary["events"], summary["source_documents"]) == (len(events), 2)
    ids = {document["doc_id"] for document in documents}
    assert ids == {record["doc_id"] for record in records} == set(segments[0]["doc_ids"])


def test_every_form_of_store_is_inspected(cli, bare, filled):
    for store in (".", ".lint-ai", ".lint-ai/", ".lint-ai/claude-memory", bare.store):
        assert cli.json("inspect", store)["source_documents"] == 2
    part = cli.json("inspect", "shop/.lint-ai/claude-memory", cwd=bare.home)
    assert part["provider"] == "claude"


def test_a_linked_store_is_not_inspected(cli, bare, filled):
    other = bare.new_repo("other")
    (other / ".lint-ai").symlink_to(bare.store)
    assert "symbolic link" in cli.refusal("inspect", ".lint-ai", cwd=other)


def test_as_of_shows_the_notes_that_had_been_made_by_then(cli):
    cli("remember", "First cents.")
    between = times.rfc3339(times.now())
    next_millisecond()
    cli("remember", "Second cents.")

    def notes(moment):
        documents = cli.json("inspect", "--inspect-view", "source-documents", "--as-of", moment)
        return [document["content"] for document in documents]

    assert notes("2001-01-01") == []
    assert notes(between) == ["First cents."]
    assert len(notes(time.strftime("%Y-%m-%d"))) == 2
    assert len(cli.json("search", "cents", "--as-of", between)["results"]) == 1


def test_a_check_finds_a_tampered_row_and_a_rebuild_mends_it(cli, bare, filled):
    assert cli.run("rebuild", "--check")[::2] == (0, "")
    (path,) = bare.store.glob("projections/*/*.db")
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("UPDATE documents SET at = at + 1")
    done = cli.run("rebuild", "--check")
    assert done.status == 1 and "documents: row 1 differs" in done.out
    cli("rebuild")
    assert cli.json("rebuild", "--check")["differences"] == []


def test_rebuild_draws_a_bar_in_a_terminal(bare, filled):
    drawn = shown(bare, "rebuild")
    assert "━" in drawn and "100%" in drawn


def test_in_a_pipe_only_long_work_reports_progress(cli, filled, monkeypatch):
    assert cli.run("import").err == cli.run("rebuild").err == ""
    monkeypatch.setattr(output, "PROGRESS_SECONDS", 0)
    assert "Indexing 100%" in cli.run("rebuild").err


def test_import_says_what_it_took_and_skipped(cli, bare):
    talk = Conversation(bare)
    talk.write("How do we store money?", "As integer cents.")
    assert "Would import 1 turn from 1 file" in cli("import", "--dry-run")
    assert not bare.store.exists()
    assert "Imported 1 turn" in cli("import", talk.path.parent)
    assert "1 already in memory" in cli("import", talk.path)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("inspect", "lintai install"),
        ("rebuild", "lintai install"),
        ("show abcdef", "not found"),
        ("search x --as-of yesterday", "2026-03-01"),
        ("search x --top-k 0", "--top-k"),
        ("search", "search --help"),
        ("inspect --inspect-view all", "source-documents"),
        ("inspect .lint-ai/clod-memory", "Choose from: claude"),
        ("import missing.jsonl", "missing.jsonl"),
        ("import .git", "no .jsonl"),
        ("import README.md", "not a transcript"),
        ("install missing", "not a folder"),
        ("install --provider clod", "Choose from: claude"),
        ("install --config-file same --settings-file same", "one file"),
        ("mcp --provider clod", "Choose from: claude"),
        ("mcp --scope=", "not a valid value for scope"),
        ("record", "start"),
        ("serach x", "search"),
    ],
)
def test_a_mistake_gets_one_line_with_its_cause(cli, words, cause):
    assert cause in cli.refusal(*words.split())


def test_no_control_sequence_or_markup_reaches_the_terminal(cli, bare):
    odd = bare.new_repo("a\x1b[2J\x9b31m\u202eb")
    text = "cents \x1b]0;title\x07 \x1b[31m \x9b2J [bold]kept[/bold]"
    id = cli.json("remember", text, cwd=odd)["id"]
    for words in ("list", f"show {id}", "search cents", "status", "status --json", "install"):
        assert not set(cli(*words.split(), cwd=odd)) & set("\x1b\x07\x9b\u202e")
    assert "[bold]kept[/bold]" in cli("list", cwd=odd)
    assert cli.json("status", cwd=odd)["root"] == str(odd)


def test_the_demo_shows_recall_and_leaves_nothing_whatever_the_users_settings(bare):
    put(bare.home / ".config/lintai/config.toml", "redact-patterns = ['cents']")
    before = snapshot(bare.home)
    done = bare.lintai("demo")
    second = done.stdout.partition("Conversation 3")[2]
    assert "PR #186 opened" in second.partition("you:")[0]
    assert "integer cents" in second and "with this prompt: nothing" in second
    assert done.stderr == "" and snapshot(bare.home) == before
    assert not [name for name in os.listdir(bare.env["TMPDIR"]) if "demo" in name]
