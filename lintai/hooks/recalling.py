"""The recall step of a hook: what is injected at each phase of a conversation.

Each phase imports its own kind of recall, so that a cold hook loads no other.
"""

import os
import time
from functools import partial
from sqlite3 import Connection

from msgspec import Struct
from msgspec.structs import replace

from lintai.base import git
from lintai.base.fence import without_blocks
from lintai.capture.turns import own_commands
from lintai.hooks.capturing import UNREAD_HISTORY
from lintai.hooks.running_hook import RunningHook
from lintai.memory.rules import rules_block as rules_briefing
from lintai.recall.injection.block import ACTION_BYTES, BRIEFING_BYTES, PROMPT_BYTES, Block, Item
from lintai.recall.injection.hook_events import rule_as_printed
from lintai.recall.injection.injector import Injector
from lintai_events.bodies import Piece
from lintai_projections.folds import activity, contexts
from lintai_projections.folds.contexts import Context
from lintai_projections.folds.segments import Scope
from lintai_projections.read_model import ReadModel

# Claude Code writes the call that starts a subagent up to 150 ms after it fires the hook.
TASK_SECONDS, TASK_POLL_SECONDS = 0.3, 0.02
_BRIEFED = ("start", "resume", "compacted", "subagent-start")


class Injection(Struct):
    """All that one hook injects. Any part may be empty."""

    rules: rules_briefing.RulesBlock = rules_briefing.RulesBlock()
    block: Block | None = None
    listing: str = ""  # What the conversation was told so far, if a slash command asks for that.
    is_reset: bool = False  # The client has just emptied the conversation's context.
    phase: str = ""  # Why the hook recalled. Empty if it did not.
    rule_texts: dict[str, str] = {}  # By id.
    revisions: dict[str, list[str]] = {}  # The event ids of each turn that the block draws on.

    @property
    def items(self) -> list[Item]:
        return self.block.items if self.block else []

    def text(self) -> str:
        recalled = self.block.text() if self.block else ""
        return "\n".join(filter(None, (self.listing, self.rules.text, recalled)))

    def pieces(self) -> list[Piece]:
        """Returns the text without the listing, split by the memory or rule that it comes from."""
        ids = {rule_as_printed(text): id for id, text in self.rule_texts.items()}
        pieces = []
        for row in self.rules.text.split("\n") if self.rules.text else ():
            pieces += [Piece(row, rule=ids[row] if row.startswith(">") else ""), Piece("\n")]
        recalled = self.block.pieces() if self.block else []
        return pieces + recalled if recalled else pieces[:-1]


def recall(hook: RunningHook) -> Injection:
    call, recaller = hook.call, _Recaller(hook)
    match call.phase:
        case "resume" if hook.in_replay:  # Each replayed prompt resumes, but the original did not.
            pass
        case "start" | "resume" | "compacted":
            recaller.recall(BRIEFING_BYTES)
        case "prompt" if command := own_commands.command_in(call.text):
            recaller.answer_command(command)
        case "prompt":
            recaller.recall(PROMPT_BYTES, call.text)
        case "file-read" | "command-failed":
            recaller.recall(ACTION_BYTES, call.text)
        case "subagent-start":
            recaller.recall(PROMPT_BYTES, call.text or recaller.subagent_task() or None)
    return recaller.injection


class _Recaller:
    def __init__(self, hook: RunningHook) -> None:
        self._hook, self._memory, self._call = hook, hook.memory.promptly(), hook.call
        self.injection = Injection(is_reset=hook.call.phase == "compacted")

    def recall(self, budget: int, query: str | None = None) -> None:
        """Recalls up to `budget` bytes for the query. Without a query, it makes a briefing."""
        if not self._hook.switches.memory:
            return
        self.injection.phase = self.injection.phase or self._call.phase
        if self._call.phase in _BRIEFED or self._call.needs_briefing or self._call.compacted_at:
            self._brief_rules()
        if query != "":
            self.injection.block = self._memory.read(
                lambda read_model, scope: self._compose(read_model, scope, budget, query), None
            )

    def answer_command(self, command: str) -> None:
        """Handles a prompt that is one of lintai's slash commands. Its words recall nothing."""
        call = self._call
        if command in own_commands.LISTING and self._hook.switches.memory:
            from lintai.memory.why import listing

            self.injection.listing = listing(self._memory, call.session)
            self.injection.phase = "listing"
        # A client that is briefed with a prompt would otherwise miss its briefing.
        if call.needs_briefing:
            self.recall(BRIEFING_BYTES)

    def _brief_rules(self) -> None:
        """Adds the rules that this conversation has not been given yet."""
        from lintai.memory.rules import rulebook, upgrade

        call, memory = self._call, self._memory
        if not self._hook.in_replay:
            upgrade.adopt_old_rules(memory)
        if not (rules := rulebook.in_force(memory)):
            return
        if call.needs_briefing or call.phase not in ("start", "compacted"):
            context = memory.read_any_scope(self._context)
            self.injection.is_reset = self._has_missed_compaction(context)
            if not self.injection.is_reset:
                is_due = call.phase in _BRIEFED or call.needs_briefing
                rules = [rule for rule in rules if is_due and rule.id not in context.items]
        self.injection.rules = rules_briefing.compose(
            rules, memory.project, memory.adapter.instructions
        )
        self.injection.rule_texts = {rule.id: rule.text for rule in rules}

    def _compose(
        self, read_model: ReadModel, scope: Scope, budget: int, query: str | None
    ) -> Block:
        call, memory, injection = self._call, self._memory, self.injection
        context = self._context(read_model)
        if injection.is_reset or self._has_missed_compaction(context):
            injection.is_reset, context = True, Context()
        briefs = (
            query is None or injection.is_reset or (call.needs_briefing and not context.last_hook)
        )
        block = Block(memory.project, max(budget, BRIEFING_BYTES) if briefs and query else budget)
        block.room -= injection.rules.bytes_from_recall
        branch = partial(self._branch, read_model.db, scope)
        injector = Injector(read_model.db, scope.number, context, block, branch)
        if self._has_unknown_history(context):
            return block
        if briefs:
            self._brief(injector)
        if query is not None:
            if briefs:  # The prompt gets a budget of its own, as if a separate hook had briefed.
                block.room, context = budget, replace(context, items=frozenset(injector.known))
                injector = Injector(read_model.db, scope.number, context, block, branch)
            self._answer_query(read_model, scope, injector, query)
        quoted = {piece.memory for piece in block.pieces() if piece.memory}
        injection.revisions = {
            id: contexts.revisions(read_model.db, memory.scope, id) for id in quoted
        }
        return block

    def _context(self, read_model: ReadModel) -> Context:
        """What this conversation has been told, also by hooks whose events are not folded yet."""
        store, call = self._memory.store, self._call
        if not store.projections.is_stale:
            return contexts.find(read_model.db, call.session, call.agent)
        unfolded = store.log.read(read_model.checkpoint(), types=contexts.EVENT_TYPES)
        return contexts.find_after(read_model.db, unfolded, call.session, call.agent)

    def _branch(self, db: Connection, scope: Scope) -> str:
        """The name under which memories of the current branch are stored."""
        memory, name = self._memory, git.head(self._memory.project).branch
        has_own_filters = memory.settings.redact_patterns or memory.settings.exclude_paths
        # A name under which memories are stored has passed the built-in redaction unchanged.
        if not has_own_filters and activity.known_branches(db, scope.number, [name], 1):
            return name
        from lintai.capture.record.stamps import branch_name

        return branch_name(name, memory.redact)

    def _brief(self, injector: Injector) -> None:
        from lintai.recall.injection import briefing

        if self.injection.is_reset and not self._call.needs_briefing:
            briefing.brief_after_compaction(injector, self._call.session)
        else:
            briefing.brief(injector)

    def _answer_query(
        self, read_model: ReadModel, scope: Scope, injector: Injector, query: str
    ) -> None:
        """The query is a prompt, the path of a file that was read, or a failed command's output."""
        memory = self._memory
        if self._call.phase == "file-read":
            from lintai.recall.injection import actions

            actions.about_file(injector, os.path.relpath(query, memory.project.checkout))
        elif self._call.phase == "command-failed":
            from lintai.capture.shell.error_lines import error_line
            from lintai.recall.injection import actions

            actions.about_error(read_model, injector, memory.redact(error_line(query)))
        elif not self._is_second_hook(injector.context):
            from lintai.recall.injection import prompt

            text = without_blocks(query)
            prompt.recall(
                read_model, scope, injector, text, lambda: memory.prepare_ranking(read_model)
            )

    def _has_unknown_history(self, context: Context) -> bool:
        """A resumed conversation without a transcript may already hold whatever we would inject."""
        has_history = self._call.phase == "resume" or context.has_inherited(UNREAD_HISTORY)
        return has_history and not os.path.isfile(self._call.transcript)

    def _has_missed_compaction(self, context: Context) -> bool:
        """Whether the transcript shows a compaction that no hook has reported."""
        if not (at := self._call.compacted_at):
            return False
        return not context.reset or at > self._memory.store.log.read(context.reset - 1, 1)[0].time

    def _is_second_hook(self, context: Context) -> bool:
        """Whether another hook has served this prompt. A slash command fires two hooks."""
        hook, turn = context.last_hook, context.last_turn
        return bool(turn) and turn == self._hook.turn and hook != self._call.hook

    def subagent_task(self) -> str:
        """Reads the task from the parent's tool call, or else takes the parent's prompt."""
        from lintai.capture.live_capture import open_turn

        cursor = self._hook.cursor() or self._hook.new_cursor()
        give_up = min(time.monotonic() + TASK_SECONDS, self._memory.deadline)
        while True:
            turn = open_turn(cursor, self._memory.adapter.translate)
            if (turn and turn.open_tasks()) or time.monotonic() > give_up:
                break
            time.sleep(TASK_POLL_SECONDS)
        return "\n".join(turn.open_tasks() or [turn.prompt.text]) if turn else ""
