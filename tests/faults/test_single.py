"""Single faults of the kinds that the harness looks for."""

import json
from contextlib import closing

from lintai.base import times
from lintai_events.bodies import MemoryDisabled, MemoryEnabled
from lintai_events.event import Draft, event_id
from lintai_events.sqlite.sqlite_log import SqliteLog
from tests.support.server import Server, eventually, traced_hook
from tests.support.stores import DECISION, captured

HOUR = 3_600_000


def test_a_warm_hook_that_fails_says_so_as_a_cold_one_does(machine, talk):
    server = Server(machine)
    try:
        eventually(lambda: traced_hook(talk(), "notification")[0])

        def failing():
            hook = ("lintai-hook", "claude", "stop")
            done = machine.run(*hook, stdin=json.dumps([]), PYTHONPROFILEIMPORTTIME="1")
            return "lintai.hooks.cold" not in done.stderr and done

        done = eventually(failing)
    finally:
        server.discard()
    assert done.stdout == "{}\n" and "lintai: The hook's input is not" in done.stderr


def test_a_turn_is_kept_when_the_clock_is_set_back_to_when_memory_was_off(machine, talk):
    for body, hours in ((MemoryDisabled(), -1), (MemoryEnabled(), 1)):
        at = times.now() + hours * HOUR
        with closing(SqliteLog(machine.store / "log.db", lambda at=at: at)) as log:
            log.append([Draft(body, event_id(), provider="claude")])

    talk().turn(DECISION, "Understood.")
    assert captured(machine) == [DECISION]
