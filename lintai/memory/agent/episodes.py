"""Stores an agent's observations, decisions and edits. Each is one append to the log."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from msgspec.structs import replace

from lintai.base.errors import LintaiError
from lintai.capture.redaction.json_values import check_size, storable
from lintai.memory.service import MAX_NOTE_BYTES, MemoryService
from lintai.store import new_events
from lintai_events.bodies import DocumentAdded
from lintai_events.event import event_id
from lintai_projections.language.sentences import split_lines

# Sources, paths, tags and keys are names, and are repeated in every result.
MAX_NAME_BYTES = 500
MAX_METADATA_BYTES = 16_000
# Times from 1970 to 2999, which every platform can format.
TIMES = range(32_503_680_000_000)


class Receipt(NamedTuple):
    lsn: int
    was_duplicate: bool = False


def ingest(
    memory: MemoryService,
    source: str,
    content: str,
    at: int | None = None,
    metadata: Mapping[str, Any] | None = None,
) -> Receipt:
    check_size("content", content, MAX_NOTE_BYTES, "Split it.")
    shown = _name(memory, "source", source)
    if any(memory.redact.excluded.spans(source)):
        raise _excluded_error("source")
    if at is not None and at not in TIMES:
        raise LintaiError("t_ref must be from 1970 to 2999. Put other dates in the content.")
    kept = storable(dict(metadata or {}), memory.redact, "metadata", MAX_METADATA_BYTES)
    body = memory.document(_text(memory, "content", content), shown, at)
    return _append(memory, replace(body, metadata=kept), "")


def record_decision(
    memory: MemoryService,
    decision: str,
    rationale: str,
    alternatives: Sequence[str] = (),
    tags: Sequence[str] = (),
    dedupe_key: str = "",
) -> Receipt:
    whole = "".join([decision, rationale, *alternatives, *tags])
    check_size("The decision with all its fields", whole, MAX_NOTE_BYTES)
    labels = list(dict.fromkeys(_name(memory, "A tag", tag) for tag in tags))
    rows = [_text(memory, "decision", decision)]
    if why := memory.redact(rationale).strip():
        rows.append(f"Why: {why}")  # A label that is indexed as a term would match every decision.
    # A passage may begin at any line, so each line is labelled as rejected.
    rejected = (line for text in alternatives for line in split_lines(memory.redact(text)))
    details = [f"Rejected alternative: {line}" for line in rejected]
    details += [f"Tags: {', '.join(labels)}"] if labels else []
    rows += [_fenced("\n".join(details))] if details else []
    return _record(memory, "decision", rows, dedupe_key, {"tags": labels} if labels else {})


def record_edit(
    memory: MemoryService,
    path: str,
    after: str,
    before: str = "",
    intent: str = "",
    dedupe_key: str = "",
) -> Receipt:
    remedy = "Give only the part that changed."
    check_size("The edit with all its fields", after + before + intent, MAX_NOTE_BYTES, remedy)
    shown = _edited_path(memory, path)
    after, before, intent = map(memory.redact, (after, before, intent))
    kept = {row.strip() for row in after.splitlines()} | {""}
    # Recall quotes single lines, so each old line is labelled and cannot look like current code.
    gone = [f"Before: {row}" for row in before.splitlines() if row.strip() not in kept]
    rows = [f"Edited {shown}: {intent.strip()}" if intent.strip() else f"Edited {shown}."]
    rows += [_fenced(code) for code in (after, "\n".join(gone)) if code.strip()]
    return _record(memory, "edit", rows, dedupe_key, {"path": shown}, [shown])


def _record(
    memory: MemoryService,
    concept: Literal["decision", "edit"],
    rows: list[str],
    dedupe_key: str,
    metadata: dict[str, Any],
    paths: Sequence[str] = (),
) -> Receipt:
    check_size("dedupe_key", dedupe_key, MAX_NAME_BYTES)
    memory.store.create()  # Without a remote, a branch's scope depends on the store.
    source = f"{concept}:{memory.scope}"
    body = memory.document("\n".join(rows), source, paths=paths)
    return _append(memory, replace(body, concept=concept, metadata=metadata), dedupe_key)


def _append(memory: MemoryService, body: DocumentAdded, dedupe_key: str) -> Receipt:
    memory.store.create()
    log = memory.store.log
    id = event_id(log.key, memory.scope, body.concept, dedupe_key) if dedupe_key else event_id()
    # The log rejects a repeated id, so two servers that race agree on which was first.
    appended = log.append([new_events.added(body, memory.scope, memory.provider, id=id)])
    if not appended:
        return Receipt(log.lsn_of(id), was_duplicate=True)
    memory.flush_after_write()
    return Receipt(appended[0].lsn)


def _text(memory: MemoryService, field: str, text: str, by_look: bool = True) -> str:
    if not (kept := memory.redact(text, by_look=by_look).strip()):
        raise LintaiError(f"{field} is empty. Give it some text.")
    return kept


def _name(memory: MemoryService, field: str, name: str) -> str:
    check_size(field, name, MAX_NAME_BYTES)
    if "\n" in (kept := _text(memory, field, name, by_look=False)):
        raise LintaiError(f"{field} has a line break. Give it on one line.")
    return kept


def _edited_path(memory: MemoryService, given: str) -> str:
    """Returns the path, relative to the checkout if it is inside. Refuses an excluded path."""
    _name(memory, "path", given)
    checkout = memory.project.checkout
    file = checkout / given.strip().replace("\\", "/").replace("\0", "")
    # Both paths are checked: a symlink may lead to an excluded file, or to the checkout itself.
    written, real = Path(os.path.normpath(file)), Path(os.path.realpath(file))
    inside = [p.relative_to(checkout) for p in (written, real) if p.is_relative_to(checkout)]
    outside = [] if real.is_relative_to(checkout) else [real]
    paths = [path.as_posix() for path in (*inside, *outside)]
    if any(map(memory.redact.excluded.covers, paths)):
        raise _excluded_error("path")
    return _name(memory, "path", paths[0])


def _excluded_error(field: str) -> LintaiError:
    return LintaiError(
        f"{field} names a file that the user keeps out of memory (`exclude-paths`), so nothing "
        "was stored. Leave that file out."
    )


def _fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("```+", text))])
    return f"{fence}\n{text.rstrip()}\n{fence}"
