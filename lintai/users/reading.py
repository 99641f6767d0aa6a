"""The answers to `search`, `get` and `list`."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from lintai import times
from lintai.capture.text import head_and_tail, printable
from lintai.memory import QUERY_BYTES
from lintai.recall.order import SPARE_HITS, Placed, in_order, shown_lines
from lintai.recall.rank import Ranker, Ranking, rank
from lintai.users.names import User, public_id
from lintai.users.residents import Residents
from lintai.users.shapes import (
    MAX_TOP_K,
    DocumentRequest,
    Documents,
    Found,
    ListRequest,
    Results,
    SearchRequest,
    SearchResult,
    SourceDocument,
)
from lintai_events.bodies import Naming
from lintai_projections import documents, segments
from lintai_projections.documents import Document
from lintai_projections.embedder import Embedder
from lintai_projections.generation import Generation
from lintai_projections.segments import Scope

# Where superseded documents crowd the others out, the search goes this many times deeper.
DEEPER, MAX_DEPTH = 5, 5000
# Under `max_chars`, a result leaves half of the room to those after it, unless it is this short.
SHORT_CHARS = 400
# Less says nothing.
LEAST_CHARS = 40
_UNNAMED = Naming()


class Reader:
    def __init__(self, embedder: Embedder | None) -> None:
        self._residents = Residents(embedder)
        self._embedder = embedder

    @contextmanager
    def snapshot(self, live: Generation) -> Iterator[int]:
        """Every read needs one. Yields the position up to which it is folded and embedded."""
        with live.db:
            live.db.execute("BEGIN")
            position = live.checkpoint("vectors" if live.lacks_vectors(self._embedder) else "rows")
            self._residents.follow(live, position)
            yield position

    def search(self, live: Generation, user: User, request: SearchRequest) -> Results:
        scope = segments.find_scope(live.db, user.scope)
        if scope is None or not scope.documents:
            return Results([])
        now, limit, prefix = times.now(), min(request.top_k, MAX_TOP_K), request.source_prefix

        def is_wanted(document: Document) -> bool:
            return not has_expired(document, now) and document.source.startswith(prefix)

        text = printable(head_and_tail(request.query, QUERY_BYTES))
        ranker = Ranker(self._embedder, now, source_prefix=prefix)
        gather = partial(self._residents.of(live, scope).gather, now)
        depth = limit + SPARE_HITS
        while True:
            ranking = rank(live, scope, text, depth, ranker, gather)
            found = in_order(live.db, scope.number, ranking, limit, is_wanted)
            if len(found) == limit or len(ranking.hits) < depth or depth >= MAX_DEPTH:
                break
            depth = min(depth * DEEPER, MAX_DEPTH)
        contents = _contents(ranking, found, request.max_chars)
        return Results([_result(live, scope, *content) for content in contents])

    def get(self, live: Generation, user: User, request: DocumentRequest) -> Found:
        scope, document = (
            segments.find_scope(live.db, user.scope),
            user.find(live.db, request.doc_id),
        )
        if scope is None or document is None or has_expired(document, times.now()):
            return Found(None)
        return Found(_source_document(live, scope, document))

    def list(self, live: Generation, user: User, request: ListRequest) -> Documents:
        if (scope := segments.find_scope(live.db, user.scope)) is None:
            return Documents([])
        prefix = request.source_prefix
        # Only slots are sorted and skipped, not whole documents.
        where = f"""slot IN (
            SELECT slot FROM documents WHERE scope = ?1 AND (expires IS NULL OR expires > ?2)
            {"AND source >= ?3 AND source < ?4" if prefix else ""}
            ORDER BY {"+" if prefix else ""}at DESC, slot DESC LIMIT ?5 OFFSET ?6
        ) ORDER BY at DESC, slot DESC"""
        values = (scope.number, times.now(), prefix, prefix + chr(0x10FFFF))
        found = documents.select(live.db, where, *values, request.limit, request.offset)
        return Documents([_source_document(live, scope, document) for document in found])


def has_expired(document: Document, now: int) -> bool:
    return document.expires is not None and document.expires <= now


def _role(document: Document) -> str | None:
    return document.parts[0].voice if document.concept == "message" else None


def _contents(
    ranking: Ranking, found: list[Placed], room: int | None
) -> Iterator[tuple[Placed, str, bool]]:
    """Each with its content, and whether that was cut to the lines that bear on the query."""
    for placed in found:
        document, role = placed.document, _role(placed.document)
        label = f"{role}: " if role else ""
        content = whole = label + document.content
        if room is not None:
            share = room if placed is found[-1] else max(room // 2, min(room, SHORT_CHARS))
            if len(whole) > share:
                if share < LEAST_CHARS and placed is not found[0]:
                    return
                content = _cut(
                    label + document.content[: document.parts[0].start], ranking, placed, share
                )
            room -= len(content)
        yield placed, content, content != whole


def _cut(label: str, ranking: Ranking, placed: Placed, chars: int) -> str:
    document = placed.document
    matching = _matching_text(ranking, placed, max(chars - len(label), LEAST_CHARS))
    text = label + (matching or document.said_by(document.parts[0].voice))
    return text if len(text) <= chars else text[: chars - 1] + "…"


def _matching_text(ranking: Ranking, placed: Placed, chars: int) -> str:
    """The parts of a document that match the query best, in about `chars` characters."""
    return "\n".join(line.text for line in shown_lines(ranking, placed.document, placed.hit, chars))


def _replacement_id(live: Generation, scope: Scope, document: Document) -> str | None:
    by = document.superseded_by
    replacement = documents.find(live.db, scope.number, by) if by else None
    return public_id(replacement) if replacement else by or None


def _result(
    live: Generation, scope: Scope, placed: Placed, content: str, truncated: bool
) -> SearchResult:
    document = placed.document
    replacement = _replacement_id(live, scope, document)
    return SearchResult(
        id=public_id(document),
        content=content,
        score=placed.score,
        created_at=times.to_datetime(document.at),
        session_id=(document.naming or _UNNAMED).session or None,
        role=_role(document),
        name=document.speaker or None,
        source=document.source,
        metadata=document.metadata,
        changed_by=(replacement,) if replacement else (),
        truncated=truncated,
    )


def _source_document(live: Generation, scope: Scope, document: Document) -> SourceDocument:
    naming = document.naming or _UNNAMED
    return SourceDocument(
        doc_id=public_id(document),
        content=document.content,
        source=document.source,
        concept=naming.concept or document.concept,
        group_id=naming.session or None,
        headings=naming.headings,
        links=document.paths,
        timestamp=times.to_datetime(document.at),
        author_agent=naming.author or document.speaker or _role(document),
        filters=naming.filters,
        metadata=document.metadata,
        expires_at_ms=document.expires,
        superseded_by=_replacement_id(live, scope, document),
    )
