"""The briefing that is injected at the start of a conversation, and after a compaction."""

from itertools import islice

from lintai.recall import pieces_of_work
from lintai.recall.injection import pins, progress, working_commands
from lintai.recall.injection.block import Item
from lintai.recall.injection.injector import Injector
from lintai.recall.pieces_of_work import Conversation
from lintai_projections.folds import segments

# The bytes for this branch's latest conversations. A new branch gets the project's latest one.
STATE_BYTES = (1150, 750)
OTHER_PIECES = 3
CONVERSATIONS_LOOKED_AT = 12
# Work is recent if it was done within this time of the latest work in the scope.
RECENT_MS = 14 * 86_400_000
WORDS_BYTES = 1200
COMMANDS = 4


def brief(injector: Injector) -> None:
    pins.inject_pins(injector)
    pins.inject_notes(injector, kept_room=STATE_BYTES[0])
    injector.block.new_section()
    own, others = recent_work(injector)
    for conversation, room in zip(own, STATE_BYTES, strict=False):
        inject_state(injector, conversation, room, "branch")
    injector.block.new_section()
    for conversation in others[:OTHER_PIECES]:
        inject_state(injector, conversation, 0, "recent")


def recent_work(injector: Injector) -> tuple[list[Conversation], list[Conversation]]:
    """Returns this branch's latest conversations, of any age, and one per other recent piece."""
    db, scope = injector.db, injector.scope

    def is_new(conversation: Conversation) -> bool:
        context, last = injector.context, conversation.last
        return last.session != context.session and not context.has_turn(last)

    own = list(
        islice(filter(is_new, pieces_of_work.latest(db, scope, injector.branch)), len(STATE_BYTES))
    )
    recent = list(islice(filter(is_new, pieces_of_work.latest(db, scope)), CONVERSATIONS_LOOKED_AT))
    recent = [c for c in recent if c.last.at >= recent[0].last.at - RECENT_MS]
    own = own or recent[:1]
    shown = {conversation.last.id for conversation in own}
    pieces = (piece for piece in pieces_of_work.pieces(recent) if piece[0].last.id not in shown)
    first = [pieces_of_work.joined(pieces_of_work.pieces(own)[0])] if own else []
    return [*first, *own[1:]], [pieces_of_work.joined(piece) for piece in pieces]


def inject_state(injector: Injector, conversation: Conversation, room: int, reason: str) -> None:
    """Injects a conversation's state, unless the context or this block already has it."""
    if injector.refusal(conversation.last):
        return
    heading = injector.block.size(progress.state(conversation, 0, reason, injector.knows))
    room = min(room, injector.block.room - 2 * heading)
    item = progress.state(conversation, room, reason, injector.knows)
    if item.quotes or conversation.last.id not in injector.known:
        injector.inject(item)


def brief_after_compaction(injector: Injector, session: str) -> None:
    """Injects the user's instructions and answers, the commands that worked, pins and notes."""
    segment = segments.of_session(injector.db, injector.scope, session)
    turns = pieces_of_work.last_turns(injector.db, segment) if segment else []
    if turns and (
        quotes := [
            *progress.users_words(turns, WORDS_BYTES),
            *working_commands.that_worked(turns, COMMANDS),
        ]
    ):
        conversation = pieces_of_work.conversation_of(injector.db, turns[-1])
        about = {"this conversation": turns[-1].id}
        about |= pieces_of_work.describe(turns[-1], conversation, whole=True)
        injector.inject(Item(turns[-1], quotes, "compacted", about))
    injector.block.new_section()
    pins.inject_pins(injector)
    pins.inject_notes(injector, kept_room=0)
