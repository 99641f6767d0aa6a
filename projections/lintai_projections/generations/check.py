"""Checks, row by row, that the live projections equal a fresh fold."""

from collections.abc import Iterable, Iterator
from itertools import zip_longest
from pathlib import Path

from lintai_events.erasure import Forgotten
from lintai_projections.errors import Unavailable, is_damage
from lintai_projections.files import archives, markdown_pages
from lintai_projections.folds import segments
from lintai_projections.generations.folders import may_hold
from lintai_projections.generations.runner import Progress, ProjectionRunner
from lintai_projections.indexes.embedder import Embedder
from lintai_projections.read_model import ReadModel

# These tables record how far and in which batches the work went, and not its result.
_BOOKKEEPING = ("checkpoints", "vector_rows", "vector_files")


def check(
    projections: ProjectionRunner,
    progress: Progress | None = None,
    embedder: Embedder | None = None,
) -> list[str]:
    """Returns one line for each difference. Damage is reported, but not fixed."""
    with (
        projections.shadow_build(progress=progress, embedder=embedder) as fresh,
        projections.lock_or_fail(),
    ):
        try:
            read_model = projections.finish_under_lock(embedder)
            projections.advance(fresh, stop=read_model.checkpoint())
            fresh.index_all(embedder)
            views = projections.views().folder
            found = [
                *differences(read_model, fresh, embedder),
                *_markdown_differences(views, fresh),
                *archives.differences(fresh.db, projections.log, views),
            ]
        except Exception as error:
            if not is_damage(error):
                raise
            return [f"the index is damaged: {error}"]
        # Until the purge, a forgotten memory stays in a text index that was built before it went.
        last = projections.log.last([Forgotten.__name__])
        if found and last and any(may_hold(g.folder, last.position) for g in (read_model, fresh)):
            raise Unavailable("a deletion is still being applied. Try again.")
        return found


def differences(
    read_model: ReadModel, fresh: ReadModel, embedder: Embedder | None
) -> Iterator[str]:
    tables = fresh.db.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
    for (table,) in tables:
        if table not in _BOOKKEEPING:
            columns = fresh.db.execute(
                "SELECT name FROM pragma_table_info(?) ORDER BY pk = 0, pk, cid", (table,)
            )
            key = ", ".join(name for (name,) in columns)
            query = f"SELECT * FROM {table} ORDER BY {key}"
            if row := _first_difference(read_model.db.execute(query), fresh.db.execute(query)):
                yield f"{table}: row {row} differs"
    if _indexed(read_model) != _indexed(fresh):
        yield "text index: its documents or terms differ"
    if embedder and (
        row := _first_difference(_vectors(read_model, embedder), _vectors(fresh, embedder))
    ):
        yield f"vectors: those of record {row} differ"


def _first_difference(live: Iterable[object], fresh: Iterable[object]) -> int:
    """Returns the number of the first row that differs, counted from 1, or 0 if none does."""
    pairs = enumerate(zip_longest(live, fresh), 1)
    return next((row for row, (actual, expected) in pairs if actual != expected), 0)


def _vectors(generation: ReadModel, embedder: Embedder) -> Iterator[bytes | None]:
    query = (
        "SELECT scope, first, count FROM records JOIN vector_rows USING (row_id) ORDER BY row_id"
    )
    for scope, first, count in generation.db.execute(query):
        vectors = generation.vectors.of_scope(scope, embedder)
        yield vectors.raw(first, count) if vectors else None


def _indexed(generation: ReadModel) -> object:
    checkpoint = generation.checkpoint("text")
    return generation.text.contents(checkpoint) if checkpoint else None


def _markdown_differences(store: Path, fresh: ReadModel) -> Iterator[str]:
    extra = set(markdown_pages.generated_files(store))
    for _, page in segments.changed_since(fresh.db):
        path = markdown_pages.path_of(store, page)
        extra.discard(path)
        if not page.provider or markdown_pages.is_foreign(path):
            continue
        expected = markdown_pages.render(fresh.db, page).encode()  # Empty if there is no file.
        if (path.read_bytes() if path.exists() else b"") != expected:
            yield f"markdown: {path.relative_to(store)} differs"
    yield from (f"markdown: {path.relative_to(store)} is not in the log" for path in sorted(extra))
