"""A turn as it is assembled from entries, before it is bounded or redacted."""

from msgspec import Struct, field

from lintai.capture.entries import (
    Entry,
    Interjection,
    Interrupted,
    Prompt,
    Prose,
    RequestText,
    ToolCall,
    ToolResult,
)
from lintai.capture.redaction.asked_secrets import question_in
from lintai.capture.turns.own_use import asks_to_forget, forgets
from lintai.capture.turns.tool_effects import ToolEffects

# Far more than a record can hold; it bounds the memory that an endless turn takes.
MAX_PROSE_BLOCKS = 200
# A final answer comes in a few blocks; what came before those is earlier prose.
MAX_CLOSING_BLOCKS = 8
# The most entries kept for a recording. Claude Code gives about four for each tool call.
MAX_ENTRIES = 4000
# The most messages added to one request. Past this, other agents' messages are dropped first.
MAX_ADDITIONS = 100
_FROM_OTHERS = ("agent", "notification")


class Turn(Struct):
    prompt: Prompt
    offset: int  # The byte offset of its first row in the transcript.
    began: int
    ended: int
    is_dated: bool = True  # If False, its times are only the time when the file was last written.
    request_before: str = ""  # The id of the prompt before, if that turn only asked to forget.
    forgets: bool = False  # Whether it erased memories, or previewed an erasure.
    earlier_secrets: tuple[str, ...] = ()  # Secrets that earlier turns of the conversation exposed.
    question_before: str = ""  # The previous turn's closing question, if that asked for a secret.
    next_offset: int = -1  # The offset of the next turn, once that has begun.
    turn_ids: set[str] = set()  # msgspec makes a new set for each instance.
    additions: list[RequestText] = []  # Text that was added to the request after the prompt.
    prose: list[str] = []
    closing: int = 0  # How many blocks of prose came after the last tool call.
    finished: bool = False
    extent: int = 0  # Grows with the turn's text and results, and so orders its revisions.
    calls: dict[str, ToolCall] = {}
    pending: set[str] = set()  # The ids of calls that have no result yet.
    effects: ToolEffects = field(default_factory=ToolEffects)
    entries: list[tuple[int, Entry]] = []  # In the order they came, each with its time.

    def add(self, entry: Entry) -> None:
        if len(self.entries) < MAX_ENTRIES:
            self.entries.append((self.ended, entry))
        # The commonest cases come first, and avoid sub-patterns, which are slow.
        match entry:
            case ToolCall():
                self.calls[entry.id] = entry
                self.pending.add(entry.id)
                self.finished, self.closing = False, 0
                self.forgets = self.forgets or forgets(entry)
                self.effects.add_call(entry)
            case ToolResult() if entry.id in self.pending:
                self._add_result(self.calls[entry.id], entry)
            case Prose() if entry.text.strip():
                self._add_prose(entry.text)
                self.finished = entry.may_be_last
            case Prompt():
                self.turn_ids.add(entry.turn_id)
            case Interjection():
                # A client may write one message in two forms.
                is_person = self.prompt.origin not in ("script", "agent")
                said = RequestText("typed" if is_person else self.prompt.origin, entry.text)
                if said not in self.additions:
                    self._extend_request(said)
            case RequestText() if entry.origin != "notification" or not self.extent:
                self._extend_request(entry)
            case Interrupted():
                self.finished = False

    def conclude(self, answer: str) -> None:
        """Ends the turn with the answer in a hook's payload, which the file may not have yet."""
        given = "".join(answer.split())
        if not given:
            return
        self.finished = True
        for count in range(1, min(len(self.prose), max(self.closing, 1)) + 1):
            if "".join("".join(self.prose[-count:]).split()) == given:
                return
        for count in range(self.closing, 0, -1):
            written = "".join(self.prose[-count:])
            if given.startswith("".join(written.split())):
                self._drop_prose(count)
                break
        self._add_prose(answer)

    def request(self) -> list[RequestText]:
        """Returns the prompt and all text that was later added to it, in order."""
        return [RequestText(self.prompt.origin, self.prompt.text), *self.additions]

    def messages(self) -> list[str]:
        """Returns the prompt and the later messages from the same sender."""
        return [part.text for part in self.request() if part.origin == self.prompt.origin]

    def answers_to(self, turn_id: str) -> bool:
        """Whether `turn_id` may be this turn's. False only if both ids are known and differ."""
        known = self.turn_ids - {""}
        return not turn_id or not known or turn_id in known

    def only_asks_to_forget(self) -> bool:
        return not self.effects.edits and not self.forgets and asks_to_forget(self.prompt.text)

    def question_for_secret(self) -> str:
        return question_in(self.prose[-1]) if self.prose else ""

    def open_tasks(self) -> list[str]:
        """Returns the tasks of subagents that have not reported back."""
        calls = self.calls.values()
        return [c.target for c in calls if c.kind == "delegate" and c.id in self.pending]

    def _extend_request(self, addition: RequestText) -> None:
        self.extent += _size(addition.text)
        self.additions.append(addition)
        if len(self.additions) > MAX_ADDITIONS:
            others = (n for n, old in enumerate(self.additions) if old.origin in _FROM_OTHERS)
            del self.additions[next(others, MAX_ADDITIONS // 2)]

    def _add_prose(self, text: str) -> None:
        text = text.strip()
        if self.closing and text.startswith(self.prose[-1]):  # The client wrote the row again.
            self._drop_prose(1)
        self.prose.append(text)
        self.effects.add_prose(text)
        self.closing = min(self.closing + 1, MAX_CLOSING_BLOCKS)
        self.extent += _size(text)
        if len(self.prose) > MAX_PROSE_BLOCKS:
            middle = range(MAX_PROSE_BLOCKS // 4, MAX_PROSE_BLOCKS)
            others = (n for n in middle if not self.effects.follows_failure(self.prose[n]))
            del self.prose[next(others, middle[0])]

    def _drop_prose(self, count: int) -> None:
        self.extent -= sum(map(_size, self.prose[-count:]))
        self.closing -= count
        del self.prose[-count:]

    def _add_result(self, call: ToolCall, result: ToolResult) -> None:
        self.pending.discard(call.id)
        self.extent += 1
        self.effects.add_result(call, result)


def _size(text: str) -> int:
    """Counts bytes without white space, in which a payload and a transcript may differ."""
    return len(text.encode(errors="replace").translate(None, b" \t\r\n"))
