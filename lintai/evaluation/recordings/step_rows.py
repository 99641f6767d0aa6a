"""Formats a recording as rows for a person to read."""

from collections.abc import Iterator

from lintai.base.text import one_row
from lintai.base.times import to_local
from lintai.evaluation.recordings.recorded_sessions import Session
from lintai_events.recorded import Step
from lintai_projections.files.manifest import Json, line

ROW_BYTES = 160
# Each type's label, and the fields that follow it.
_SHOWN = {
    "prompt": ("prompt", "text"),
    "interjection": ("typed", "text"),
    "message": ("says", "text"),
    "answer": ("answer", "text"),
    "tool_call": ("calls", "tool", "target"),
    "tool_result": ("result", "state", "text"),
    "injection": ("injected", "memory", "text"),
    "compaction": ("compacted",),
    "interruption": ("stopped", "error"),
    "gap": ("missing", "reason"),
    "replay_turn": ("client", "outcome", "error"),
    "validation": ("validated", "command", "exit_code", "output"),
    "replay_end": ("replay", "outcome", "error"),
}


def state(manifest: Json) -> str:
    return (
        "complete" if manifest["complete"] else f"incomplete: {', '.join(manifest['incomplete'])}"
    )


def origin(manifest: Json) -> str:
    if not (replay := manifest["replay"]):
        return ""
    return f"replay of {replay['baseline']}, memory {'on' if replay['memory'] else 'off'}"


def steps(session: Session, full: bool) -> Iterator[tuple[Step, str, str]]:
    """Yields the steps that are worth showing, each with its label and its text."""
    for _, step in session.in_time():
        fields = line(step)
        if fields["type"] in _SHOWN:
            label, *names = _SHOWN[fields["type"]]
            names += ["input"] if "input" in fields and (full or not fields["target"]) else []
            yield step, label, "  ".join(str(fields[n]) for n in names if fields[n] is not None)


def rows(session: Session, full: bool) -> Iterator[str]:
    for step, label, text in steps(session, full):
        time = to_local(step.at).strftime("%H:%M:%S")
        head = f"{time} {'  > ' if step.agent else ''}{label:<9} "
        text = text.replace("\n", "\n" + " " * len(head)) if full else one_row(text, ROW_BYTES)
        yield (head + text).rstrip()
