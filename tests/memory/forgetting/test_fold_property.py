"""A fold that saw a body before its erasure ends with the same rows as a fold that never saw it."""

import random
from contextlib import closing

import pytest

from lintai.memory.forgetting import purge, select, write_tombstones
from lintai.memory.forgetting.erasing import tombstones
from lintai.memory.forgetting.finder import Item
from lintai.recall.injection import hook_events
from lintai_events import bodies
from lintai_events.erasure import Forgotten, RecordingsErased
from lintai_events.event import Draft, digest, event_id, tombstone
from lintai_events.recorded import PromptStep, StepRecorded
from lintai_events.sqlite.sqlite_log import SqliteLog
from lintai_projections.folds import documents, records, segments
from lintai_projections.generations.check import check
from lintai_projections.generations.runner import ProjectionRunner
from lintai_projections.indexes.embedder import static_embedder
from tests.support.cases import first
from tests.support.stores import holders

TOOLS = ("Redis", "Postgres", "SQLite", "MySQL")
# The third scope is used so rarely that it often becomes empty.
SCOPES = ("project",) * 12 + ("name:other",) * 3 + ("name:rare",)


class History:
    """Appends random events of every kind. All text of a memory contains `mark` and its id."""

    def __init__(self, projections, seed):
        self.projections, self.log = projections, projections.log
        self.chance = random.Random(seed)
        self.at = 0
        self.ids = {scope: [] for scope in SCOPES}
        self.turns = {}  # Maps an id to the turn's session and first revision.
        self.forgotten = set()

    def play(self, steps):
        actions = [self.turn, self.forget] * 3 + [self.message, self.hook, self.curate] * 2
        actions += [self.revise, self.erase_revision, self.note, self.scratchpad, self.cursor]
        actions += [self.step, self.erase_recordings]
        for _ in range(steps):
            self.at += 1
            self.scope, self.session = self.pick(*SCOPES), f"s{self.chance.randrange(5)}"
            self.pick(*actions)()
            if self.chance.random() < 0.4:
                self.projections.read(lambda read_model: None)
            if self.chance.random() < 0.05:
                self.projections.flush(embedder=static_embedder())

    def pick(self, *choices):
        return self.chance.choice(choices)

    def known(self):
        return self.pick(*self.ids[self.scope][-12:] or ["unknown"])

    def new(self):
        self.ids[self.scope].append(id := digest(str(self.at)))
        return id

    def text(self, id):
        return (
            f"We decided to use {self.pick(*TOOLS)} for the cache of mark{id}, see ENT-{self.at}."
        )

    def append(self, body, subject="", session=None):
        session = self.session if session is None else session
        draft = Draft(body, event_id(), self.scope, "claude", session, subject)
        self.log.append([draft])
        return draft.id

    def captured(self, id, **fields):
        return bodies.TurnCaptured(
            request=self.text(id),
            result="Done.",
            finished=self.chance.random() < 0.8,
            paths=(f"src/mark{id}.py",),
            stamp=bodies.Stamp(branch=self.pick("main", f"mark{id}")),
            **{"at": self.at} | fields,
        )

    def turn(self):
        """A turn may rewind its conversation, in either of the two ways that clients report."""
        replaced = self.pick(*list(self.turns)[-6:] or [""])
        rewind = self.pick({}, {}, {"follows": self.pick("a", "b")}, {"replaces": replaced})
        id = self.new()
        self.append(body := self.captured(id, **rewind), id)
        self.turns[id] = self.session, body

    def revise(self):
        if (id := self.known()) in self.turns:
            session, first = self.turns[id]
            self.append(self.captured(id, at=first.at, extent=self.at), id, session)

    def erase_revision(self):
        id = self.new()
        first = self.append(self.captured(id), id)
        self.append(self.captured(id, extent=1), id)
        self.log.append([tombstone(Forgotten(), self.scope, first)])

    def message(self):
        id = self.new()
        speaker = self.pick("Ana", f"mark{id}")
        body = bodies.DocumentAdded(
            at=self.at, content=self.text(id), concept="message", speaker=speaker
        )
        self.append(body, id, self.pick("chat", "chat", self.session))

    def note(self):
        original, id = self.pick("", "", self.known()), self.new()
        self.append(bodies.DocumentAdded(at=1, content=self.text(id), copy_of=original), id, "")

    def curate(self):
        by = self.pick(self.known(), self.known(), bodies.RETIRED)
        body = self.pick(bodies.Pinned(), bodies.Unpinned(), *[bodies.Superseded(by=by)] * 2)
        self.append(body, self.known(), "")

    def scratchpad(self):
        self.append(
            self.pick(bodies.ScratchpadRead(), bodies.ScratchpadClosed(promoted=True)), self.known()
        )
        id = self.new()
        self.append(
            bodies.ScratchpadWritten(namespace="", key=f"mark{id}", value=self.text(id)), id
        )

    def hook(self):
        shown = (bodies.Considered(id=self.known(), reason="match", lines=(self.at,)),)
        ran = bodies.HookRan(
            hook="stop", reset=self.chance.random() < 0.2, shown=shown, rules=("rule",)
        )
        if self.chance.random() < 0.3:
            self.append(ran)  # Release 0.1.0 kept the checksums in the hook's own event.
        else:
            self.log.append(
                hook_events.drafts(ran, (self.scope, "claude", self.session), "node", {})
            )

    def cursor(self):
        self.append(bodies.TranscriptRead(path=self.session, end=self.at, present=(self.known(),)))

    def step(self):
        id = self.known()
        self.append(StepRecorded(step=PromptStep(at=self.at, turn=id, text=self.text(id))), id)

    def erase_recordings(self):
        if self.chance.random() < 0.2 and (last := self.log.last([StepRecorded.__name__])):
            self.append(RecordingsErased(before=last.time))

    def forget(self):
        ids = {self.known() for _ in range(self.pick(1, 1, 2))}
        items = [Item(id, self.scope, "", 0, "", "") for id in sorted(ids)]
        self.log.append(self.projections.read(lambda model: tombstones(model.db, items)))
        self.forgotten |= ids - {"unknown"}


def contents(read_model):
    """Returns the rows of every table in the schema."""
    db, embedder = read_model.db, static_embedder()
    read_model.index_all(embedder)
    names = db.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
    tables = {name: set(db.execute(f"SELECT * FROM {name}")) for (name,) in names}
    # Vectors are appended to files, so their offsets are replaced by the vectors themselves.
    tables["vector_rows"] = {
        (row_id, read_model.vectors.of_scope(scope, embedder).raw(first, count))
        for row_id, scope, first, count in db.execute(
            "SELECT row_id, scope, first, count FROM vector_rows LEFT JOIN records USING (row_id)"
        )
    }
    # These two record how far the indexes and files have been written, and nothing of a memory.
    del tables["checkpoints"], tables["vector_files"]
    return tables


@pytest.fixture
def projections(tmp_path):
    with (
        closing(SqliteLog(tmp_path / "log.db")) as log,
        closing(ProjectionRunner(tmp_path, log)) as own,
    ):
        yield own


@pytest.fixture(autouse=True)
def short_pages(monkeypatch):
    monkeypatch.setattr(segments, "PAGE_PLACES", 12)


@pytest.mark.parametrize("seed", first(3, range(8)))
def test_every_table_equals_that_of_a_fresh_fold_and_holds_no_erased_text(projections, seed):
    history = History(projections, seed)
    history.play(150)
    live = projections.read(contents)
    with projections.shadow_build() as fresh:
        expected = contents(fresh)
    assert {
        name: rows ^ expected[name] for name, rows in live.items() if rows != expected[name]
    } == {}
    everything = repr(live)
    assert history.forgotten and [id for id in history.forgotten if f"mark{id}" in everything] == []


def test_the_random_history_fills_every_table(projections):
    """If this fails for a new table, add an action to `History` that writes to it."""
    History(projections, 0).play(300)
    assert [name for name, rows in projections.read(contents).items() if not rows] == []


def test_a_scope_or_conversation_that_is_wholly_forgotten_is_not_listed(projections):
    note = bodies.DocumentAdded(at=1, content="Ana likes tea.", concept="message", speaker="Ana")
    projections.log.append([Draft(note, event_id(), "name:gone", "claude", "chat", "a")])

    def listed(read_model):
        db, scope = read_model.db, segments.find_scope(read_model.db, "name:gone")
        return [
            scope.segments,
            segments.count_sessions(db, scope.number),
            len(segments.all_scopes(db)),
            len(segments.sessions(db, scope.number)),
            len(segments.sessions_with_prefix(db, scope.number, "ch")),
            len(records.speakers(db, scope.number)),
            len(documents.row_ids_of_scope(db, scope.number)),
        ]

    assert set(projections.read(listed)) == {1}
    projections.log.append([tombstone(Forgotten(), "name:gone", "a")])
    assert set(projections.read(listed)) == {0}


@pytest.mark.parametrize("seed", range(3))
def test_no_file_holds_erased_text_after_the_purge(memory, seed):
    store = memory.store
    history = History(store.projections, seed)
    history.play(60)
    write_tombstones(memory, select(memory, ids=[id := history.ids["project"][0]]))
    assert purge(store)
    assert check(store.projections) == []
    assert [id for id in {id, *history.forgotten} if holders(store.folder, f"mark{id}")] == []
