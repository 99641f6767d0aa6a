"""The pages that preview a deletion, and then erase exactly what the preview showed."""

from collections import Counter

from lintai.base.errors import Refused
from lintai.base.wording import counted
from lintai.memory import forgetting
from lintai.memory.forgetting import Selection
from lintai.memory.forgetting.near_duplicates import copies_elsewhere, near_duplicates
from lintai.servers.ui.visit import View, Visit
from lintai_events.event import digest

MAX_LISTED = 100


def preview(visit: Visit, has_changed: bool = False) -> View:
    if not (visit["id"] or visit["session"] or visit["matching"]):
        return View("forget", {"count": None})
    selection = _selected(visit, with_unread=True)
    if not selection.items and not visit["matching"]:
        raise Refused("That is not in memory. Perhaps it has been forgotten already.", status=404)
    listed = sorted(selection.items, key=lambda item: item.kind == "recording")
    if visit["session"]:  # Its recording quotes other memories, which would seem to go too.
        listed = [item for item in listed if item.kind != "recording"]
    if visit["matching"]:
        repeats, elsewhere = [], _selected(visit, all_scopes=True).count_outside(visit.memory.scope)
    else:
        repeats = near_duplicates(visit.memory, selection)
        elsewhere = copies_elsewhere(visit.memory, selection)
    values = {
        "count": selection.count,
        "what": _in_words(selection),
        "listed": listed[:MAX_LISTED],
        "unlisted": len(listed[MAX_LISTED:]),
        "has_recording": len(listed) < selection.count,
        "repeats": repeats[:MAX_LISTED],
        "elsewhere": elsewhere,
        "seen": _fingerprint(visit, selection),
        "has_changed": has_changed,
    }
    return View("forget", values, 409 if has_changed else 200)


def confirm(visit: Visit) -> View | str:
    selection = _selected(visit, with_unread=True)
    if not selection.items or _fingerprint(visit, selection) != visit["seen"]:
        return preview(visit, has_changed=True)
    is_repeated = not visit["matching"] and bool(near_duplicates(visit.memory, selection))
    forgetting.write_tombstones(visit.site.memory(patient=True), selection)
    visit.site.cleanup.start(visit.site.store, selection, is_repeated)
    return visit.done(f"Forgot {_in_words(selection)}.")


def _selected(visit: Visit, all_scopes: bool = False, with_unread: bool = False) -> Selection:
    return forgetting.select(
        visit.site.memory(patient=True),
        ids=[visit["id"]] if visit["id"] else [],
        session=visit["session"],
        matching=visit["matching"],
        all_scopes=all_scopes,
        with_unread=with_unread,
    )


def _in_words(selection: Selection) -> str:
    kinds = Counter(item.kind for item in selection.items)
    recorded, injected = kinds["recording"], kinds["injection"]
    amounts = (
        (selection.count - recorded - injected, "memory", "memories"),
        (recorded, "recorded part", "recorded parts"),
        (injected, "injected text", "injected texts"),
    )
    return " and ".join(counted(*amount) for amount in amounts if amount[0])


def _fingerprint(visit: Visit, selection: Selection) -> str:
    return digest(visit["matching"], *(item.id for item in selection.items))
