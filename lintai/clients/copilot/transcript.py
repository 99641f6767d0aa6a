"""Translates Copilot CLI's event log, which includes its subagents' events, into entries."""

from collections.abc import Iterable, Iterator
from typing import BinaryIO

from lintai.capture.entries import (
    Compacted,
    Entry,
    Injected,
    Interjection,
    Interrupted,
    Later,
    PerFile,
    Prompt,
    Prose,
    RequestText,
    Rows,
    Usage,
)
from lintai.clients.conventions import time_of
from lintai.clients.copilot import decisions, events, history
from lintai.clients.copilot.tools import Tools
from lintai.clients.fields import Json, count_of, object_of, objects_in, text_of
from lintai_events.bodies import Origin
from lintai_events.recorded import Tokens

# Only the start of the system prompt distinguishes a `-p` run from an interactive one.
_HEADLESS, _OPENING_CHARS = "You are running in non-interactive mode", 300
# Maps the start of a message's `source` to an origin. A typed message has no `source`.
_ORIGINS: dict[str, Origin] = {"agent": "agent", "schedule": "scheduled"}
_PERSONS_SOURCES = ("", "user", "command")


class _Translator:
    def __init__(self, file: BinaryIO, offset: int) -> None:
        self._file, self._offset = file, offset
        self._tools = Tools()
        self._session = self._version = self._previous = ""
        self._place: Json = {}
        self._is_headless = False
        self._subagents: dict[str, list[Entry]] = {}  # Each subagent's unfinished turn.
        self._needs_earlier_rows = offset > 0

    def _read_earlier_rows(self) -> None:
        """Restores the state that the rows before the offset would have set."""
        file, end, self._needs_earlier_rows = self._file, self._offset, False
        searches = (
            events.rows_before(file, 1, *events.PLACES),
            events.rows_before(file, end, *events.PLACES),
            events.rows_before(file, end, events.SYSTEM_PROMPT),
            filter(events.begins_turn, events.rows_before(file, end, events.MESSAGE)),
        )
        for rows in searches:
            list(self._main(next((row for row in rows if "agentId" not in row), {})))

    def __call__(self, row: Json, of_subagent: bool) -> tuple[int, Iterable[Entry]]:
        agent = text_of(row, "agentId")
        if of_subagent != bool(agent) and row.get("type") not in events.PLACES:
            return 0, ()
        if self._needs_earlier_rows:  # Deferred until now, as it may search the whole file.
            self._read_earlier_rows()
        if of_subagent and agent:
            return self._subagent(row, agent)
        entries = [] if agent else list(self._main(row))
        # Rows without entries, as from a resume, must not extend the last turn.
        return (time_of(row), entries) if entries else (0, ())

    def _main(self, row: Json) -> Iterator[Entry]:
        data = object_of(row, "data")
        match row.get("type"):
            case kind if kind in events.PLACES:
                self._place = events.place_in(row)
                self._session = text_of(data, "sessionId") or self._session
                self._version = text_of(data, "copilotVersion") or self._version
            case events.SYSTEM_PROMPT:
                self._is_headless = _HEADLESS in text_of(data, "content")[:_OPENING_CHARS]
            case events.MESSAGE:
                yield from self._message(row)
            case events.COMPACTION if data.get("success"):
                yield Compacted()
            case "human_response.recorded":
                yield from decisions.of_response(object_of(data, "response"))
            case "permission.completed":
                yield from decisions.of_permission(object_of(data, "result"))
            case _:
                yield from self._work(row)

    def _message(self, row: Json) -> Iterator[Entry]:
        """`content` is what was typed. `transformedContent` adds the date and what hooks gave."""
        data = object_of(row, "data")
        text, origin = text_of(data, "content"), self._origin(data)
        if events.begins_turn(row):
            prompt = self._prompt(row, origin, follows=self._previous or self._session)
            self._previous = prompt.id
            yield prompt
        elif data.get("delivery") == "steering" and not data.get("isAutopilotContinuation"):
            if origin in ("typed", "script"):
                yield Interjection(text)
            elif origin != "notification":
                yield RequestText(origin, text)
        if added := text_of(data, "transformedContent").partition("<system_reminder>")[2]:
            yield Injected(added)

    def _origin(self, data: Json) -> Origin:
        source = text_of(data, "source").partition("-")[0]
        if source in _PERSONS_SOURCES:
            return "script" if self._is_headless else "typed"
        return _ORIGINS.get(source, "notification")

    def _prompt(self, row: Json, origin: Origin, follows: str = "") -> Prompt:
        data = object_of(row, "data")
        text, attached = text_of(data, "content"), objects_in(data.get("attachments"))
        return Prompt(
            text_of(row, "id") or f"{text_of(row, 'timestamp')} {text}",
            text,
            turn_id=text_of(row, "agentId"),
            follows=follows,
            session=self._session,
            branch=text_of(self._place, "branch"),
            cwd=text_of(self._place, "cwd"),
            client_version=self._version,
            # A file that is named with `@` is in the text, and only its path is sent.
            attachments=sum("mentionIndex" not in each for each in attached),
            origin=origin,
        )

    def _work(self, row: Json) -> Iterator[Entry]:
        data = object_of(row, "data")
        match row.get("type"):
            case "assistant.message":
                yield Prose(text_of(data, "content"), not data.get("toolRequests"))
            case "session.task_complete":  # In autopilot, the answer is given through a tool.
                yield Prose(text_of(data, "summary"), data.get("success") is not False)
            case "tool.execution_start":
                yield from self._tools.started(data, text_of(self._place, "cwd"))
            case "tool.execution_complete":
                yield from self._tools.ended(data)
            case "session.usage_record":
                usage = object_of(data, "usage")
                id = text_of(usage, "apiCallId") or text_of(row, "id")
                yield Usage(id, text_of(usage, "model"), _tokens(usage))
            case "abort":
                yield Interrupted()
            case "session.error":
                yield Interrupted(text_of(data, "message") or "The client reported an error.")

    def _subagent(self, row: Json, agent: str) -> tuple[int, Iterable[Entry]]:
        """Subagents run side by side, so each one's turn is held back until it has its answer."""
        data = object_of(row, "data")
        if row.get("type") == events.MESSAGE:
            if data.get("delivery") != "steering" and not text_of(data, "source").startswith(
                "skill"
            ):
                self._subagents[agent] = self._task(row)
            return 0, ()
        if not (entries := list(self._work(row))):
            return 0, ()
        if agent not in self._subagents:
            # A background subagent may have started before the offset.
            earlier = events.rows_before(self._file, self._offset, events.MESSAGE)
            task = next((each for each in earlier if each.get("agentId") == agent), None)
            self._subagents[agent] = self._task(task) if task else []
        if turn := self._subagents[agent]:
            turn += [Later(time_of(row)), *entries]
        if turn and row.get("type") == "assistant.message" and not data.get("toolRequests"):
            self._subagents[agent] = []
            began = turn[0]
            return began.at if isinstance(began, Later) else 0, turn
        return 0, ()

    def _task(self, row: Json) -> list[Entry]:
        return [Later(time_of(row)), self._prompt(row, "agent")]


def _system_prompt_first(rows: Rows) -> Rows:
    """The client writes a changed system prompt just after the message that it applies to."""
    held: tuple[int, Json] | None = None
    for offset, row in rows:
        if held and row.get("type") == events.SYSTEM_PROMPT:
            yield held[0], row
            continue
        if held and row.get("type") == "session.mode_notice_delivered":
            continue
        if held:
            yield held
        held = (offset, row) if events.begins_turn(row) else None
        if not held:
            yield offset, row
    if held:
        yield held


translate = PerFile(_Translator, _system_prompt_first, homes=history.homes)


def _tokens(usage: Json) -> Tokens:
    """`inputTokens` includes what was read from the cache and written to it."""
    whole = count_of(usage, "inputTokens")
    read, written = count_of(usage, "cacheReadTokens"), count_of(usage, "cacheWriteTokens")
    return Tokens(
        input=None if whole is None else max(whole - (read or 0) - (written or 0), 0),
        cache_write=written,
        cache_read=read,
        output=count_of(usage, "outputTokens"),
    )
