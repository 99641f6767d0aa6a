"""The memories that match a prompt: ranked, judged by the gate, and packed into items."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from lintai.recall import excerpts
from lintai.recall.injection import gate, match_evidence
from lintai.recall.injection.block import MAX_HELD, Item
from lintai.recall.injection.injector import Injector
from lintai.recall.injection.situation import Situation
from lintai.recall.quotes import Quote, with_request
from lintai.recall.ranking import recency
from lintai.recall.ranking.order import Placed, later_on_subject, standing
from lintai.recall.ranking.ranker import Ranking, RankOptions, rank
from lintai_projections.folds.records import Passage
from lintai_projections.folds.segments import Scope
from lintai_projections.read_model import ReadModel

# In a long conversation, many of the best hits are its own turns.
HITS = 60
# The passages of this many memories compete for the block.
CONSIDERED = 20
MAX_ITEMS, MAX_PASSAGES = 5, 3  # Items in a block, and passages of one memory.
# A passage is left out if its worth, a logarithm, is this far below the best passage's.
WORTH_BEHIND = 3.5
LATER = "Later in that conversation"


class Weighed(Struct, frozen=True, dict=True):
    ranking: Ranking
    # The matches are best first, without the memories that the context already holds. A prompt that
    # is told nothing needs only the first few, so the others are loaded on demand.
    first: list[Placed]
    others: Iterator[Placed]
    evidence: gate.Evidence
    confidence: float  # The probability that the prompt needs memory.

    @cached_property
    def matches(self) -> list[Placed]:
        return [*self.first, *self.others]


def weigh(
    read_model: ReadModel,
    scope: Scope,
    injector: Injector,
    situation: Situation,
    ranker: RankOptions,
) -> Weighed:
    recent = recency.of_work(read_model, scope.number, injector.branch, situation.segment)
    preferred = None if situation.is_question else recent
    ranking = rank(read_model, scope, situation.query, HITS, replace(ranker, recency=preferred))
    found = standing(read_model.db, scope.number, ranking)
    if preferred and preferred.ends:  # A task continues people's work, not scripts', if any exists.
        found = (placed for placed in found if "script" not in placed.document.origins)
    matches = islice((p for p in found if not injector.context.has_turn(p.document)), CONSIDERED)
    if not (first := list(islice(matches, MAX_HELD))):
        return Weighed(ranking, [], matches, {}, 0.0)
    evidence = match_evidence.evidence(read_model.db, scope, situation, ranking, first[0], recent)
    return Weighed(ranking, first, matches, evidence, gate.confidence(evidence, ranker.embedder))


def inject(injector: Injector, weighed: Weighed) -> None:
    is_needed = weighed.confidence >= gate.THRESHOLD
    for item in items(injector, weighed) if is_needed else ():
        injector.inject(item)
    shown = {memory.id for memory, _ in injector.block.shown}
    considered = weighed.matches if is_needed or shown else weighed.first
    for placed in islice((p for p in considered if p.document.id not in shown), MAX_HELD):
        reason = "in-context" if placed.document.id in injector.known else "weaker"
        reason = (injector.refusal(placed.document) or reason) if is_needed else "unsure"
        injector.block.withhold(_item(weighed, placed, [], {}), reason)


def items(injector: Injector, weighed: Weighed) -> list[Item]:
    """Builds the block's items from the best passages that fit.

    Each conversation gets one item, for its best match. The item may also quote one later turn,
    since a conversation often corrects itself.
    """
    chosen: dict[str, list[tuple[Placed, list[Passage]]]] = {}
    made: dict[str, Item] = {}
    sizes: dict[str, int] = {}
    for placed, passage in _fresh_passages(injector, weighed):
        group = placed.document.group_id
        own = chosen.get(group, [])
        if any(other is placed for other, _ in own):
            own = [(p, [*passages, passage] if p is placed else passages) for p, passages in own]
        elif _is_follow_up(placed, own) if own else len(chosen) < MAX_ITEMS:
            own = [*own, (placed, [passage])]
        else:
            continue
        room = injector.block.room - sum(sizes.values()) + sizes.get(group, 0)
        item = _item(weighed, own[0][0], _quotes(own), made[group].about if group in made else {})
        size = injector.block.size(item)
        if group not in made and size <= room:  # Describing it loads its whole conversation.
            item = replace(item, about=injector.about(placed.document))
            size = injector.block.size(item)
        if size <= room:
            chosen[group], made[group], sizes[group] = own, item, size
    return list(made.values())


def _fresh_passages(injector: Injector, weighed: Weighed) -> Iterator[tuple[Placed, Passage]]:
    """Yields the best passages that are new to the agent. Weaker ones do not replace known ones.

    The best match is always followed by what was said later on its subject.
    """
    every = excerpts.best_first(weighed.ranking, weighed.matches)
    newer = later_on_subject(weighed.matches)
    later = [next(each for each in every if each.placed is own) for own in newer]
    close = [each for each in every if each.worth >= every[0].worth - WORTH_BEHIND]
    seen: set[str] = set()
    counts: Counter[int] = Counter()
    for _, placed, passage in (*close[:1], *later, *(c for c in close[1:] if c not in later)):
        counts[placed.document.row_id] += 1
        is_new = passage.text not in seen and not injector.knows(passage.text)
        if is_new and counts[placed.document.row_id] <= MAX_PASSAGES:
            seen.add(passage.text)
            yield placed, passage


def _is_follow_up(placed: Placed, own: list[tuple[Placed, list[Passage]]]) -> bool:
    return len(own) == 1 and placed.document.at > own[0][0].document.at


def _quotes(own: list[tuple[Placed, list[Passage]]]) -> list[Quote]:
    (first, passages), *later = own
    quotes = with_request(first.document, passages)
    for placed, passages in later:
        quotes += [Quote(placed.document, LATER, ""), *with_request(placed.document, passages)]
    return quotes


def _item(weighed: Weighed, placed: Placed, quotes: list[Quote], about: dict[str, str]) -> Item:
    confidence = round(weighed.confidence, 2)
    return Item(placed.document, quotes, "match", about, placed.score, placed.hit.parts, confidence)
