"""Tracks the secrets of a conversation's earlier turns, which a later turn may repeat unlabelled.

The secrets are never stored, not even as hashes. A cursor keeps the offsets of the turns that
exposed or asked for a secret, and the next capture reads those turns again.
"""

from lintai.capture.record.exposed_secrets import exposed_secrets
from lintai.capture.redaction.pattern import MASK
from lintai.capture.redaction.redactor import Redactor
from lintai.capture.turns.turn import Turn

# Only the latest turns and values are kept, which bounds the time that a hook takes.
MAX_TURNS = 20
MAX_VALUES = 100


class EarlierSecrets:
    def __init__(self, redact: Redactor) -> None:
        self._redact = redact
        self._values: tuple[str, ...] = ()
        self._questions: dict[int, str] = {}  # By the offset of the turn that may answer.
        self.offsets: tuple[int, ...] = ()

    def pass_on(self, turn: Turn) -> None:
        """Gives the turn the secrets known so far, and learns its own. Call it in turn order."""
        turn.question_before = turn.question_before or self._questions.pop(turn.offset, "")
        if question := turn.question_for_secret():
            self._questions = {turn.next_offset: question}
        new = [value for value in exposed_secrets(turn, self._redact) if value not in self._values]
        turn.earlier_secrets = self._values
        # A value that redaction hides even without a label does not need to be tracked.
        if new := [value for value in new if Redactor()(value) != MASK]:
            self._values = (*self._values, *new)[-MAX_VALUES:]
        if (new or question) and turn.offset not in self.offsets:
            self.offsets = (*self.offsets, turn.offset)[-MAX_TURNS:]
