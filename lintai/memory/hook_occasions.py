"""Finds why a hook ran, and for which prompt. Its event holds none of the prompt's text."""

from collections.abc import Iterator, Sequence
from itertools import chain
from sqlite3 import Connection

from lintai.capture.redaction.pattern import MASK
from lintai.recall.injection.hook_events import HINT_CHARS, prompt_hint
from lintai_events.bodies import HookRan
from lintai_events.event import Event
from lintai_projections.folds import documents, segments
from lintai_projections.folds.documents import Document
from lintai_projections.language.sentences import shorten

# A client stamps a prompt a little before or after it runs the hook.
SKEW_MS = 5000
# A queued prompt joins the running turn, or begins one of the next few.
TURNS_AHEAD = 4
PROMPT_CHARS = 160
_OCCASIONS = {
    "prompt": "",
    "listing": "On a command that lists what was told",
    "start": "At the start of a conversation",
    "resume": "On resuming a conversation",
    "compacted": "After a compaction",
    "subagent-start": "At the start of a subagent",
    "file-read": "On reading a file",
    "command-failed": "After a failed command",
}
# The events of earlier releases have no phase, so it is inferred from their reasons.
_PHASES = {"compacted": "compacted", "same-error": "command-failed", "same-file": "file-read"}


def occasion(ran: HookRan) -> str:
    """Returns why the hook ran, or "" if it ran for the user's prompt."""
    phase = ran.phase or _inferred_phase(ran)
    named = _OCCASIONS.get(phase, f"At the hook {ran.hook}")
    if ran.agent and phase != "subagent-start":
        return f"{named or 'For a prompt'}, in a subagent"
    return named


def turns_of(db: Connection, scope: int, session: str) -> list[Document]:
    segment = segments.of_session(db, scope, session)
    return list(documents.of_segment(db, segment)) if segment else []


def turn_of(event: Event, ran: HookRan, turns: Sequence[Document]) -> Document | None:
    """Finds the turn that has the hook's prompt, or else the turn in which the hook ran."""
    began = event.time - ran.ms
    own = (turn for turn in turns if turn.is_turn and not turn.subagent)
    later = sorted((turn for turn in own if began <= turn.ingested), key=lambda turn: turn.at)
    if occasion(ran):
        return next((turn for turn in reversed(later) if turn.at <= began), None)
    running = [turn for turn in later if turn.at < began - SKEW_MS][-1:]
    near = [turn for turn in later if began - SKEW_MS <= turn.at <= event.time + SKEW_MS]
    near.sort(key=lambda turn: abs(turn.at - began))
    if not ran.prompt_hint:
        return next(iter(near or running), None)
    # The order of capture finds the turn even if the transcript's clock is not the hook's.
    hinted = (turn for turn in (*near, *later[:TURNS_AHEAD], *running) if _hinted_part(ran, turn))
    return next(chain(hinted, filter(_may_differ_from_its_prompt, near)), None)


def prompt_of(ran: HookRan, turn: Document) -> str:
    """Returns the start of the hook's prompt, which may have been sent while the turn ran."""
    text = _hinted_part(ran, turn) or next(_request_parts(turn), "")
    return shorten(" ".join(text.split()), PROMPT_CHARS)


def _hinted_part(ran: HookRan, turn: Document) -> str:
    return next((text for text in _request_parts(turn) if prompt_hint(text) == ran.prompt_hint), "")


def _request_parts(turn: Document) -> Iterator[str]:
    return (turn.content[part.start : part.end] for part in turn.parts[: len(turn.origins) or 1])


def _may_differ_from_its_prompt(turn: Document) -> bool:
    """Whether capture has redacted or rearranged the request, so that no hint can match it."""
    request = turn.said_by("user")
    is_typed = {"typed", "question", "chosen"}.issuperset(turn.origins)
    return not is_typed or request.startswith(("/", "[")) or MASK in request[: 8 * HINT_CHARS]


def _inferred_phase(ran: HookRan) -> str:
    weighed = (*ran.shown, *ran.held)
    if phase := next((_PHASES[each.reason] for each in weighed if each.reason in _PHASES), ""):
        return phase
    if ran.agent:
        return "subagent-start"
    was_asked = any(e.confidence is not None or e.reason in ("asked", "commands") for e in weighed)
    if was_asked or "prompt" in ran.hook:
        return "prompt"
    return "compacted" if ran.reset else "start"
