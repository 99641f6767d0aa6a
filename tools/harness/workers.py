"""Workers that run hooks and commands. Each drives one process at a time, as a user would."""

import json
import re
import subprocess
import time
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from random import Random
from typing import Any

from tests.support.conversation import Conversation
from tools.harness.book import WORD
from tools.harness.processes import Fuse, Process, starved
from tools.harness.site import BUDGET_SECONDS, Site

# This is longer than any of lintai's own timeouts.
HUNG_SECONDS = 300
TURNS_IN_A_CONVERSATION = 6
THINGS = ("invoices", "lanterns", "the ledger", "refunds", "the importer", "coupons")
# These sentences update each other, so that hooks inject one memory with a line of another.
SENTENCES = ("We decided that {} go by the name {}.", "We switched {} to {}.")
HIDDEN = "The text is now hidden"


class Worker(ABC):
    chance = 0.7  # The probability of killing an operation.

    def __init__(self, site: Site, name: str) -> None:
        self.site, self.book, self.name = site, site.book, name
        self.random = Random(f"{site.seed} {name}")
        self.own: list[str] = []  # Acknowledged words that it may forget.
        # If set, kills wait for this file to be opened instead of the log.
        self.opens: Path | None = None
        self.took = 0.0  # The last command's duration, less its wait for a core.
        self._fuses: dict[str, Fuse] = defaultdict(lambda: Fuse(Random(self.random.random())))

    @abstractmethod
    def step(self) -> None: ...

    def sentence(self, word: str) -> str:
        return self.random.choice(SENTENCES).format(self.random.choice(THINGS), word)

    def wrote(self, word: str) -> None:
        self.book.wrote(word)
        self.own.append(word)

    def forgot(self, word: str, is_purged: bool) -> None:
        self.book.forgot(word)
        if is_purged and (holders := self.site.holders(word)):
            self.book.broken.append(f"{self.name} purged {word}, but {holders} hold it")

    def check_shown(self, forgotten_before: set[str], answer: object) -> None:
        if back := forgotten_before.intersection(WORD.findall(str(answer))):
            self.book.broken.append(f"{self.name} was shown the forgotten {sorted(back)}")

    @contextmanager
    def at_risk(self, kind: str, process: subprocess.Popen[bytes], waits: bool) -> Iterator[Fuse]:
        fuse, chance = self._fuses[kind], self.chance if self.site.kills else 0
        with fuse.burning(process, chance, (self.opens or self.site.log) if waits else None):
            yield fuse
        if fuse.victim:
            self.book.count("kills")

    def run(
        self, *argv: str, stdin: str = "", waits: bool = True, **env: str
    ) -> subprocess.CompletedProcess[str] | None:
        """Runs a command. Returns None if it was killed."""
        started = time.monotonic() - starved("thread-self")
        kind = " ".join(word for word in argv if not re.search(r"\d", word))
        with self.site.start(*argv, env=env) as process, self.at_risk(kind, process, waits) as fuse:
            try:
                said = process.communicate(stdin.encode(), HUNG_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()
                raise
        # Only a fresh process is timed. A fork's wait for a core is not known.
        elapsed = time.monotonic() - starved("thread-self") - started
        self.took = elapsed - process.starved if isinstance(process, Process) else 0
        if fuse.victim == process.pid:
            return None
        return subprocess.CompletedProcess(argv, process.returncode, *(s.decode() for s in said))


class Hooks(Worker):
    """Runs conversations through the hooks. A cold worker's hooks find no server."""

    def __init__(self, site: Site, name: str, is_cold: bool) -> None:
        super().__init__(site, name)
        self.chance = 0.7 if is_cold else 0.15
        self.conversations: list[Conversation] = []
        self._is_cold = is_cold
        self._turns = 0

    def step(self) -> None:
        if self._turns % TURNS_IN_A_CONVERSATION == 0:
            if self.conversations:
                self.hook("session-end")
            self.conversations.append(Conversation(self.site.machine))
            self.hook("session-start", source="startup")
        self._turns += 1
        talk, word = self.conversations[-1], self.book.new_word()
        self.hook("user-prompt-submit", prompt=f"What do {self.random.choice(THINGS)} go by?")
        talk.at = self.site.now()
        talk.write(self.sentence(word), "Noted.")
        self.book.said.add(word)
        if self.hook("stop", last_assistant_message="Noted."):
            self.wrote(word)

    def end_conversation(self) -> None:
        self.conversations[-1].hook("session-end")  # It has time to capture all unread turns.
        self._turns = 0

    def hook(self, event: str, **fields: str) -> bool:
        """Returns whether the hook ended without an error, which is its only acknowledgement."""
        payload, book = json.dumps(self.conversations[-1].payload(**fields)), self.book
        env = {"TMPDIR": str(self.site.machine.home)} if self._is_cold else {}
        forgotten = set(book.forgotten)
        done = self.run("lintai-hook", "claude", event, stdin=payload, waits=self._is_cold, **env)
        if done is None:
            return False
        book.count("hooks")
        book.slowest_hook = max(book.slowest_hook, self.took)
        if self.took > BUDGET_SECONDS + self.site.grace:
            book.broken.append(f"a {event} hook took {self.took:.1f} s")
        if done.returncode or not isinstance(_json(done.stdout), dict):
            book.broken.append(f"a {event} hook exited {done.returncode} with {done.stdout!r}")
        self.check_shown(forgotten, done.stdout)
        if done.stderr:
            book.refused(f"a {event} hook", done.stderr)
        return not done.stderr


class Forgetter(Worker):
    """Forgets its own notes, and the turns of conversations whose transcripts still hold them."""

    def __init__(self, site: Site, name: str, others: list[Worker]) -> None:
        super().__init__(site, name)
        self._sources = [self, *others]

    def step(self) -> None:
        note = self.book.new_word()
        if (done := self.run("lintai", "remember", self.sentence(note))) and done.returncode:
            self.book.refused("remember", done.stderr)
        elif done:
            self.wrote(note)
        if not (word := self.book.doom(self.random.choice(self._sources).own, self.random)):
            return
        done = self.run("lintai", "forget", *self._naming(word), "--yes")
        if done and (not done.returncode or HIDDEN in done.stderr):
            self.forgot(word, is_purged=not done.returncode)
        if done and done.returncode:
            self.book.refused("forget", done.stderr)

    def _naming(self, word: str) -> list[str]:
        """Selects by id half of the time, which must erase the text as fully as matching does."""
        by_text = ["--matching", word]
        seen = self.random.random() < 0.5 and self.run("lintai", "forget", *by_text, "--json")
        items = json.loads(seen.stdout)["items"] if seen and not seen.returncode else []
        return [item["id"] for item in items if item["kind"] != "recording"][:1] or by_text


class Rebuilder(Worker):
    def step(self) -> None:
        done = self.run("lintai", "rebuild", *self.random.choice(((), (), ("--check",))))
        if done and done.returncode:
            self.book.refused(" ".join(done.args), done.stdout + done.stderr)


def _json(text: str) -> Any:
    with suppress(ValueError):
        return json.loads(text)
    return None
