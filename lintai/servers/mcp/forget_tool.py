"""The `memory.forget` tool, which previews or erases memories."""

from collections.abc import Sequence

from pydantic import Field, StrictBool

from lintai.base.errors import LintaiError
from lintai.memory import forgetting
from lintai.memory.forgetting import Item
from lintai.memory.forgetting.near_duplicates import copies_elsewhere, near_duplicates
from lintai.memory.forgetting.traces import out_of_reach
from lintai.memory.json_views import Json
from lintai.memory.service import MemoryService
from lintai.servers.mcp.search_tools import MAX_QUERY_CHARS
from lintai.servers.mcp.tool import Input, Tool

MAX_SHOWN = 20
TRANSCRIPT_REMAINS = "The agent client's own transcript still holds the text."
CLEANUP_FOLLOWS = "No read shows it any more. lintai cleans it out of its files in the background."
REPEATS_REMAIN = (
    "The memories in repeated_in seem to repeat the text, and stay. Ask the user, then forget "
    "each by its id, or all by target.matching with the text's key word."
)
COPIES_REMAIN = "Other scopes hold a copy. The user can run `lintai forget ID --all-scopes`."


class Target(Input):
    source_prefix: str | None = None
    episode_id: str | None = None
    matching: str | None = Field(None, max_length=MAX_QUERY_CHARS)


class Forget(Input):
    target: Target = Field(description="Exactly one. matching: all that holds this text")
    dry_run: StrictBool = True


def _forget(memory: MemoryService, given: Forget) -> Json:
    target, is_preview = given.target, given.dry_run
    id, prefix, text = target.episode_id or "", target.source_prefix or "", target.matching or ""
    if sum(map(bool, (id, prefix, text))) != 1:
        raise LintaiError(
            "target needs exactly one of source_prefix, episode_id and matching, not empty."
        )
    selection = forgetting.select(
        memory, ids=[id] if id else [], source_prefix=prefix, matching=text, with_unread=True
    )
    status = "not_found" if not selection.count else "preview" if is_preview else "deleted"
    answer: Json = {
        "status": status,
        "dry_run": is_preview,
        "matched": selection.count,
        "removed": 0,
    }
    notes = [COPIES_REMAIN] if copies_elsewhere(memory, selection) else []
    if is_preview and selection.items:
        answer["items"] = _shown(selection.items, is_preview)
    if repeats := [] if text else near_duplicates(memory, selection):
        answer["repeated_in"] = _shown(repeats, is_preview)
        notes.append(REPEATS_REMAIN)
    if not is_preview:
        answer["removed"] = removed = forgetting.hide(memory, selection)
        if removed:
            notes += [CLEANUP_FOLLOWS, TRANSCRIPT_REMAINS]
            notes += filter(None, [out_of_reach(memory.store).warning()])
        if owed := memory.store.owed_erasure():
            notes.append(f"Traces are left: {owed} Repeat this call to finish.")
    return answer | ({"note": " ".join(notes)} if notes else {})


def _shown(items: Sequence[Item], with_text: bool) -> list[Json]:
    """Returns the items to list. Memories come first, so recorded steps cannot crowd them out."""
    first = sorted(items, key=lambda item: item.kind == "recording")[:MAX_SHOWN]
    return [item.as_json(with_text) for item in first]


FORGET = Tool(
    "Erase memories for good, when the user asks. Only previews them unless dry_run is false.",
    Forget,
    _forget,
    read_only=False,
    destructive=True,
)
