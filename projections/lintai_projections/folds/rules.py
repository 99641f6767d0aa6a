"""The rules of one scope.

So few events affect rules that they are folded straight from the log on every read. They are
therefore complete even while the other projections lag, and a personal log needs no projections.
"""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from lintai_events.bodies import Acceptance, RuleAccepted, RuleRemoved, RuleStated
from lintai_events.event import Event, digest
from lintai_events.log import Log
from lintai_projections.language.patterns import lazy_pattern

EVENT_TYPES = tuple(body.__name__ for body in (RuleStated, RuleAccepted, RuleRemoved))
_WORD = lazy_pattern(r"(?<![-=])[<>]=?(?= ?\d)|(?<![\w-])-[A-Z]\b|\w+[+#]*")


class Rule(Struct, frozen=True):
    id: str
    text: str
    at: int
    quote: str = ""
    turn: str = ""
    author: str = ""
    stated_on: str = ""  # The node that stated it, and the one that accepted it.
    accepted_on: str = ""
    accepted_by: Acceptance | None = None
    accepted_position: int = 0
    is_removed: bool = False
    is_personal: bool = False

    @property
    def is_active(self) -> bool:
        return self.accepted_by is not None and not self.is_removed

    @property
    def is_pending(self) -> bool:
        return self.accepted_by is None and not self.is_removed


class Rules(Struct, frozen=True):
    rules: list[Rule]  # In the order in which they were stated, whether active or not.
    dismissed: set[str]  # The ids of the suggestions that the user rejected.


def wording(text: str) -> str:
    """Normalises a text, so that texts that differ only in case, spacing and punctuation match.

    A comparison such as `>= 20` and a flag such as `-D` count as words.
    """
    return " ".join(word if word[0] == "-" else word.casefold() for word in _WORD.findall(text))


def read(log: Log, scope: str) -> Rules:
    return fold((event for event in log.read(types=EVENT_TYPES) if event.scope == scope), log.node)


def fold(events: Iterable[Event], node: str) -> Rules:
    """Returns the rules as `node` sees them.

    Another node can withdraw only its own rule, and only until that is accepted.
    """
    rules: dict[str, Rule] = {}
    dismissed: set[str] = set()
    removed_at: dict[str, int] = {}
    for event in events:
        id, rule = event.subject, rules.get(event.subject)
        match event.body:
            case RuleStated(at=at, text=text, quote=quote, copy_of=turn, author=author) if not rule:
                rules[id] = Rule(id, text, at, quote, turn, author, event.node)
            case RuleAccepted(by=by, text_digest=given) if rule and given == digest(rule.text):
                # An import may find older statements of a rule that the user has removed since.
                is_outdated = by == "typed" and rule.at < removed_at.get(wording(rule.text), 0)
                rules[id] = replace(
                    rule,
                    accepted_on=event.node,
                    accepted_by=by,
                    accepted_position=event.position,
                    is_removed=is_outdated,
                )
            case RuleRemoved() if rule and event.node in (node, rule.accepted_on or rule.stated_on):
                rules[id] = replace(rule, is_removed=True)
                removed_at[wording(rule.text)] = event.time
            case RuleRemoved() if not rule:
                dismissed.add(id)
    return Rules(list(rules.values()), dismissed)
