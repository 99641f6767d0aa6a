"""The fault scenarios. Each injects its fault `count` times while the workers run."""

import errno
import os
import shutil
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from random import Random
from typing import NamedTuple

from tests.support.processes import OBEYING_MODES, ForkServer
from tools.harness import routes
from tools.harness.book import PASSING
from tools.harness.crowd import Crowd
from tools.harness.processes import is_stopped, locks_for_writing
from tools.harness.site import Site

DISK_BYTES = 64_000_000
# The byte that SQLite locks for a write transaction.
RESERVED_BYTE = 0x40000001
CATCH_SECONDS = 120
NO_ROOM = r"free space|No space|Free some space|and space|Check its owner|Permission ?[Dd]enied"


def kills(crowd: Crowd, _random: Random, count: int) -> None:
    site = crowd.site
    site.kills, site.book.excuses = True, f"{PASSING}|was killed"
    crowd.work(until=lambda: site.book.counts["kills"] >= count)
    site.kills = False


@contextmanager
def with_forks(site: Site) -> Iterator[None]:
    """Forks most processes with lintai already imported. Imports would take most of the time."""
    with ForkServer() as site.forks:
        yield


def stops(crowd: Crowd, random: Random, count: int) -> None:
    """Suspends a server as Ctrl-Z would, and later resumes or kills it."""
    site, (server, *_) = crowd.site, crowd.servers
    locks = [
        (site.store / "projections/lock", RESERVED_BYTE),
        (site.log, RESERVED_BYTE),
        (site.store / "lock", RESERVED_BYTE),
    ]
    for number in range(count):
        process = server.process
        assert process
        is_caught, give_up = False, time.monotonic() + CATCH_SECONDS

        def keep_writing(give_up: float = give_up) -> None:
            while not is_caught and time.monotonic() < give_up:  # noqa: B023
                server.write()

        with ThreadPoolExecutor(1) as pool:
            writing = pool.submit(keep_writing)
            try:
                while not is_caught and not writing.done():
                    is_caught = _stop_holding(process.pid, *locks[number % len(locks)])
                assert is_caught, "the server was never seen with the lock"
                site.book.count("stops")
                # The others would only wait, for up to 20 s. The first round of each spares that.
                others = [worker for worker in crowd.workers if worker is not server]
                crowd.work(only=crowd.hooks if number < len(locks) else others)
            finally:
                process.send_signal(signal.SIGCONT)


def _stop_holding(pid: int, path: Path, byte: int) -> bool:
    if not locks_for_writing(pid, path, byte):
        return False
    os.kill(pid, signal.SIGSTOP)
    while not is_stopped(pid):
        time.sleep(0.001)
    if not (holds := locks_for_writing(pid, path, byte)):
        os.kill(pid, signal.SIGCONT)
    return holds


def full_disk(crowd: Crowd, random: Random, count: int) -> None:
    """Fills the disk: first completely, then nearly, so that work fails halfway."""
    site = crowd.site
    ballast = site.machine.repo / "ballast"
    site.book.excuses = f"{PASSING}|{NO_ROOM}"
    for number in range(count):
        room = number and int(2 ** random.uniform(13, 22))
        _fill(ballast, room)
        crowd.work()
        ballast.unlink()
        crowd.work()


def _fill(ballast: Path, room: int) -> None:
    """Leaves `room` bytes free. It measures again if a server took some space meanwhile."""
    with ballast.open("wb") as file:
        while (size := shutil.disk_usage(ballast).free - room) > 0:
            try:
                os.posix_fallocate(file.fileno(), 0, size)
                return
            except OSError as error:
                if error.errno != errno.ENOSPC:
                    raise


@contextmanager
def small_disk(site: Site) -> Iterator[None]:
    """Moves the project to a small file system. This process needs its own mount namespace."""
    repo = site.machine.repo
    aside = repo.rename(site.folder / "aside")
    repo.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={DISK_BYTES}", "tmpfs", repo], check=True)
    try:
        shutil.copytree(aside, repo, dirs_exist_ok=True)
        yield
    finally:
        subprocess.run(["umount", "--lazy", repo], check=True)


def read_only(crowd: Crowd, _random: Random, count: int) -> None:
    """Makes the store read-only, alternately while servers run and before they start."""
    site = crowd.site
    site.book.excuses = f"{PASSING}|{NO_ROOM}"
    for number in range(count):
        if number % 2:
            crowd.close()
        # A server may delete a file while chmod runs.
        site.machine.run("chmod", "-R", "u-w", site.store, check=False)
        crowd.work()
        site.machine.run("chmod", "-R", "u+w", site.store, check=False)
        crowd.work()


@contextmanager
def obeying_modes(site: Site) -> Iterator[None]:
    site.prefix = OBEYING_MODES
    yield


def clock(crowd: Crowd, random: Random, count: int) -> None:
    """Sets the clock back by seconds to years, and finally restores it."""
    for _ in range(count):
        crowd.site.set_clock_back(int(10 ** random.uniform(1, 8)))
        crowd.work()
    crowd.site.set_clock_back(0)
    crowd.work()


@contextmanager
def own_clock(site: Site) -> Iterator[None]:
    site.set_clock_back(0)
    yield


RUINS: list[Callable[[Path, Random], object]] = [
    lambda path, random: path.write_bytes(random.randbytes(path.stat().st_size + 64)),
    lambda path, _: path.write_bytes(b""),
    lambda path, _: os.truncate(path, path.stat().st_size // 2),
    lambda path, _: path.unlink(),
]


def ruins(crowd: Crowd, random: Random, count: int) -> None:
    """Damages every file in each way, then random files. No process runs, as after a power cut."""
    # `rebuild --check` only reports damage, and may be the first to meet it.
    crowd.site.book.excuses = f"{PASSING}|the index is damaged"
    for number in range(count):
        crowd.close()
        for path in sorted((crowd.site.store / "projections").rglob("*")):
            with suppress(FileNotFoundError):
                if path.is_file() and (number < len(RUINS) or random.random() < 0.2):
                    RUINS[number % len(RUINS)](path, random)
                    crowd.site.book.count("ruined files")
        crowd.work()


def damaged_log(crowd: Crowd, random: Random, count: int) -> None:
    """Damages the log.

    Commands must refuse and leave it unchanged, and `restore` must recover all.
    """
    site, book = crowd.site, crowd.site.book
    book.excuses = f"{PASSING}|Run `lintai restore`"
    for number in range(count):
        crowd.close()
        site.machine.lintai("status")
        RUINS[number % (len(RUINS) - 1)](site.log, random)
        spoilt = site.log.read_bytes()
        crowd.work()
        crowd.close()
        if site.log.read_bytes() != spoilt:
            book.broken.append("the damaged log was changed")
        site.machine.lintai("restore")
        for folder in site.store.glob("damaged-log-*"):
            if (folder / "log.db").read_bytes() != spoilt:
                book.broken.append("the damaged log was not kept")
            shutil.rmtree(folder)
        crowd.work()


@contextmanager
def as_it_is(_site: Site) -> Iterator[None]:
    yield


class Scenario(NamedTuple):
    harm: Callable[[Crowd, Random, int], None]
    short: int
    long: int
    setting: Callable[[Site], object] = as_it_is


SCENARIOS = {
    "kills": Scenario(kills, 15, 10_000, with_forks),
    "stops": Scenario(stops, 2, 6),
    "full-disk": Scenario(full_disk, 1, 12, small_disk),
    "read-only": Scenario(read_only, 1, 4, obeying_modes),
    "clock": Scenario(clock, 1, 6, own_clock),
    "ruins": Scenario(ruins, 1, 16),
    "damaged-log": Scenario(damaged_log, 1, 3),
    "cleans": Scenario(routes.cleans, 1, 4),
    "stashes": Scenario(routes.stashes, 1, 4),
    "clones": Scenario(routes.clones, 1, 3),
    "moves": Scenario(routes.moves, 1, 4),
    "upgrades": Scenario(routes.upgrades, 2, 40),
}
