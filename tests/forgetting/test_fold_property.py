"""A fold gives the same whether it met a body before its erasure or never saw it."""

import random

import pytest

from lintai.memory.forgetting import purge, select, write_tombstones
from lintai_events.bodies import (
    DocumentAdded,
    Pinned,
    ScratchpadWritten,
    Superseded,
    TurnCaptured,
    Unpinned,
)
from lintai_events.event import Draft, digest, event_id
from lintai_events.recorded import PromptStep, StepRecorded
from lintai_projections.folds import documents
from lintai_projections.runtime.check import check
from tests.support.stores import holders

TOOLS = ("Redis", "Postgres", "SQLite", "MySQL")


def play(memory, chance):
    """Random events and deletions, folded at random moments. Returns the forgotten marks."""
    ids, gone = [], set()
    for at in range(1, 60):
        known = chance.sample(ids, 2) if len(ids) > 2 else []
        id, session = digest(str(at)), f"s{chance.randrange(4)}"
        kind = chance.choice("tttnsr" + ("gpuSSff" if known else ""))
        id = known[0] if kind in "gpuSf" else id
        text = f"We decided to use {chance.choice(TOOLS)} for the cache of mark{id}."
        if kind == "f":
            selection = select(memory, ids=[id])
            gone |= {item.id for item in selection.items}
            write_tombstones(memory, selection)
            continue
        body = {
            "t": TurnCaptured(at=at, request=text, result="Done.", finished=chance.random() < 0.8),
            "g": TurnCaptured(at=at, request=text, result="Went on.", extent=at),
            "n": DocumentAdded(at=at, content=text, copy_of=chance.choice(["", "", *known])),
            "s": ScratchpadWritten(namespace="", key=f"k{at % 3}", value=text),
            "r": StepRecorded(step=PromptStep(at=at, turn=id, text=text)),
            "p": Pinned(),
            "u": Unpinned(),
            "S": Superseded(by=known[-1] if known else ""),
        }[kind]
        if kind != "S" or set(known) <= {document.id for document in memory.recent(99)}:
            session = session if kind in "tgr" else ""
            memory.store.log.append([Draft(body, event_id(), "project", "claude", session, id)])
        ids += [id] if kind in "tnsr" else []
        if chance.random() < 0.5:
            memory.flush()
    return gone


def as_reads_see(read_model):
    """Without row_ids, which only name rows."""
    db = read_model.db
    held = {
        d.id: (
            d.content,
            d.session,
            d.pinned,
            d.superseded_by,
        )
        for d in documents.decoded(db.execute("SELECT document FROM documents"))
    }
    queries = (
        "SELECT * FROM term_counts",
        "SELECT documents, passages, terms FROM scopes WHERE documents",
        "SELECT id, key, value FROM scratchpad",
        "SELECT position, type FROM recorded_steps ORDER BY position",
        "SELECT id FROM documents JOIN records USING (row_id) ORDER BY id",
        "SELECT id, branch, is_work FROM activity LEFT JOIN documents USING (row_id) ORDER BY id",
        "SELECT id, name FROM mentions LEFT JOIN documents USING (row_id) ORDER BY id, name",
    )
    return held, [db.execute(query).fetchall() for query in queries]


@pytest.mark.parametrize("seed", range(12))
def test_reads_are_those_of_a_fold_that_never_saw_the_bodies(memory, seed):
    store = memory.store
    gone = play(memory, random.Random(seed))
    with store.projections.shadow_build() as fresh:
        assert store.projections.read(as_reads_see) == as_reads_see(fresh)
    assert gone and purge(store)
    assert check(store.projections) == []
    assert [id for id in gone if holders(store.folder, f"mark{id}")] == []
