"""Copilot CLI's tool calls and their results."""

import os
from collections.abc import Iterator
from typing import Literal

from lintai.capture.entries import Entry, Injected, ToolCall, ToolResult
from lintai.clients.conventions import patched_files
from lintai.clients.copilot import wrappers
from lintai.clients.fields import Json, object_of, strings_in, text_of

_Kind = Literal["read", "edit", "search", "command", "delegate", "other"]

# Each tool's kind, and the inputs that name its target.
_TOOLS: dict[str, tuple[_Kind, list[str]]] = {
    "view": ("read", ["path"]),
    "create": ("edit", ["path"]),
    "edit": ("edit", ["path"]),
    "grep": ("search", ["paths", "path"]),
    "rg": ("search", ["paths", "path"]),
    "glob": ("search", ["paths", "path"]),
    "bash": ("command", ["command"]),
    "powershell": ("command", ["command"]),
    "task": ("delegate", ["prompt"]),
}
# OpenAI's models edit with this tool, whose input is the patch as text.
_PATCHING_TOOL = "apply_patch"
_SHELL_READERS = ("read_bash", "read_powershell")
_OWN_PREFIX = "lint-ai-"
_REFUSALS = ("denied", "rejected")


class Tools:
    """Tracks the calls that have no result yet."""

    def __init__(self) -> None:
        self._open: dict[str, list[ToolCall]] = {}
        self._running: dict[str, ToolCall] = {}  # Commands that outlast their call, by shell.

    def started(self, data: Json, cwd: str) -> list[ToolCall]:
        """A call on several files counts as one for each, so that exclusions see them all."""
        id, name = text_of(data, "toolCallId"), text_of(data, "toolName")
        input = object_of(data, "arguments") or {"input": text_of(data, "arguments")}
        kind, fields = _TOOLS.get(name, ("other", []))
        targets = [target for field in fields for target in strings_in(input.get(field))]
        if name == _PATCHING_TOOL:
            kind, targets = "edit", patched_files(text_of(input, "input"))
        if cwd and kind in ("read", "edit", "search"):
            targets = [os.path.normpath(os.path.join(cwd, target)) for target in targets]
        own = name.startswith(_OWN_PREFIX)
        self._open[id] = [
            ToolCall(f"{id} {number}", kind, target, name, {} if number else input, own)
            for number, target in enumerate(targets or [""])
        ]
        return self._open[id]

    def ended(self, data: Json) -> Iterator[Entry]:
        calls, error = self._open.pop(text_of(data, "toolCallId"), []), object_of(data, "error")
        result = text_of(error, "message") or text_of(object_of(data, "result"), "content")
        output, added = wrappers.split_result(result)
        state: Literal["done", "failed", "refused"] = "done"
        if not data.get("success"):
            state = "refused" if error.get("code") in _REFUSALS else "failed"
        elif calls and calls[0].kind == "command":
            yield from self._command_ended(calls.pop(), output)
        elif calls and calls[0].name in _SHELL_READERS:
            command = self._running.get(text_of(calls[0].input, "shellId"))
            yield from self._command_ended(command, output) if command else ()
            # The output belongs to the original command, so that its exclusions apply.
            output = "" if command else output
        for number, call in enumerate(calls):
            yield ToolResult(call.id, state, "" if number else output)
        if added:
            yield Injected(added)

    def _command_ended(self, call: ToolCall, output: str) -> Iterator[ToolResult]:
        """Yields a command's result once it has exited.

        A result for a running command would count as a check that passed.
        """
        printed, exit_code = wrappers.shell_output(output)
        if exit_code is not None:
            yield ToolResult(call.id, "failed" if exit_code else "done", printed)
        elif shell := wrappers.running_shell(output):
            self._running[shell] = call
