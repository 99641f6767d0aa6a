"""Finds repeated exploration: a read or search that is made again with no relevant edit between."""

import re
from collections import Counter

from lintai.evaluation.report.figures import Json
from lintai.evaluation.report.recording_reader import Archive

# Some clients read and search only through the shell.
_READ_ONLY_COMMAND = re.compile(
    r"(?:cat|head|tail|nl|sed -n|ls|tree|find|fd|rg|[ef]?grep|git (?:grep|ls-files))(?:\s[^>]*)?",
)


def explores(call: Json) -> bool:
    if call["kind"] == "command":
        return bool(_READ_ONLY_COMMAND.fullmatch((call["target"] or "").replace("2>", "")))
    return call["kind"] in ("read", "search") and not call["own"]


def repeats(archive: Archive) -> list[Json]:
    """Returns each repeated call with its number of `times`, most frequent first."""
    states = {result["call"]: result["state"] for result in archive.of("tool_result")}
    seen: dict[str, Json] = {}
    again: Counter[tuple[str, str | None]] = Counter()
    for call in archive.of("tool_call"):
        state = states.get(call["call"])
        if call["kind"] == "edit" and state == "done":
            seen = {key: old for key, old in seen.items() if _is_unaffected(old, call)}
        elif explores(call) and state != "refused":
            if call["fingerprint"] in seen:
                again[call["tool"], call["target"]] += 1
            seen[call["fingerprint"]] = call
    return [{"tool": tool, "target": at, "times": n} for (tool, at), n in again.most_common()]


def _is_unaffected(call: Json, edit: Json) -> bool:
    return call["kind"] == "read" and edit["target"] not in (call["target"], None)
