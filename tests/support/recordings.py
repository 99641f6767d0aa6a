"""Makes recordings, and reads their files as another program would."""

import json

from tests.support.conversation import Conversation
from tests.support.hooks import injected, run_hook
from tests.support.waiting import next_millisecond


class Talk(Conversation):
    """A conversation whose hooks call the handler directly, each in a later millisecond."""

    def hook(self, event, env=None, **fields):
        next_millisecond()
        return injected(run_hook("claude", event, self.payload(**fields), self.cwd, env))

    def end(self):
        self.hook("session-end")
        return self

    def whole(self, *turns):
        """Plays a conversation from start to end. Each turn is a prompt and its answer."""
        self.start()
        for prompt, answer in turns:
            self.ask(prompt)
            self.turn(prompt, answer)
        return self.end()


class Archive:
    def __init__(self, machine, session):
        # Once `install` has told git to ignore them, recordings are in the working tree.
        root = machine.views if (machine.views / "claude-sessions").is_dir() else machine.store
        self.folder = root / "claude-sessions" / getattr(session, "session", session)

    @property
    def manifest(self):
        return json.loads((self.folder / "manifest.json").read_bytes())

    def events(self, *types):
        rows = (self.folder / "events.jsonl").read_bytes().splitlines()[1:]
        found = sorted(map(json.loads, rows), key=lambda event: event["at_ms"])
        return [event for event in found if not types or event["type"] in types]

    def texts(self, *types):
        return [event["text"] for event in self.events(*types)]
