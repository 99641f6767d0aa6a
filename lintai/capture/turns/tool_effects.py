"""What a turn's tool calls did, collected as they come: not yet bounded or redacted."""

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

MAX_REMARKS = 5
MAX_WORKTREES = 20

# The inputs by which clients run one command in another folder.
_FOLDER_INPUTS = ("workdir", "dir_path", "directory", "Cwd")
# These tools have one shell for all calls, so a `cd` lasts until the client undoes it.
_LASTING_SHELLS = ("Bash", "PowerShell")
_FOLDER_RESET = "Shell cwd was reset to "
_STILL_RUNNING = ("Command running in background", "Command moved to background")


class Work(Struct):
    edits: dict[str, str] = {}  # A call's id to its path.
    read: dict[str, None] = {}
    runs: Runs = field(default_factory=Runs)
    commits: Commits = field(default_factory=Commits)
    trackers: Trackers = field(default_factory=Trackers)
    worktrees: list[str] = []  # Those that it added or removed.
    folder: str = ""  # Where its shell is. A relative one counts from where the turn began.
    remarks: list[str] = []  # The prose that came after each failed command.
    awaits_remark: bool = False

    def called(self, call: ToolCall) -> None:
        if call.kind == "edit":
            self.edits[call.id] = call.target

    def settled(self, call: ToolCall, result: ToolResult) -> None:
        match call.kind, result.state:
            case "edit", "failed" | "refused":
                self.edits.pop(call.id, None)
            case "edit", "done":
                self.runs.edited()
            case "read", "done":
                self.read[call.target] = None
            case "command", "done" | "failed":
                self._ran(call, result)
            case "other", "done" if not call.own:
                self.trackers.add_tool(call, result)

    def said(self, text: str) -> None:
        if self.awaits_remark and without_narration(text, after_failure=True):
            self.remarks = [*self.remarks, text][-MAX_REMARKS:]
            self.awaits_remark = False

    def is_remark(self, text: str) -> bool:
        """Whether this prose came right after a failure, and so may say how it was solved."""
        return text in self.remarks

    def edited_paths(self) -> list[str]:
        return list(dict.fromkeys(self.edits.values()))

    def _ran(self, call: ToolCall, result: ToolResult) -> None:
        if call.input.get("run_in_background") or call.input.get("is_background"):
            return
        given = (value for key in _FOLDER_INPUTS if isinstance(value := call.input.get(key), str))
        steps, left_in = steps_of(ends_of(call.target), entered(self.folder, next(given, "")))
        if _FOLDER_RESET in result.output[-1000:]:
            self.folder = result.output.rpartition(_FOLDER_RESET)[2].partition("\n")[0]
        elif call.name in _LASTING_SHELLS and result.state == "done":
            self.folder = left_in
        if result.output.startswith(_STILL_RUNNING):
            return
        self.worktrees = [*self.worktrees, *filter(None, map(_worktree, steps))][-MAX_WORKTREES:]
        self.commits.add(steps, result)
        self.trackers.add_command(steps, result)
        if not quotes_memory(call, result.output) and self.runs.add(steps, result):
            self.awaits_remark = True


def _worktree(step: Step) -> str:
    words = git_arguments(step)
    if words[:2] not in (["worktree", "add"], ["worktree", "remove"]):
        return ""
    pairs = pairwise(words[1:])
    named = (word for before, word in pairs if word[:1] != "-" and before not in ("-b", "-B"))
    return entered(folder_of(step), path) if (path := next(named, "")) else ""
