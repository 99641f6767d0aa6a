"""Collects what a turn's tool calls did, before it is bounded or redacted."""

from itertools import pairwise

from msgspec import Struct, field

from lintai.capture.entries import ToolCall, ToolResult
from lintai.capture.shell.commits import Commits, folder_of
from lintai.capture.shell.programs import git_arguments
from lintai.capture.shell.runs import Runs
from lintai.capture.shell.splitting import Step, entered, steps_of
from lintai.capture.shell.trackers import Trackers
from lintai.capture.truncation import ends_of
from lintai.capture.turns.narration import without_narration
from lintai.capture.turns.own_use import quotes_memory

MAX_MESSAGES_AFTER_FAILURES = 5
MAX_WORKTREES = 20

# The inputs by which clients run one command in another folder.
_FOLDER_INPUTS = ("workdir", "dir_path", "directory", "Cwd")
# These tools have one shell for all calls, so a `cd` lasts until the client undoes it.
_PERSISTENT_SHELLS = ("Bash", "PowerShell")
_FOLDER_RESET = "Shell cwd was reset to "
_STILL_RUNNING = ("Command running in background", "Command moved to background")


class ToolEffects(Struct):
    edits: dict[str, str] = {}  # Maps a call's id to the edited path.
    read: dict[str, None] = {}
    runs: Runs = field(default_factory=Runs)
    commits: Commits = field(default_factory=Commits)
    trackers: Trackers = field(default_factory=Trackers)
    worktrees: list[str] = []  # The worktrees that the turn added or removed.
    folder: str = ""  # The shell's folder. A relative path starts from where the turn began.
    after_failures: list[str] = []  # The prose that came after each failed command.
    awaits_explanation: bool = False

    def add_call(self, call: ToolCall) -> None:
        if call.kind == "edit":
            self.edits[call.id] = call.target

    def add_result(self, call: ToolCall, result: ToolResult) -> None:
        match call.kind, result.state:
            case "edit", "failed" | "refused":
                self.edits.pop(call.id, None)
            case "edit", "done":
                self.runs.edited()
            case "read", "done":
                self.read[call.target] = None
            case "command", "done" | "failed":
                self._add_command(call, result)
            case "other", "done" if not call.own:
                self.trackers.add_tool(call, result)

    def add_prose(self, text: str) -> None:
        if self.awaits_explanation and without_narration(text, after_failure=True):
            self.after_failures = [*self.after_failures, text][-MAX_MESSAGES_AFTER_FAILURES:]
            self.awaits_explanation = False

    def follows_failure(self, text: str) -> bool:
        """Whether this prose came right after a failure, and so may say how it was solved."""
        return text in self.after_failures

    def edited_paths(self) -> list[str]:
        return list(dict.fromkeys(self.edits.values()))

    def _add_command(self, call: ToolCall, result: ToolResult) -> None:
        if call.input.get("run_in_background") or call.input.get("is_background"):
            return
        given = (value for key in _FOLDER_INPUTS if isinstance(value := call.input.get(key), str))
        steps, left_in = steps_of(ends_of(call.target), entered(self.folder, next(given, "")))
        if _FOLDER_RESET in result.output[-1000:]:
            self.folder = result.output.rpartition(_FOLDER_RESET)[2].partition("\n")[0]
        elif call.name in _PERSISTENT_SHELLS and result.state == "done":
            self.folder = left_in
        if result.output.startswith(_STILL_RUNNING):
            return
        self.worktrees = [*self.worktrees, *filter(None, map(_worktree, steps))][-MAX_WORKTREES:]
        self.commits.add(steps, result)
        self.trackers.add_command(steps, result)
        if not quotes_memory(call, result.output) and self.runs.add(steps, result):
            self.awaits_explanation = True


def _worktree(step: Step) -> str:
    words = git_arguments(step)
    if words[:2] not in (["worktree", "add"], ["worktree", "remove"]):
        return ""
    pairs = pairwise(words[1:])
    named = (word for before, word in pairs if word[:1] != "-" and before not in ("-b", "-B"))
    return entered(folder_of(step), path) if (path := next(named, "")) else ""
