"""Each script runs as a program of its own, since a fork of the test run would copy all of it."""

import subprocess
import sys

import pytest

from tests.support.serving import environment

CHILD_WRITES_AFTER_THE_PARENT_CLOSES = """
import lintai, os, sys
memory = lintai.SyncMemory.open("memory")
memory.add("Before.")
(to_parent, from_child), (to_child, from_parent) = os.pipe(), os.pipe()
if not os.fork():
    own = {own}
    own.add("First.")
    os.write(from_child, b".")
    os.read(to_child, 1)
    own.add("Second.")
    os._exit(0)
os.close(from_child)
os.read(to_parent, 1)
memory.add("After.")
memory.close()
os.write(from_parent, b".")
os.wait()
print(*sorted(document.content for document in lintai.SyncMemory.open("memory").list()))
"""
POOL = """
import lintai, multiprocessing, sys, threading
memory = lintai.SyncMemory.open(sys.argv[1])
def write(n):
    added = memory.add(f"Note {n}.", user_id=sys.argv[2], request_id=str(n))
    return added.request_id == str(n) and bool(memory.get(added.ids[0], user_id=sys.argv[2]))
write(0)
beside = threading.Thread(target=lambda: [write(n) for n in range(60, 100)])
beside.start()
with multiprocessing.get_context("fork").Pool(3) as pool:
    assert all(pool.map(write, range(1, 60), 1))
beside.join()
memory.close()
print(len(lintai.SyncMemory.open(sys.argv[1]).list(user_id=sys.argv[2], limit=1000)))
"""
# As a server that is written in C forks, without telling Python beforehand.
FORK_IN_C = """
import ctypes, lintai, os
memory = lintai.SyncMemory.open("memory")
memory.add("Before.")
if not ctypes.PyDLL(None).fork():
    ctypes.pythonapi.PyOS_AfterFork_Child()
    for write in (lambda: memory.add("A."), lambda: lintai.SyncMemory.open("memory").add("B.")):
        try:
            write()
        except lintai.LintaiError as error:
            print(error, flush=True)
    os._exit(0)
os.wait()
"""


def run(script, home, *arguments, **env):
    command = [sys.executable, "-W", "ignore", "-c", script, *arguments]
    options = {"env": environment(home, **env), "cwd": home, "capture_output": True, "text": True}
    done = subprocess.run(command, timeout=120, **options)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@pytest.mark.parametrize("own", ["memory", "lintai.SyncMemory.open('memory')"])
def test_a_childs_write_outlasts_the_parents_close(tmp_path, own):
    script = CHILD_WRITES_AFTER_THE_PARENT_CLOSES.format(own=own)
    assert run(script, tmp_path) == "After. Before. First. Second.\n"


def test_a_pool_forked_in_the_middle_of_writes_loses_none(tmp_path, place, user):
    assert run(POOL, tmp_path, str(place), user) == "100\n"


def test_a_fork_that_left_the_files_open_is_refused_with_the_remedy(tmp_path):
    assert run(FORK_IN_C, tmp_path).count("Open it only after the fork") == 2
