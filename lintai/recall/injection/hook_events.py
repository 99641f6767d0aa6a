"""Writes and reads the log's record of what a hook injected.

It is one `HookRan` event, followed by `LinesInjected` and `TextInjected` events for each memory.
`HookRan` outlives every erasure, so it has only lintai's own words, with gaps for the others:

- A memory's words are in a `TextInjected` event, which is a copy of that memory. The log erases a
  copy in the transaction of its original's tombstone, and refuses one that arrives later.
- A rule's words are not stored again. They never change, so the rule's id is enough. No word of a
  personal rule therefore reaches a project's log.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import takewhile

from msgspec.structs import replace

from lintai.base import fence
from lintai.base.text import printable
from lintai_events.bodies import HookRan, LinesInjected, Piece, RuleStated, TextInjected
from lintai_events.erasure import Forgotten
from lintai_events.event import Draft, Event, digest, event_id
from lintai_events.log import Log

HINT_CHARS = 32
_FOLLOWING = (LinesInjected.__name__, TextInjected.__name__, Forgotten.__name__)
_BATCH = 32


def prompt_hint(prompt: str) -> str:
    """Returns one byte that tells neighbouring prompts apart, and cannot confirm a guess of one."""
    opening = prompt[: 8 * HINT_CHARS].lstrip().partition("\n")[0]
    return digest("".join(filter(str.isalnum, opening))[:HINT_CHARS], size=1)


def rule_as_printed(text: str) -> str:
    return f"> {fence.defuse(' '.join(printable(text).split()))}"


def drafts(
    ran: HookRan, origin: tuple[str, str, str], node: str, revisions: Mapping[str, Sequence[str]]
) -> list[Draft]:
    """`origin` is the scope, provider and session. `revisions` has each quoted turn's event ids."""
    shown, held = (tuple(replace(each, lines=()) for each in own) for own in (ran.shown, ran.held))
    printed = tuple(replace(p, text="") if p.memory or p.rule else p for p in ran.printed)
    found = [Draft(replace(ran, shown=shown, held=held, printed=printed), event_id(), *origin)]
    for place, memory in enumerate(ran.shown):
        if memory.lines:
            lines = LinesInjected(place=place, agent=ran.agent, checksums=memory.lines)
            found.append(Draft(lines, event_id(), *origin, memory.id))
    texts: dict[str, dict[int, str]] = {}
    for place, piece in enumerate(ran.printed):
        if piece.memory:
            texts.setdefault(piece.memory, {})[place] = piece.text
    for id, pieces in texts.items():
        # A revision that shows a secret is erased alone. An event has only one original, so an
        # empty copy of each revision shares the text's subject, and takes the text along.
        own = revisions.get(id, ())
        subject = digest("injected", node, origin[0], id, *own)
        for revision in own:
            link = TextInjected(copy_of=revision)
            found.append(Draft(link, event_id(subject, revision), *origin, subject))
        found.append(Draft(TextInjected(copy_of=id, pieces=pieces), event_id(), *origin, subject))
    return found


def read(log: Log, positions: Iterable[int]) -> Iterator[tuple[Event, HookRan]]:
    """Yields the hook events at these positions, with the line checksums and texts that are left.

    The piece of a forgotten memory or rule has no text, and neither has that of a personal rule.
    """
    for position in positions:
        for event in log.read(position - 1, 1):
            if isinstance(ran := event.body, HookRan):
                shown, printed = list(ran.shown), [_with_rule(log, event, p) for p in ran.printed]
                for later in _following(log, position) if shown else ():
                    match later.body:
                        case LinesInjected(place=place, checksums=checksums):
                            shown[place] = replace(shown[place], lines=checksums)
                        case TextInjected(pieces=pieces):
                            for place, text in pieces.items():
                                printed[place] = replace(printed[place], text=text)
                yield event, replace(ran, shown=tuple(shown), printed=tuple(printed))


def _following(log: Log, position: int) -> Iterator[Event]:
    """Yields the rest of a hook's append, in which a refused copy has left a tombstone."""
    while True:
        own = list(takewhile(lambda event: event.type in _FOLLOWING, log.read(position, _BATCH)))
        yield from own
        if len(own) < _BATCH:
            return
        position += _BATCH


def _with_rule(log: Log, hook: Event, piece: Piece) -> Piece:
    for event in log.about(hook.scope, [piece.rule]) if piece.rule else ():
        if isinstance(event.body, RuleStated):
            return replace(piece, text=rule_as_printed(event.body.text))
    return piece
