"""Each moment of a conversation: which transcripts are read, and what is recalled."""

import os
import time
from math import inf
from pathlib import Path

from msgspec.structs import replace

from lintai import git, steering
from lintai.agents.adapter import Call
from lintai.capture.drafts import Drafter
from lintai.capture.failures import error_line
from lintai.capture.live import Capture, Ending, cursor_draft, open_turn
from lintai.capture.stamps import branch_name
from lintai.fence import without_blocks
from lintai.hooks.steps import hook_steps
from lintai.memory import MemoryService
from lintai.recall import actions, briefing, hook_events
from lintai.recall.block import ACTION_BYTES, BRIEFING_BYTES, PROMPT_BYTES, Block, Item
from lintai.recall.injector import Injector
from lintai.rules import briefing as rules_briefing
from lintai.rules import rulebook, upgrade
from lintai_events.bodies import HookRan
from lintai_events.event import Draft, digest
from lintai_events.log import LogBusy
from lintai_events.recorded import StepRecorded
from lintai_projections import contexts, cursors
from lintai_projections.contexts import Context
from lintai_projections.cursors import Cursor
from lintai_projections.generation import Generation
from lintai_projections.segments import Scope

# How many of the latest conversations a new one checks for turns that their hooks missed.
SWEPT_TRANSCRIPTS = 50
# Far behind, the projections could hold a fact without the later turn that changed it.
MAX_LAG = 200
# The part of the remaining time that a hook waits for a locked log.
WAIT_SHARE = 0.25
# Claude Code writes the call that starts a subagent up to 150 ms after it fires the hook.
TASK_SECONDS, TASK_POLL_SECONDS = 0.3, 0.02
# Stands in a fork's context for what it inherited, until its transcript is written and tells.
UNREAD_HISTORY = "unread"
_BRIEFED = ("start", "resume", "compacted", "subagent-start")


class HookRun:
    def __init__(
        self,
        memory: MemoryService,
        call: Call,
        deadline: float,
        in_replay: bool = False,
        started: float = 0,
    ) -> None:
        """In a replay nothing is captured. `started` is when the hook's process did."""
        self._memory = memory
        self._in_replay = in_replay
        self._call = call
        self._deadline = deadline
        self._started = started or time.monotonic()
        self._drafter = memory.drafter()
        self._turn = digest(call.turn_id, size=4) if call.turn_id else ""
        self._block: Block | None = None
        self.rules = rules_briefing.RulesBlock()
        self.listing = ""  # Of what the conversation was told, if a slash command asks for that.
        self._is_reset = call.moment == "compacted"
        self._recorded = False
        self._waiting: list[Draft] = []

    def answer(self) -> str:
        """Captures are durable before this returns. Returns the text to inject, if any."""
        call = self._call
        match call.moment:
            case "answered" | "subagent-answered" | "compacting" | "end" if self._in_replay:
                pass
            case "resume" if self._in_replay:  # Each prompt resumes, but the baseline's did not.
                pass
            case "answered":
                self._capture(Ending("answered", call.turn_id, call.text, prompt=call.asked))
            case "subagent-answered":
                self._capture(Ending("answered", call.turn_id, call.text, call.agent_kind))
            case "compacting":
                self._capture(Ending("paused", call.turn_id))
            case "end":
                self._capture(Ending("closed", call.turn_id))
            case "start" | "resume":
                self._catch_up(sweep=True)
                self._recall(BRIEFING_BYTES)
            case "compacted":
                self._recall(BRIEFING_BYTES)
            case "prompt" if command := steering.command_in(call.text):
                self._catch_up(sweep=call.opens)
                self._answer_command(command)
            case "prompt":
                self._catch_up(sweep=call.opens)
                self._recall(PROMPT_BYTES, call.text)
            case "file-read" | "command-failed":
                self._recall(ACTION_BYTES, call.text)
            case "subagent-start":
                task = call.text or self._subagent_task()
                self._recall(PROMPT_BYTES, task or None)
        return self._text()

    def record(self) -> None:
        """Appends the hook's own event, unless that went with its capture."""
        if not self._recorded:
            self._append([*self._waiting, *self._own_events()])

    @property
    def items(self) -> list[Item]:
        """The memories that `answer` injected."""
        return self._block.items if self._block else []

    def _text(self) -> str:
        recalled = self._block.text() if self._block else ""
        return "\n".join(filter(None, (self.listing, self.rules.text, recalled)))

    def _capture(self, ending: Ending) -> None:
        cursor = self._cursor() or self._new_cursor()
        self._append([*self._read(cursor, ending), *self._own_events()])
        self._recorded = True

    def _catch_up(self, sweep: bool) -> None:
        """Registers this conversation's transcript, and picks up what other hooks missed."""
        if self._in_replay:
            return
        own, drafts = self._cursor(), []
        if own is None or own.end == 0:
            fresh = self._new_cursor()
            if os.path.isfile(fresh.path):
                drafts = self._read(fresh, Ending("running"))
            if own is None and fresh.path and not drafts:
                unread = (UNREAD_HISTORY,) if self._call.moment == "resume" else ()
                self._waiting = [cursor_draft(fresh, present=unread)]
        switches = self._drafter.switches
        if sweep and (switches.memory or switches.recording):
            for cursor in filter(_has_grown, self._latest_cursors()):
                if time.monotonic() < self._memory.until and (cursor.end or cursor != own):
                    drafts += self._read(cursor, Ending("unseen"))
        if drafts:
            try:
                self._append(drafts)
            except LogBusy:  # The cursors have not moved, and recall can go on.
                return

    def _recall(self, budget: int, query: str | None = None) -> None:
        """Without a query, a briefing."""
        if not self._drafter.switches.memory:
            return
        if self._call.moment in _BRIEFED or self._call.opens or self._call.compacted_at:
            self._brief_rules()
        if query != "":
            self._block = self._memory.read(
                lambda live, scope: self._compose(live, scope, budget, query), None
            )

    def _answer_command(self, command: str) -> None:
        """The words of one of our own slash commands recall nothing."""
        call = self._call
        if command in steering.LISTING and self._drafter.switches.memory:
            from lintai.why import listing  # Other hooks need not wait for its imports.

            self.listing = listing(self._memory, call.session)
        # A client that is briefed with a prompt would otherwise miss its briefing.
        if call.opens:
            self._recall(BRIEFING_BYTES)

    def _brief_rules(self) -> None:
        call, memory = self._call, self._memory
        if not self._in_replay:
            upgrade.adopt_old_rules(memory)
        if not (rules := rulebook.in_force(memory)):
            return
        if call.opens or call.moment not in ("start", "compacted"):
            context = memory.store.projections.read(
                lambda live: contexts.find(live.db, call.session, call.agent), memory.until
            )
            self._is_reset = self._has_missed_compaction(context)
            if not self._is_reset:
                is_due = call.moment in _BRIEFED or call.opens
                rules = [rule for rule in rules if is_due and rule.id not in context.items]
        self.rules = rules_briefing.compose(rules, memory.project, memory.adapter.instructions)

    def _compose(self, live: Generation, scope: Scope, budget: int, query: str | None) -> Block:
        call, memory = self._call, self._memory
        context = contexts.find(live.db, call.session, call.agent)
        if self._is_reset or self._has_missed_compaction(context):
            self._is_reset, context = True, Context()  # Nothing of the old context is left.
        briefs = query is None or self._is_reset or (call.opens and not context.last_hook)
        block = Block(memory.project, max(budget, BRIEFING_BYTES) if briefs and query else budget)
        block.room -= self.rules.bytes_from_recall
        branch = branch_name(git.head(memory.project).branch, memory.redact)
        injector = Injector(live.db, scope.number, context, block, branch)
        if memory.store.projections.lag() > MAX_LAG:
            return block
        has_history = call.moment == "resume" or context.has_inherited(UNREAD_HISTORY)
        if has_history and not os.path.isfile(call.transcript):
            return block
        if self._is_reset and not call.opens:
            briefing.brief_after_compaction(injector, call.session)
        elif briefs:
            briefing.brief(injector)
        if query is None:
            return block
        if briefs:  # The prompt is then told what it would be by a hook of its own.
            block.room, context = budget, replace(context, items=frozenset(injector.known))
            injector = Injector(live.db, scope.number, context, block, branch)
        if call.moment == "file-read":
            actions.about_file(injector, os.path.relpath(query, memory.project.checkout))
        elif call.moment == "command-failed":
            actions.about_error(live, injector, memory.redact(error_line(query)))
        elif not self._is_second_hook(context):
            from lintai.recall.prompt import recall  # Other hooks need not wait for its imports.

            recall(live, scope, injector, without_blocks(query), lambda: memory.ranker(live))
        return block

    def _has_missed_compaction(self, context: Context) -> bool:
        """Whether the transcript shows one that is later than the context's last reset."""
        if not (at := self._call.compacted_at):
            return False
        return not context.reset or at > self._memory.store.log.read(context.reset - 1, 1)[0].time

    def _is_second_hook(self, context: Context) -> bool:
        """A slash command fires two hooks for one prompt."""
        hook, turn = context.last_hook, context.last_turn
        return bool(turn) and turn == self._turn and hook != self._call.hook

    def _subagent_task(self) -> str:
        """The payload lacks it. Failing the parent's tool call, its prompt is the next best."""
        cursor = self._cursor() or self._new_cursor()
        give_up = min(time.monotonic() + TASK_SECONDS, self._memory.until)
        while True:
            turn = open_turn(cursor, self._memory.adapter.translate)
            if (turn and turn.open_tasks()) or time.monotonic() > give_up:
                break
            time.sleep(TASK_POLL_SECONDS)
        return "\n".join(turn.open_tasks() or [turn.prompt.text]) if turn else ""

    def _read(self, cursor: Cursor, ending: Ending) -> list[Draft]:
        drafter = self._drafter
        if ending.kind == "unseen":  # Its turns belong where that conversation took place.
            drafter = drafter.in_scope(cursor.scope)
        else:
            cursor = cursor.moved_to(drafter.scope, self._call.session)
        capture = Capture(drafter, self._memory.adapter.translate, cursor, ending)
        drafts = capture.run(self._memory.until)
        if kind := self._memory.adapter.inline_subagent:
            inline = Capture(drafter, capture.translate, cursor, Ending("unseen", subagent=kind))
            drafts += inline.run(self._memory.until)
        is_unseen = ending.kind == "unseen"
        if is_unseen and not drafter.switches.memory and capture.doubtful_from < inf:
            drafts = _steps_among(drafts)  # The cursor stays: memory has yet to get some turns.
        is_last_look = ending.kind == "closed" or (is_unseen and _steps_among(drafts))
        if is_last_look and drafter.switches.recording and cursor.path:
            drafts += self._subagents_steps(drafter, cursor)
        return drafts

    def _subagents_steps(self, drafter: Drafter, parent: Cursor) -> list[Draft]:
        """A subagent's hook may have been missed, or have come before its last rows."""
        adapter, until, drafts = self._memory.adapter, self._memory.until, []
        for found in adapter.subagents(Path(parent.path)):
            if time.monotonic() < until:
                cursor = Cursor(str(found.path), parent.scope, parent.provider, parent.session)
                ending = Ending("unseen", subagent=found.subagent)
                drafts += Capture(drafter, adapter.translate, cursor, ending).run(until)
        return _steps_among(drafts)

    def _cursor(self) -> Cursor | None:
        store, path = self._memory.store, self._call.transcript
        return store.projections.read(
            lambda live: cursors.find(live.db, store.log.node, path), self._memory.until
        )

    def _latest_cursors(self) -> list[Cursor]:
        store, provider = self._memory.store, self._memory.provider
        return store.projections.read(
            lambda live: cursors.latest(live.db, store.log.node, provider, SWEPT_TRANSCRIPTS),
            self._memory.until,
        )

    def _new_cursor(self) -> Cursor:
        memory = self._memory
        return Cursor(self._call.transcript, memory.scope, memory.provider, self._call.session)

    def _own_events(self) -> list[Draft]:
        call, block = self._call, self._block
        ran = HookRan(
            hook=call.hook,
            ms=round((time.monotonic() - self._started) * 1000),
            turn=self._turn,
            agent=call.agent,
            reset=self._is_reset,
            shown=tuple(item for item, _ in block.shown) if block else (),
            held=tuple(block.held) if block else (),
            rules=self.rules.ids,
        )
        drafts = hook_events.drafts(ran, self._memory.scope, self._memory.provider, call.session)
        if self._drafter.switches.recording and call.session:
            drafts += hook_steps(self._drafter, call, ran, block, self._text())
        return drafts

    def _append(self, drafts: list[Draft]) -> None:
        self._memory.store.log.append(drafts, (self._deadline - time.monotonic()) * WAIT_SHARE)


def _steps_among(drafts: list[Draft]) -> list[Draft]:
    return [draft for draft in drafts if isinstance(draft.body, StepRecorded)]


def _has_grown(cursor: Cursor) -> bool:
    return os.path.isfile(cursor.path) and os.path.getsize(cursor.path) != cursor.end
