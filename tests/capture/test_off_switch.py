"""Any order of switching, turns and missed hooks, against a real log."""

import random
import sqlite3
from math import inf
from types import SimpleNamespace

import pytest

from lintai.base.project import find_project
from lintai.capture.event_factory import EventFactory
from lintai.capture.importer import Importer, Transcript
from lintai.capture.live_capture import Capture, Ending
from lintai.capture.redaction.redactor import Redactor
from lintai.clients.claude.transcript import translate
from lintai_events.bodies import HookRan, MemoryDisabled, MemoryEnabled
from lintai_events.event import Draft, event_id
from lintai_events.sqlite.sqlite_log import SqliteLog
from lintai_projections.folds import cursors, switches
from tests.support.cases import first
from tests.support.conversation import Conversation
from tests.support.stores import captured
from tests.support.waiting import next_millisecond

TIMESTAMPS = {"true": None, "past": "2020-01-01T00:00:00Z", "absent": " "}


class Play:
    def __init__(self, folder, at):
        self.chat = Conversation(SimpleNamespace(home=folder, repo=folder), at=at)
        self.project = find_project(str(folder))
        self.log = SqliteLog(folder / "log.db")
        self.append(HookRan(hook="session-start"))

    def append(self, body):
        next_millisecond()
        self.log.append([Draft(body, event_id(), provider="claude")])
        next_millisecond()

    def event_factory(self):
        state = switches.Switches()
        for event in self.log.read():
            state = switches.fold(state, event)
        return EventFactory(self.project, self.log, Redactor(), state, "project", "claude")

    def hook(self, ending):
        cursor = cursors.Cursor(str(self.chat.path), "project", "claude", self.chat.session)
        db = sqlite3.connect(":memory:")
        db.executescript(cursors.Cursors.schema)
        for event in self.log.read():
            cursors.Cursors(db).fold_event(event)
        cursor = cursors.find(db, self.log.node, cursor.path) or cursor
        db.close()
        self.log.append(Capture(self.event_factory(), translate, cursor, ending).run(inf))

    def requests(self):
        return {event.body.request for event in self.log.read(types=["TurnCaptured"])}


@pytest.mark.parametrize("timestamps", TIMESTAMPS)
@pytest.mark.parametrize("seed", first(6, range(25)))
def test_no_order_of_events_lets_in_a_turn_made_while_off(tmp_path, timestamps, seed):
    rng, play, is_on = random.Random(seed), Play(tmp_path, TIMESTAMPS[timestamps]), True
    chat, allowed, certain = play.chat, set(), set()
    for step in map(str, range(16)):
        action = rng.choice(["switch", "switch", "turn", "turn", "missed", "end", "sweep"])
        if action == "switch":
            is_on = not is_on
            play.append(MemoryEnabled() if is_on else MemoryDisabled())
        elif action in ("turn", "missed"):
            chat.write(step, "Answer")
            if action == "turn":
                play.hook(Ending("answered", chat.prompt_id, "Answer"))
            if is_on:
                allowed.add(step)
                if action == "turn" or timestamps == "true":
                    certain.add(step)
        elif action == "end":
            play.hook(Ending("closed", chat.prompt_id or ""))
        elif is_on:
            play.hook(Ending("unknown"))
    play.append(MemoryEnabled())
    chat.write("last", "Answer")
    play.hook(Ending("answered", chat.prompt_id, "Answer"))
    Importer(play.event_factory(), translate, dry_run=False).run(
        [Transcript(chat.path)], lambda _: None
    )
    assert certain | {"last"} <= play.requests() <= allowed | {"last"}
    play.log.close()


@pytest.mark.parametrize("was_switched", [False, True])
def test_another_hooks_look_at_a_first_turn_with_a_wrong_date_does_not_lose_it(bare, was_switched):
    bare.lintai("enable")
    going = Conversation(bare, at="2020-01-01T00:00:00Z")  # The clock has been set back.
    going.start()
    if was_switched:
        bare.lintai("disable")
    going.write("Polish the lanterns.", "Polished.")
    if was_switched:
        bare.lintai("enable")
    Conversation(bare).start()
    going.stop("Polished.")

    assert captured(bare) == ([] if was_switched else ["Polish the lanterns."])
