"""Translates the rows of a Codex rollout into entries, for any version.

A message may be recorded as a `response_item` (what the model got), as an event (what the user saw:
`user_message` and `agent_message` in old versions, `item_completed` now), or as both. Events are
preferred, because response items also include Codex's summaries and what it sends in the user's
name.

A turn must come out the same whether reading starts at the top of the file or at its prompt.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from math import inf
from pathlib import Path
from typing import BinaryIO

from lintai.capture.entries import (
    Compacted,
    Entry,
    Injected,
    Interjection,
    Interrupted,
    Prompt,
    Prose,
    RequestText,
    ToolCall,
    Usage,
    with_results_at,
)
from lintai.capture.turns.turn_reader import lines_in
from lintai.clients.codex import decisions, reverts
from lintai.clients.codex.history import read_header
from lintai.clients.codex.tools import Tools, text_in
from lintai.clients.codex.wrappers import typed_text
from lintai.clients.conventions import json_object, time_of
from lintai.clients.fields import Json, count_of, object_of, objects_in, text_of
from lintai.clients.question_tools import wording
from lintai_events.recorded import Tokens
from lintai_projections.language.patterns import lazy_pattern

_METADATA = "internal_chat_message_metadata_passthrough"
_TO_THE_SECOND = len("2026-01-01T00:00:00")  # A message's two rows are milliseconds apart.
_BETWEEN_TURNS = (Usage, Compacted, Injected)
_COPIED_TURN = "external-import-turn-"  # Codex copied it from another client's transcript.
_ROLLED_BACK = "thread_rolled_back"
# How far back to read for what a turn needs: its folder, the proposed plan and open questions.
LOOK_BACK_BYTES = 300_000
_LOOKED_FOR = lazy_pattern(
    f'"(?:turn_context|task_started|Plan|{_ROLLED_BACK}|{decisions.ASKS_ASYNC})"'.encode()
)
# How far to search for the turns that a rewind undid.
REWIND_BYTES = 20_000_000


class Rollout:
    """Translates the rows of one file, in order, from `offset` on."""

    def __init__(self, file: BinaryIO, offset: int, finds_rewinds: bool = True) -> None:
        self._path, self._offset, self._finds_rewinds = Path(file.name), offset, finds_rewinds
        self._header = header = read_header(file)
        file.seek(max(offset - 1, 0))
        # If reading starts inside a turn, a message typed during it could be mistaken for a prompt.
        self._is_mid_turn = offset > 0 and file.read(1) != b"\n"
        self._has_events = self._is_mid_turn
        self._cwd, self._model = header.cwd, ""
        self._tools = Tools(self._cwd)
        self._prompt: Prompt | None = None
        self._prompts = 0
        # The last user message, until its duplicate row comes: whether it was an event, and its
        # text.
        self._unpaired: tuple[bool, str] | None = None
        self._speaks_in_events = self._has_spoken = self._is_over = False
        self._has_usage_records, self._total_tokens = header.is_paginated, 0
        self._row: Json = {}
        self._turn = ""  # The id of the turn that the current row names.
        self._is_copy = self._was_rolled_back = False
        self._plan = ""  # The latest plan that was proposed.
        self._asked: dict[str, Json] = {}
        # In order: the id of each prompt, and for each rewind the number of turns that it undid.
        self.timeline: list[str | int] = []
        start = file.seek(max(offset - LOOK_BACK_BYTES, 0))
        for line in file.read(offset - start).split(b"\n"):
            if _LOOKED_FOR.search(line):
                self._track_context(json_object(line))
        self.timeline.clear()

    def __call__(self, row: Json, _of_subagent: bool) -> tuple[int, Iterable[Entry]]:
        if (count_of(row, "ordinal") or 0) < self._header.own_from:
            return 0, ()
        self._track_context(row)
        if self._is_copy:
            return 0, ()
        item = object_of(row, "payload") or row  # The earliest versions had no envelope.
        self._row = row
        self._turn = text_of(item, "turn_id") or text_of(object_of(item, _METADATA), "turn_id")
        entries: Iterable[Entry] = ()
        match row.get("type"):
            case "event_msg" if item.get("type") == "item_completed":
                entries = self._event(object_of(item, "item"))
            case "event_msg":
                entries = self._event(item)
            case "turn_context":
                self._model = text_of(item, "model")
            case "token_usage_record":
                self._has_usage_records = True
                tokens = tokens_of(object_of(item, "usage"))
                entries = [Usage(text_of(item, "response_id"), text_of(item, "model"), tokens)]
            case "compacted":
                entries = [Compacted()]
            case _ if row.get("type") == "response_item" or item is row:
                entries = self._response_item(item)
        entries = list(entries)
        # Rows that prepare the next turn, maybe days later, must not extend the last turn.
        is_idle = self._is_over and all(isinstance(entry, _BETWEEN_TURNS) for entry in entries)
        at = time_of(row) if entries and not is_idle else 0
        began = count_of(item, "started_at_ms") or at
        if began < at and type(entries[0]) is ToolCall:
            # A script's call has no separate row for its start.
            return began, with_results_at(at, entries)
        return at, entries

    def _track_context(self, row: Json) -> None:
        """Remembers what the next turn needs from a row: its folder, plan, questions or rewind."""
        item = object_of(row, "payload")
        if row.get("type") == "turn_context":
            self._cwd = text_of(item, "cwd") or self._cwd
        elif item.get("type") in ("task_started", "turn_started"):
            self._is_copy = text_of(item, "turn_id").startswith(_COPIED_TURN)
        elif item.get("type") == _ROLLED_BACK:
            self._was_rolled_back, self._plan = True, ""
            self.timeline.append(count_of(item, "num_turns") or 0)
        elif (inner := object_of(item, "item")).get("type") == "Plan":
            self._plan = text_of(inner, "text")
        elif item.get("name") == decisions.ASKS_ASYNC:
            questions = objects_in(json_object(text_of(item, "arguments")).get("questions"))
            self._asked = {wording(question): question for question in questions}

    def _event(self, item: Json) -> Iterator[Entry]:
        match item.get("type"):
            case "task_started" | "turn_started":
                self._is_mid_turn, self._is_over = False, self._has_spoken or self._is_over
            case "UserMessage":
                yield from self._user(objects_in(item.get("content")), is_event=True)
            case "user_message":
                lists = (item.get(key) for key in ("images", "local_images"))
                images: list[Json] = [{} for each in lists if isinstance(each, list) for _ in each]
                yield from self._user([{"text": item.get("message")}, *images], is_event=True)
            case "AgentMessage" | "agent_message":
                yield from self._begin_without_message()
                self._speaks_in_events = True
                yield self._prose(text_of(item, "message") or text_in(item.get("content")), item)
            case "Plan":
                yield self._prose(text_of(item, "text"), item)
            case "CommandExecution" | "exec_command_end":
                yield from self._tools.command_ended(item)
            case "FileChange" | "patch_apply_end":
                yield from self._tools.patch_ended(item)
            case "McpToolCall" | "mcp_tool_call_end":
                yield from self._tools.mcp_ended(item)
            case "token_count":
                yield from self._usage_from_token_count(object_of(item, "info"))
            case "turn_aborted" | "error" if self._is_running():
                yield Interrupted(text_of(item, "message"))
                self._is_over = True
            case "task_complete" | "turn_complete" if self._is_running():
                if not self._has_spoken and (last := text_of(item, "last_agent_message")):
                    yield self._prose(last, item)
                self._is_over = True

    def _response_item(self, item: Json) -> Iterator[Entry]:
        content = item.get("content")
        match item.get("type"), item.get("role"):
            case "message", "user":
                kinds = object_of(item, _METADATA).get("content_item_kinds")
                is_typed = "user.text" in kinds if isinstance(kinds, list) else not self._has_events
                if is_typed:
                    parts = objects_in({"text": content} if isinstance(content, str) else content)
                    yield from self._user(parts, is_event=False)
            case "message", "assistant" if not self._speaks_in_events and self._is_running():
                yield self._prose(text_in(content), item)
            case "message", "developer":
                yield Injected(text_in(content))
            case "function_call" | "custom_tool_call" | "local_shell_call", _:
                yield from self._begin_without_message()
                self._unpaired = None
                yield from self._tools.requested(item)
            case "function_call_output" | "custom_tool_call_output", _:
                yield from self._tools.answered(item)

    def _user(self, parts: list[Json], is_event: bool) -> Iterator[Entry]:
        text = "\n".join(filter(None, (typed_text(text_of(part, "text")) for part in parts)))
        attachments = sum("text" not in part for part in parts)
        replies = [] if text else decisions.replies(text_in(parts), self._asked)
        if self._is_mid_turn or not (text or attachments or replies):
            return
        said = "".join("".join([text, *(reply.text for reply in replies)]).split())
        is_duplicate = self._unpaired == (not is_event, said)
        self._unpaired = None if is_duplicate else (is_event, said)
        is_same_turn = self._turn and self._prompt and self._turn == self._prompt.turn_id
        if not is_duplicate:
            if is_same_turn:
                yield from [Interjection(text)] if text else ()
            else:
                yield self._begin(text, attachments)
            yield from replies
            if text == decisions.APPROVAL and self._plan:
                yield RequestText("plan", self._plan)
        self._has_events |= is_event
        self._speaks_in_events |= is_event

    def _begin_without_message(self) -> Iterator[Prompt]:
        """Begins a turn that has no message: one started by a goal or an encrypted task."""
        known = self._prompt.turn_id if self._prompt else "none"
        if self._turn and known and self._turn != known and not self._is_mid_turn:
            yield self._begin("", 0)

    def _begin(self, text: str, attachments: int) -> Prompt:
        header, self._prompts = self._header, self._prompts + 1
        when = text_of(self._row, "timestamp")[:_TO_THE_SECOND]
        self._prompt = Prompt(
            id=self._turn or f"{when or (header.thread, self._prompts)} {text}",
            text=text,
            turn_id=self._turn,
            session=header.session,
            branch=header.branch,
            cwd=self._cwd,
            client_version=header.version,
            attachments=attachments,
            origin=header.origin,
            replaces=self._first_undone_prompt() if self._finds_rewinds else "",
        )
        self.timeline.append(self._prompt.id)
        self._was_rolled_back = False
        self._tools = Tools(self._cwd)
        self._speaks_in_events = self._has_spoken = self._is_over = False
        return self._prompt

    def _first_undone_prompt(self) -> str:
        """Returns the id of the first prompt that was undone just before the current one."""
        if self._was_rolled_back:
            start = max(self._offset - REWIND_BYTES, 0)
            return _first_dropped([*_timeline(self._path, start, self._offset), *self.timeline])
        found = reverts.abandoned(self._path, self._header) if self._prompts == 1 else None
        if not found or _timeline(self._path, 0, self._offset, most=1):
            return ""
        base, start = found
        return str(next(iter(_timeline(base, start, start + REWIND_BYTES, most=1)), ""))

    def _is_running(self) -> bool:
        """Whether this row is of the turn that was begun last."""
        known = self._prompt.turn_id if self._prompt else ""
        return not self._turn or not known or self._turn == known

    def _prose(self, text: str, item: Json) -> Prose:
        self._unpaired, self._has_spoken = None, True
        self._is_mid_turn &= bool(self._turn)  # Without turn ids, each message begins a turn.
        return Prose(text, item.get("phase") != "commentary")

    def _usage_from_token_count(self, info: Json) -> Iterator[Usage]:
        """Reads usage from `token_count`. Old versions have no other record, and repeat it."""
        total = count_of(object_of(info, "total_token_usage"), "total_tokens")
        if total and total != self._total_tokens and not self._has_usage_records:
            self._total_tokens = total
            yield Usage(str(total), self._model, tokens_of(object_of(info, "last_token_usage")))


def _timeline(path: Path, start: int, end: int, most: float = inf) -> list[str | int]:
    """Returns the prompts and rewinds between two offsets of a rollout."""
    with suppress(OSError), path.open("rb") as file:
        rollout = Rollout(file, start, finds_rewinds=False)
        file.seek(start)
        for line in lines_in(file):
            if file.tell() > end or len(rollout.timeline) >= most:
                break
            rollout(json_object(line), False)
        return rollout.timeline
    return []


def _first_dropped(timeline: list[str | int]) -> str:
    kept: list[str] = []
    dropped = ""
    for step in timeline:
        if isinstance(step, str):
            kept, dropped = [*kept, step], ""
        elif step and kept:
            kept, dropped = kept[:-step], kept[-step:][0]
    return dropped


def tokens_of(usage: Json) -> Tokens:
    """Converts Codex's counts, whose input includes cache reads and cache writes."""
    whole = count_of(usage, "input_tokens")
    read = count_of(usage, "cached_input_tokens")
    written = count_of(usage, "cache_write_input_tokens")
    return Tokens(
        input=whole and max(whole - (read or 0) - (written or 0), 0),
        cache_write=0 if written is None and whole is not None else written,
        cache_read=read,
        output=count_of(usage, "output_tokens"),
    )
