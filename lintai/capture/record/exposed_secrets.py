"""Collects the secrets that a turn exposes, so that they are hidden wherever it repeats them."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import TypeVar

from lintai.base.text import head_and_tail, printable
from lintai.capture.entries import ToolCall, ToolResult
from lintai.capture.record.forgotten_text import ForgottenText
from lintai.capture.redaction import asked_secrets
from lintai.capture.redaction.multiline import private_parts
from lintai.capture.redaction.redactor import Redactor
from lintai.capture.redaction.repeats import Repeats
from lintai.capture.redaction.secret_files import is_secret_file
from lintai.capture.redaction.values import is_opaque
from lintai.capture.turns.turn import Turn
from lintai_projections.language.patterns import lazy_pattern

T = TypeVar("T")

# How much is scanned of each user message, of each call or output, and of all calls together.
TYPED_BYTES = 32_000
CALL_BYTES = 8000
ALL_CALLS_BYTES = 32_000

_PATH = r"(?<![\w~./\\-])[\w~-]*+[./\\][\w~./\\-]*+"
_NAMED = lazy_pattern(_PATH)
_FOUND_IN = lazy_pattern(rf"(?m)^{_PATH}(?=:)")  # grep begins each row with the file's path.
_SETTING = lazy_pattern(r"""[=:][ "']*+([^\s"']{1,200}+)""")


def shows_secret_file(call: ToolCall, output: str = "") -> bool:
    if call.kind in ("read", "edit"):
        return is_secret_file(call.target)
    if call.kind not in ("command", "search"):
        return False
    named = _NAMED.findall(head_and_tail(call.target, CALL_BYTES))
    found_in = _FOUND_IN.findall(head_and_tail(output, CALL_BYTES)) if output else []
    return any(map(is_secret_file, {*named, *found_in}))


def redact_with_repeats(turn: Turn, redact: Redactor, write: Callable[[Redactor], T]) -> T:
    """Calls `write` with a redactor that hides every occurrence of the turn's secrets."""
    repeats = exposed_secrets(turn, redact)
    for value in turn.earlier_secrets:
        repeats.inherit(value)
    if turn.forgets:
        repeats.forgotten = ForgottenText(turn).spans
    known, own = len(repeats), redact.following(repeats)
    written = write(own)
    # A later text revealed a new secret, which an earlier text may contain too.
    if len(repeats) > known:
        own = redact.following(repeats)
        written = write(own)
    redact.count += own.count
    return written


def exposed_secrets(turn: Turn, redact: Redactor) -> Repeats:
    """Returns the secrets in the turn's request, its commands and the secret files it showed."""
    repeats = Repeats()
    for value in _asked_secrets(turn):
        repeats.learn(value, is_typed=True)
    for typed in (printable(part.text) for part in turn.request()):
        for value in redact.secrets_in(head_and_tail(typed, TYPED_BYTES)):
            repeats.learn(value, is_typed=True)
        for part in private_parts(typed):
            repeats.learn_private(head_and_tail(part, TYPED_BYTES))
    if not turn.calls:
        return repeats
    commands = (call.target for call in turn.calls.values() if call.kind == "command")
    shown = "\n".join(_secret_files(turn))
    for text in ("\n".join(head_and_tail(c, CALL_BYTES) for c in commands), shown):
        for value in redact.secrets_in(head_and_tail(text, ALL_CALLS_BYTES)):
            repeats.learn(value)
    for value in filter(is_opaque, _SETTING.findall(shown[:ALL_CALLS_BYTES])):
        repeats.learn(value)
    return repeats


def _asked_secrets(turn: Turn) -> Iterator[str]:
    yield from asked_secrets.in_next_prompt(turn.question_before, turn.prompt.text[:CALL_BYTES])
    for asked, answer in pairwise(turn.additions):
        if (asked.origin, answer.origin) == ("question", "typed"):
            yield from asked_secrets.in_answer(asked.text[:CALL_BYTES], answer.text[:CALL_BYTES])


def _secret_files(turn: Turn) -> list[str]:
    results = (entry for _, entry in turn.entries if type(entry) is ToolResult and entry.output)
    return [
        head_and_tail(result.output, CALL_BYTES)
        for result in results
        if result.id in turn.calls and shows_secret_file(turn.calls[result.id])
    ]
