"""Works out which of lintai's hooks Codex will run.

Codex stores a hash of each hook that the user has reviewed, keyed by the entry's position. lintai
only reads those hashes, because only the user may grant trust.
"""

import json
import os
import re
from collections.abc import Iterator, Mapping
from hashlib import sha256
from typing import Any

from lintai.clients.config_files.toml_file import TomlFile
from lintai.clients.fields import count_of, object_of, text_of
from lintai.clients.wiring.interface import Hook, Obstacle

# The longest timeout that Codex allows for a SessionEnd hook.
SESSION_END_SECONDS = 3
_UNSET_SECONDS, _UNSET_SESSION_END_SECONDS = 600, 1
_WITHOUT_MATCHER = ("stop", "user_prompt_submit")


def obstacles(hooks: list[Hook], config: TomlFile) -> Iterator[Obstacle]:
    states = object_of(object_of(config.data, "hooks"), "state")
    by_place = {os.path.realpath(place): object_of(states, place) for place in states}
    untrusted, changed, disabled = [], [], []
    for hook in hooks:
        state = by_place.get(place_of(hook), {})
        if state.get("enabled") is False:
            disabled.append(hook)
        elif "trusted_hash" not in state:
            untrusted.append(hook)
        elif state["trusted_hash"] != hash_of(hook):
            changed.append(hook)
    review = (
        'Start `codex` and accept lintai\'s hooks at "Hooks need review"; `codex exec` never asks.'
    )
    for skipped, why, remedy in (
        (untrusted, "you have not trusted them", review),
        (changed, "they have changed since you trusted them", review),
        (disabled, "they are switched off", "Start `codex` and switch them on with /hooks."),
    ):
        if events := [hook.event for hook in skipped]:
            which = (
                "all lintai hooks" if len(events) == len(hooks) else f"lintai's {', '.join(events)}"
            )
            yield Obstacle(
                f"Codex skips {which}, because {why}.", remedy, stops=skipped.__contains__
            )


def place_of(hook: Hook) -> str:
    return f"{os.path.realpath(hook.file)}:{_event(hook)}:{hook.group}:{hook.place}"


def hash_of(hook: Hook) -> str:
    """Computes Codex's hash of an entry, which covers the entry with its defaults filled in."""
    event, seconds = _event(hook), count_of(hook.entry, "timeout")
    if event == "session_end":
        seconds = min(seconds or _UNSET_SESSION_END_SECONDS, SESSION_END_SECONDS)
    handler: Mapping[str, Any] = {
        "type": "command",
        "command": hook.command,
        "timeout": seconds or _UNSET_SECONDS,
        "async": hook.entry.get("async", False),
        **{
            k: hook.entry[k] for k in ("statusMessage", "additionalContextLimit") if k in hook.entry
        },
    }
    identity: dict[str, object] = {"event_name": event, "hooks": [handler]}
    if hook.matcher is not None and event not in _WITHOUT_MATCHER:
        identity["matcher"] = hook.matcher
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{sha256(text.encode(errors='replace')).hexdigest()}"


def trusts_project(config: TomlFile, *folders: os.PathLike[str]) -> bool:
    projects = object_of(config.data, "projects")
    levels = (text_of(object_of(projects, os.fspath(each)), "trust_level") for each in folders)
    return next(filter(None, levels), "") == "trusted"


def _event(hook: Hook) -> str:
    return re.sub(r"\B([A-Z])", r"_\1", hook.event).lower()
