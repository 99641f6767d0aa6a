"""Any sequence of events, folded in any batches, equals one fresh fold."""

import random
from contextlib import closing

import pytest

from lintai_events import bodies
from lintai_events.event import Draft, digest, event_id
from lintai_events.recorded import RecordingSet
from lintai_events.sqlite.sqlite_log import SqliteLog
from lintai_projections.generations.check import check, differences
from lintai_projections.generations.runner import ProjectionRunner
from lintai_projections.indexes.embedder import static_embedder
from tests.support.cases import first

LINES = (
    "We use Jest for tests.",
    "Switched the tests to Vitest.",
    "We're back on Jest.",
    "The API timeout is 30 s.",
    "Bumped the API timeout to a minute.",
    "Actually, make that 60. It is ENT-221, see PR #87.",
    "I tried a larger pool, but it didn't help.",
    "Why does getUserId fail in src/a/b.py?",
    "修复用户身份校验",
    "The importer reads each file once and keeps a cursor. " * 30,
)


def any_draft(chance):
    """Few subjects and sessions, so that revisions, rewinds and curation meet each other."""
    pick, at = chance.choice, chance.randrange(20) * 1000
    number = chance.randrange(14)
    turn, note, other = digest(f"t{number}"), digest(f"n{number}"), digest(f"t{number // 2}")
    seen = (bodies.Considered(id=other, reason="match", lines=(number,)),)
    captured = bodies.TurnCaptured(
        at=at,
        request=pick(LINES),
        result=pick(("", *LINES)),
        finished=chance.random() < 0.7,
        extent=chance.randrange(4),
        paths=pick(((), ("src/a/b.py",))),
        subagent=pick(("", "", "", "Explore")),
        follows=pick(("", "", "a", "b")),
    )
    added = bodies.DocumentAdded(
        at=at,
        content=pick(LINES),
        concept=pick(("note", "decision", "message")),
        speaker=pick(("", "Ana")),
        revision=chance.randrange(3),
    )
    subject, body = pick(
        [
            *[(turn, captured)] * 8,
            *[(note, added)] * 4,
            (pick((turn, note)), bodies.Pinned()),
            (pick((turn, note)), bodies.Unpinned()),
            (pick((turn, note)), bodies.Superseded(by=other)),
            (turn, bodies.TurnSkipped()),
            ("", bodies.TranscriptRead(path=pick("ab"), resume=number, end=at, present=(other,))),
            ("", bodies.HookRan(hook="stop", reset=chance.random() < 0.3, shown=seen)),
            ("", pick((bodies.MemoryEnabled(), bodies.MemoryDisabled(), RecordingSet(on=True)))),
        ]
    )
    scope = pick(("project", "project", "name:other"))
    return Draft(body, event_id(), scope, "claude", pick(("s1", "s2", "s3")), subject)


@pytest.fixture
def store(tmp_path):
    with (
        closing(SqliteLog(tmp_path / "log.db")) as log,
        closing(ProjectionRunner(tmp_path, log)) as own,
    ):
        yield log, own


@pytest.mark.parametrize("seed", first(3, range(8)))
def test_any_batches_give_what_one_fresh_fold_gives(store, tmp_path, seed):
    (log, projections), chance, embedder = store, random.Random(seed), static_embedder()
    while log.head() < 120:
        log.append([any_draft(chance) for _ in range(chance.choice((1, 1, 2, 5, 20)))])
        read_model = projections.read(lambda read_model: read_model)
        if chance.random() < 0.15:
            read_model.index_text(chance.randint(1, 30))
        if chance.random() < 0.3:
            projections.flush(embedder=embedder)
    assert read_model.db.execute("SELECT count(*) FROM mentions").fetchone()[0] > 0
    assert check(projections, embedder=embedder) == []


def test_the_comparison_notices_one_event_more(store):
    log, projections = store
    note = bodies.DocumentAdded(at=1, content=LINES[0])
    log.append([Draft(note, event_id(), subject="a")])
    with projections.shadow_build() as before:
        log.append([Draft(note, event_id(), subject="b")])
        with projections.shadow_build() as after:
            assert "documents: row 2 differs" in differences(before, after, None)
