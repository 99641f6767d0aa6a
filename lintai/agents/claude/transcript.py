"""Claude Code's transcript rows, from version 1.0 on."""

import re
from collections.abc import Iterable, Iterator
from typing import Literal

from lintai.agents.claude.wrappers import typed_text, unwrap
from lintai.agents.fields import Json, count_of, object_of, text_of
from lintai.agents.shared import time_of
from lintai.capture.entries import (
    Compacted,
    Entry,
    Injected,
    Interjection,
    Interrupted,
    Prompt,
    Prose,
    ToolCall,
    ToolResult,
    Usage,
)
from lintai.capture.failures import UNEXPLAINED, error_line
from lintai_events.recorded import Tokens

# Each tool's kind, and the input that names its target.
_TOOLS: dict[str, tuple[Literal["read", "edit", "search", "command", "delegate"], str]] = {
    "Read": ("read", "file_path"),
    "Grep": ("search", "path"),
    "Glob": ("search", "path"),
    "Edit": ("edit", "file_path"),
    "MultiEdit": ("edit", "file_path"),
    "Write": ("edit", "file_path"),
    "NotebookEdit": ("edit", "notebook_path"),
    "Bash": ("command", "command"),
    "PowerShell": ("command", "command"),
    "Agent": ("delegate", "prompt"),
    "Task": ("delegate", "prompt"),
}
# A plugin's server has the plugin's name before its own.
_OWN_TOOL = re.compile(r"mcp__(?:plugin_.+_)?lint-ai__")
_INTERRUPTED = "[Request interrupted by user"
_REFUSALS = ("The user doesn't want to", "Permission to use", "Claude requested", _INTERRUPTED)
_FEEDBACK = re.compile(
    r"(?:reason for the rejection|the user said):\s*(.+?)(?:\n\nNote: |\Z)", re.S
)
_REPORTS_ON = re.compile(r"<tool-use-id>([^<]{1,200})</tool-use-id>")
_IN_PLACE_OF_ID = ("sessionId", "promptId", "timestamp")
_DETACHED = "HEAD"
_WARM_UP = "Warmup"  # Version 2.0 primed its cache with subagents that have no other task.
_COMPACT_SUMMARY = "This session is being continued from a previous conversation"


def translate(row: Json, of_subagent: bool) -> tuple[int, Iterable[Entry]]:
    # Old versions wrote subagents' rows into the main file.
    if row.get("isSidechain") and not of_subagent:
        return 0, ()
    match row.get("type"):  # Never `message.role`: request blobs repeat prompts under it.
        case "user":
            return time_of(row), _user(row, of_subagent)
        case "assistant":
            return time_of(row), _assistant(row)
        case "attachment":
            return 0, _attachment(object_of(row, "attachment"))
        case "system" if row.get("subtype") == "compact_boundary":
            return 0, (Compacted(),)
    return 0, ()


def _user(row: Json, of_subagent: bool) -> Iterator[Entry]:
    if row.get("isMeta") or row.get("isCompactSummary"):
        return
    blocks = _blocks(object_of(row, "message").get("content"))
    if results := [block for block in blocks if block.get("type") == "tool_result"]:
        for result in results:
            yield from _tool_result(result, row)
        if len(results) == len(blocks):
            return
    raw = _text(blocks)
    if raw.startswith(_INTERRUPTED):
        yield Interrupted()
    elif not results and not raw.startswith(_COMPACT_SUMMARY):
        attachments = sum(block.get("type") != "text" for block in blocks)
        yield from _prompt(row, raw, attachments, of_subagent)


def _prompt(row: Json, raw: str, attachments: int, of_subagent: bool) -> Iterator[Prompt]:
    is_human = text_of(object_of(row, "origin"), "kind") in ("", "human")
    text = typed_text(raw) if is_human else ""
    if not text and raw.lstrip().startswith(("<local-command-", "<system-reminder>")):
        return  # It belongs to the row before.
    if of_subagent and text == _WARM_UP:
        return
    reports_on = None if text else _REPORTS_ON.search(raw)
    yield Prompt(
        id=text_of(row, "uuid") or " ".join((*(text_of(row, key) for key in _IN_PLACE_OF_ID), raw)),
        text=text,
        turn_id=text_of(row, "agentId" if of_subagent else "promptId"),
        follows=text_of(row, "parentUuid"),
        session=text_of(row, "sessionId"),
        branch="" if row.get("gitBranch") == _DETACHED else text_of(row, "gitBranch"),
        cwd=text_of(row, "cwd"),
        reports_on=reports_on[1] if reports_on else "",
        client_version=text_of(row, "version"),
        attachments=attachments,
    )


def _tool_result(block: Json, row: Json) -> Iterator[Entry]:
    id = text_of(block, "tool_use_id")
    output = _text(_blocks(block.get("content")))
    if not block.get("is_error"):
        yield ToolResult(id, "done", output)
    elif _is_refusal(output, row):
        yield ToolResult(id, "refused", output)
        if output.startswith(_REFUSALS[0]) and (feedback := _FEEDBACK.search(output)):
            yield Interjection(typed_text(feedback[1]))
    else:
        yield ToolResult(id, "failed", unwrap(output)[0])


def _is_refusal(output: str, row: Json) -> bool:
    if row.get("toolDenialKind") or output.startswith((*_REFUSALS, "<tool_use_error>")):
        return True
    # In an IDE, version 2.0 wrote the user's reason for refusing a call as if it were an error.
    is_sentence = text_of(row, "version").startswith("2.0.") and "\n" not in output
    return is_sentence and not output.startswith("Exit code") and error_line(output) == UNEXPLAINED


def _assistant(row: Json) -> Iterator[Entry]:
    message = object_of(row, "message")
    if row.get("isApiErrorMessage"):
        yield Interrupted(_text(_blocks(message.get("content"))) or "API error")
        return
    if message.get("model") == "<synthetic>":
        return
    if usage := object_of(message, "usage"):  # Each block's row repeats it.
        id = text_of(message, "id") or text_of(row, "uuid")
        yield Usage(id, text_of(message, "model"), tokens_of(usage))
    for block in _blocks(message.get("content")):
        if block.get("type") == "text":
            yield Prose(text_of(block, "text"), message.get("stop_reason") != "tool_use")
        elif block.get("type") == "tool_use":
            yield _tool_call(block)


def _tool_call(block: Json) -> ToolCall:
    id, name, input = text_of(block, "id"), text_of(block, "name"), object_of(block, "input")
    if name not in _TOOLS:
        return ToolCall(id, "other", "", name, input, bool(_OWN_TOOL.match(name)))
    kind, field = _TOOLS[name]
    return ToolCall(id, kind, text_of(input, field), name, input)


def tokens_of(usage: Json) -> Tokens:
    return Tokens(
        input=count_of(usage, "input_tokens"),
        cache_write=count_of(usage, "cache_creation_input_tokens"),
        cache_read=count_of(usage, "cache_read_input_tokens"),
        output=count_of(usage, "output_tokens"),
    )


def _attachment(attachment: Json) -> Iterator[Entry]:
    match attachment:
        case {"type": "hook_additional_context", "content": list(texts)}:
            yield from (Injected(text) for text in texts if isinstance(text, str))
        case {"type": "queued_command", "prompt": prompt}:
            is_typed = attachment.get("commandMode", "prompt") == "prompt"
            if is_typed and (text := typed_text(_text(_blocks(prompt)))):
                yield Interjection(text)


def _blocks(content: object) -> list[Json]:
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return [b for b in content if isinstance(b, dict)] if isinstance(content, list) else []


def _text(blocks: list[Json]) -> str:
    return "\n".join(text_of(block, "text") for block in blocks if block.get("type") == "text")
