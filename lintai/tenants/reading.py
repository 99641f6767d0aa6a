"""Answers `search`, `context`, `get` and `list`."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from lintai.base import times
from lintai.base.text import as_query
from lintai.recall.excerpts import best_first, share
from lintai.recall.ranking.order import SPARE_HITS, Placed, in_order
from lintai.recall.ranking.ranker import Ranking, RankOptions, rank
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
from lintai.tenants.tenant_index import TenantIndex
from lintai.tenants.tenant_index_cache import TenantIndexCache
from lintai_projections.folds import documents, segments
from lintai_projections.folds.documents import Document
from lintai_projections.folds.segments import Scope
from lintai_projections.indexes.embedder import Embedder
from lintai_projections.read_model import ReadModel

# If superseded documents crowd out the others, the search repeats with this many times the depth.
DEEPER, MAX_DEPTH = 5, 5000
# Under `max_chars`, a result leaves half of the room to those after it, unless it is this short.
SHORT_CHARS = 400
# A shorter excerpt would be useless.
LEAST_CHARS = 40
# A long history's profile is built in slices of this length, so that other requests can run.
PROFILE_SECONDS = 0.04


class Reader:
    def __init__(self, embedder: Embedder | None) -> None:
        self._indexes = TenantIndexCache(embedder)
        self._embedder = embedder
        self.profile_seconds = PROFILE_SECONDS

    @contextmanager
    def snapshot(self, read_model: ReadModel) -> Iterator[int]:
        """Opens the snapshot that every read needs.

        Yields the last folded and embedded position.
        """
        with read_model.snapshot():
            position = read_model.checkpoint(
                "vectors" if read_model.lacks_vectors(self._embedder) else "rows"
            )
            self._indexes.follow(read_model, position)
            yield position

    def search(self, read_model: ReadModel, user: User, request: SearchRequest) -> Results:
        scope = segments.find_scope(read_model.db, user.scope)
        if scope is None or not scope.documents:
            return Results([])
        index = self._indexes.of(read_model, scope)
        shown = index.shown(read_model.db, user, request, times.now())
        ranking, found = self._ranked(read_model, scope, index, shown, request)
        contents = _contents(ranking, found, request.max_chars)
        return Results([_result(read_model, user, *content) for content in contents])

    def context(self, read_model: ReadModel, user: User, request: ContextRequest) -> Context:
        scope = segments.find_scope(read_model.db, user.scope)
        if scope is None or not scope.documents:
            return Context("", [])
        index = self._indexes.of(read_model, scope)
        shown = index.shown(read_model.db, user, request, times.now())
        deadline = time.monotonic() + self.profile_seconds
        profile = index.profile(read_model.db, self._embedder is not None, deadline)
        ranking, found = self._ranked(read_model, scope, index, shown, request)
        pinned = documents.pinned(read_model.db, scope.number)
        pins = (document for document in pinned if index.is_shown(document.row_id, shown))
        writer = ContextWriter(
            read_model.db, profile, shown, request.max_chars, partial(_cut, "", ranking)
        )
        return writer.write(ranking.query.original, pins, found)

    def get(self, read_model: ReadModel, user: User, request: DocumentRequest) -> Found:
        document = visible(user.find(read_model.db, request.doc_id))
        return Found(_source_document(read_model, user, document) if document else None)

    def _ranked(
        self,
        read_model: ReadModel,
        scope: Scope,
        index: TenantIndex,
        shown: Mask | None,
        request: SearchRequest | ContextRequest,
    ) -> tuple[Ranking, Sequence[Placed]]:
        def is_wanted(document: Document) -> bool:
            return index.is_shown(document.row_id, shown)

        limit, text = (
            min(request.top_k, MAX_TOP_K),
            as_query(request.query),
        )
        ranker, gather = RankOptions(self._embedder, times.now()), partial(index.gather, shown)
        depth = limit + SPARE_HITS
        while True:
            ranking = rank(read_model, scope, text, depth, ranker, gather)
            found = in_order(read_model.db, scope.number, ranking, limit, is_wanted)
            if len(found) == limit or len(ranking.hits) < depth or depth >= MAX_DEPTH:
                return ranking, found
            depth = min(depth * DEEPER, MAX_DEPTH)

    def list(self, read_model: ReadModel, user: User, request: ListRequest) -> Documents:
        if (scope := segments.find_scope(read_model.db, user.scope)) is None:
            return Documents([])
        found: Iterable[Document | None]
        if request.needs_fields:
            index = self._indexes.of(read_model, scope)
            row_ids = index.oldest_first(index.shown(read_model.db, user, request, times.now()))
            ordered = row_ids if request.order == "oldest" else row_ids[::-1]
            found = documents_at(read_model.db, ordered[request.offset :][: request.limit])
        else:
            found = _page(read_model, scope, request)
        return Documents([_source_document(read_model, user, each) for each in found if each])


def _page(read_model: ReadModel, scope: Scope, request: ListRequest) -> Iterator[Document]:
    """Reads a page through SQLite's indexes, which avoids loading the tenant's index."""
    return documents.unexpired_page(
        read_model.db,
        scope.number,
        now=times.now(),
        source_prefix=request.source_prefix,
        newest_first=request.order != "oldest",
        limit=request.limit,
        offset=request.offset,
    )


def _role(document: Document) -> str | None:
    return document.parts[0].voice if document.concept == "message" else None


def _contents(
    ranking: Ranking, found: Sequence[Placed], room: int | None
) -> Iterator[tuple[Placed, str, bool]]:
    """Yields each result, its content, and whether that was cut to the lines matching the query."""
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
    """Returns the parts of a document that best match the query, in about `chars` characters."""
    passages = share(best_first(ranking, [placed]), chars)[placed.document.row_id]
    passages.sort(key=lambda passage: passage.start)
    return snippet("\n".join(passage.text for passage in passages), ranking.query.text, chars)


def _replacement_id(read_model: ReadModel, user: User, document: Document) -> str | None:
    return (
        public_id_of(read_model.db, user, document.superseded_by)
        if document.superseded_by
        else None
    )


def _result(
    read_model: ReadModel, user: User, placed: Placed, content: str, truncated: bool
) -> SearchResult:
    document = placed.document
    replacement = _replacement_id(read_model, user, document)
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


def _source_document(read_model: ReadModel, user: User, document: Document) -> SourceDocument:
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
        superseded_by=_replacement_id(read_model, user, document),
        agent_id=naming.agent or None,
        pinned=document.pinned,
    )
