"""Age limits, and the size of the store."""

import random
import time
import uuid

import pytest

from lintai.base import times
from lintai.base.settings import Settings
from lintai.memory.maintenance import maintain_briefly
from lintai_events.bodies import DocumentAdded, HookRan, Pinned, ScratchpadWritten, TurnCaptured
from lintai_events.event import Draft, digest, event_id
from lintai_events.recorded import PromptStep, StepRecorded
from lintai_events.sqlite.sqlite_log import SqliteLog
from tests.support.cases import first
from tests.support.stores import holders, sql, write_lock

DAY = 24 * 3600 * 1000


def append(machine, days_ago, body, subject, scope="project"):
    log = SqliteLog(machine.store / "log.db", lambda: times.now() - days_ago * DAY)
    log.append([Draft(body, event_id(), scope, "claude", "s1", subject)])
    log.close()


def turn(machine, days_ago, text, **options):
    body = TurnCaptured(at=times.now() - days_ago * DAY, request=text)
    append(machine, days_ago, body, digest(text), **options)
    return digest(text)


def test_a_limit_erases_the_old_in_every_scope_but_not_the_pinned(machine, cli):
    turn(machine, 40, "stale-turn")
    turn(machine, 40, "stale-elsewhere", scope="name:b")
    append(machine, 40, ScratchpadWritten(namespace="", key="k", value="stale-draft"), "aa")
    append(machine, 0, DocumentAdded(at=5, content="fresh note of long ago"), "bb")
    turn(machine, 20, "fresh turn")
    cli("pin", turn(machine, 40, "pinned turn"))
    assert "erase 3 memories" in cli.run("config", "retention", "30d").err
    assert holders(machine.store, "stale-")
    status = cli.json("status")
    assert (status["memories"], status["retention"]) == (3, "30d")
    assert not holders(machine.store, "stale-")
    assert cli.json("rebuild", "--check")["differences"] == []


def test_a_pinned_copy_keeps_its_original(machine, cli):
    copy = DocumentAdded(at=times.now(), content="The copy.", copy_of=turn(machine, 40, "Original"))
    append(machine, 0, copy, "aaaa")
    cli("pin", "aaaa")
    cli("config", "retention", "30d")
    assert cli.json("status")["memories"] == 2


def test_the_recordings_limit_erases_the_recording_and_leaves_the_memory(machine, cli):
    id = turn(machine, 10, "The turn.")
    for days, text in ((10, "stale-step"), (1, "fresh-step")):
        append(machine, days, StepRecorded(step=PromptStep(at=1, turn=id, text=text)), id)
    cli("export", "--with-recordings", "-o", older := machine.home / "older.jsonl")
    cli("config", "recording-retention", "1w")
    assert cli.json("status")["memories"] == 1
    cli("restore", older)
    assert not holders(machine.store, "stale-step")
    assert "events.jsonl" in holders(machine.store, "fresh-step")
    assert cli.json("rebuild", "--check")["differences"] == []


def test_rounds_are_a_while_apart_so_that_each_memory_costs_no_purge_of_its_own(machine, cli):
    cli("config", "retention", "30d")
    cli("status")
    turn(machine, 31, "Just past it.")
    assert cli.json("status")["memories"] == 1
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(times, "now", lambda: int(time.time() * 1000) + DAY + 1000)
        assert cli.json("status")["memories"] == 0


def test_a_limit_for_all_projects_leaves_an_applications_store_alone(machine, cli):
    turn(machine, 40, "Old turn.")
    cli("export", "-o", file := machine.home / "e.jsonl")
    cli("config", "--user", "retention", "30d")
    cli("restore", file, "--index", machine.home / "index")
    assert holders(machine.home / "index", "Old turn.")


def test_nothing_is_erased_while_a_pin_may_be_unfolded(machine, memory):
    id = turn(machine, 40, "Old turn.")
    memory.flush()
    append(machine, 0, Pinned(), id)
    memory.settings, memory.deadline = Settings(retention="30d"), 0
    with write_lock(machine.store / "projections/lock"):
        maintain_briefly(memory)
    assert memory.get(id).pinned


def test_hooks_alone_apply_a_limit(machine, cli):
    turn(machine, 40, "stale-turn")
    cli("config", "retention", "30d")
    for _ in range(40):
        machine.hook("notification", {})
        if not holders(machine.store, "stale-turn"):
            return
    pytest.fail("the turn is still stored")


@pytest.mark.parametrize("age", ["30", "6m", "0d", "-1d", "soon"])
def test_a_limit_that_is_no_age_is_refused(machine, cli, age):
    assert "90d" in cli.refusal("config", "retention", "--", age)


@pytest.mark.parametrize("count", first(1, [20, 200]))
def test_huge_prompts_are_capped_and_pruning_shrinks_the_store(machine, talk, cli, count):
    """Prompts that are neither capped nor pruned can fill a disk."""
    chance, conversation = random.Random(0), talk(at="2020-01-01T00:00:00Z")
    page = " ".join(f"w{chance.randrange(10**6)}" for _ in range(130_000))
    for number in range(count):
        conversation.write(f"{number} {page[number * 20 :]}", "Read it.")
    assert len(page) > 1_000_000 and cli.json("import")["imported"] == count
    conversation.path.unlink()
    assert sql(machine, "SELECT max(length(body)) FROM bodies")[0][0] <= 20_000
    before = cli.json("status")
    assert before["disk_bytes"] < count * len(page) / 10
    cli("config", "retention", "90d")
    after = cli.json("status")
    assert after["memories"] == after["sessions"] == 0
    assert after["disk"]["log"] < before["disk"]["log"] / 2
    assert after["disk_bytes"] < before["disk_bytes"] / 3


def test_a_bare_hook_event_takes_at_most_200_bytes(tmp_path):
    log, count = SqliteLog(path := tmp_path / "log.db"), 5000
    ran = HookRan(hook="user-prompt-submit", ms=12, turn=digest("turn", size=4))
    log.append(
        [Draft(ran, event_id(), "project", "claude", str(uuid.uuid4())) for _ in range(count)]
    )
    log.close()
    assert path.stat().st_size / count <= 200
