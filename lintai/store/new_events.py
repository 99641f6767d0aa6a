"""Builds the events that commands, tools and HTTP requests append.

Projects and tenants both use these functions, so a pin or a correction means the same for both.
The events that come from a transcript are built in `lintai.capture`, and tombstones in
`lintai.memory.forgetting.erasing`.
"""

from lintai_events.bodies import (
    RETIRED,
    Acceptance,
    DocumentAdded,
    MemoryDisabled,
    MemoryEnabled,
    Pinned,
    RequestAccepted,
    RuleAccepted,
    RuleRemoved,
    RuleStated,
    Superseded,
    Unpinned,
)
from lintai_events.erasure import RecordingsErased
from lintai_events.event import Draft, digest, event_id
from lintai_events.recorded import RecordingSet
from lintai_projections.folds.documents import Document

Switch = MemoryEnabled | MemoryDisabled | RecordingSet


def added(
    body: DocumentAdded | RuleStated,
    scope: str,
    provider: str = "",
    session: str = "",
    *,
    id: str = "",
    subject: str = "",
) -> Draft:
    """A new document or rule.

    Give an `id` so that the log ignores a retry, and a `subject` to choose the document's own id.
    """
    id = id or event_id()
    return Draft(body, id, scope, provider, session, subject or digest(id))


def pinned(subject: str, scope: str, provider: str = "", is_pinned: bool = True) -> Draft:
    body = Pinned() if is_pinned else Unpinned()
    return Draft(body, event_id(), scope, provider, subject=subject)


def superseded(old: Document, new_id: str, provider: str = "") -> list[Draft]:
    """If the old memory was pinned, the pin moves to the new one, unless that is `RETIRED`."""
    draft = Draft(Superseded(by=new_id), event_id(), old.scope, provider, subject=old.id)
    moves_pin = old.pinned and new_id != RETIRED
    return [draft, pinned(new_id, old.scope, provider)] if moves_pin else [draft]


def switched(body: Switch, provider: str) -> Draft:
    return Draft(body, event_id(), provider=provider)


def rule_accepted(subject: str, text: str, by: Acceptance, scope: str, id: str = "") -> Draft:
    body = RuleAccepted(by=by, text_digest=digest(text))
    return Draft(body, id or event_id(), scope, subject=subject)


def rule_removed(subject: str, scope: str) -> Draft:
    return Draft(RuleRemoved(), event_id(), scope, subject=subject)


def request_accepted(id: str, scope: str) -> Draft:
    return Draft(RequestAccepted(), id, scope)


def recordings_erased(before: int) -> Draft:
    return Draft(RecordingsErased(before=before), event_id())
