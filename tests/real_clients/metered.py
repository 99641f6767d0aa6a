"""The mock of Claude Code's model, with new token counts in each answer, kept as `served`."""

import itertools

from tests.real_clients import claude
from tests.real_clients.claude import ENDPOINT, environment

__all__ = ["ENDPOINT", "environment", "events", "turns"]
_NAMES = {
    "input": "input_tokens",
    "cache_write": "cache_creation_input_tokens",
    "cache_read": "cache_read_input_tokens",
    "output": "output_tokens",
}
_answers = itertools.count(1)


def turns(request):
    """What a hook injects comes as a system message, and a script may be triggered by it."""
    return [(role.replace("system", "user"), text) for role, text in claude.turns(request)]


def events(step, request):
    n = next(_answers)
    request["served"] = dict(zip(_NAMES, (100 + n, 700 + 3 * n, 9000 + 7 * n, 20 + n), strict=True))
    usage = {_NAMES[kind]: count for kind, count in request["served"].items()}
    opening, *middle, ending, stop = claude.events(step, request)
    opening["message"]["usage"] = usage | {"output_tokens": 1}  # As the API does.
    return [opening, *middle, ending | {"usage": usage}, stop]


def served(requests):
    counts = {kind: sum(request["served"][kind] for request in requests) for kind in _NAMES}
    return counts | {"total": sum(counts.values())}
