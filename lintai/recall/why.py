"""Explaining the last injection, from the ids, scores and reason codes in its hook's event."""

from sqlite3 import Connection
from typing import Any

from lintai import times
from lintai.recall import hook_events
from lintai.recall.lines import lines_of, rows
from lintai_events.bodies import Considered
from lintai_events.log import Log
from lintai_projections import contexts, documents
from lintai_projections.generation import Generation
from lintai_projections.text.lines import shorten

PREVIEW_CHARS = 200
REASONS = {
    "match": "it matches the prompt",
    "asked": "the prompt asks where this work stands",
    "commands": "the prompt asks how to build, test or lint",
    "branch": "it is the latest work on this branch, or else in this project",
    "recent": "it is recent",
    "pinned": "it is pinned",
    "rule": "it is a standing rule of yours",
    "compacted": "it is from this conversation, before a compaction",
    "same-error": "the same error was met there",
    "same-file": "it is a note or a pin that names the file",
    "unsure": "the prompt does not clearly need it",
    "weaker": "other memories match better",
    "in-context": "the conversation already holds it",
    "same-session": "another memory of its conversation was chosen",
    "superseded": "it was superseded",
    "no-room": "it did not fit",
}


def explain(
    log: Log, live: Generation, scope: int, scope_name: str, session: str
) -> list[dict[str, Any]]:
    """The last hook that weighed any memory and, if that one stayed silent, the last that spoke."""
    positions = dict.fromkeys(filter(None, contexts.last_recall(live.db, scope_name, session)))
    return [
        {
            "time": times.rfc3339(event.time),
            "session_id": event.session,
            "hook": ran.hook,
            "shown": [_item(live.db, scope, item) for item in ran.shown],
            "held_back": [_item(live.db, scope, item) for item in ran.held],
        }
        for event, ran in hook_events.read(log, positions)
    ]


def _item(db: Connection, scope: int, item: Considered) -> dict[str, Any]:
    excerpt = ""
    if document := documents.find(db, scope, item.id):
        lines = [line for line in lines_of(document) if line.checksum in item.lines]
        excerpt = "\n".join(rows(lines)) or shorten(document.content, PREVIEW_CHARS)
    return {
        "id": item.id,
        "reason": item.reason,
        "explanation": REASONS.get(item.reason, item.reason),
        "score": item.score,
        "score_parts": item.parts,
        "confidence": item.confidence,
        "excerpt": excerpt,
    }
