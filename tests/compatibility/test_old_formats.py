"""What any release stored opens whole. Each folder here was written by its format's own code."""

import json
import shutil
from contextlib import closing
from pathlib import Path

import pytest

from lintai_events.sqlite.migrations import MIGRATIONS
from lintai_events.sqlite.sqlite_log import SqliteLog
from tests.compatibility.contents import as_far_as, assert_remembers, assert_remembers_users


@pytest.fixture(params=list(MIGRATIONS))
def fixture(request):
    return Path(__file__).with_name(f"format-{request.param}")


@pytest.fixture
def stored(fixture):
    return json.loads((fixture / "views.json").read_bytes())


def scratchpad(server):
    return server.shake_hands().call("memory.scratchpad_read", key="plan")["value"]


def test_a_store_opens_whole(bare, serve, fixture, stored):
    shutil.copytree(fixture / "project", bare.views)
    assert as_far_as(stored["events"], bare.view("events")) == stored["events"]
    assert bare.json("status")["recording"]
    assert not bare.json("status", "--provider", "codex")["memory_enabled"]
    assert_remembers(bare, stored)
    assert scratchpad(serve()) == "Round half up."


def test_an_export_restores_whole(bare, serve, fixture, stored):
    bare.lintai("restore", fixture / "export.jsonl")
    assert len(bare.json("sessions", "list")) == 1
    assert_remembers(bare, stored)
    assert scratchpad(serve()) == "Round half up."


def test_a_copy_under_the_git_directory_comes_back_whole(bare, fixture, stored):
    copy = bare.repo / f".git/lintai/1-{stored['events'][0]['project']}.db"
    copy.parent.mkdir()
    shutil.copy(fixture / "project/log.db", copy)
    assert_remembers(bare, stored)


def test_a_recording_is_read_whole_and_folded_again(bare, fixture):
    def steps(folder):
        return list(map(json.loads, (folder / "events.jsonl").read_bytes().splitlines()[1:]))

    old = steps(fixture / "recording")
    report = bare.json("report", fixture / "recording")
    assert report["recording"]["complete"] and report["recording"]["events"] == len(old)
    assert report["efficiency"]["failed_tool_calls"] == 1
    shutil.copytree(fixture / "project", bare.views)
    bare.lintai("rebuild")
    (folder,) = bare.store.glob("claude-sessions/*")
    assert as_far_as(old, steps(folder)) == old


def test_the_memory_of_users_opens_whole(fixture, tmp_path):
    assert_remembers_users(shutil.copytree(fixture / "users", tmp_path / "users"))


def test_an_old_log_ends_with_the_schema_of_a_new_one(fixture, tmp_path):
    """Otherwise a migration that users have already run was edited."""

    def schema(path):
        with closing(SqliteLog(path)) as log:
            return log.ask("SELECT sql FROM sqlite_schema ORDER BY name")

    old = shutil.copy(fixture / "project/log.db", tmp_path / "old.db")
    assert schema(old) == schema(tmp_path / "new.db")
