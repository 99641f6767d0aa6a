"""What another process may do at the worst moment, done at just that moment."""

import pytest

from lintai.base.errors import LintaiError
from lintai.memory.forgetting import forget, is_pending, purge, select, write_tombstones
from lintai.memory.service import MemoryService
from lintai_projections.errors import Damaged, Unavailable
from lintai_projections.files import file_views
from lintai_projections.generations import folders
from lintai_projections.read_model import ReadModel
from tests.support.stores import DECISION, QUESTION, fill, opened, write_lock


@pytest.fixture
def pair(bare):
    with opened(bare) as ours, opened(bare) as theirs:
        ours.create()
        fill(bare, 3)
        yield MemoryService(ours, "claude", {}), MemoryService(theirs, "claude", {})


def before_first(monkeypatch, owner, name, interfere):
    real = getattr(owner, name)

    def late(*arguments, **options):
        monkeypatch.setattr(owner, name, real)
        interfere()
        return real(*arguments, **options)

    monkeypatch.setattr(owner, name, late)


@pytest.mark.parametrize("moment", [(folders, "locked"), (ReadModel, "__init__")])
def test_a_new_generation_outlasts_a_rebuild_that_clears_up(pair, monkeypatch, moment):
    ours, theirs = pair
    before_first(monkeypatch, *moment, theirs.store.projections.rebuild)
    with ours.store.projections.shadow_build() as fresh:
        assert fresh.checkpoint() == ours.store.log.head() and fresh.folder.is_dir()


def test_a_purge_outlasts_a_rebuild_while_it_makes_its_generation(pair, monkeypatch):
    ours, theirs = pair
    write_tombstones(ours, select(ours, matching="widget1"))
    before_first(monkeypatch, ReadModel, "__init__", theirs.store.projections.rebuild)
    assert purge(ours.store) and not is_pending(ours.store)


def test_a_folder_that_has_become_live_is_not_removed(pair):
    ours, theirs = (memory.store.projections for memory in pair)
    with theirs.shadow_build() as fresh:
        (listed,) = ours.folders.others()
        theirs.switch_to(fresh.folder)
    ours.folders.remove(listed, shred=True)
    assert (listed / folders.ROWS).stat().st_size


def test_a_read_follows_one_switch_after_another_without_the_lock(pair, monkeypatch):
    ours, theirs = pair
    notes = [theirs.remember(f"Note {number}.").id for number in range(5)]

    def count(read_model):
        if notes:
            forget(theirs, select(theirs, ids=[notes.pop()]))
        return read_model.db.execute(
            "SELECT count(*) FROM documents WHERE concept = 'note'"
        ).fetchone()

    monkeypatch.setattr(ours.store.projections, "lock_or_fail", None)
    assert ours.store.projections.read(count) == (0,)


def test_a_long_read_that_a_purge_cuts_off_says_so(pair):
    ours, theirs = pair
    with pytest.raises(Unavailable, match="Try again"), ours.snapshot() as read_model:
        forget(theirs, select(theirs, matching="widget1"))
        read_model.db.execute("SELECT * FROM claims").fetchall()


def test_damage_that_only_the_last_step_of_a_purge_meets_is_mended(pair, monkeypatch):
    ours, _ = pair

    def fail():
        raise Damaged("a page is torn")

    before_first(monkeypatch, file_views, "sweep", fail)
    assert forget(ours, select(ours, matching="widget1")).purged
    assert DECISION in ours.search(QUESTION, 1)[0].document.content


def test_writes_succeed_and_say_what_they_did_while_the_fold_lock_is_held(pair):
    ours, _ = pair
    old, other = ours.remember("The host is alpha."), ours.remember("The host is beta.")
    ours.deadline = 0
    with write_lock(ours.store.folder / "projections/lock"):
        note = ours.remember("The host is gamma.")
        assert note.content == "The host is gamma."
        assert ours.pin(other.id).pinned
        assert ours.supersede(old.id, other.id).superseded_by == other.id
        for look_up in (ours.get, lambda id: select(ours, ids=[id[:6]])):
            with pytest.raises(Unavailable, match="Try again"):
                look_up(note.id)
    assert ours.get(note.id).content == note.content and ours.get(other.id).pinned
    with pytest.raises(LintaiError, match="not found"):
        ours.get("0" * 16)


def test_a_selection_is_refused_only_while_it_could_miss_a_change_to_a_memory(pair):
    ours, _ = pair
    note = ours.remember("The host is alpha.")
    ours.deadline = 0
    with write_lock(ours.store.folder / "projections/lock"):
        ours.set_recording(False)
        assert select(ours, matching="alpha").count == 1
        ours.pin(note.id)
        with pytest.raises(Unavailable, match="Try again"):
            select(ours, older_than_ms=1)
