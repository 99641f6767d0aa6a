"""Tracks which of a turn's commands failed, which passed later, and which checks worked."""

import re
from typing import Literal

from msgspec import Struct

from lintai.capture.entries import ToolResult
from lintai.capture.shell import programs
from lintai.capture.shell.error_lines import (
    UNEXPLAINED,
    blames_the_code,
    error_lines,
    shows_failure,
)
from lintai.capture.shell.splitting import Step
from lintai_projections.language.patterns import lazy_pattern

# Far more than a record holds; they bound the memory that an endless turn takes.
MAX_FAILED_RUNS = 30
MAX_WORKED = 100
# A corrected command comes soon after the wrong one, and shares this much of its words.
CORRECTED_WITHIN = 4
LEAST_SHARED_WORDS = 0.5

# These options change how much a command prints, and not what it does.
_VERBOSITY = lazy_pattern(r" (?:-v+|-q|--verbose|--quiet|-count=1|--no-color)(?= |$)")
_NO_SUCH_FOLDER = lazy_pattern(r"\bcd:.*(?i:no such file|can't cd)")
_SHOWS_THE_END = ("tail", "tee", "cat")
Outcome = Literal["passed", "failed", ""]


class Command(Struct, frozen=True):
    """A command line without its changes of folder, redirections and filters."""

    folder: str
    text: str


class FailedRun(Struct):
    command: Command
    errors: list[str]
    unproven: set[Command]  # Its steps that have not passed since.
    number: int  # Its position among the turn's commands.
    # Becomes False once a file is edited, because the edit is then the more likely fix.
    may_be_mistyped: bool
    passed_as: Command | None = None

    @property
    def is_resolved(self) -> bool:
        return not self.unproven or self.passed_as is not None


class Runs(Struct):
    failed: list[FailedRun] = []
    worked: dict[Command, Command] = {}  # By the key of its last step.
    count: int = 0

    def edited(self) -> None:
        for run in self.failed:
            run.may_be_mistyped = False

    def add(self, steps: list[Step], result: ToolResult) -> bool:
        """Returns whether the command failed."""
        self.count += 1
        acting = [s for s in steps if not programs.is_read_only(s) and not programs.prepares(s)]
        if not acting:
            return False
        checks = [step for step in acting if programs.is_check(step)]
        command = _command(steps, acting)
        outcome = _outcome(steps, checks or acting, bool(checks), result)
        if outcome == "passed":
            self._passed(command, acting)
            for step in checks[: MAX_WORKED - len(self.worked)]:
                self.worked[_key(step)] = _command(steps[: steps.index(step) + 1], [step])
        elif outcome == "failed":
            errors = error_lines(result.output, only_clear=result.state != "failed")
            if errors and _NO_SUCH_FOLDER.search(errors[0]):  # The command itself never ran.
                return False
            if errors or (checks and not _may_have_found_nothing(steps, result)):
                self._failed(command, errors or [UNEXPLAINED], checks or acting)
                return True
        return False

    def _failed(self, command: Command, errors: list[str], steps: list[Step]) -> None:
        # Which step of a chain failed is not known, so all must pass. A formatter seldom fails.
        suspects = {_key(step) for step in [s for s in steps if not programs.formats(s)] or steps}
        for key in suspects:
            self.worked.pop(key, None)
        may_be_mistyped = errors != [UNEXPLAINED] and not blames_the_code(errors[0])
        others = [run for run in self.failed if (run.command, run.errors) != (command, errors)]
        run = FailedRun(command, errors, suspects, self.count, may_be_mistyped)
        self.failed = [*others, run][-MAX_FAILED_RUNS:]

    def _passed(self, command: Command, steps: list[Step]) -> None:
        keys = set(map(_key, steps))
        for run in self.failed:
            if run.is_resolved:
                continue
            run.unproven -= keys
            is_recent = run.may_be_mistyped and self.count - run.number <= CORRECTED_WITHIN
            # Variables or a launcher before the same command, as in `TZ=UTC make test`.
            is_prefixed = command.text.endswith(f" {run.command.text}") and (
                len(steps) == 1 and command.folder == run.command.folder
            )
            if is_prefixed or (run.unproven and is_recent and _is_alike(run.command, command)):
                run.passed_as = command


def _outcome(
    steps: list[Step], judged: list[Step], are_checks: bool, result: ToolResult
) -> Outcome:
    if result.state == "failed":
        return "failed"
    if any(step.joint == "&" for step in steps):
        return ""
    if any(map(programs.shows_ci_log, judged)):
        return "failed"
    rest = steps[steps.index(judged[0]) :]
    if all(step.joint == "&&" for step in rest[:-1]):
        return "passed"
    # The exit code is that of a later step, as in `make | tail`, so only the output can tell.
    if not are_checks and not all(map(_changes_something, judged)):
        return "" if error_lines(result.output) else _unless_filtered(rest, result.output)
    return "failed" if shows_failure(result.output) else _unless_filtered(rest, result.output)


def _unless_filtered(steps: list[Step], output: str) -> Outcome:
    """Returns "passed" for output without errors, or "" if a filter may have removed them."""
    for step in steps:
        if step.is_filter and step.program not in _SHOWS_THE_END:
            count = step.words[-1].lstrip("-n") if step.program == "head" else ""
            if not (count.isdecimal() and output.count("\n") + 1 < int(count[:9])):
                return ""
    return "passed"


def _changes_something(step: Step) -> bool:
    """Whether errors in the step's output are its own. Other programs may be showing a log."""
    return step.program == "git" or not {"install", "publish", "tidy"}.isdisjoint(step.words[:3])


def _may_have_found_nothing(steps: list[Step], result: ToolResult) -> bool:
    """Whether the exit code may be that of a `grep` at the end."""
    return programs.is_read_only(steps[-1]) and not shows_failure(result.output)


def _command(steps: list[Step], chosen: list[Step]) -> Command:
    """Joins the chosen steps, the steps that set up their shell, and those piped into them."""
    text = ""
    for step, following in zip(steps, [*steps[1:], None], strict=True):
        feeds = following is not None and following.is_filter and following in chosen
        if step in chosen or feeds or programs.prepares(step):
            text += (" | " if step.is_filter else " && ") * bool(text) + step.text
    return Command(chosen[0].folder, text)


def _key(step: Step) -> Command:
    # A commit that is tried again often has another message.
    is_commit = programs.git_arguments(step)[:1] == ["commit"]
    return Command(step.folder, "git commit" if is_commit else _VERBOSITY.sub("", step.text))


def _is_alike(wrong: Command, right: Command) -> bool:
    before, after = (command.text.partition("\n")[0].split() for command in (wrong, right))
    if before[1:] and before[1:] == after[1:]:  # Another program, or another folder.
        return True
    shared = len(set(before) & set(after)) / len({*before, *after})
    # With other numbers it is about another thing, such as the next pull request.
    numbers = [[word for word in words if word.isdigit()] for words in (before, after)]
    is_same_task = _task(before) == _task(after) and numbers[0] == numbers[1]
    return is_same_task and shared >= LEAST_SHARED_WORDS


def _task(words: list[str]) -> list[str]:
    """Returns the program and its subcommands, for each step."""
    return re.findall(r"(?:^|&& )(\S+(?: [a-z][a-z:-]*(?= |$)){0,2})", " ".join(words))
