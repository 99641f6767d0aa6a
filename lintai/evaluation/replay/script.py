"""Selects the prompts of a recording to send again, and notes how each was altered."""

import re
from collections import Counter
from collections.abc import Collection
from pathlib import Path

from msgspec import Struct

from lintai.base.errors import LintaiError
from lintai.base.project import Project
from lintai.base.wording import counted
from lintai.evaluation.recordings.recorded_sessions import RecordedTurn, Session
from lintai_events.recorded import (
    AnswerStep,
    CheckoutStep,
    InterjectionStep,
    InterruptionStep,
    MessageStep,
    ToolCallStep,
)

_ALTERATIONS = {
    "cut": "too long to record whole, and will be sent without the middle",
    "redacted": "redacted, and will be sent with the masks",
    "attachments": "sent with attachments, which were not recorded",
    "interjections": "followed by more text while the turn ran, which will not be sent",
}
_REPLIES = (AnswerStep, MessageStep, ToolCallStep, InterruptionStep)


class Line(Struct, frozen=True):
    """One prompt to send."""

    turn: RecordedTurn
    altered: tuple[str, ...]


class Script(Struct, frozen=True):
    baseline: Session
    lines: list[Line]
    left_out: int
    start: CheckoutStep | None  # Where the baseline began.

    @property
    def branch(self) -> str:
        return (self.start and self.start.branch) or ""

    def prompt(self, line: Line, origin: Project, checkout: Path) -> str:
        """Returns the prompt to send, with paths into the user's checkout pointed at the copy.

        Otherwise they would send the agent to the user's own files.
        """
        recorded = (Path(step.root) for step in self.baseline.steps(CheckoutStep))
        roots = {
            name for root in (*recorded, origin.root, origin.checkout) for name in _spellings(root)
        }
        if not roots:
            return line.turn.prompt.text
        any_root = "|".join(map(re.escape, sorted(roots, key=len, reverse=True)))
        whole = rf"(?<![\w.~-])(?:{any_root})(?![\w-]|\.\w)"
        return re.sub(whole, lambda _: str(checkout), line.turn.prompt.text)

    def warnings(self) -> list[str]:
        counts = Counter(how for line in self.lines for how in line.altered)
        found = [f"{count} of the prompts: {_ALTERATIONS[how]}." for how, count in counts.items()]
        if self.left_out:
            found.append(f"Left out: {counted(self.left_out, 'turn')} with no prompt to the model.")
        if reasons := self.baseline.manifest["incomplete"]:
            found.append(f"The recording is incomplete ({', '.join(reasons)}).")
        return found


def script_of(baseline: Session, commands: Collection[str] = ()) -> Script:
    if replay := baseline.manifest["replay"]:
        raise LintaiError(f"{baseline.id} is a replay. Name its baseline, {replay['baseline']}.")
    turns = [turn for turn in baseline.turns() if turn.prompt.agent is None]
    lines = [Line(turn, _altered(turn)) for turn in turns if _is_sent(turn, commands)]
    if not lines:
        raise LintaiError(f"{baseline.id} has no prompt to replay. See `lintai sessions list`.")
    start = next(iter(baseline.steps(CheckoutStep)), None)
    return Script(baseline, lines, len(turns) - len(lines), start)


def _spellings(root: Path) -> list[str]:
    """Returns the ways in which people write the folder's path, such as with `~`."""
    names, home = [str(root)] if root.name else [], Path.home()
    if home.resolve() in root.parents:
        below = root.relative_to(home.resolve())
        names += [f"{start}/{below}" for start in ("~", "$HOME", "${HOME}", home)]
    return names


def _is_sent(turn: RecordedTurn, commands: Collection[str]) -> bool:
    """False if nobody typed the prompt, or if the client handles it itself, as with /login."""
    text = turn.prompt.text
    if not text.startswith("/"):
        return bool(text)
    return text.split()[0] in commands or any(isinstance(step, _REPLIES) for step in turn.steps)


def _altered(turn: RecordedTurn) -> tuple[str, ...]:
    prompt = turn.prompt
    interjected = any(isinstance(step, InterjectionStep) for step in turn.steps)
    found = (prompt.cut, prompt.redacted, prompt.attachments, interjected)
    return tuple(how for how, applies in zip(_ALTERATIONS, found, strict=True) if applies)
