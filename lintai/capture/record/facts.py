"""Selects, redacts and bounds the facts of a turn: commits, tickets, failures and commands.

Commits, pull requests and commands of other repositories are left out.
"""

import shlex
from collections.abc import Iterable
from functools import cached_property
from typing import TypeVar

from lintai.base.text import byte_size, one_row
from lintai.capture.record.checkout import Checkout
from lintai.capture.record.paths import Paths
from lintai.capture.record.sizing import stored_size
from lintai.capture.redaction.redactor import Redactor
from lintai.capture.shell.error_lines import MAX_ERROR_LINES, UNEXPLAINED
from lintai.capture.shell.runs import Command, FailedRun
from lintai.capture.shell.trackers import Item
from lintai.capture.turns.tool_effects import ToolEffects
from lintai_events.bodies import Commit, Failure, PullRequest
from lintai_projections.language.patterns import lazy_pattern
from lintai_projections.language.references import tickets

T = TypeVar("T")

MAX_COMMITS = 12
MAX_PULL_REQUESTS = 8
MAX_TICKETS = 12
MAX_FAILURES = 8
MAX_COMMANDS = 5
TITLE_BYTES = 160
COMMAND_BYTES = 160
ERROR_BYTES = 200
ID_DIGITS = 12
# The most bytes that each list may take in the log.
LIST_BYTES = 2500
FACTS_BYTES = 5 * LIST_BYTES
# Redaction sees this much of a text, which is then cut to its own limit.
SCANNED_BYTES = 4000

# A command with a variable or a temporary file cannot be run again as it is.
_NOT_REPEATABLE = lazy_pattern(r"""[`\n]|\$(?![\s"'|)]|\Z)|/tmp/|/var/folders/""")


class Facts:
    def __init__(
        self, effects: ToolEffects, paths: Paths, checkout: Checkout, redact: Redactor
    ) -> None:
        self._effects, self._paths, self._redact = effects, paths, redact
        self._checkout = checkout

    def commits(self) -> tuple[Commit, ...]:
        made = [commit for commit in self._effects.commits.made if commit.id][-MAX_COMMITS:]
        return _bounded(
            Commit(id=commit.id[:ID_DIGITS], subject=self._row(commit.subject, TITLE_BYTES))
            for commit in made
            if self._is_inside(commit.folder) or self._checkout.has_commit(commit.id)
        )

    def pull_requests(self) -> tuple[PullRequest, ...]:
        titles = {item.name: item.title for item in self._items if item.title}
        pulls = [
            PullRequest(
                number=int(item.name[1:]),
                action=item.action,
                title=self._row(titles.get(item.name, ""), TITLE_BYTES),
            )
            for item in self._items
            if item.action != "named" and item.name.startswith("#")
        ]
        return _bounded(pulls[-MAX_PULL_REQUESTS:])

    def tickets(self, request: str, result: str) -> tuple[str, ...]:
        """Returns the tickets that the turn named or worked on.

        Pass the redacted texts, so that no ticket is taken from a private part.
        """
        handled = [item.name for item in self._items if self._redact(item.name) == item.name]
        asked, answered = (tickets(text, self._checkout.names) for text in (request, result))
        names = dict.fromkeys([*asked, *handled, *answered])
        return tuple(names)[:MAX_TICKETS]

    def failures(self) -> tuple[Failure, ...]:
        """Returns the failures. Every run's first error line is chosen before any second line."""
        runs = self._effects.runs.failed
        explained = {run.command for run in runs if run.errors != [UNEXPLAINED]}
        runs = [run for run in runs if run.errors != [UNEXPLAINED] or run.command not in explained]
        chosen: dict[tuple[str, Command | None], tuple[int, int]] = {}
        for rank in range(MAX_ERROR_LINES):
            for number in reversed(range(len(runs))):
                for line in runs[number].errors[rank : rank + 1]:
                    command = runs[number].command if line == UNEXPLAINED else None
                    chosen.setdefault((line, command), (number, rank))
        best = list(chosen.values())[:MAX_FAILURES]
        made = {self._failure(runs[number], rank): (number, rank) for number, rank in best}
        return tuple(sorted(_bounded(made), key=made.__getitem__))

    def commands(self) -> tuple[str, ...]:
        """Returns the shortest checks that passed. A longer one usually runs a single test."""
        worked = (c for c in self._effects.runs.worked.values() if self._is_inside(c.folder))
        lines = [line for line in map(self._line, worked) if not _NOT_REPEATABLE.search(line)]
        lines = list(dict.fromkeys(lines))
        shortest = sorted(lines, key=len)[:MAX_COMMANDS]
        clean = (self._redact(line, SCANNED_BYTES) for line in lines if line in shortest)
        return _bounded(line for line in clean if byte_size(line) <= COMMAND_BYTES)

    @cached_property
    def _items(self) -> list[Item]:
        return [item for item in self._effects.trackers.items if self._is_in_this_repository(item)]

    def _is_in_this_repository(self, item: Item) -> bool:
        """Filters out items of other repositories, which have their own #87."""
        if item.repository and item.repository.lower() in self._checkout.names:
            return True
        return self._is_inside(item.folder) and not (item.is_explicit and self._checkout.names)

    def _is_inside(self, folder: str) -> bool:
        return self._paths.inside(folder, is_folder=True) is not None

    def _failure(self, run: FailedRun, rank: int) -> Failure:
        command = self._row(self._line(run.command), COMMAND_BYTES)
        fix = self._row(self._line(run.passed_as), COMMAND_BYTES) if run.passed_as else ""
        error = self._paths.shortened(run.errors[rank], run.command.folder)
        return Failure(
            command=command,
            error=self._row(error, ERROR_BYTES),
            resolved=run.is_resolved,
            passed_as="" if fix == command else fix,
        )

    def _line(self, command: Command) -> str:
        """Returns the command as it would be typed at the top of the repository."""
        text = self._paths.shortened(command.text, command.folder).replace("git -C . ", "git ")
        folder = self._paths.inside(command.folder, is_folder=True)
        return f"cd {shlex.quote(folder)} && {text}" if folder else text

    def _row(self, text: str, limit: int) -> str:
        first, is_cut, _ = self._redact(text, SCANNED_BYTES).partition("\n")
        return one_row(f"{first}…" if is_cut else first, limit)


def _bounded(items: Iterable[T]) -> tuple[T, ...]:
    kept, room = [], LIST_BYTES
    for item in dict.fromkeys(items):
        if (size := stored_size(item) + 1) <= room:
            kept.append(item)
            room -= size
    return tuple(kept)
