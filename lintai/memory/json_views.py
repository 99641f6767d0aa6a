"""The JSON shapes of memories that users and agents see. Fields may be added, never removed."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from lintai.base import git, times
from lintai.base.project import Project
from lintai.base.text import one_row
from lintai.clients import PROVIDERS, adapter_for
from lintai.recall.quotes import answer_passages, request_of
from lintai.recall.staleness import file_states
from lintai_projections.folds.documents import Document
from lintai_projections.language.sentences import shorten

if TYPE_CHECKING:
    from lintai.recall.conversation_outline import Outline
    from lintai.recall.search import Result

Json = dict[str, Any]

PREVIEW_CHARS = 200
OUTLINE_BYTES = 200  # The limit for a request or an answer.


def source_document(document: Document) -> Json:
    filters = {
        "provider": document.provider,
        "scope": document.scope,
        "session_id": document.session,
        "branch": document.stamp.branch,
        "revision": document.stamp.revision,
        "subagent": document.subagent,
        "speaker": document.speaker,
        "rewound": "true" if document.rewound else "",
        "pinned": "true" if document.pinned else "",
        "superseded_by": document.superseded_by,
    }
    return {
        "doc_id": document.id,
        "source": document.source,
        "content": document.content,
        "concept": document.concept,
        "group_id": document.group_id,
        "headings": list(dict.fromkeys(filter(None, document.labels()))),
        "links": list(document.paths),
        "timestamp": times.rfc3339(document.at),
        "author_agent": document.provider,
        "author": document.author or None,
        "filters": {key: value for key, value in filters.items() if value},
    }


def preview(document: Document) -> Json:
    return {**_identity(document), "preview": shorten(document.content, PREVIEW_CHARS)}


def memory(document: Document, project: Project, successor: Document | None = None) -> Json:
    captured, current = document.stamp.revision, git.head(project).revision
    return {
        **_identity(document),
        "content": document.content,
        "source": document.source,
        "links": list(document.paths),
        "branch": document.stamp.branch or None,
        "revision": captured or None,
        "current_revision": current or None,
        "revision_status": git.relation(project, captured, current),
        "files": file_states(document, project),
        "rewound": document.rewound,
        "pinned": document.pinned,
        "superseded_by": document.superseded_by or None,
        "changed_by": changed_by(successor),
        "metadata": document.metadata,
        "title": document.title or None,
        "commits": [{"id": commit.id, "subject": commit.subject} for commit in document.commits],
        "pull_requests": [
            {"number": pull.number, "action": pull.action, "title": pull.title}
            for pull in document.pull_requests
        ],
    }


def result(found: Result, project: Project) -> Json:
    return memory(found.document, project, found.successor) | {
        "score": found.score,
        "score_parts": found.parts,
        "excerpt": found.excerpt,
        "work": found.work or None,
        "failed_approaches": [],
    }


def changed_by(successor: Document | None) -> list[Json]:
    """Only the user's `supersede` says that one memory replaces another."""
    if successor is None:
        return []
    created_at = times.rfc3339(successor.at)
    return [{"id": successor.id, "created_at": created_at, "sure": True, "says": []}]


def conversation(outline: Outline) -> Json:
    first = outline.first
    return {
        "concept": "conversation",
        "session_id": first.session,
        "provider": first.provider,
        "title": outline.title or None,
        "started_at": times.rfc3339(first.at),
        "ended_at": times.rfc3339(outline.last.at),
        "resume": resume_command(first),
        "memories": outline.count,
        "page": outline.page,
        "pages": outline.pages,
        "outline": [_in_outline(document) for document in outline.memories],
    }


def resume_command(document: Document) -> str | None:
    """Returns the command that resumes the memory's conversation, if its client has one."""
    command = adapter_for(document.provider).resume if document.provider in PROVIDERS else ""
    is_captured = document.is_turn or document.concept == "plan"
    # An id may come from a teammate or an export, and must not pass for an option or shell syntax.
    is_plain = re.fullmatch(r"\w[\w.-]*", document.session, re.ASCII)
    return f"{command} {document.session}" if command and is_captured and is_plain else None


def _in_outline(document: Document) -> Json:
    """Returns an outline entry. Empty fields are left out, because each costs the agent tokens."""
    asked = request_of(document, OUTLINE_BYTES) if document.is_turn else []
    opening = "".join(passage.text for passage in answer_passages(document)[:1])
    fields = {
        "id": document.id,
        "created_at": times.rfc3339(document.at),
        "concept": "subagent" if document.subagent else document.concept,
        "branch": document.stamp.branch,
        "request": "".join(row for own in asked for row in own.rows()),
        "text": one_row(document.title or opening, OUTLINE_BYTES),
        "commits": [commit.id for commit in document.commits],
        "pull_requests": [pull.number for pull in document.pull_requests],
        "rewound": document.rewound,
        "superseded_by": document.superseded_by,
    }
    return {name: value for name, value in fields.items() if value}


def _identity(document: Document) -> Json:
    return {
        "id": document.id,
        "concept": document.concept,
        "provider": document.provider,
        "author": document.author or None,
        "session_id": document.session or None,
        "created_at": times.rfc3339(document.at),
    }
