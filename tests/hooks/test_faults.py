"""Failing open does not mean failing silently."""

import json
import time

from lintai.memory.error_reporting import report_error
from lintai.store import error_log
from tests.support.stores import opened, recorded_faults


def test_a_swallowed_fault_shows_in_the_status_and_the_status_line(machine):
    machine.lintai("install")
    assert machine.lintai("statusline").stdout == "Lint-AI:ON | Record:OFF\n"
    machine.hook("stop", "no object", faulty=True)

    assert "fault: see `lintai status`" in machine.lintai("statusline").stdout
    assert "not a JSON object" in machine.lintai("status").stdout
    assert [fault["where"] for fault in machine.json("status")["faults"]] == ["stop"]


def test_endless_faults_take_a_fixed_space_and_the_latest_is_kept(machine):
    for number in range(2000):
        error_log.record(machine.store, "stop", f"{number} {'x' * 1000}")

    assert sum(path.stat().st_size for path in machine.store.glob("faults*")) < 140_000
    assert recorded_faults(machine)[-1].startswith("1999 ")


def test_old_and_broken_rows_are_passed_over(machine):
    old = {"time": time.time() - 2 * error_log.RECENT_SECONDS, "where": "stop", "message": "old"}
    (machine.store / "faults.jsonl").write_text(f'{json.dumps(old)}\n[]\n{{"time": 17')
    error_log.record(machine.store, "stop", "new")

    assert recorded_faults(machine) == ["new"]


def test_an_unforeseen_error_is_recorded_without_its_message(machine):
    with opened(machine) as store:
        try:
            int("words of a prompt")
        except ValueError as error:
            report_error(store, "stop", error)

    [message] = recorded_faults(machine)
    assert message.startswith("ValueError at test_faults.py:")
    assert b"words of a prompt" not in machine.stored_bytes()


def test_a_fault_creates_no_store(bare):
    bare.hook("stop", "no object", faulty=True)
    assert not bare.store.exists()
