"""Measures a run's tokens, time and tool calls, and what memory did in it."""

from collections import Counter

from lintai.evaluation.report import exploration, tokens
from lintai.evaluation.report.figures import Figure, Json, median, spread, total
from lintai.evaluation.report.recording_reader import Archive

# A compaction is not listed: one that follows the answer would add the user's idle time.
_WORK = (*tokens.RESPONSES, "tool_result", "interruption")


def efficiency(archive: Archive) -> Json:
    processes, turns = archive.of("replay_turn"), by_turn(archive)
    start = next(iter(archive.of("replay_start")), {})
    latency = spread(hook["ms"] for hook in archive.of("hook")) or {}

    def reported(name: str) -> list[Figure]:
        return [process[name] for process in processes] or [None]

    return {
        "parent_tokens": tokens.parent_tokens(archive),
        "all_tokens": tokens.all_tokens(archive),
        "cost_usd": total(reported("cost_usd")),
        "duration_ms": total([turn["duration_ms"] for turn in turns] or [None]),
        "process_ms": total(reported("ms")),
        "first_response_ms": median(
            turn["first_response_ms"] for turn in turns if turn["first_response_ms"] is not None
        ),
        "first_token_ms": median(reported("first_response_ms")),
        "hook_ms": _hook_total(archive, "ms"),
        "hook_median_ms": latency.get("median"),
        "hook_max_ms": latency.get("max"),
        "mcp_startup_ms": start.get("mcp_startup_ms"),
        "context_bytes": _hook_total(archive, "context_bytes"),
        "denied_calls": total(reported("denied")),
        **_tools(archive),
        "turns": turns,
    }


def memory(archive: Archive) -> Json:
    fields = ("at_ms", "hook", "memory", "reason", "score")
    return {
        "injected": _hook_total(archive, "injected"),
        "held": _hook_total(archive, "held"),
        "events": [{name: event[name] for name in fields} for event in archive.of("injection")],
    }


def by_turn(archive: Archive) -> list[Json]:
    """Returns each turn's figures. The user's time between two turns is never counted."""
    rows = []
    for turn in archive.turns:
        began, counts = turn[0]["at_ms"], tokens.of_turn(turn)
        ends = [event["at_ms"] - began for event in turn if event["type"] in _WORK]
        responses = [event["at_ms"] - began for event in turn if event["type"] in tokens.RESPONSES]
        if not (ends or counts):
            continue  # The client handled it without the model, as it does /exit.
        has_transcript = not _lacks_transcript(turn)
        rows.append(
            {
                "parent_tokens": tokens.summed(counts)["total"],
                "duration_ms": max(ends, default=None) if has_transcript else None,
                "first_response_ms": min(responses, default=None) if has_transcript else None,
            }
        )
    return rows


def _tools(archive: Archive) -> Json:
    calls, repeated = archive.of("tool_call"), exploration.repeats(archive)
    results = {result["call"]: result for result in archive.of("tool_result")}
    own = [results.get(call["call"], {}) for call in calls if call["own"]]
    figures = {
        "mcp_calls": len(own),
        "mcp_call_ms": total(result.get("ms") for result in own),
        "mcp_result_bytes": total(result.get("bytes") for result in own),
        "tool_calls": len(calls),
        "failed_tool_calls": sum(result["state"] != "done" for result in results.values()),
        "tool_result_bytes": total(result["bytes"] for result in results.values()),
        "exploration_calls": sum(map(exploration.explores, calls)),
        "repeated_exploration": sum(each["times"] for each in repeated),
        "tools": dict(Counter(call["tool"] for call in calls).most_common()),
        "repeats": repeated,
    }
    has_transcript = archive.turns and not any(map(_lacks_transcript, archive.turns))
    return figures if has_transcript else dict.fromkeys(figures)


def _lacks_transcript(turn: list[Json]) -> bool:
    """Whether only the prompt and the answer were recorded, with no steps between them."""
    types = {event["type"] for event in turn}
    return "answer" in types and not types & {"usage", "tool_call"}


def _hook_total(archive: Archive, name: str) -> Figure:
    """Sums a field over all hooks. With no hooks, that is 0 for memory-off and else unknown."""
    replay, hooks = archive.manifest["replay"], archive.of("hook")
    return (
        total(hook[name] for hook in hooks) if hooks or (replay and not replay["memory"]) else None
    )
