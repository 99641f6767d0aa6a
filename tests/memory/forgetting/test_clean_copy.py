"""A purge copies the projections instead of folding the log again, and takes no trace along."""

import time
from contextlib import closing

import pytest

from lintai.memory.forgetting import is_pending, purge, select, write_tombstones
from lintai_events.bodies import DocumentAdded, TurnCaptured
from lintai_events.erasure import Forgotten
from lintai_events.event import Draft, event_id, tombstone
from lintai_projections.folds import records
from lintai_projections.generations.check import check
from lintai_projections.indexes.vectors import ROW_ID_BYTES
from lintai_projections.language.terms import packed_terms
from lintai_projections.read_model import ReadModel
from tests.support.stores import DECISION, QUESTION, files_in, fill, holders, turn_draft

SECRET = "The merger with Quokkadelta is called Zanzibar."


@pytest.fixture
def filled(bare, memory):
    memory.store.log.append([turn_draft(SECRET)])
    fill(bare, 60)
    assert memory.flush(vectors=True)
    return memory


def hide(memory, text):
    assert write_tombstones(memory, select(memory, matching=text))


def vectors(memory):
    def query(read_model):
        rows = read_model.db.execute("SELECT first FROM vector_rows").fetchall()
        stored = read_model.vectors.of_scope(1, memory.embedder)
        return {stored.raw(first, 1)[ROW_ID_BYTES:][:256] for (first,) in rows}

    return memory.store.projections.read(query)


def indexed_terms(memory):
    """Returns the terms in the text index's files, including those of deleted documents."""

    def query(read_model):
        searcher = read_model.text._open(read_model.checkpoint("text"))
        return {term for term, _ in searcher.terms_with_prefix("terms", "")}

    return memory.store.projections.read(query)


def test_it_folds_no_document_again_and_rewrites_no_other_page(filled, monkeypatch):
    def pages():
        return {path: path.stat() for path in filled.store.views.glob("*-memory/session-s*")}

    hide(filled, "zanzibar")
    before = pages()
    with monkeypatch.context() as patch:
        patch.setattr(records.Records, "put_document", None)
        patch.setattr(filled.embedder, "embed", None)
        assert purge(filled.store, embedder=filled.embedder)

    assert before and [s.st_mtime_ns for s in pages().values()] == [
        s.st_mtime_ns for s in before.values()
    ]
    assert check(filled.store.projections, embedder=filled.embedder) == []


@pytest.mark.parametrize("embeds", [False, True])
def test_no_file_keeps_its_text_its_terms_or_a_vector_that_depends_on_it(filled, embeds):
    chat = ["Xylophonist Wombatine is the password.", "Noted, thanks a lot."]
    filled.add([DocumentAdded(at=1, content=text, concept="message") for text in chat], "chat")
    filled.store.projections.rebuild(embedder=filled.embedder)
    old_vectors, old_terms = vectors(filled), indexed_terms(filled)
    hide(filled, "zanzibar")
    hide(filled, "wombatine")

    assert purge(filled.store, embedder=filled.embedder if embeds else None)

    stored = b"".join(files_in(filled.store.folder).values())
    ids = [packed_terms(word) for word in ("Zanzibar", "Wombatine")]
    words = {f"1_{id.hex()}" for id in ids}
    assert words <= old_terms and not words & indexed_terms(filled)
    assert not holders(filled.store.folder, "zanzibar") and packed_terms(SECRET) not in stored
    assert check(filled.store.projections, embedder=filled.embedder) == []
    gone = old_vectors - vectors(filled)
    assert len(gone) >= 3 and not any(vector in stored for vector in gone)


def test_an_erased_revision_leaves_although_no_fold_takes_it_back(memory):
    turns = [TurnCaptured(at=1, request=text, extent=n) for n, text in enumerate(("Old.", SECRET))]
    drafts = [Draft(turn, event_id(), "project", "claude", "s", "abcd") for turn in turns]
    memory.store.log.append(drafts)
    memory.flush()
    memory.store.log.append([tombstone(Forgotten(), "project", drafts[1].id)])

    assert purge(memory.store) and not holders(memory.store.folder, "zanzibar")
    assert "Old." in memory.get("abcd").content


@pytest.mark.parametrize("pattern", ["*.rows", "state.db"])
def test_damage_that_the_copy_meets_is_mended_by_folding_again(filled, pattern):
    hide(filled, "zanzibar")
    live = filled.store.projections.folders.named()
    with closing(ReadModel(live)) as other:
        query = "SELECT rootpage FROM sqlite_master WHERE name = 'mentions'"
        (page,) = other.db.execute(query).fetchone()
    filled.store.close()
    [path] = live.rglob(pattern)
    with path.open("r+b") as file:
        file.seek((page - 1) * 4096 if pattern == "state.db" else path.stat().st_size - 100)
        file.write(b"\xff" * 100)

    assert purge(filled.store, embedder=filled.embedder)
    assert check(filled.store.projections, embedder=filled.embedder) == []
    assert DECISION in filled.search(QUESTION, 1)[0].document.content


def test_steady_deletions_do_not_keep_an_earlier_one_from_being_purged(filled, monkeypatch):
    store, compacted = filled.store, []
    monkeypatch.setattr(store.log, "compact", compacted.append)
    first = store.projections.folders.named()
    hide(filled, "zanzibar")
    for number in range(10, 15):
        purge(store, deadline=time.monotonic())
        hide(filled, f"widget{number}")

    assert compacted and not first.exists() and is_pending(store)
    assert purge(store) and not holders(store.folder, "widget14")
