"""Builds the compact, redacted record of a turn."""

from functools import partial
from pathlib import PurePath

from msgspec.structs import replace

from lintai.base.text import one_row
from lintai.capture.record.answer import result_of
from lintai.capture.record.checkout import Checkout
from lintai.capture.record.exposed_secrets import redact_with_repeats
from lintai.capture.record.facts import Facts
from lintai.capture.record.paths import Paths
from lintai.capture.record.request import is_from_others, request_of
from lintai.capture.record.sizing import stored_size, write_to_fit
from lintai.capture.record.stamps import branch_name
from lintai.capture.redaction.exclusions import Exclusions
from lintai.capture.redaction.redactor import Redactor
from lintai.capture.turns.narration import SUBSTANTIAL_CHARS
from lintai.capture.turns.own_commands import REPEATING, command_in
from lintai.capture.turns.own_use import corrects
from lintai.capture.turns.turn import Turn
from lintai_events.bodies import Stamp, TurnCaptured
from lintai_events.event import digest
from lintai_projections.language.patterns import lazy_pattern

# In real use about one answer in 500 is longer.
RESULT_BYTES = 16_000
PATHS_BYTES = 1600
MAX_PATHS = 32
SUBAGENT_BYTES = 100
WITHHELD = "[withheld: the turn touched an excluded path]"

# Claude Code writes a plan to a file of its own, which is no part of the project.
_PLAN_FILE = lazy_pattern(r"/\.claude[\w-]*/plans/[^/]+\Z")
_SLASH_COMMAND = lazy_pattern(r"/[\w:-]+(?:\s|$)")


def make_record(
    turn: Turn, redact: Redactor, checkout: Checkout | PurePath, subagent: str = ""
) -> TurnCaptured | None:
    """Returns the turn's record, or None if it has nothing worth keeping.

    The record's stamp has only the branch so far.
    """
    if _only_repeats_memory(turn):
        return None
    disk = checkout if isinstance(checkout, Checkout) else Checkout(checkout)
    return redact_with_repeats(turn, redact, lambda own: _record(turn, own, disk, subagent))


def _only_repeats_memory(turn: Turn) -> bool:
    """Whether the turn only recalled or corrected memories.

    If it were stored, it would be injected as the latest work, with any wrong memory that it
    quotes.
    """
    if turn.effects.edits:
        return False
    if command_in(turn.prompt.text) in REPEATING:
        return True
    calls = turn.calls.values()
    return any(map(corrects, calls)) and all(call.kind == "other" for call in calls)


def _record(turn: Turn, redact: Redactor, checkout: Checkout, subagent: str) -> TurnCaptured | None:
    is_withheld = bool(redact.excluded) and touches(redact.excluded, turn, checkout)
    request, request_parts = request_of(turn, redact, is_withheld)
    record = TurnCaptured(
        at=turn.began,
        request=request,
        request_parts=request_parts,
        result=WITHHELD,  # The answer and the facts may quote the excluded file.
        finished=turn.finished,
        extent=turn.extent,
        stamp=Stamp(branch=branch_name(turn.prompt.branch, redact)),
        subagent=subagent and one_row(redact.name(subagent), SUBAGENT_BYTES),
        follows=digest(turn.prompt.follows, size=6) if turn.prompt.follows and request else "",
    )
    if not is_withheld:
        record = _with_result_and_facts(record, turn, redact, checkout)
    return record if _is_worth_keeping("" if is_from_others(turn) else request, record) else None


def _with_result_and_facts(
    record: TurnCaptured, turn: Turn, redact: Redactor, checkout: Checkout
) -> TurnCaptured:
    paths = Paths(turn, checkout)
    facts = Facts(turn.effects, paths, checkout, redact)
    result, answer_at = write_to_fit(partial(result_of, turn, redact), RESULT_BYTES, redact)
    return replace(
        record,
        result=result,
        answer_at=answer_at,
        paths=_files(turn, paths, f"{record.request} {result}", redact),
        failures=facts.failures(),
        commits=facts.commits(),
        pull_requests=facts.pull_requests(),
        tickets=facts.tickets(record.request, result),
        commands=facts.commands(),
    )


def _is_worth_keeping(request: str, record: TurnCaptured) -> bool:
    if record.paths or record.commits or record.pull_requests:
        return True
    if not request:
        return len(record.result) >= SUBSTANTIAL_CHARS
    # A command that the client handles itself, such as /model, gets no answer.
    return bool(record.result or record.failures) or not _SLASH_COMMAND.match(request)


def touches(excluded: Exclusions, turn: Turn, checkout: Checkout) -> bool:
    """Whether the turn used or named an excluded path.

    A path in the prompt counts, because the client attaches the files that are named there.
    """
    paths = Paths(turn, checkout)
    for call in turn.calls.values():
        if call.kind == "command" and excluded.covers_command(call.target):
            return True
        is_path = call.kind in ("read", "edit", "search")
        if is_path and any(map(excluded.covers, paths.spellings(call.target))):
            return True
    tasks = (call.target for call in turn.calls.values() if call.kind == "delegate")
    return any(any(excluded.spans(t)) for t in (*turn.messages(), *tasks))


def _files(turn: Turn, paths: Paths, said: str, redact: Redactor) -> tuple[str, ...]:
    """Returns the files that the turn edited, and the files that it both read and mentioned."""
    read = (
        path for path in turn.effects.read if path.replace("\\", "/").rpartition("/")[2] in said
    )
    touched = [path for path in (*turn.effects.edited_paths(), *read) if path][: 4 * MAX_PATHS]
    touched.sort(key=lambda path: paths.inside(path) is None)
    names = [
        name for name in dict.fromkeys(map(paths.name, touched)) if not _PLAN_FILE.search(name)
    ]
    kept, room = [], PATHS_BYTES
    for path in map(redact.name, names[:MAX_PATHS]):
        if (size := stored_size(path) + 1) <= room:
            kept.append(path)
            room -= size
    return tuple(kept)
