"""Where Codex keeps the turns that the user took back.

Current versions leave them in the old rollout, and go on in a new one. Its name ends with an id
of its own, and its header says where in an earlier rollout the history that stands ends.
"""

from pathlib import Path

from lintai.clients.codex.history import DATED, Header


def abandoned(path: Path, header: Header) -> tuple[Path, int] | None:
    """The rollout and the offset at which the turns begin that the one at `path` replaces."""
    if not header.thread or f"{header.thread}_" not in path.name:
        return None
    # Without a base, the conversation's very first turn was taken back.
    ending = f"{header.base or header.thread}.jsonl"
    is_dated = path.parent.match(DATED)
    rollouts = path.parents[3].glob(f"{DATED}/*.jsonl") if is_dated else path.parent.iterdir()
    # A fork's base is its parent's rollout, whose turns still stand.
    bases = (p for p in rollouts if p.name.endswith(ending) and header.thread in p.name)
    base = next((p for p in bases if p != path and p.is_file()), None)
    return (base, header.base_end) if base else None
