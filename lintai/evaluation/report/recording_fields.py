"""The fields of a recording that a report uses, and the type of each.

A shape is a type, a list of one shape, or a dictionary of shapes. A name that ends in `?` may be
null. Other fields and types of event are ignored, as the format requires.
"""

from lintai.evaluation.report.figures import Json

TOKEN_KINDS = ("input", "cache_write", "cache_read", "output")
_LARGEST = 2**53  # Every JSON parser represents integers below this exactly.
_TOKENS = {f"{kind}?": int for kind in TOKEN_KINDS}

MANIFEST: Json = {
    "session_id": str,
    "provider": str,
    "client_version?": str,
    "models": [str],
    "branch?": str,
    "revision?": str,
    "started": str,
    "complete": bool,
    "incomplete": [str],
    "events": int,
    "erased_events": int,
    "events_bytes": int,
    "replay?": {"baseline": str, "memory": bool, "batch": str, "run": int, "outcome?": str},
}
EVENT: Json = {"type": str, "at_ms": int, "turn?": str, "agent?": str}
EVENTS: dict[str, Json] = {
    "prompt": {"text?": str},
    "answer": {"text?": str},
    "tool_call": {
        "call": str,
        "tool": str,
        "kind": str,
        "fingerprint": str,
        "own": bool,
        "target?": str,
    },
    "tool_result": {"call": str, "state": str, "bytes?": int, "ms?": int},
    "usage": {"tokens?": _TOKENS},
    "interruption": {"error?": str},
    "hook": {"moment": str, "ms?": int, "context_bytes?": int, "injected?": int, "held?": int},
    "injection": {"hook": str, "memory": str, "reason": str, "score?": float},
    "replay_start": {"native_memory": bool, "client_arguments?": str, "mcp_startup_ms?": int},
    "replay_turn": {
        "ms?": int,
        "altered": [str],
        "error?": str,
        "first_response_ms?": int,
        "parent_tokens?": _TOKENS,
        "all_tokens?": _TOKENS,
        "cost_usd?": float,
        "denied?": int,
    },
    "validation": {"command": str, "passed": bool, "exit_code?": object, "ms?": int},
    "replay_end": {"error?": str},
}


def invalid_field(value: object, shape: Json) -> str | None:
    """Returns the name of the first field that is missing or has the wrong type."""
    for key, inner in shape.items():
        name = key.rstrip("?")
        if not isinstance(value, dict) or name not in value:
            return name
        if not ((value[name] is None and name != key) or _fits(value[name], inner)):
            return name
    return None


def _fits(value: object, shape: object) -> bool:
    if isinstance(shape, dict):
        return invalid_field(value, shape) is None
    if isinstance(shape, list):
        return isinstance(value, list) and all(_fits(item, shape[0]) for item in value)
    if shape in (int, float):
        is_number = isinstance(value, int | float) and not isinstance(value, bool)
        return is_number and 0 <= value < _LARGEST  # type: ignore[operator]
    return isinstance(shape, type) and isinstance(value, shape)
