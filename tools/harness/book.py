"""The record of a run: what lintai acknowledged, and what went wrong."""

import re
import threading
from collections import Counter
from itertools import count
from random import Random

# Each write contains a unique marker word of this form.
WORD = re.compile(r"mark\d+q")
# Transient errors, which are acceptable while the store is locked or the machine is overloaded.
PASSING = r"[Tt]ry again|no answer within|Timed out at|another (lintai )?process|is still in use"


class Book:
    """Tracks the state of each marker word. Any thread may update it."""

    def __init__(self) -> None:
        self.written: set[str] = set()  # Acknowledged, and nobody has asked to forget them.
        self.forgotten: set[str] = set()  # Acknowledged as forgotten.
        self.said: set[str] = set()  # In a transcript, whether or not its hook succeeded.
        self.doubtful: set[str] = set()  # A deletion was requested but not acknowledged.
        self.broken: list[str] = []
        self.counts: Counter[str] = Counter()
        self.slowest_hook = 0.0
        self.excuses = PASSING
        self._numbers = count(1)
        self._lock = threading.Lock()

    def new_word(self) -> str:
        return f"mark{next(self._numbers)}q"

    def count(self, what: str) -> None:
        with self._lock:
            self.counts[what] += 1

    def wrote(self, word: str) -> None:
        with self._lock:
            self.written.add(word)
            self.counts["writes"] += 1

    def doom(self, among: list[str], random: Random) -> str | None:
        """Picks one of a worker's acknowledged words for the worker to forget next."""
        if not among:
            return None
        word = among.pop(random.randrange(len(among)))
        with self._lock:
            self.written.discard(word)
            self.doubtful.add(word)
        return word

    def forgot(self, word: str) -> None:
        with self._lock:
            self.doubtful.discard(word)
            self.forgotten.add(word)
            self.counts["forgets"] += 1

    def refused(self, who: str, message: str) -> None:
        self.count("refusals")
        if "Traceback" in message or not re.search(self.excuses, message):
            self.broken.append(f"{who} failed: {' '.join(message.split())[-700:]}")
