"""What is forgotten leaves every read at once, and every file with the purge."""

import pytest

from lintai.base.errors import LintaiError
from lintai.memory.forgetting import forget, is_pending, purge, select, write_tombstones
from lintai.store import error_log
from lintai_events.bodies import DocumentAdded, ScratchpadWritten, Stamp, TurnCaptured
from lintai_events.erasure import Forgotten
from lintai_events.event import Draft, digest, event_id, tombstone
from lintai_events.recorded import InjectionStep, PromptStep, StepRecorded, ToolCallStep
from lintai_projections.errors import Unavailable
from lintai_projections.generations.check import check
from lintai_projections.language.terms import term_id, terms
from tests.support.stores import fill, holders, opened, turn_draft, write_lock

WORD = "zanzibar"
SECRET = f"We decided to call the merger {WORD} until it is public."


def found(memory, query):
    return [result.document.content for result in memory.search(query, 10)]


def draft(body, subject, session="s1", scope="project"):
    return Draft(body, event_id(), scope, "claude", session, subject)


def selected(memory, **request):
    return {item.id for item in select(memory, **request).items}


def test_a_hidden_turn_leaves_reads_at_once_and_all_files_with_the_purge(memory):
    store = memory.store
    store.log.append([turn_draft(SECRET), turn_draft("Rename the merger's widget.")])
    memory.flush(vectors=True)
    assert WORD in memory.get(digest("summary", "claude", "earlier")).content
    error_log.record(store.folder, "stop", f"No such file: {WORD}.md")
    (store.folder / "claude-memory/.lintai-draft.md").write_bytes(
        (store.folder / "claude-memory/session-earlier.md").read_bytes()
    )
    assert write_tombstones(memory, select(memory, matching=WORD.upper())) == 1
    assert WORD not in str([*found(memory, "merger"), *memory.recent(10)])
    assert WORD not in memory.get(digest("summary", "claude", "earlier")).content
    assert len(found(memory, "merger")) == 1 and is_pending(store)
    assert purge(store)
    assert holders(store.folder, WORD) == [] and not is_pending(store)
    assert [fault["where"] for fault in error_log.recent(store.folder)] == ["stop"]
    assert check(store.projections, embedder=memory.embedder) == []


def test_the_purge_takes_the_index_terms_and_the_vectors(bare, memory):
    def traces(read_model):
        term = term_id(terms(WORD)[0]).to_bytes(4, "little").hex()
        searcher = read_model.text._open(read_model.checkpoint("text"))
        rows = (read_model.folder / "vectors/1.rows").stat().st_size
        return bool(searcher.terms_with_prefix("terms", f"1_{term}")), rows

    memory.store.log.append([turn_draft(SECRET, "alone")])
    fill(bare, 60)
    memory.flush(vectors=True)
    has_term, size = memory.store.projections.read(traces)
    forget(memory, select(memory, matching=WORD))
    is_left, smaller = memory.store.projections.read(traces)
    assert has_term and not is_left and smaller < size


def test_a_scope_whose_last_memory_is_hidden_can_still_be_searched(memory):
    note = memory.remember(SECRET)
    assert write_tombstones(memory, select(memory, ids=[note.id[:6]])) == 1
    assert found(memory, "merger") == []
    assert not list(memory.store.folder.glob("claude-memory/*"))


def test_a_reader_that_cannot_fold_the_tombstone_shows_nothing(memory):
    note = memory.remember(SECRET)
    memory.store.log.append([tombstone(Forgotten(), "project", note.id)])
    memory.deadline = 0
    with write_lock(memory.store.folder / "projections/lock"), pytest.raises(Unavailable):
        memory.recent(5)
    assert memory.recent(5) == []


def test_many_deletions_share_one_purge(memory):
    notes = [memory.remember(f"Note {n} on {WORD}.") for n in range(5)]
    folders = memory.store.projections.folders
    first = folders.named()
    for note in notes:
        write_tombstones(memory, select(memory, ids=[note.id]))
    assert folders.named() == first
    purge(memory.store)
    second = folders.named()
    purge(memory.store)
    assert first != second == folders.named() and not holders(memory.store.folder, WORD)


@pytest.mark.parametrize(
    "body",
    [
        TurnCaptured(at=1, request="Go on.", paths=(f"docs/{WORD}.md",)),
        TurnCaptured(at=1, request="Go on.", stamp=Stamp(branch=f"deal/{WORD}")),
        DocumentAdded(at=1, content="A note.", metadata={"deal": {"names": [WORD]}}),
        DocumentAdded(at=1, content="A note.", metadata={WORD: True}),
        DocumentAdded(at=1, content="A note.", source=f"src:{WORD}"),
        ScratchpadWritten(namespace="", key="plan", value={"name": WORD}),
        StepRecorded(step=PromptStep(at=1, text=SECRET)),
    ],
)
def test_matching_looks_at_every_part_of_every_body(memory, body):
    memory.store.log.append([draft(body, "aa"), turn_draft("Something else.")])
    assert forget(memory, select(memory, matching=WORD)).removed == 1
    assert not holders(memory.store.folder, WORD) and len(memory.recent(5)) == 1


def test_matching_finds_a_revision_that_no_read_shows(memory):
    early = TurnCaptured(at=1, request="Name it.", result=SECRET, finished=False, extent=1)
    late = TurnCaptured(at=1, request="Name it.", result="Named.", extent=2)
    memory.store.log.append([draft(early, "aa"), draft(late, "aa")])
    assert WORD not in memory.recent(1)[0].content
    forget(memory, select(memory, matching=WORD))
    assert not holders(memory.store.folder, WORD)


def test_matching_is_of_text_however_it_is_written_and_never_of_field_names(memory):
    call = ToolCallStep(
        at=1, call="c", tool="Bash", kind="command", fingerprint="f", input='{"a": "say \\"hi\\""}'
    )
    note = DocumentAdded(at=1, content="Ask Rene\u0301e\nMüller: 100% a_b", concept="decision")
    memory.store.log.append([draft(note, "aa"), draft(StepRecorded(step=call), "bb")])
    assert selected(memory, matching="RENÉE müller") == {"aa"}
    assert selected(memory, matching='say "hi"') == {"bb"}
    for text in ("content", "decision", "tool_call", "1_0%", ".*"):
        assert selected(memory, matching=text) == set()


def test_a_copy_and_its_original_go_together_and_no_new_copy_is_stored(memory):
    log = memory.store.log
    copy = DocumentAdded(at=1, content=SECRET, copy_of="aa")
    log.append([draft(DocumentAdded(at=1, content=SECRET), "aa"), draft(copy, "bb")])
    assert selected(memory, ids=["aa"]) == selected(memory, ids=["bb"]) == {"aa", "bb"}
    log.append([tombstone(Forgotten(), "project", "aa")])
    assert [e.subject for e in log.append([draft(copy, "cc")]) if e.body == copy] == []
    purge(memory.store)
    assert not holders(memory.store.folder, WORD)


def test_a_tombstone_holds_in_its_scope_but_no_scope_captures_the_turn_anew(memory):
    note, turn = DocumentAdded(at=1, content=SECRET), TurnCaptured(at=1, request="A turn.")
    log = memory.store.log
    log.append([draft(note, "aa"), draft(note, "aa", scope="name:b"), draft(turn, "bb")])
    assert forget(memory, select(memory, everything=True)).removed == 2
    assert [event.body for event in log.about("name:b")] == [note]
    assert log.append([draft(turn, "bb", scope="branch:12")]) == []


def test_a_session_takes_its_recording_but_not_the_memories_injected_into_it(memory):
    injected = InjectionStep(at=1, hook="h", memory="aa", reason="match", score=1, text="Old news.")
    memory.store.log.append(
        [
            draft(TurnCaptured(at=1, request="Old news."), "aa", "first"),
            draft(StepRecorded(step=injected), "aa", "second"),
            draft(StepRecorded(step=PromptStep(at=2, turn="bb", text=SECRET)), "bb", "second"),
            draft(TurnCaptured(at=2, request=SECRET), "bb", "second"),
            draft(TurnCaptured(at=3, request="Third."), "cc", "second-best"),
        ]
    )
    forget(memory, select(memory, session="second"))
    assert [document.id for document in memory.recent(5)] == ["cc", "aa"]
    assert not holders(memory.store.folder, WORD)
    assert not list(memory.store.folder.glob("claude-sessions/*"))
    with pytest.raises(LintaiError, match="Several"):
        memory.store.log.append([draft(TurnCaptured(at=4, request="More."), "dd", "second-rate")])
        select(memory, session="seco")


def test_a_summarys_id_is_refused_with_the_way_to_forget_its_conversation(memory):
    memory.store.log.append([turn_draft(SECRET)])
    with pytest.raises(LintaiError, match=r"summary.*session, earlier"):
        select(memory, ids=[digest("summary", "claude", "earlier")])


def test_what_a_forgotten_memory_superseded_does_not_hold_again_until_it_is_pinned(memory):
    old, new = memory.remember("The staging host is alpha."), memory.remember(SECRET)
    memory.supersede(old.id, new.id)
    write_tombstones(memory, select(memory, ids=[new.id]))
    assert found(memory, "staging host") == []
    purge(memory.store)
    assert found(memory, "staging host") == []
    memory.pin(old.id)
    assert found(memory, "staging host") == [old.content]


def test_a_turn_stays_abandoned_when_the_one_that_replaced_it_is_forgotten(memory):
    first, second = (TurnCaptured(at=at, request=f"Way {at}.", follows="p") for at in (1, 2))
    memory.store.log.append([draft(first, "aaaa"), draft(second, "bbbb")])
    forget(memory, select(memory, ids=["bbbb"]))
    assert memory.get("aaaa").rewound


def test_hiding_reads_no_more_of_a_large_store_than_of_a_small_one(bare, memory):
    def steps(count):
        fill(bare, count)
        with opened(bare) as store:
            memory.store, counted = store, []
            note = memory.remember(f"Note {count}: we decided to use Redis.")
            for db in (store.log._db, store.projections.read(lambda read_model: read_model.db)):
                db.set_progress_handler(lambda: counted.append(1), 10)
            assert write_tombstones(memory, select(memory, ids=[note.id])) == 1
            return len(counted)

    assert steps(50) * 1.5 > steps(1000)
