"""Reading and tailing the log through aiosqlite."""

from contextlib import closing

import anyio
import pytest

from lintai_events.aio import AsyncLogReader
from lintai_events.bodies import DocumentAdded
from lintai_events.erasure import ERASURE_TYPES, Forgotten
from lintai_events.event import Draft, event_id, tombstone
from lintai_events.log import LogError
from lintai_events.sqlite.sqlite_log import SqliteLog
from tests.support.waiting import TIMEOUT_SECONDS

pytestmark = pytest.mark.anyio


def append(path, *drafts):
    with closing(SqliteLog(path)) as log:
        log.append(drafts)


def note(name):
    return Draft(DocumentAdded(at=1, content=name), event_id(name), "project", "claude", "", name)


async def test_tailing_for_tombstones_passes_over_other_events(tmp_path):
    path = tmp_path / "odd ?#% name.db"
    append(path, note("a"))
    async with AsyncLogReader(lambda: path) as log:
        assert (await log.head(), await log.head(ERASURE_TYPES)) == (1, 0)
        append(path, note("b"), tombstone(Forgotten(), "project", "a"), note("c"))
        with anyio.fail_after(TIMEOUT_SECONDS):
            assert await log.tail(0, 0, ERASURE_TYPES) == 3
            assert await log.tail(1, 0) == 4


async def test_it_follows_a_log_that_is_made_replaced_and_deleted_and_creates_none(tmp_path):
    path, other = tmp_path / "log.db", tmp_path / "other.db"
    async with AsyncLogReader(lambda: path) as log:
        assert (await log.head(), path.exists()) == (0, False)
        append(path, note("a"))
        assert await log.head() == 1
        append(other, note("b"), note("c"))
        other.replace(path)
        assert await log.head() == 2
        path.unlink()
        assert (await log.head(), path.exists()) == (0, False)


async def test_a_damaged_log_is_an_error_and_stays_as_it_is(tmp_path):
    (path := tmp_path / "log.db").write_text("noise " * 1000)
    async with AsyncLogReader(lambda: path) as log:
        with pytest.raises(LogError):
            await log.head()
    assert path.read_text() == "noise " * 1000
