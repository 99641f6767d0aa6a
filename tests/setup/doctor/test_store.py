"""What `doctor` finds in a project's store."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from lintai.base.locate import socket_path
from lintai.setup.doctor import store_checks as checks
from lintai.store import error_log
from lintai_projections.generations import runner
from lintai_projections.lock import locked
from tests.support.command_line import put
from tests.support.stores import opened, turn_draft


@pytest.fixture(autouse=True)
def installed(cli, only):
    only("settings")
    cli("install")
    cli("remember", "Money is integer cents.")


def change_log(machine, *statements):
    with closing(sqlite3.connect(machine.store / "log.db")) as db, db:
        for statement in statements:
            db.execute(statement)


@pytest.mark.parametrize(
    ("path", "mode"), [(".", 0o755), ("log.db", 0o400), ("projections", 0o500)]
)
def test_wrong_permissions_are_mended_by_the_remedy(bare, doctor, path, mode):
    (bare.store / path).chmod(mode)
    problem = doctor()[0]
    assert problem["check"] == "permissions"
    doctor.mend(problem)
    assert doctor() == []


def test_a_socket_folder_that_others_may_enter_is_a_problem(bare, doctor, monkeypatch):
    monkeypatch.setenv("TMPDIR", bare.env["TMPDIR"])
    folder = put(bare.home / socket_path(str(bare.repo)), "").parent
    folder.chmod(0o755)
    doctor.mend(*doctor())
    assert doctor() == []


def test_a_nearly_full_disk_is_a_problem(doctor, monkeypatch):
    monkeypatch.setattr(checks, "MIN_FREE_BYTES", 10**18)
    assert "MB are free" in doctor()[0]["message"]


def test_a_store_that_git_tracks_is_one_problem(bare, doctor):
    bare.git("add", "-f", shutil.move(bare.store / "log.db", bare.views))
    shutil.rmtree(bare.store)
    (problem,) = doctor()
    assert "tracked by git" in problem["message"] and "git rm" in problem["remedy"]


def test_bad_settings_are_a_problem(bare, doctor):
    assert "embedder" in doctor(LINT_AI_EMBEDDER="missing.module:f")[0]["message"]
    put(bare.home / ".config/lintai/config.toml", "redact = []")
    assert "unknown setting 'redact'" in doctor()[0]["message"]


@pytest.mark.parametrize(
    ("statements", "cause"),
    [
        (["DROP TRIGGER bodies_are_not_changed", "UPDATE bodies SET body = '{'"], "damaged"),
        (["PRAGMA user_version = 999"], "Upgrade lintai"),
        (
            [
                "CREATE INDEX spoilt ON events (time)",
                "PRAGMA writable_schema = ON",
                "UPDATE sqlite_master SET sql = replace(sql, 'time', 'lsn') WHERE name = 'spoilt'",
            ],
            "missing from index",
        ),
    ],
)
def test_a_log_that_cannot_be_trusted_is_one_problem(bare, doctor, statements, cause):
    change_log(bare, *statements)
    (problem,) = doctor()
    assert problem["check"] == "log" and cause in json.dumps(problem)
    assert any(finding["provider"] == "claude" for finding in doctor.of("ok"))


def test_a_log_that_stays_locked_is_a_problem(bare, doctor, monkeypatch):
    monkeypatch.setattr(checks, "WRITE_SECONDS", 0.01)
    with closing(sqlite3.connect(bare.store / "log.db", isolation_level=None)) as db:
        db.execute("BEGIN IMMEDIATE")
        assert "locked" in doctor()[0]["message"]


def test_projections_that_cannot_catch_up_are_a_problem(bare, doctor, monkeypatch):
    monkeypatch.setattr(runner, "LOCK_WAIT", 0.01)
    with opened(bare) as store:
        store.log.append([turn_draft(f"Rename widget{n}.", "s") for n in range(3)])
    with locked(bare.store / "projections/lock", 0):
        (problem,) = doctor()
    assert problem["message"] == "3 events behind the log."
    doctor.mend(problem)
    assert doctor() == []


def test_faults_are_shown_and_are_a_problem_while_no_hook_gets_through(bare, doctor, monkeypatch):
    bare.run("lintai-hook", "claude", "stop", stdin="not json")
    assert doctor() == [] and "not a JSON object" in doctor.notes()
    for _ in range(2):
        error_log.record(bare.store, "stop", "Timed out at 2000 ms.")
    assert "last 3 errors" in doctor()[0]["message"] and "2 times: Timed out" in doctor.notes()
    bare.hook("notification", {})
    assert doctor() == []
