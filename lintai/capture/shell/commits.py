"""Collects the commits that a turn made, from git's own output."""

import re

from msgspec import Struct

from lintai.capture.entries import ToolResult
from lintai.capture.shell.error_lines import error_lines, whole_rows
from lintai.capture.shell.programs import git_arguments
from lintai.capture.shell.splitting import Step, entered
from lintai_projections.language.patterns import lazy_pattern

MAX_COMMITS = 100

_COMMITTING = ("commit", "cherry-pick", "revert")
_ID = r"[0-9a-f]{7,64}"
_REPORT = lazy_pattern(rf"\[(?:\S+|detached HEAD)(?: \([^()]+\))? ({_ID})\] (.*)")
_LISTED = lazy_pattern(rf"(?:\* )?({_ID}) (?:\([^()]+\) )?(.+)")
_PUSHED = lazy_pattern(rf"[ +]*{_ID}\.\.\.?({_ID}) +\S+ -> ")
_NOTHING_COMMITTED = lazy_pattern(r"nothing (?:added )?to commit|no changes added to commit")


class MadeCommit(Struct):
    folder: str
    subject: str
    id: str = ""  # Empty after `git commit --quiet`, until a later command shows it.


class Commits(Struct):
    made: list[MadeCommit] = []

    def add(self, steps: list[Step], result: ToolResult) -> None:
        runs = [(step, arguments) for step in steps if (arguments := git_arguments(step))]
        committing = [step for step, arguments in runs if arguments[0] in _COMMITTING]
        if not committing and (not runs or all(commit.id for commit in self.made)):
            return
        rows = [row.strip() for row in whole_rows(result.output)]
        reports = [found for row in rows if (found := _REPORT.match(row))] if committing else []
        for number, report in enumerate(reports):
            step = committing[min(number, len(committing) - 1)]
            self._add(step, MadeCommit(folder_of(step), report[2], report[1]))
        if not reports and committing and _went_well(result):
            for step in committing:
                if (subject := _subject(step)) and "--dry-run" not in step.words:
                    self._add(step, MadeCommit(folder_of(step), subject))
            self._name_last(rows, [arguments for _, arguments in runs])
        for listed in filter(None, map(_LISTED.match, rows)):
            unnamed = (c for c in self.made[::-1] if not c.id and c.subject == listed[2].strip())
            if commit := next(unnamed, None):
                commit.id = listed[1]

    def _add(self, step: Step, commit: MadeCommit) -> None:
        if "--amend" in step.words and self.made and self.made[-1].folder == commit.folder:
            self.made.pop()
        self.made = [*self.made, commit][-MAX_COMMITS:]

    def _name_last(self, rows: list[str], commands: list[list[str]]) -> None:
        """Finds a quiet commit's id in the output of a `push` or `rev-parse` on the same line."""
        last = max(n for n, words in enumerate(commands) if words[0] in _COMMITTING)
        later = commands[last + 1 :]
        if not self.made or self.made[-1].id or not later:
            return
        if later[0][0] == "push":
            ids = [found[1] for found in map(_PUSHED.match, rows) if found]
        elif later[0][0] == "rev-parse" and later[0][-1] == "HEAD":
            ids = [row for row in rows if re.fullmatch(_ID, row)]
        else:
            return
        if len(ids) == 1:
            self.made[-1].id = ids[0]


def folder_of(step: Step) -> str:
    """Returns the folder in which a git step runs, allowing for `git -C`."""
    return entered(step.folder, step.words[2]) if step.words[1:2] == ["-C"] else step.folder


def _went_well(result: ToolResult) -> bool:
    if result.state != "done" or _NOTHING_COMMITTED.search(result.output):
        return False
    return not error_lines(result.output, only_clear=True)


def _subject(step: Step) -> str:
    message = step.option("-m", "--message", "-am", "-qm", "-qam", "-aqm", "-sm")
    return " ".join(message.strip().partition("\n\n")[0].split())
