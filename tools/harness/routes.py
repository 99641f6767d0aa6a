"""Scenarios in which the project itself is cleaned, stashed, cloned, moved or upgraded."""

import shutil
from random import Random

from tests.support.released import Released, is_acknowledged
from tests.support.server import Server
from tools.harness.book import PASSING
from tools.harness.crowd import Crowd
from tools.harness.site import Site
from tools.harness.workers import Forgetter, Worker

# A process may be writing a Markdown file just as git removes its folder.
VANISHED = "No such file or directory"


def cleans(crowd: Crowd, _random: Random, count: int) -> None:
    """Runs `git clean -xdf` while the servers are running."""
    crowd.site.book.excuses = f"{PASSING}|{VANISHED}"
    for _ in range(count):
        crowd.site.machine.run("git", "clean", "-xdf", check=False)
        crowd.work()


def stashes(crowd: Crowd, _random: Random, count: int) -> None:
    """Writes and forgets memories between `git stash -a` and `git stash pop`."""
    machine, book = crowd.site.machine, crowd.site.book
    for _ in range(count):
        crowd.close()
        machine.lintai("remember", f"Call it {(word := book.new_word())}.")
        machine.lintai("rebuild")
        machine.git("stash", "--all")
        machine.lintai("forget", "--matching", word, "--yes")
        book.forgot(word)
        crowd.work()
        machine.git("stash", "pop")
        machine.lintai("status")
        if holders := crowd.site.holders(word):
            book.broken.append(f"the stash brought the forgotten {word} back to {holders}")
        crowd.work()


def clones(crowd: Crowd, _random: Random, count: int) -> None:
    """Deletes and recreates the clone, then refills it from an old export and the transcripts."""
    site = crowd.site
    machine, book = site.machine, site.book
    origin, export = site.folder / "origin.git", site.folder / "export.jsonl"
    machine.git("clone", "-q", "--bare", machine.repo, origin)
    for _ in range(count):
        crowd.close()
        talk = crowd.hooks[0].conversations[-1]
        forgotten, private = book.new_word(), book.new_word()
        talk.at = site.now()
        talk.turn(f"Call it {forgotten}.", "Noted.")
        # The export predates the deletion.
        machine.lintai("export", "--with-recordings", "-o", export)
        machine.lintai("forget", "--matching", forgotten, "--yes")
        machine.lintai("disable")
        talk.at = site.now()
        talk.write(f"Call it {private}.", "Noted.")
        machine.lintai("enable")
        book.forgotten |= {forgotten, private}
        shutil.rmtree(machine.repo)
        machine.git("clone", "-q", origin, machine.repo, cwd=site.folder)
        machine.lintai("restore", export)
        machine.lintai("import")
        crowd.work()


def moves(crowd: Crowd, _random: Random, count: int) -> None:
    """Moves the project while MCP servers run. A project with its own age limit takes the path."""
    machine = crowd.site.machine
    for number in range(count):
        crowd.servers[-1].close()  # It was given the store's path.
        for worker in crowd.hooks:
            worker.end_conversation()
        old, machine.repo = machine.repo, machine.repo.rename(machine.home / f"moved{number}")
        other = machine.new_repo(old.name)
        machine.lintai("remember", "Another project.", cwd=other)
        machine.lintai("config", "retention", "1h", cwd=other)
        for talk in (talk for worker in crowd.hooks for talk in worker.conversations):
            talk.cwd = machine.repo
        crowd.work(steps=3)
        if machine.json("status", cwd=other)["memories"] != 1:
            crowd.site.book.broken.append("a server wrote to the project that took its place")
        if machine.json("status")["retention"] != "off":
            crowd.site.book.broken.append("the project took on another's settings")


def upgrades(crowd: Crowd, _random: Random, count: int) -> None:
    """Migrates the log amid kills, while a server of the last release writes to `.lint-ai/`."""
    site = crowd.site
    machine, book = site.machine, site.book
    released = Released(site.folder / "released")
    book.excuses = f"{PASSING}|was killed"
    mover = Forgetter(site, "mover", [])
    mover.opens = machine.views / "log.db"
    for _ in range(count):
        crowd.close()
        machine.git("clean", "-xdf")  # With the sealed log gone, the release starts another.
        old = _OldServer(site, released.server(machine))
        try:
            old.step()
            site.kills = True
            crowd.work(only=[mover, crowd.hooks[-1], old])
            site.kills = False
            machine.lintai("status")
            if is_acknowledged(old.server, "Too late."):
                book.broken.append("the old server wrote to a log that has moved")
        finally:
            old.server.discard()
        book.count("upgrades")
    crowd.work()


class _OldServer(Worker):
    def __init__(self, site: Site, server: Server) -> None:
        super().__init__(site, "old server")
        self.server = server

    def step(self) -> None:
        word = self.book.new_word()
        if is_acknowledged(self.server, f"Call it {word}."):
            self.wrote(word)
            self.book.count("old writes")
