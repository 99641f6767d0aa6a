"""Questions about the state of the work, which share no words with their answers.

"Where did we leave off?", "What is still open?", "Where are we with ENT-221?", "What did we do last
week?" and "How do I run the linter?" are answered from the conversations' order and facts.
"""

from collections.abc import Iterable, Iterator
from itertools import islice

from lintai.recall import pieces_of_work
from lintai.recall.injection import briefing, progress, working_commands
from lintai.recall.injection.block import Item
from lintai.recall.injection.injector import Injector
from lintai.recall.injection.state_wording import (
    HOW_FAR,
    HOW_TO_RUN,
    LEFT_OFF,
    STILL_OPEN,
    WHAT_HAPPENED,
)
from lintai.recall.pieces_of_work import Conversation
from lintai.recall.ranking.dates import named_spans
from lintai.recall.ranking.named import branches_in
from lintai.recall.term_weights import PROGRAMMING, specificity
from lintai_projections.folds.mentions import references
from lintai_projections.language.terms import terms

# The bytes for the latest conversation that a question is about, and for the one before it.
STATE_BYTES = (1800, 900)
PIECES, PIECE_BYTES = 5, 450
COMMANDS = 4
# The words of such a question that name no subject.
_ABOUT_RUNNING = frozenset(
    terms("linter linting lint formatter compile typecheck suite locally repo")
)


def answer(injector: Injector, typed: str, opens: bool, now: int) -> bool:
    """Injects the answer to a prompt that `may_ask`. Returns whether it is a state question."""
    text = typed.lower()
    asks_open = bool(STILL_OPEN.search(text))
    asks_state = asks_open or bool(LEFT_OFF.search(text))
    if (asks_state or HOW_FAR.search(text)) and (named := _named_work(injector, typed)):
        _inject_states(injector, named, STATE_BYTES)
    elif asks_state and not _has_topic(STILL_OPEN.sub("", LEFT_OFF.sub("", text))):
        own, others = briefing.recent_work(injector)
        if not opens:  # A later prompt asks about this branch's work only.
            own, others = [c for c in own if c.branch == injector.branch], []
        if asks_open:
            _inject_open_work(injector, [*own[:1], *others[:PIECES]])
        else:
            _inject_states(injector, own, STATE_BYTES)
    elif WHAT_HAPPENED.search(text) and (then := _work_of_named_time(injector, typed, now)):
        _inject_states(injector, then, [PIECE_BYTES] * PIECES)
    else:
        return bool(HOW_TO_RUN.search(text)) and _inject_commands(injector, text)
    return True


def _has_topic(text: str, ignored: frozenset[str] = frozenset()) -> bool:
    return any(specificity().get(t, 1) > PROGRAMMING for t in terms(text) if t not in ignored)


def _named_work(injector: Injector, typed: str) -> list[Conversation]:
    db, scope = injector.db, injector.scope
    found = [
        *(pieces_of_work.behind(db, scope, name) for name in references(typed)),
        *(pieces_of_work.latest(db, scope, branch) for branch in branches_in(db, scope, typed)),
    ]
    return [each for own in found[:PIECES] for each in islice(own, len(STATE_BYTES))]


def _work_of_named_time(injector: Injector, typed: str, now: int) -> list[Conversation]:
    """Returns the latest conversation of each piece of work from the time that a prompt names.

    It returns nothing if the prompt has any other subject.
    """
    spans, undated = named_spans(typed, now)
    if _has_topic(undated):
        return []
    found: Iterator[Conversation] = (
        each
        for span in spans
        for each in pieces_of_work.between(injector.db, injector.scope, *span)
    )
    pieces = pieces_of_work.pieces(islice(found, briefing.CONVERSATIONS_LOOKED_AT))
    return [pieces_of_work.joined(piece) for piece in pieces]


def _inject_states(injector: Injector, found: list[Conversation], rooms: Iterable[int]) -> None:
    for conversation, room in zip(found, rooms, strict=False):
        briefing.inject_state(injector, conversation, room, "asked")


def _inject_open_work(injector: Injector, found: list[Conversation]) -> None:
    """Injects what is left to do. If no answer says so, it injects each piece's last state."""
    every = [progress.left_to_do(conversation) for conversation in found]
    if not any(every):
        _inject_states(injector, found, [STATE_BYTES[1]] * PIECES)
    for conversation, quotes in zip(found, every, strict=True):
        if left := [quote for quote in quotes if not injector.knows(quote.text)]:
            about = pieces_of_work.describe(conversation.last, conversation, whole=True)
            injector.inject(Item(conversation.last, left, "asked", about))


def _inject_commands(injector: Injector, text: str) -> bool:
    """Injects commands that worked, unless the question has a subject ("How do I test OAuth?")."""
    kinds = working_commands.kinds_in(text)
    if not kinds or _has_topic(text, _ABOUT_RUNNING):
        return False
    quotes = working_commands.that_worked(
        working_commands.latest_runs(injector.db, injector.scope), COMMANDS, kinds
    )
    if not all(injector.knows(quote.text) for quote in quotes):
        latest = max((quote.document for quote in quotes), key=lambda turn: turn.at)
        injector.inject(Item(latest, quotes, "commands"))
    return bool(quotes)
