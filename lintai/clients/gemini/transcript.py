"""Translates Gemini CLI's messages into entries, for both forms of its transcript."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO, Literal

from lintai.capture.entries import (
    Compacted,
    Entry,
    Injected,
    Interjection,
    Interrupted,
    PerFile,
    Prompt,
    Prose,
    ToolCall,
    ToolResult,
    Usage,
    with_results_at,
)
from lintai.clients.conventions import time_of
from lintai.clients.fields import Json, count_of, object_of, objects_in, text_of
from lintai.clients.gemini import history, message_log, wrappers
from lintai.clients.gemini.decisions import Decisions
from lintai_events.recorded import Tokens
from lintai_projections.language.patterns import lazy_pattern

_Kind = Literal["read", "edit", "search", "command", "delegate", "other"]

DELEGATING_TOOL = "invoke_agent"
# Each tool's kind, and the inputs that have named its target in one version or another.
_TOOLS: dict[str, tuple[_Kind, list[str]]] = {
    "read_file": ("read", ["file_path", "absolute_path"]),
    "read_many_files": ("read", ["include", "paths"]),
    "grep_search": ("search", ["dir_path", "path"]),
    "search_file_content": ("search", ["dir_path", "path"]),
    "glob": ("search", ["dir_path", "path"]),
    "list_directory": ("search", ["dir_path", "path"]),
    "replace": ("edit", ["file_path"]),
    "write_file": ("edit", ["file_path"]),
    "run_shell_command": ("command", ["command"]),
    DELEGATING_TOOL: ("delegate", ["prompt"]),
    "delegate_to_agent": ("delegate", ["objective"]),
}
_REPORTING_TOOL = "complete_task"  # A subagent gives its answer as this call's input.
_OWN_TOOL = lazy_pattern(r"mcp_lint-ai_|lint-ai__")
# Older versions do not prefix a tool's name with its server's.
_OWN_DISPLAY = "(lint-ai MCP Server)"
_REFUSAL = lazy_pattern(r"Tool execution (?:for .* )?denied by policy|Tool \S+ not found")
_CUT_OFF = "[The previous response was interrupted before it completed.]"


class _Translator:
    def __init__(self, file: BinaryIO, _offset: int) -> None:
        self._path = Path(os.path.abspath(file.name))
        self._own_id = history.header(file).get("sessionId", "")
        self._folder = history.started_in(self._path)
        self._decisions = Decisions(self._path)

    def __call__(self, row: Json, of_subagent: bool) -> tuple[int, Iterable[Entry]]:
        match row.get("type"), text_of(row, "content"):
            case "user", _:
                entries = list(self._user(row, of_subagent))
                # Rows that the client adds on resuming must not extend the last turn.
                return time_of(row) if entries else 0, entries
            case "gemini", _:
                calls = objects_in(row.get("toolCalls"))
                ended = max(map(time_of, calls), default=0)
                return time_of(row) or ended, with_results_at(ended, self._gemini(row, calls))
            case "info", "Request cancelled.":
                return time_of(row), (Interrupted(),)
            case "error", text if text.startswith("[API Error"):
                return time_of(row), (Interrupted(text),)
            case message_log.COMPRESSION, _:
                return 0, (Compacted(),)
        return 0, ()

    def _user(self, row: Json, of_subagent: bool) -> Iterator[Entry]:
        parts = _parts(row.get("content"))
        for part in parts:
            if hint := wrappers.steering(text_of(part, "text")):
                yield Interjection(hint)
                return
        if any("functionResponse" in part for part in parts):
            return  # The model's message has the same results.
        # For a custom command or an `@`, `displayContent` is what was typed.
        text = wrappers.typed_text(_text(_parts(row.get("displayContent")) or parts))
        contexts = wrappers.hook_contexts(_text(parts))
        attachments = sum("text" not in part for part in parts)
        if not wrappers.is_generated(text) and (text or attachments or not contexts):
            id = text_of(row, "id") or f"{self._own_id} {text_of(row, 'timestamp')} {text}"
            yield Prompt(
                id,
                text,
                turn_id=self._own_id if of_subagent else "",
                replaces=text_of(row, message_log.REPLACES),
                session=self._path.parent.name if of_subagent else self._own_id,
                cwd=self._folder,
                attachments=attachments,
            )
        yield from map(Injected, contexts)

    def _gemini(self, row: Json, calls: list[Json]) -> Iterator[Entry]:
        if tokens := object_of(row, "tokens"):
            yield Usage(text_of(row, "id"), text_of(row, "model"), _tokens(tokens))
        text = _text(_parts(row.get("content")))
        yield Interrupted() if text == _CUT_OFF else Prose(text, not calls)
        for call in calls:
            if call.get("name") == _REPORTING_TOOL:
                yield from map(Prose, _strings(object_of(call, "args")))
            else:
                yield from self._tool(call)

    def _tool(self, call: Json) -> Iterator[Entry]:
        id, name, input = text_of(call, "id"), text_of(call, "name"), object_of(call, "args")
        kind, fields = _TOOLS.get(name, ("other", []))
        own = bool(_OWN_TOOL.match(name)) or text_of(call, "displayName").endswith(_OWN_DISPLAY)
        outcome = _outcome(call, kind == "command")
        # A call that reads several files counts as one for each, so that exclusions see them all.
        for number, target in enumerate(_strings([input.get(f) for f in fields]) or [""]):
            if target and self._folder and kind in ("read", "edit", "search"):
                target = os.path.normpath(os.path.join(self._folder, target))
            each = f"{id or name} {number}"
            yield ToolCall(each, kind, target, name, {} if number else input, own)
            if outcome:
                yield ToolResult(each, outcome[0], "" if number else outcome[1])
        if outcome and outcome[0] == "done":
            yield from self._decisions.of(name, input, outcome[1])


translate = PerFile(_Translator, message_log.messages, documents=True)


def _outcome(call: Json, is_shell: bool) -> tuple[Literal["done", "failed", "refused"], str] | None:
    responses = (object_of(part, "functionResponse") for part in _parts(call.get("result")))
    # After a `$patch`, each of several parallel calls lists the results of them all.
    own = (r for r in responses if r and r.get("id", call.get("id")) == call.get("id"))
    response = object_of(next(own, {}), "response")
    output = wrappers.tool_output(text_of(response, "error") or text_of(response, "output"))
    match call.get("status"):
        case "success" if is_shell:
            printed, has_failed = wrappers.shell_output(output)
            return "failed" if has_failed else "done", printed
        case "success":
            return "done", output
        case "error":
            return "refused" if is_refusal(output) else "failed", output
        case "cancelled":
            return "refused", output
    return None


def is_refusal(error: str) -> bool:
    """Whether an error is a denial.

    "Not found" counts, because in headless mode a tool that needs approval is not offered at all.
    """
    return _REFUSAL.match(error) is not None


def _tokens(counts: Json) -> Tokens:
    """Converts the counts, whose `input` includes cached tokens and `output` omits thoughts."""
    prompt, output = count_of(counts, "input"), count_of(counts, "output")
    cached, tool, thoughts = (count_of(counts, key) or 0 for key in ("cached", "tool", "thoughts"))
    return Tokens(
        input=None if prompt is None else max(prompt + tool - cached, 0),
        cache_write=0,
        cache_read=cached,
        output=None if output is None else output + thoughts,
    )


def _parts(content: object) -> list[Json]:
    items = content if isinstance(content, list) else [content]
    return objects_in([{"text": item} if isinstance(item, str) else item for item in items])


def _text(parts: list[Json]) -> str:
    return "".join(text_of(part, "text") for part in parts if not part.get("thought"))


def _strings(value: object, depth: int = 3) -> list[str]:
    if isinstance(value, dict | list) and depth:
        items = value.values() if isinstance(value, dict) else value
        return [text for item in items for text in _strings(item, depth - 1)]
    return [value] if isinstance(value, str) else []
