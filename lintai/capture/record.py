"""From an assembled turn to its compact, redacted record."""

import re
from functools import partial
from pathlib import PurePath

from lintai.capture.disclosure import without_repeats
from lintai.capture.exclusions import Exclusions
from lintai.capture.fitting import fitted, stored_size
from lintai.capture.prose import SUBSTANTIAL_CHARS, result_of
from lintai.capture.redact import Redactor
from lintai.capture.request import REQUEST_BYTES, request_of
from lintai.capture.stamps import branch_name
from lintai.capture.text import one_row
from lintai.capture.turns import Turn
from lintai.capture.work import MAX_FAILURES
from lintai_events.bodies import Failure, Stamp, TurnCaptured
from lintai_events.event import digest

# The whole stored body.
BODY_BYTES = 8000
# Its field names and numbers, the branch, the revision and the kind of subagent.
FRAME_BYTES = 870
# A longer request makes the body longer, and takes no more room from the result.
COUNTED_REQUEST_BYTES = 2000
PATHS_BYTES = 600
MAX_PATHS = 16
# The stamp repeats each path, with a hash.
STAMPED_PATHS_BYTES = 2 * PATHS_BYTES + 16 * MAX_PATHS
COMMAND_BYTES = 100
ERROR_BYTES = 160
WITHHELD = "[withheld: the turn touched an excluded path]"

_CHANGE_OF_FOLDER = re.compile(r"""\Acd (?:"[^"\n]*"|[^\s"]+) && """)
_SLASH_COMMAND = re.compile(r"/[\w:-]+(?:\s|$)")


def make_record(
    turn: Turn, redact: Redactor, checkout: PurePath, subagent: str = ""
) -> TurnCaptured | None:
    """None for a turn that holds nothing worth keeping. The stamp has only the branch so far."""
    return without_repeats(turn, redact, lambda own: _record(turn, own, checkout, subagent))


def _record(turn: Turn, redact: Redactor, checkout: PurePath, subagent: str) -> TurnCaptured | None:
    request, request_parts = request_of(turn, redact)
    edited = [
        relative(path, checkout, turn.prompt.cwd) for path in turn.work.edited_paths() if path
    ]
    read = [relative(path, checkout, turn.prompt.cwd) for path in turn.work.read if path]
    paths: tuple[str, ...] = ()
    failures: tuple[Failure, ...] = ()
    if redact.excluded and touches(redact.excluded, turn, checkout):
        result, answer_at = WITHHELD, 0  # The answer may quote the file.
    else:
        failures = _failures(turn, redact)
        asked = min(stored_size(request), COUNTED_REQUEST_BYTES)
        used = FRAME_BYTES + asked + stored_size((failures,)) + 1
        room = BODY_BYTES - used - (STAMPED_PATHS_BYTES if edited or read else 0)
        result, answer_at = fitted(partial(result_of, turn, redact), room, redact)
        # A file that was only read counts if the turn talks about it.
        said = f"{request} {result}"
        named = [path for path in read if path.rpartition("/")[2] in said]
        paths = _bounded_paths(list(dict.fromkeys(edited + named)), redact)
    if not _is_worth_keeping(request, result, paths):
        return None
    return TurnCaptured(
        at=turn.began,
        request=request,
        request_parts=request_parts,
        result=result,
        answer_at=answer_at,
        finished=turn.finished,
        extent=turn.extent,
        paths=paths,
        failures=failures,
        stamp=Stamp(branch=branch_name(turn.prompt.branch, redact)),
        subagent=subagent and one_row(redact.name(subagent), COMMAND_BYTES),
        follows=digest(turn.prompt.follows, size=6) if turn.prompt.follows and request else "",
    )


def _is_worth_keeping(request: str, result: str, paths: tuple[str, ...]) -> bool:
    if not request:
        return bool(paths) or len(result) >= SUBSTANTIAL_CHARS
    # A command that the client handles itself, such as /model, gets no answer.
    return bool(result or paths) or not _SLASH_COMMAND.match(request)


def _failures(turn: Turn, redact: Redactor) -> tuple[Failure, ...]:
    return tuple(
        Failure(
            command=one_row(_first_row(redact(command, REQUEST_BYTES)), COMMAND_BYTES),
            error=one_row(redact(error), ERROR_BYTES),
            resolved=command in turn.work.passed_later,
        )
        for command, error in list(turn.work.failed.items())[-MAX_FAILURES:]
    )


def _first_row(command: str) -> str:
    return _CHANGE_OF_FOLDER.sub("", command.replace("\\\n", " ").partition("\n")[0])


def touches(excluded: Exclusions, turn: Turn, checkout: PurePath) -> bool:
    """A path in the prompt counts, because the client attaches the files that are named there."""
    for call in turn.calls.values():
        if call.kind == "command" and excluded.covers_command(call.target):
            return True
        is_path = call.kind in ("read", "edit", "search")
        if is_path and excluded.covers(relative(call.target, checkout, turn.prompt.cwd)):
            return True
    tasks = (call.target for call in turn.calls.values() if call.kind == "delegate")
    return any(any(excluded.spans(t)) for t in (turn.prompt.text, *turn.interjections, *tasks))


def relative(path: str, checkout: PurePath, cwd: str) -> str:
    """Relative to the checkout or, in a transcript from elsewhere, to where that was made."""
    path = path.replace("\\", "/")
    for base in (checkout.as_posix(), cwd.replace("\\", "/")):
        if base and path.startswith(f"{base}/"):
            return path[len(base) + 1 :]
    return path


def _bounded_paths(paths: list[str], redact: Redactor) -> tuple[str, ...]:
    kept, room = [], PATHS_BYTES
    for path in map(redact.name, paths[:MAX_PATHS]):
        if (size := stored_size(path) + 1) <= room:
            kept.append(path)
            room -= size
    return tuple(kept)
