"""The answers to `search`, `context`, `get` and `list`."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from lintai.base import times
from lintai.base.text import as_query
from lintai.recall.excerpts import best_first, share
from lintai.recall.ranking.order import SPARE_HITS, Placed, in_order
from lintai.recall.ranking.ranker import Ranker, Ranking, rank
from lintai.recall.snippet import snippet
from lintai.tenants.context import ContextWriter
from lintai.tenants.field_index import Mask, documents_at
from lintai.tenants.names import UNNAMED, User, public_id, public_id_of, visible
from lintai.tenants.schemas import (
    MAX_TOP_K,
    Context,
    ContextRequest,
    DocumentRequest,
    Documents,
    Found,
    ListRequest,
    Results,
    SearchRequest,
    SearchResult,
    SourceDocument,
)
from lintai.tenants.tenant_index import Resident
from lintai.tenants.tenant_index_cache import Residents
from lintai_projections.folds import documents, segments
from lintai_projections.folds.documents import Document
from lintai_projections.folds.segments import Scope
from lintai_projections.indexes.embedder import Embedder
from lintai_projections.read_model import Generation

# Where superseded documents crowd the others out, the search goes this many times deeper.
DEEPER, MAX_DEPTH = 5, 5000
# Under `max_chars`, a result leaves half of the room to those after it, unless it is this short.
SHORT_CHARS = 400
# Less says nothing.
LEAST_CHARS = 40
# A long history's first context reads its profile in slices, so that other requests get their turn.
PROFILE_SECONDS = 0.04


class Reader:
    def __init__(self, embedder: Embedder | None) -> None:
        self._residents = Residents(embedder)
        self._embedder = embedder
        self.profile_seconds = PROFILE_SECONDS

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
        resident = self._residents.of(live, scope)
        shown = resident.shown(live.db, user, request, times.now())
        ranking, found = self._ranked(live, scope, resident, shown, request)
        contents = _contents(ranking, found, request.max_chars)
        return Results([_result(live, user, *content) for content in contents])

    def context(self, live: Generation, user: User, request: ContextRequest) -> Context:
        scope = segments.find_scope(live.db, user.scope)
        if scope is None or not scope.documents:
            return Context("", [])
        resident = self._residents.of(live, scope)
        shown = resident.shown(live.db, user, request, times.now())
        deadline = time.monotonic() + self.profile_seconds
        profile = resident.profile(live.db, self._embedder is not None, deadline)
        ranking, found = self._ranked(live, scope, resident, shown, request)
        pinned = documents.select(live.db, "scope = ? AND pinned ORDER BY at DESC", scope.number)
        pins = (document for document in pinned if resident.is_shown(document.slot, shown))
        writer = ContextWriter(
            live.db, profile, shown, request.max_chars, partial(_cut, "", ranking)
        )
        return writer.write(ranking.query.original, pins, found)

    def get(self, live: Generation, user: User, request: DocumentRequest) -> Found:
        document = visible(user.find(live.db, request.doc_id))
        return Found(_source_document(live, user, document) if document else None)

    def _ranked(
        self,
        live: Generation,
        scope: Scope,
        resident: Resident,
        shown: Mask | None,
        request: SearchRequest | ContextRequest,
    ) -> tuple[Ranking, Sequence[Placed]]:
        def is_wanted(document: Document) -> bool:
            return resident.is_shown(document.slot, shown)

        limit, text = (
            min(request.top_k, MAX_TOP_K),
            as_query(request.query),
        )
        ranker, gather = Ranker(self._embedder, times.now()), partial(resident.gather, shown)
        depth = limit + SPARE_HITS
        while True:
            ranking = rank(live, scope, text, depth, ranker, gather)
            found = in_order(live.db, scope.number, ranking, limit, is_wanted)
            if len(found) == limit or len(ranking.hits) < depth or depth >= MAX_DEPTH:
                return ranking, found
            depth = min(depth * DEEPER, MAX_DEPTH)

    def list(self, live: Generation, user: User, request: ListRequest) -> Documents:
        if (scope := segments.find_scope(live.db, user.scope)) is None:
            return Documents([])
        found: Iterable[Document | None]
        if request.needs_fields:
            resident = self._residents.of(live, scope)
            slots = resident.oldest_first(resident.shown(live.db, user, request, times.now()))
            ordered = slots if request.order == "oldest" else slots[::-1]
            found = documents_at(live.db, ordered[request.offset :][: request.limit])
        else:
            found = _page(live, scope, request)
        return Documents([_source_document(live, user, each) for each in found if each])


def _page(live: Generation, scope: Scope, request: ListRequest) -> Iterator[Document]:
    """By the database's own indexes, which spares loading the user's."""
    prefix, way = request.source_prefix, "ASC" if request.order == "oldest" else "DESC"
    # Only slots are sorted and skipped, not whole documents.
    where = f"""slot IN (
        SELECT slot FROM documents WHERE scope = ?1 AND (expires IS NULL OR expires > ?2)
        {"AND source >= ?3 AND source < ?4" if prefix else ""}
        ORDER BY {"+" if prefix else ""}at {way}, slot {way} LIMIT ?5 OFFSET ?6
    ) ORDER BY at {way}, slot {way}"""
    values = (scope.number, times.now(), prefix, prefix + chr(0x10FFFF))
    return documents.select(live.db, where, *values, request.limit, request.offset)


def _role(document: Document) -> str | None:
    return document.parts[0].voice if document.concept == "message" else None


def _contents(
    ranking: Ranking, found: Sequence[Placed], room: int | None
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
    passages = share(best_first(ranking, [placed]), chars)[placed.document.slot]
    passages.sort(key=lambda passage: passage.start)
    return snippet("\n".join(passage.text for passage in passages), ranking.query.text, chars)


def _replacement_id(live: Generation, user: User, document: Document) -> str | None:
    return public_id_of(live.db, user, document.superseded_by) if document.superseded_by else None


def _result(
    live: Generation, user: User, placed: Placed, content: str, truncated: bool
) -> SearchResult:
    document = placed.document
    replacement = _replacement_id(live, user, document)
    return SearchResult(
        id=public_id(document),
        content=content,
        score=placed.score,
        created_at=times.to_datetime(document.at),
        session_id=(document.naming or UNNAMED).session or None,
        role=_role(document),
        name=document.speaker or None,
        source=document.source,
        metadata=document.metadata,
        changed_by=(replacement,) if replacement else (),
        truncated=truncated,
        agent_id=(document.naming or UNNAMED).agent or None,
    )


def _source_document(live: Generation, user: User, document: Document) -> SourceDocument:
    naming = document.naming or UNNAMED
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
        superseded_by=_replacement_id(live, user, document),
        agent_id=naming.agent or None,
        pinned=document.pinned,
    )
