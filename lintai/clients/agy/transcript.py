"""Translates Antigravity's transcript, which has one step in each row, into entries."""

import os
import re
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO, Literal

from lintai.capture.entries import (
    Entry,
    Interrupted,
    PerFile,
    Prompt,
    Prose,
    Rows,
    ToolCall,
    ToolResult,
    Usage,
)
from lintai.clients.agy import history
from lintai.clients.agy.wrappers import tool_output, typed_text
from lintai.clients.conventions import json_object, json_objects, time_of
from lintai.clients.fields import Json, count_of, object_of, objects_in, text_of
from lintai.clients.question_tools import answered
from lintai_events.recorded import Tokens
from lintai_projections.language.patterns import lazy_pattern

# Each tool's kind, and the input that names its target.
_TOOLS: dict[str, tuple[Literal["read", "edit", "search", "command", "other"], str]] = {
    "view_file": ("read", "AbsolutePath"),
    "read_file": ("read", "Path"),
    "grep_search": ("search", "SearchPath"),
    "find_by_name": ("search", "SearchDirectory"),
    "list_dir": ("search", "DirectoryPath"),
    "write_to_file": ("edit", "TargetFile"),
    "replace_file_content": ("edit", "TargetFile"),
    "multi_replace_file_content": ("edit", "TargetFile"),
    "write_file": ("edit", "Path"),
    "edit_file": ("edit", "Path"),
    "run_command": ("command", "CommandLine"),
}
# How much of a prompt goes into its id. The short transcript keeps at least this much.
ID_CHARS = 200
_OWN_SERVER = "lint-ai"
_ASKING_TOOL = "ask_question"
_ANSWER = lazy_pattern(r"^A(\d{1,2}): (.*(?:\n(?![AQ]\d{1,2}: ).*)*)", re.M)
_SKIPPED = "User Skipped"
_STATES: dict[str, Literal["failed", "refused"]] = {"ERROR": "failed", "CANCELED": "refused"}


class _Translator:
    def __init__(self, file: BinaryIO, _offset: int) -> None:
        self._path = Path(os.path.abspath(file.name))
        # A result does not name its call. Results come in the order of the calls.
        self._waiting: deque[ToolCall] = deque()

    def __call__(self, row: Json, _of_subagent: bool) -> tuple[int, Iterable[Entry]]:
        time, text = time_of({"timestamp": row.get("created_at")}), text_of(row, "content")
        step = f"{row.get('step_index', '')} {text_of(row, 'created_at')}"
        match row.get("type"):
            case "USER_INPUT":
                self._waiting.clear()
                return time, (self._prompt(step, typed_text(text)),)
            case "PLANNER_RESPONSE":
                return time, list(self._response(row, step))
            case "ERROR_MESSAGE" if not self._waiting:
                return time, (Interrupted(tool_output(text)[0] or "Error"),)
            case kind if self._waiting and (
                row.get("source") == "MODEL" or kind == "ERROR_MESSAGE"
            ):
                output, has_failed = tool_output(text)
                is_error = has_failed or kind == "ERROR_MESSAGE"
                state = _STATES.get(text_of(row, "status")) or ("failed" if is_error else "done")
                call = self._waiting.popleft()
                is_answered = call.name == _ASKING_TOOL and state == "done"
                answers = _answers(call, output) if is_answered else ()
                return time, (ToolResult(call.id, state, output), *answers)
        return 0, ()

    def _prompt(self, step: str, text: str) -> Prompt:
        """Steps have no ids, so this builds one from the index, time and text.

        That id is the same in a copy of the file.
        """
        conversation = history.conversation_of(self._path)
        is_dated = not step.endswith(" ")
        id = f"{step} {text[:ID_CHARS]}" if is_dated else f"{conversation} {step} {text}"
        return Prompt(id, text, session=conversation)

    def _response(self, row: Json, step: str) -> Iterator[Entry]:
        self._waiting.clear()
        if "output_tokens" in row:
            counts = (count_of(row, f"{kind}_tokens") for kind in ("input", "cache_read", "output"))
            fresh, cached, output = counts
            tokens = Tokens(input=fresh, cache_read=cached, output=output)
            yield Usage(step, text_of(row, "model"), tokens)
        calls = given if isinstance(given := row.get("tool_calls"), list) else []
        yield Prose(text_of(row, "content"), not calls and row.get("status") != "RUNNING")
        for number, call in enumerate(calls):
            if isinstance(call, dict):
                self._waiting.append(_tool_call(f"{step} {number}", call))
                yield self._waiting[-1]


def _latest(rows: Rows) -> Rows:
    """Keeps the last row of each step, which may be written while it runs and again when done."""
    held: list[tuple[int, Json]] = []
    for offset, row in rows:
        if held and "step_index" in row and _step(row) == _step(held[0][1]):
            offset = held[0][0]
        else:
            yield from held
        held = [(offset, row)]
    yield from held


translate = PerFile(_Translator, _latest)


def _answers(call: ToolCall, output: str) -> Iterator[Entry]:
    asked = call.input.get("questions")
    questions = json_objects(asked) if isinstance(asked, str) else objects_in(asked)
    answers = dict(_ANSWER.findall(output))
    for number, question in enumerate(questions, 1):
        if (answer := answers.get(str(number), "").strip()) != _SKIPPED:
            yield from answered(question, answer)


def _step(row: Json) -> tuple[object, object]:
    return row.get("step_index"), row.get("type")


def _tool_call(id: str, call: Json) -> ToolCall:
    name = text_of(call, "name")
    input = {key: _decoded(value) for key, value in object_of(call, "args").items()}
    kind, field = _TOOLS.get(name, ("other", ""))
    own = input.get("ServerName") == _OWN_SERVER or _OWN_SERVER in name.replace("_", "-")
    return ToolCall(id, kind, text_of(input, field), name, input, own)


def _decoded(value: object) -> object:
    """The short transcript holds each argument as JSON text."""
    is_quoted = isinstance(value, str) and value.startswith('"')
    return json_object(f'{{"v": {value}}}').get("v", value) if is_quoted else value
