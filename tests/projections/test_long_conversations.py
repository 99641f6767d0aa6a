"""A turn costs the same however many came before it in its conversation."""

from contextlib import closing

import pytest

from lintai_events.bodies import Pinned, TurnCaptured
from lintai_events.erasure import Forgotten
from lintai_events.event import Draft, digest, event_id, tombstone
from lintai_events.sqlite.sqlite_log import SqliteLog
from lintai_projections.folds.segments import FIRST_PLACE, PAGE_PLACES
from lintai_projections.generations.check import check
from lintai_projections.generations.runner import ProjectionRunner

TWO_PAGES = 2 * PAGE_PLACES - FIRST_PLACE


def turn(number, follows=""):
    body = TurnCaptured(
        at=number * 1000,
        request=f"Look at worker w{number}.",
        result=f"The timeout of w{number} is 30 s.",
        follows=follows or f"after {number - 1}",
    )
    return Draft(body, event_id(), "project", "claude", "long", digest(str(number)))


@pytest.fixture
def projections(tmp_path):
    with (
        closing(SqliteLog(tmp_path / "log.db")) as log,
        closing(ProjectionRunner(tmp_path, log)) as own,
    ):
        log.append([turn(number) for number in range(TWO_PAGES + 1)])
        own.flush()
        yield own


@pytest.fixture
def files_after(projections, tmp_path):
    def files(*drafts):
        projections.log.append(drafts)
        projections.flush()
        return {path.name: path.read_text() for path in tmp_path.glob("claude-memory/*")}

    return files


def test_it_goes_on_in_further_files_that_hold_each_turn_once(files_after):
    files = files_after()
    assert sorted(files) == ["session-long.2.md", "session-long.3.md", "session-long.md"]
    whole = "".join(files.values())
    assert all(whole.count(f"Request: Look at worker w{n}.") == 1 for n in range(TWO_PAGES + 1))


def test_a_new_turn_leaves_the_files_between_the_first_and_the_last_alone(files_after, tmp_path):
    (tmp_path / "claude-memory/session-long.2.md").unlink()
    files = files_after(turn(1000))
    assert sorted(files) == ["session-long.3.md", "session-long.md"]
    assert all("w1000" in text for text in files.values())


def test_a_rewind_reaches_the_files_of_all_that_it_abandons(files_after, projections, tmp_path):
    pin = Draft(Pinned(), event_id(), subject=digest("150"))
    files = files_after(pin, turn(1000, follows="after 199"))
    assert files["session-long.2.md"].count("abandoned by a rewind") == TWO_PAGES - 200
    assert check(projections) == []


def test_what_is_forgotten_leaves_its_file_at_once(files_after):
    files = files_after(*(tombstone(Forgotten(), "project", digest(str(n))) for n in (150, 248)))
    assert sorted(files) == ["session-long.2.md", "session-long.md"]
    assert "w150" not in files["session-long.2.md"]


def test_sqlite_does_no_more_for_a_late_turn_than_for_an_early_one(projections):
    def steps_for(number):
        steps, db = [], projections.read(lambda read_model: read_model.db)
        projections.log.append([turn(number)])
        db.set_progress_handler(lambda: steps.append(None), 10)
        projections.flush()
        db.set_progress_handler(None, 0)
        return len(steps)

    early = steps_for(1000)
    projections.log.append([turn(1001 + number) for number in range(6 * PAGE_PLACES - 1)])
    projections.flush()
    assert steps_for(3000) < 1.1 * early
