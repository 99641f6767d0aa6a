"""The runtime's task group, and its worker processes."""

import os
import subprocess
import sys
import threading
import time
from functools import partial
from operator import mul

import anyio
import pytest
from anyio import to_thread

from lintai.base import worker_process
from lintai.base.errors import LintaiError
from lintai.runtime.task_group import SharedRuntime, running
from lintai.runtime.wakeups import Wakeup
from lintai.runtime.workers import WorkerEnded, start_worker
from tests.support.waiting import TIMEOUT_SECONDS

pytestmark = pytest.mark.anyio


class Sleeper:
    def __init__(self):
        self.started, self.ended = anyio.Event(), anyio.Event()

    async def __call__(self):
        self.started.set()
        try:
            await anyio.sleep_forever()
        finally:
            self.ended.set()


async def test_a_thread_can_start_and_cancel_a_task_and_the_end_cancels_the_rest():
    first, second = Sleeper(), Sleeper()
    with anyio.fail_after(TIMEOUT_SECONDS):
        async with running() as runtime:
            cancel = await to_thread.run_sync(runtime.start, first)
            runtime.start(second)
            await first.started.wait()
            await second.started.wait()
            await to_thread.run_sync(cancel)
            await first.ended.wait()
            assert not second.ended.is_set()
    assert second.ended.is_set()


async def test_a_failed_task_is_logged_and_the_others_go_on(caplog):
    async def fail():
        raise KeyError("lantern")

    async with running() as runtime:
        runtime.start(fail)
        runtime.start(sleeper := Sleeper())
        await sleeper.started.wait()
        await anyio.wait_all_tasks_blocked()
        assert not sleeper.ended.is_set()
    assert "KeyError" in caplog.text


async def test_an_error_of_the_server_comes_out_as_itself():
    with pytest.raises(LintaiError, match="No store"):
        async with running():
            raise LintaiError("No store.")


async def test_a_wakeup_is_not_lost_by_coming_first_and_is_used_once():
    wakeup = Wakeup()
    wakeup.set()
    wakeup.set()
    await wakeup.wait()
    with anyio.move_on_after(0) as second:
        await wakeup.wait()
    assert second.cancelled_caught


async def test_jobs_sent_at_once_each_get_their_own_result_whatever_a_job_prints():
    results = {}

    async def ask(size):
        results[size] = len(await worker.call(partial(mul, b"x", size)))

    async with start_worker("test", is_silent=True) as worker, anyio.create_task_group() as tasks:
        tasks.start_soon(worker.call, partial(print, "noise", flush=True))
        for size in (1, 3_000_000, 2, 70_000):
            tasks.start_soon(ask, size)
    assert results == {size: size for size in (1, 2, 70_000, 3_000_000)}


async def test_a_worker_that_dies_fails_its_job_and_all_later_ones():
    async with start_worker("test") as worker:
        for job in (partial(os._exit, 1), os.getpid):
            with pytest.raises(WorkerEnded):
                await worker.call(job)


async def test_cancelling_kills_a_busy_worker():
    with anyio.CancelScope() as scope:
        async with start_worker("test") as worker:
            pid = await worker.call(os.getpid)
            scope.deadline = anyio.current_time() + 0.05
            await worker.call(partial(time.sleep, 3600))
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)


def test_a_worker_ends_with_its_parent_in_the_middle_of_a_job():
    code = "import sys, time; print(file=sys.stderr, flush=True); time.sleep(3600)"
    options = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    options |= worker_process.options()
    with subprocess.Popen(worker_process.command("test"), **options) as worker:
        worker.stdin.write(worker_process.encode(partial(exec, code, {})))
        worker.stdin.flush()
        worker.stderr.readline()
        worker.stdin.close()
        assert worker.wait(TIMEOUT_SECONDS) == 0


def test_a_process_has_one_runtime_thread_while_it_has_users():
    def threads():
        return sum(thread.name == "lintai-runtime" for thread in threading.enumerate())

    shared, before = SharedRuntime(), threads()
    assert shared.acquire() is shared.acquire()
    shared.release()
    assert threads() == before + 1
    shared.release()
    assert threads() == before


async def test_a_worker_imports_nothing_from_the_working_directory(tmp_path, monkeypatch):
    (tmp_path / "queue.py").write_text("raise SystemExit(1)")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [entry for entry in sys.path if os.path.isabs(entry)])
    async with start_worker("test") as worker:
        assert await worker.call(os.getcwd) == str(tmp_path.resolve())
