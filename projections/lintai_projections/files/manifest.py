"""A recording's manifest and lines, as docs/reference/formats.md describes them."""

from collections import Counter
from datetime import UTC, datetime, timedelta
from sqlite3 import Connection
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict

from lintai_events.log import Log
from lintai_events.recorded import HookStep, Step, StepRecorded
from lintai_projections.folds import recordings
from lintai_projections.folds.recordings import Recording

Json = dict[str, Any]
HEADER = {"format": "lintai-recording", "version": 1}
_EPOCH = datetime.fromtimestamp(0, UTC)


def line(step: Step) -> Json:
    """Returns a step as a line of events.jsonl. Every field is present, and null if unknown."""
    fields = asdict(step)
    first = {"type": recordings.type_of(step), "at_ms": fields.pop("at")}
    return first | {name: asdict(v) if isinstance(v, Struct) else v for name, v in fields.items()}


def manifest(db: Connection, log: Log, recording: Recording) -> Json | None:
    """Returns the manifest, or None once every step is erased.

    It reads only a few events, because every hook may call it.
    """
    groups = db.execute(
        """SELECT type, in_subagent, note, count(*), min(at), max(at), min(position)
           FROM recorded_steps WHERE recording = ? GROUP BY 1, 2, 3 ORDER BY 7""",
        (recording.number,),
    ).fetchall()
    erased = sum(group[3] for group in groups if group[0] is None)
    if not (groups := [group for group in groups if group[0]]):
        return None
    own: Counter[str] = Counter()
    models: list[str] = []
    firsts: dict[str, int] = {}
    for type, in_subagent, note, count, _, _, position in groups:
        if not in_subagent:
            own.update({type: count, f"{type}:{note}": count})
            firsts.setdefault(type, position)
            models += [note] if type == "usage" and note else []

    def first(type: str) -> Json:
        found = log.read(firsts[type] - 1, 1) if type in firsts else []
        return next((line(e.body.step) for e in found if isinstance(e.body, StepRecorded)), {})

    checkout, start, end = first("checkout"), first("replay_start"), first("replay_end")
    gaps = {
        "no-start": not (start or own["hook:start"] or own["hook:resume"]),
        "no-end": not (end if start else _has_ended(db, recording)),
        "unfinished-turn": _is_last_turn_open(db, recording),
        "recording-off": own["gap:recording-off"],
        "too-many-steps": any(group[2] == "too-many-steps" for group in groups),
        "erased": own["gap:forgetting"]
        or (erased and erased > _lost_injections(db, log, recording)),
        "replay-stopped": end and end["outcome"] != "finished",
    }
    replay = {name: start.get(name) for name in ("baseline", "memory", "batch", "run")}
    return HEADER | {
        "session_id": recording.session,
        "provider": recording.provider,
        "client_version": first("prompt").get("client_version"),
        "models": models,
        "branch": checkout.get("branch"),
        "revision": checkout.get("revision"),
        "started": _time(min(group[4] for group in groups)),
        "updated": _time(max(group[5] for group in groups)),
        "complete": not any(gaps.values()),
        "incomplete": [reason for reason in gaps if gaps[reason]],
        "turns": own["prompt"],
        "events": sum(group[3] for group in groups),
        "erased_events": erased,
        "replay": replay | {"outcome": end.get("outcome")} if start else None,
    }


def _lost_injections(db: Connection, log: Log, recording: Recording) -> int:
    """Returns how many of the erased steps were injections.

    Forgetting a memory erases its injections, which leaves the conversation complete. The type of
    an erased step is unknown, but each hook's step records how many injections followed it.
    """
    steps = recordings.events(db, log, recording, "hook")
    injected = sum(step.injected for _, step in steps if isinstance(step, HookStep))
    query = "SELECT count(*) FROM recorded_steps WHERE recording = ? AND type = 'injection'"
    return injected - int(db.execute(query, (recording.number,)).fetchone()[0])


def _has_ended(db: Connection, recording: Recording) -> bool:
    last = db.execute(
        """SELECT note FROM recorded_steps WHERE recording = ? AND type = 'hook'
           AND NOT in_subagent AND note != 'other' ORDER BY position DESC LIMIT 1""",
        (recording.number,),
    ).fetchone()
    return bool(last == ("end",))


def _is_last_turn_open(db: Connection, recording: Recording) -> bool:
    """Returns whether the last prompt is unanswered. A command such as /exit needs no answer."""
    last = db.execute(
        """SELECT type, note FROM recorded_steps WHERE recording = ? AND NOT in_subagent
           AND type IN ('prompt', 'message', 'tool_call', 'answer', 'interruption')
           ORDER BY at DESC, position DESC LIMIT 1""",
        (recording.number,),
    ).fetchone()
    return last not in (None, ("answer", None), ("prompt", "command"))


def _time(ms: int) -> str:
    moment = _EPOCH + timedelta(milliseconds=ms)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
