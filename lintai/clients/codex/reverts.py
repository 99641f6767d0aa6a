"""Finds the turns that the user undid in Codex.

Current versions leave those turns in the old rollout, and continue in a new one. The new rollout's
name ends with an id of its own, and its header says where the kept history ends in the earlier
rollout.
"""

from pathlib import Path

from lintai.clients.codex.history import DATED, Header


def abandoned(path: Path, header: Header) -> tuple[Path, int] | None:
    """Returns the rollout and offset of the undone turns that the rollout at `path` replaces."""
    if not header.thread or f"{header.thread}_" not in path.name:
        return None
    # Without a base, the conversation's very first turn was undone.
    ending = f"{header.base or header.thread}.jsonl"
    is_dated = path.parent.match(DATED)
    rollouts = path.parents[3].glob(f"{DATED}/*.jsonl") if is_dated else path.parent.iterdir()
    # A fork's base is its parent's rollout, whose turns were not undone.
    bases = (p for p in rollouts if p.name.endswith(ending) and header.thread in p.name)
    base = next((p for p in bases if p != path and p.is_file()), None)
    return (base, header.base_end) if base else None
