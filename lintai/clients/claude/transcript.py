"""Translates Claude Code's transcript rows into entries, for version 1.0 and later."""

from collections.abc import Iterable, Iterator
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
    RequestText,
    Switched,
    ToolCall,
    ToolResult,
    Usage,
)
from lintai.capture.shell.error_lines import UNEXPLAINED, error_line
from lintai.capture.turns.prompt_parts import split_messages
from lintai.clients.claude import decisions, history, queue
from lintai.clients.claude.wrappers import unwrap, without_wrappers
from lintai.clients.conventions import time_of
from lintai.clients.fields import Json, count_of, object_of, text_of
from lintai_events.bodies import Origin
from lintai_events.recorded import Tokens
from lintai_projections.language.patterns import lazy_pattern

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
_OWN_TOOL = lazy_pattern(r"mcp__(?:plugin_.+_)?lint-ai__")
_INTERRUPTED = "[Request interrupted by user"
_REFUSALS = (
    decisions.REJECTED,
    "Permission to use",
    "Claude requested",
    "Hook PreToolUse:",
    _INTERRUPTED,
)
_REPORTS_ON = lazy_pattern(r"<tool-use-id>([^<]{1,200})</tool-use-id>")
_FALLBACK_ID_FIELDS = ("sessionId", "promptId", "timestamp")
_DETACHED = "HEAD"
_WARM_UP = "Warmup"  # Version 2.0 primed its cache with subagents that have no other task.
# The client writes these in the user's name: a compaction's summary, and a hook's refusal.
_NOT_PROMPTS = (
    "This session is being continued from a previous conversation",
    "Operation stopped by hook:",
)
# Maps a row's `origin.kind` to an origin. Any other sender counts as a notification.
_SENDERS: dict[str, Origin] = {
    "human": "typed",
    "peer": "agent",
    "coordinator": "agent",
}
_SCRIPTED_ENTRY_POINTS = ("sdk-", "claude-code-github-action", "mcp")
_QUEUED_NOTICE = '{"task_id"'
_TOOL_LOADED = "Tool loaded."


class _Translator:
    def __init__(self, file: BinaryIO, offset: int) -> None:
        self._queue = queue.Queue(file, offset)
        self._dialogs: dict[str, ToolCall] = {}  # The dialogs that the user has not answered yet.
        self._branch = ""

    def __call__(self, row: Json, of_subagent: bool) -> tuple[int, Iterable[Entry]]:
        # Old versions wrote subagents' rows into the main file.
        if row.get("isSidechain") and not of_subagent:
            return 0, ()
        match row.get("type"):  # Never `message.role`: request blobs repeat prompts under it.
            case "user":
                return time_of(row), self._user(row, of_subagent)
            case "assistant":
                return time_of(row), [
                    *self._branch_change(row),
                    *map(self._track_dialog, _assistant(row)),
                ]
            case "attachment":
                return 0, _attachment(object_of(row, "attachment"))
            case queue.ROW_TYPE:
                return 0, _queued(self._queue.apply(row), "typed")
            case "system" if row.get("subtype") == "compact_boundary":
                return 0, (Compacted(),)
        return 0, ()

    def _branch_change(self, row: Json) -> Iterator[Switched]:
        if (branch := _branch(row)) and branch != self._branch:
            self._branch = branch
            yield Switched(branch)

    def _track_dialog(self, entry: Entry) -> Entry:
        if type(entry) is ToolCall and entry.name in decisions.DIALOGS:
            self._dialogs[entry.id] = entry
        return entry

    def _user(self, row: Json, of_subagent: bool) -> Iterator[Entry]:
        sender = _sender(row)
        is_generated = row.get("isMeta") and sender not in ("scheduled", "agent")
        if is_generated or row.get("isCompactSummary"):
            return
        blocks = _blocks(object_of(row, "message").get("content"))
        results = [block for block in blocks if block.get("type") == "tool_result"]
        for result in results:
            yield from self._tool_result(result, row)
        if results and len(results) == len(blocks):
            return
        raw = _text(blocks)
        if raw.startswith(_INTERRUPTED):
            yield Interrupted()
        elif results:  # Text that the user typed with an approval, unless it is ToolSearch's note.
            yield from _queued("" if raw == _TOOL_LOADED else raw, "typed")
        elif not raw.startswith(_NOT_PROMPTS):
            self._branch = _branch(row)
            attachments = sum(block.get("type") != "text" for block in blocks)
            yield from _prompt(row, raw, sender, attachments, of_subagent)

    def _tool_result(self, block: Json, row: Json) -> Iterator[Entry]:
        id = text_of(block, "tool_use_id")
        output, dialog = _text(_blocks(block.get("content"))), self._dialogs.pop(id, None)
        if not block.get("is_error"):
            yield ToolResult(id, "done", output)
            if dialog:
                yield from decisions.accepted(dialog, output, object_of(row, "toolUseResult"))
        elif _is_refusal(output, row):
            yield ToolResult(id, "refused", output)
            yield from decisions.rejected(dialog, output)
        else:
            yield ToolResult(id, "failed", unwrap(output)[0])


translate = PerFile(_Translator, homes=history.homes)


def _branch(row: Json) -> str:
    return "" if row.get("gitBranch") == _DETACHED else text_of(row, "gitBranch")


def _sender(row: Json) -> Origin:
    kind = text_of(object_of(row, "origin"), "kind")
    if row.get("turnOrigin") == "scheduled" and kind != "human":
        return "scheduled"
    return _SENDERS.get(kind or "human", "notification")


def _split(raw: str, sender: Origin) -> tuple[str, list[RequestText]]:
    """Splits a message into the user's own text and the messages of other senders."""
    text, messages = split_messages(without_wrappers(raw))
    if sender != "typed":
        text, messages = "", messages or [(sender, text)]
    return text.strip(), [RequestText(*message) for message in messages if message[1]]


def _prompt(
    row: Json, raw: str, sender: Origin, attachments: int, of_subagent: bool
) -> Iterator[Entry]:
    entry_point, has_sender = text_of(row, "entrypoint"), bool(object_of(row, "origin"))
    is_script = entry_point.startswith(_SCRIPTED_ENTRY_POINTS) and not has_sender
    text, messages = _split(raw, sender)
    if is_script and text:  # A script may quote whole conversations, with their messages.
        text, messages = without_wrappers(raw), []
    if not (text or messages) and raw.lstrip().startswith(("<local-command-", "<system-reminder>")):
        return  # It belongs to the row before.
    if of_subagent and text == _WARM_UP:
        return
    id = text_of(row, "uuid") or " ".join(
        (*(text_of(row, key) for key in _FALLBACK_ID_FIELDS), raw)
    )
    reports_on = None if text else _REPORTS_ON.search(raw)
    yield Prompt(
        # A scheduled command has a second row, with its expansion.
        id=(sender == "scheduled" and text_of(row, "promptId")) or id,
        text=text,
        turn_id=text_of(row, "agentId" if of_subagent else "promptId"),
        follows=text_of(row, "parentUuid") if text else "",
        session=text_of(row, "sessionId"),
        branch=_branch(row),
        cwd=text_of(row, "cwd"),
        reports_on=reports_on[1] if reports_on else "",
        client_version=text_of(row, "version"),
        attachments=attachments,
        origin="script" if is_script else "typed",
    )
    yield from messages


def _queued(raw: str, sender: Origin) -> Iterator[Entry]:
    """Translates a message that joins the running turn. Notifications are left out."""
    text, messages = _split(raw, sender)
    if text and not text.startswith(_QUEUED_NOTICE):
        yield Interjection(text)
    yield from (message for message in messages if message.origin != "notification")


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
    if usage := object_of(message, "usage"):
        # The row of each block in a message repeats the usage.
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
            sender = _sender(attachment)
            is_generated = attachment.get("isMeta") and sender == "typed"
            if attachment.get("commandMode", "prompt") == "prompt" and not is_generated:
                yield from _queued(_text(_blocks(prompt)), sender)


def _blocks(content: object) -> list[Json]:
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return [b for b in content if isinstance(b, dict)] if isinstance(content, list) else []


def _text(blocks: list[Json]) -> str:
    return "\n".join(text_of(block, "text") for block in blocks if block.get("type") == "text")
