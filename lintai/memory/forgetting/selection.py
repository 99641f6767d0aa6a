"""Selects the items that a request to forget covers."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from msgspec import Struct

from lintai.base import times
from lintai.base.errors import LintaiError
from lintai.memory.forgetting.finder import Filter, Finder, Item
from lintai.memory.forgetting.not_imported import not_imported
from lintai.memory.forgetting.stored_text import spellings
from lintai.memory.forgetting.unread import capture_unread
from lintai_events.log import LogUnwritable
from lintai_projections.read_model import ReadModel

if TYPE_CHECKING:
    from lintai.memory.service import MemoryService


class Selection(Struct, frozen=True):
    items: tuple[Item, ...] = ()
    not_found: tuple[str, ...] = ()  # The requested ids that matched nothing.
    # Recorded answers that repeat the text. They stay, because a report's results depend on them.
    recorded_answers: tuple[Item, ...] = ()
    # For the check after the purge: the text that was asked for, and a piece of each memory.
    matching: str = ""
    samples: tuple[str, ...] = ()
    # Other memories' injections that have the text. They are erased too, but are not counted.
    injections: tuple[Item, ...] = ()

    @property
    def count(self) -> int:
        return len(self.items)

    def count_outside(self, scope: str) -> int:
        return sum(item.scope != scope for item in self.items)


def select(
    memory: MemoryService,
    *,
    ids: Sequence[str] = (),
    matching: str = "",
    session: str = "",
    older_than_ms: int = 0,
    source_prefix: str = "",
    everything: bool = False,
    scope: str = "",
    all_scopes: bool = False,
    with_unread: bool = False,
) -> Selection:
    """Selects the named ids, and whatever meets all the other conditions that are given.

    With no id and no condition, it selects nothing. An id or a session may be a unique prefix. An
    age never selects a pinned memory. `with_unread` first captures the turns that no hook has read
    yet, and also looks for the text in conversations that are not imported. That capture is the
    only write.
    """
    if matching and not spellings(matching):
        raise LintaiError("The text to match is blank. Give the words to forget.")
    if not memory.store.exists():
        samples = (matching.strip(),) if matching else ()
        return Selection(not_found=tuple(ids), matching=matching, samples=samples)
    if with_unread and not memory.store.of_users:
        with suppress(LogUnwritable):  # A preview must work anyway. An erasure reports the error.
            capture_unread(memory)
    before = (times.now() - older_than_ms or 1) if older_than_ms else 0
    wanted = Filter(spellings(matching), session, before, source_prefix)

    past: list[Item] = []
    if with_unread and not memory.store.of_users and matching and wanted == Filter(wanted.needles):
        past += not_imported(memory, wanted.needles)

    def find(read_model: ReadModel) -> Selection:
        items: dict[tuple[str, str], Item] = {}
        answers: list[Item] = []
        injections: list[Item] = []
        samples = [matching.strip()] if matching else []
        log, missing = memory.store.log, list(dict.fromkeys(ids))
        for name in log.scopes() if all_scopes else [scope or memory.scope]:
            finder = Finder(log, read_model, name)
            named = {id: subject for id in ids if (subject := finder.resolve(id))}
            found = finder.filtered(wanted) if everything or wanted != Filter() else {}
            found = finder.items(named.values()) | found
            for id in ids:
                if id not in named and (step := finder.step(id)):
                    found, named[id] = found | step, id
            samples += finder.samples(found)
            if matching and wanted == Filter(wanted.needles):
                injections += finder.injected(wanted.needles, found)
            if not before:  # Forgetting by age must not erase a newer step.
                steps, repeating = finder.recorded_repeats(found)
                found, answers = steps | found, answers + repeating
            for item in found.values():
                items.setdefault((name, item.id), item)
            missing = [id for id in missing if id not in named]
        for item in past:
            items.setdefault((item.scope, item.id), item)
        if not items:  # The preview must not say that nothing matches.
            items, injections = {(item.scope, item.id): item for item in injections}, []
        in_order = tuple(sorted(items.values(), key=lambda item: (item.at, item.id)))
        return Selection(
            in_order, tuple(missing), tuple(answers), matching, tuple(samples), tuple(injections)
        )

    return memory.store.projections.read_complete(find, memory.deadline)
