"""What a turn's tool calls did, collected as they come: not yet bounded or redacted."""

from msgspec import Struct

from lintai.capture.entries import ToolCall, ToolResult
from lintai.capture.failures import error_line
from lintai.capture.own_use import quotes_memory

MAX_FAILURES = 5
# Shorter remarks are such as "Let me fix that."
SHORTEST_REMARK = 20


class Work(Struct):
    edits: dict[str, str] = {}  # A call's id to its path.
    read: dict[str, None] = {}
    failed: dict[str, str] = {}  # Command to its last error line.
    passed_later: set[str] = set()
    remarks: dict[str, str] = {}  # A failed command to the prose that came next.
    unremarked: str = ""  # The command that has just failed.

    def called(self, call: ToolCall) -> None:
        if call.kind == "edit":
            self.edits[call.id] = call.target

    def settled(self, call: ToolCall, result: ToolResult) -> None:
        match call.kind, result.state:
            case "edit", "failed" | "refused":
                self.edits.pop(call.id, None)
            case "read", "done":
                self.read[call.target] = None
            case "command", "failed" if not quotes_memory(call, result.output):
                self.unremarked = call.target
                self.failed[call.target] = error_line(result.output)
                self.passed_later.discard(call.target)
            case "command", "done" if call.target in self.failed:
                self.passed_later.add(call.target)

    def said(self, text: str) -> None:
        if self.unremarked and len(text) >= SHORTEST_REMARK:
            kept = [pair for pair in self.remarks.items() if pair[0] != self.unremarked]
            self.remarks = dict([*kept, (self.unremarked, text)][-MAX_FAILURES:])
            self.unremarked = ""

    def is_remark(self, text: str) -> bool:
        """Whether this prose came right after a failure, and so may say how it was solved."""
        return text in self.remarks.values()

    def edited_paths(self) -> list[str]:
        return list(dict.fromkeys(self.edits.values()))
