"""The events that state, accept and remove a rule."""

from collections.abc import Iterator

from msgspec.structs import replace

from lintai.capture.speakers import split_prompt
from lintai.rules.unmistakable import rules_in
from lintai_events.bodies import Acceptance, RuleAccepted, RuleRemoved, RuleStated, TurnCaptured
from lintai_events.event import Draft, digest, event_id


def own_words(turn: TurnCaptured, with_chosen: bool = False) -> list[str]:
    """What the user typed. A turn of an earlier release has no origins, and is split here."""
    parts = [(part.origin, turn.request[part.start : part.end]) for part in turn.request_parts]
    wanted = ("typed", "chosen") if with_chosen else ("typed",)
    found = [] if turn.subagent else parts or split_prompt(turn.request)
    return [text for origin, text in found if origin in wanted]


def typed_rules(turn: TurnCaptured, of: Draft) -> Iterator[Draft]:
    """A turn gives the same events however often it is read, so a removed rule stays removed."""
    texts = dict.fromkeys(rule for typed in own_words(turn) for rule in rules_in(typed))
    for number, text in enumerate(texts):
        id = digest("rule", of.subject, str(number))
        body = RuleStated(at=turn.at, text=text, copy_of=of.subject)
        draft = replace(of, body=body, id=event_id("rule", of.scope, id), subject=id)
        yield draft
        yield replace(accepted(id, text, "typed", of.scope), id=event_id("accepted", draft.id))


def stated(body: RuleStated, scope: str, provider: str = "", session: str = "") -> Draft:
    key = event_id()
    return Draft(body, key, scope, provider, session, digest(key))


def accepted(id: str, text: str, by: Acceptance, scope: str) -> Draft:
    return Draft(RuleAccepted(by=by, text_digest=digest(text)), event_id(), scope, subject=id)


def removed(id: str, scope: str) -> Draft:
    return Draft(RuleRemoved(), event_id(), scope, subject=id)
