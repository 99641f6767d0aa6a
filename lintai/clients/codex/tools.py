"""Translates the tool calls in a rollout.

One call may be recorded twice: as the model's request with its output, and as an event when it
ends. A call that a script makes is recorded only as an event.
"""

import posixpath
import re
import shlex
from collections.abc import Iterator
from typing import Literal

from lintai.capture.entries import RequestText, ToolCall, ToolResult
from lintai.clients.codex import decisions
from lintai.clients.conventions import json_object, patched_files
from lintai.clients.fields import Json, object_of, objects_in, text_of
from lintai_projections.language.patterns import lazy_pattern

State = Literal["done", "failed", "refused"]

_SHELL_TOOLS = ("exec_command", "shell", "shell_command", "local_shell", "container.exec")
_SCRIPT_FLAGS = ("-c", "-lc", "-Command")
_OWN_TOOL = lazy_pattern(r"(?:mcp__)?lint[-_]ai__")
_APPLIES_PATCH = lazy_pattern(r"(?:cd [^\n&]{1,500}&& )?apply_?patch\b")
_EXIT_CODE = lazy_pattern(r"^(?:Exit code:|Process exited with code) (-?\d{1,12})$", re.MULTILINE)
_RUNNING = lazy_pattern(r"^Process running with session ID (\d+)$", re.MULTILINE)
_NOT_RUN = lazy_pattern(r"aborted|unsupported (?:custom tool )?call")
_REFUSAL = lazy_pattern(
    rf"{_NOT_RUN.pattern}|apply_patch verification failed|"
    r"[^\n]{0,200}?\b[Rr]ejected(?: by user|\(|:)"
)
_STATES: dict[str, State] = {"failed": "failed", "declined": "refused"}


class Tools:
    """Tracks the tool calls of one turn, so that each is reported once."""

    def __init__(self, cwd: str) -> None:
        self._cwd = cwd
        self._open: dict[str, list[ToolCall]] = {}  # A patch is one call for each file.
        self._ended: set[str] = set()
        self._processes: dict[str, str] = {}  # Maps a running process to the call that started it.
        self._polls: dict[str, str] = {}  # Maps a poll of such a process to that same call.

    def requested(self, item: Json) -> list[ToolCall]:
        id, name = _id(item), text_of(item, "name") or text_of(item, "type").removesuffix("_call")
        raw = text_of(item, "arguments") or text_of(item, "input")
        input = json_object(raw) or object_of(item, "action") or object_of(item, "arguments")
        namespace = text_of(item, "namespace")
        if name == "write_stdin":
            self._polls[id] = self._processes.get(str(input.get("session_id")), "")
            return []
        # A script's calls come as events, and its output may quote a memory.
        if (name == "exec" and not input) or (name == "wait" and "cell_id" in input):
            return []
        if id in self._ended:
            return []
        if namespace.startswith("mcp__"):
            name = f"{namespace.rstrip('_')}__{name}"
        self._open[id] = self._calls(id, name, input or {"input": raw}, namespace)
        return self._open[id]

    def answered(self, item: Json) -> Iterator[ToolResult | RequestText]:
        id = self._polls.get(_id(item), _id(item))
        if id not in self._open:
            return
        raw = text_in(item.get("output"))
        if (call := self._open[id][0]).kind not in ("command", "edit"):
            yield from self._close(id, "refused" if _NOT_RUN.match(raw) else "done", raw)
            if call.name == decisions.ASKS:
                yield from decisions.answers(call.input, raw)
            return
        if (wrapped := json_object(raw)) and "metadata" in wrapped:
            code, output = object_of(wrapped, "metadata").get("exit_code"), wrapped.get("output")
            yield from self._close(id, "failed" if code else "done", text_in(output))
            return
        head, has_head, output = raw.partition("Output:\n")
        if running := has_head and _RUNNING.search(head):
            self._processes[running[1]] = id
        elif exited := has_head and _EXIT_CODE.search(head):
            yield from self._close(id, "failed" if int(exited[1]) else "done", output)
        else:
            yield from self._close(id, "refused" if _REFUSAL.match(raw) else "done", raw)

    def command_ended(self, item: Json) -> Iterator[ToolCall | ToolResult]:
        id, command, state = _id(item), command_line(item.get("command")), state_of(item)
        if item.get("source") in ("user_shell", "unified_exec_interaction"):
            return
        input = {"cmd": command}
        if paths := files_read(item, self._cwd):
            self._open.pop(id, None)
            calls = _for_each(paths, id, "read", "exec_command", input)
        else:
            if (folder := _folder(item, self._cwd)) != self._cwd:
                input["workdir"] = folder
            calls = self._calls(id, "exec_command", input)
        yield from self._report(id, calls, state, text_of(item, "aggregated_output"))

    def patch_ended(self, item: Json) -> Iterator[ToolCall | ToolResult]:
        changes = object_of(item, "changes")
        moved = (text_of(object_of(changes, path), "move_path") for path in changes)
        calls = _for_each([*changes, *filter(None, moved)], _id(item), "edit", "apply_patch", item)
        state = "failed" if item.get("success") is False else state_of(item)
        output = text_of(item, "stdout") + text_of(item, "stderr")
        yield from self._report(_id(item), calls, state, output)

    def mcp_ended(self, item: Json) -> Iterator[ToolCall | ToolResult]:
        call, result = object_of(item, "invocation") or item, object_of(item, "result")
        name = f"mcp__{text_of(call, 'server')}__{text_of(call, 'tool')}"
        calls = self._calls(_id(item), name, object_of(call, "arguments"))
        error = text_of(result, "Err") or text_of(object_of(item, "error"), "message")
        result = object_of(result, "Ok") or result
        state = "failed" if error or result.get("isError") else state_of(item)
        yield from self._report(_id(item), calls, state, error or text_in(result.get("content")))

    def _calls(self, id: str, name: str, input: Json, namespace: str = "") -> list[ToolCall]:
        command = command_line(input.get("cmd") or input.get("command"))
        is_shell = name in _SHELL_TOOLS
        if name == "apply_patch" or (is_shell and _APPLIES_PATCH.match(command)):
            folder = posixpath.join(self._cwd, text_of(input, "workdir"))
            named = patched_files(text_of(input, "input") or command)
            if paths := [_within(folder, path) for path in named]:
                return _for_each(paths, id, "edit", "apply_patch", input)
        if is_shell:
            return [ToolCall(id, "command", command, name, input)]
        if name == "view_image":
            return [ToolCall(id, "read", text_of(input, "path"), name, input)]
        if namespace == "collaboration":  # Its messages are encrypted.
            input = {key: value for key, value in input.items() if key != "message"}
        if name == "spawn_agent":
            task = text_of(input, "message") or text_of(input, "task_name")
            return [ToolCall(id, "delegate", task, name, input)]
        return [ToolCall(id, "other", "", name, input, bool(_OWN_TOOL.match(name)))]

    def _report(
        self, id: str, calls: list[ToolCall], state: State, output: str
    ) -> Iterator[ToolCall | ToolResult]:
        if id not in self._open and id not in self._ended:
            self._open[id] = calls
            yield from calls
        yield from self._close(id, state, output)

    def _close(self, id: str, state: State, output: str) -> list[ToolResult]:
        self._ended.add(id)
        calls = self._open.pop(id, [])
        return [ToolResult(call.id, state, output if call.id == id else "") for call in calls]


def command_line(command: object) -> str:
    """Returns the command line without the shell that Codex wraps around it."""
    if not isinstance(command, list):
        return command if isinstance(command, str) else ""
    words = [str(word) for word in command]
    return words[-1] if len(words) > 2 and words[-2] in _SCRIPT_FLAGS else shlex.join(words)


def state_of(item: Json) -> State:
    return _STATES.get(text_of(item, "status"), "failed" if item.get("exit_code") else "done")


def files_read(item: Json, cwd: str) -> list[str]:
    """Returns the files that a command read, if it succeeded and did nothing else.

    Codex has no tool for reading files, but it records which commands only read.
    """
    parts = objects_in(item.get("parsed_cmd"))
    paths = [text_of(part, "path") if part.get("type") == "read" else "" for part in parts]
    if not all(paths) or state_of(item) != "done":
        return []
    return [_within(_folder(item, cwd), path) for path in paths]


def _folder(item: Json, cwd: str) -> str:
    if (folder := text_of(item, "cwd")).startswith("file://"):
        from urllib.parse import unquote

        folder = unquote(folder.removeprefix("file://"))
    return folder or cwd


def text_in(content: object) -> str:
    """Returns the text of a string, a part or a list of parts. Images have no text."""
    if isinstance(content, str):
        return content
    texts = (text_of(part, "text") or text_of(part, "content") for part in objects_in(content))
    return "\n".join(filter(None, texts))


def _id(item: Json) -> str:
    return text_of(item, "call_id") or text_of(item, "id")


def _within(folder: str, path: str) -> str:
    is_on_drive = path[1:3] in (":\\", ":/")
    return path if is_on_drive else posixpath.normpath(posixpath.join(folder, path))


def _for_each(
    paths: list[str], id: str, kind: Literal["read", "edit"], name: str, input: Json
) -> list[ToolCall]:
    input = object_of(input, "changes") or input
    return [
        ToolCall(f"{id}#{n}" if n else id, kind, path, name, {} if n else input)
        for n, path in enumerate(dict.fromkeys(paths))
    ]
