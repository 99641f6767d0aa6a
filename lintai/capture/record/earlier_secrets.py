"""The secrets of a conversation's earlier turns, which a later one may repeat without a name.

Nothing of them is stored, not even a hash. A cursor keeps the offsets of the turns that gave them
away or asked for one, and the next capture reads those turns again.
"""

from lintai.capture.record.disclosure import given_away
from lintai.capture.redaction.pattern import MASK
from lintai.capture.redaction.redactor import Redactor
from lintai.capture.turns.turn import Turn

# Of each, the latest are kept. They bound the time that a hook takes.
MAX_TURNS = 20
MAX_VALUES = 100


class EarlierSecrets:
    def __init__(self, redact: Redactor) -> None:
        self._redact = redact
        self._values: tuple[str, ...] = ()
        self._questions: dict[int, str] = {}  # By the offset of the turn that may answer.
        self.offsets: tuple[int, ...] = ()

    def pass_on(self, turn: Turn) -> None:
        """Gives the turn those that are known, and learns its own. Takes each turn in order."""
        turn.question_before = turn.question_before or self._questions.pop(turn.offset, "")
        if question := turn.question_for_secret():
            self._questions = {turn.next_offset: question}
        new = [value for value in given_away(turn, self._redact) if value not in self._values]
        turn.earlier_secrets = self._values
        # One that is hidden by its look needs no following.
        if new := [value for value in new if Redactor()(value) != MASK]:
            self._values = (*self._values, *new)[-MAX_VALUES:]
        if (new or question) and turn.offset not in self.offsets:
            self.offsets = (*self.offsets, turn.offset)[-MAX_TURNS:]
