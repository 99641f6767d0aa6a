"""Counts a run's tokens, from the client's output in a replay and otherwise from its transcript."""

from collections.abc import Iterable

from lintai.evaluation.report.figures import Json, total
from lintai.evaluation.report.recording_fields import TOKEN_KINDS
from lintai.evaluation.report.recording_reader import Archive

RESPONSES = ("message", "tool_call", "answer")
Counts = list[Json | None]  # None stands for a model call whose tokens were not reported.


def parent_tokens(archive: Archive) -> Json:
    return summed(count for turn in archive.turns for count in of_turn(turn))


def all_tokens(archive: Archive) -> Json:
    """Returns the tokens of all models, including subagents.

    A transcript can omit the tokens of a compaction or a subagent, so a replay uses only the
    client's output.
    """
    if archive.manifest["replay"]:
        return summed(turn["all_tokens"] for turn in archive.of("replay_turn"))
    agents = {event["agent"] for event in archive.events if event["turn"]} - {None}
    counts = [count for turn in archive.turns for count in of_turn(turn)]
    for agent in agents:
        counts += _from_transcript([e for e in archive.events if e["agent"] == agent])
    done = {result["call"] for result in archive.of("tool_result") if result["state"] == "done"}
    delegated = sum(c["kind"] == "delegate" and c["call"] in done for c in archive.of("tool_call"))
    tasks = sum(prompt["agent"] is not None for prompt in archive.of("prompt"))
    return summed([None] if archive.of("compaction") or delegated > tasks else counts)


def of_turn(turn: list[Json]) -> Counts:
    reported = [event["parent_tokens"] for event in turn if event["type"] == "replay_turn"]
    return reported if reported and all(reported) else _from_transcript(turn)


def summed(counts: Iterable[Json | None]) -> Json:
    given = list(counts) or [None]
    kinds = {kind: total(count[kind] if count else None for count in given) for kind in TOKEN_KINDS}
    return kinds | {"total": total(kinds.values())}


def _from_transcript(events: list[Json]) -> Counts:
    used: Counts = [event["tokens"] for event in events if event["type"] == "usage"]
    return used or [None for event in events if event["type"] in RESPONSES]
